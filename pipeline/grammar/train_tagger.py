"""Two stages to a supertagger: the frozen features of every sentence, then the network on them."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from upath import UPath

from cuebank.errors import check_range
from cuebank.models.language.info import DEFAULT_MODEL, ModelInfo
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.grammar.gold import Gold
from cuebank.pipeline.stage import Needs, Runner, Stage, Task, provenance, run_stage
from cuebank.pipeline.weights.grammar import save_supertagger
from cuebank.storage.files import Json
from cuebank.storage.weights import WEIGHTS, claim_folder, without_folders
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when the network or its training changes
FEATURES = "features.safetensors"
SECONDS_PER_TOKEN_AND_EPOCH = 4e-4


@dataclass(frozen=True)
class TaggerTraining:
    layer: int = 6
    epochs: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("layer", self.layer, 1, 11)
        check_range("epochs", self.epochs, 1, 1000)
        check_range("seed", self.seed, 0, 2**63 - 1)


def train_tagger(
    gold: Gold,
    data: Json,
    training: TaggerTraining,
    output: UPath,
    runner: Runner,
    say: Callable[[str], None],
) -> Json:
    """Returns what the model's file says about itself. `data` names what it was trained on."""
    working, info = claim_folder(output, ["features"]), tagging.describe_encoder(DEFAULT_MODEL)
    shared = {"revision": tagging.REVISION, "model": asdict(info), "layer": training.layer}
    # Of every sentence, so that other tags for the same words reuse them.
    parts = [gold.words[part] for part in tagging.partitions(gold.words)]
    tasks = [
        Task.of({**shared, "sentences": part}, tagging.SECONDS_PER_TOKEN * sum(map(len, part)))
        for part in parts
    ]
    features = Workspace(working / "features")
    run_stage(Stage("features", features, tasks, encode_part, list, tagging.NEEDS), runner)

    tokens = sum(map(len, gold.tags))
    counts = {"sentences": len(gold.tagged), "tokens": tokens, "refused": gold.refused}
    task = {
        "revision": REVISION,
        "features": [task.key for task in tasks],
        "lengths": list(map(len, gold.words)),
        "tags": list(map(" ".join, gold.tags)),
        "training": asdict(training),
        "about": {**without_folders(data), **counts},
    }
    tasks = [Task.of(task, SECONDS_PER_TOKEN_AND_EPOCH * tokens * training.epochs)]
    workspace, needs = Workspace(working / "supertagger"), Needs(1e9 + 4 * info.width * tokens)
    partition = partial(fit_network, say)
    return run_stage(Stage("train", workspace, tasks, partition, lambda r: r[0], needs), runner)


def encode_part(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    from cuebank.models.grammar.features import token_features

    features = token_features(task["sentences"], ModelInfo(**task["model"]), task["layer"])
    write_arrays(file := workspace.part(key) / FEATURES, features=np.concatenate(features))
    return [file], {}


def fit_network(
    say: Callable[[str], None], workspace: Workspace, key: str, task: Json
) -> tuple[list[UPath], Json]:
    from cuebank.models.grammar.tagger import Supertagger, train_network

    training, stored = TaggerTraining(**task["training"]), workspace.root.parent / "features"
    files = (Workspace(stored).part(part) / FEATURES for part in task["features"])
    everything = np.concatenate([read_arrays(file)["features"] for file in files])
    by_sentence = np.split(everything, np.cumsum(task["lengths"])[:-1])
    categories = sorted({tag for line in task["tags"] for tag in line.split()})
    code = {category: number for number, category in enumerate(categories)}
    losses = []

    def on_epoch(epoch: int, loss: float) -> None:
        losses.append(loss)
        say(f"epoch {epoch} of {training.epochs}: loss {loss:.4f}")

    weights = train_network(
        [features for features, line in zip(by_sentence, task["tags"], strict=True) if line],
        [np.array([code[tag] for tag in line.split()]) for line in task["tags"] if line],
        len(categories),
        training.epochs,
        training.seed,
        on_epoch,
    )
    about = {**provenance(), **task["about"], **task["training"], "losses": losses}
    file = workspace.root.parent.parent / WEIGHTS
    workspace.check_planned(key)
    save_supertagger(Supertagger(categories, weights, DEFAULT_MODEL, training.layer, about), file)
    return [file], {**about, "categories": len(categories)}
