"""Two stages to a supertagger: the frozen features of every sentence, then the network on them."""

import sys
from dataclasses import asdict, dataclass

import numpy as np
from upath import UPath

from cuebank.models.language.info import DEFAULT_MODEL, ModelInfo
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.grammar.gold import Gold
from cuebank.pipeline.stage import Needs, Stage, Task, provenance
from cuebank.pipeline.weights.grammar import save_supertagger
from cuebank.storage.files import Json, Stamp, digest
from cuebank.storage.outputs import Output
from cuebank.storage.weights import WEIGHTS, model_output, without_folders
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import FOLDER, Workspace, published

REVISION = 1  # raise it when the network or its training changes
FEATURES = "features.safetensors"
SECONDS_PER_TOKEN_AND_EPOCH = 4e-4
_COMPARED = ("data_sha256", "tags_sha256", "gold")


@dataclass(frozen=True)
class TaggerTraining:
    layer: int
    epochs: int
    seed: int


@dataclass(frozen=True)
class FeaturesTask:
    model: ModelInfo
    layer: int
    sentences: list[list[str]]
    revision: int = tagging.REVISION


@dataclass(frozen=True)
class NetworkTask:
    features: list[str]  # the keys of their partitions
    lengths: list[int]
    tags: list[str]  # a line for each sentence, which is empty if its tree was refused
    training: TaggerTraining
    about: Json
    revision: int = REVISION


def tagger_output(
    gold: Gold, data: Json, training: TaggerTraining, folder: UPath, overwrite: bool = False
) -> Output:
    wanted = {name: value for name, value in _about(gold, data).items() if name in _COMPARED}
    return model_output(folder, "supertagger", wanted | asdict(training), overwrite)


def _about(gold: Gold, data: Json) -> Json:
    return {
        **without_folders(data),
        "tags_sha256": digest("\n".join(map(" ".join, gold.tags)).encode()),
        "sentences": len(gold.tagged),
        "tokens": sum(map(len, gold.tags)),
        "refused": gold.refused,
    }


def plan_training(
    gold: Gold, data: Json, training: TaggerTraining, output: Output
) -> tuple[Stage[list[Json]], Stage[list[Json]]]:
    """The stage that encodes the sentences, and the one that fits the network to them.

    `data` names what it is trained on. The second stage reports what the model says about itself.
    """
    info, about = tagging.describe_encoder(DEFAULT_MODEL), _about(gold, data)
    # Of every sentence, so that other tags for the same words reuse them.
    parts = [gold.words[part] for part in tagging.partitions(gold.words)]
    tasks = [
        Task.of(
            FeaturesTask(info, training.layer, part),
            tagging.SECONDS_PER_TOKEN * sum(map(len, part)),
        )
        for part in parts
    ]
    workspace = Workspace(output.working / "features")
    features = Stage("features", workspace, tasks, encode_part, list, tagging.needs())

    keys, lengths = [task.key for task in tasks], list(map(len, gold.words))
    task = NetworkTask(keys, lengths, list(map(" ".join, gold.tags)), training, about)
    tasks = [Task.of(task, SECONDS_PER_TOKEN_AND_EPOCH * about["tokens"] * training.epochs)]
    workspace = Workspace(output.draft / FOLDER / "supertagger")
    needs = Needs(1e9 + 4 * info.width * about["tokens"])
    return features, Stage("train", workspace, tasks, fit_network, list, needs)


def encode_part(
    workspace: Workspace, key: str, task: FeaturesTask
) -> tuple[dict[UPath, Stamp], Json]:
    from cuebank.models.grammar.features import token_features

    features = token_features(task.sentences, task.model, task.layer)
    file = workspace.part(key) / FEATURES
    return {file: write_arrays(file, features=np.concatenate(features))}, {}


def fit_network(workspace: Workspace, key: str, task: NetworkTask) -> tuple[list[UPath], Json]:
    from cuebank.models.grammar.tagger import Supertagger, train_network

    training, stored = task.training, published(workspace.root.parent) / "features"
    files = (Workspace(stored).part(part) / FEATURES for part in task.features)
    everything = np.concatenate([read_arrays(file)["features"] for file in files])
    by_sentence = np.split(everything, np.cumsum(task.lengths)[:-1])
    categories = sorted({tag for line in task.tags for tag in line.split()})
    code = {category: number for number, category in enumerate(categories)}
    losses = []

    def on_epoch(epoch: int, loss: float) -> None:
        losses.append(loss)
        print(f"epoch {epoch} of {training.epochs}: loss {loss:.4f}", file=sys.stderr)

    weights = train_network(
        [features for features, line in zip(by_sentence, task.tags, strict=True) if line],
        [np.array([code[tag] for tag in line.split()]) for line in task.tags if line],
        len(categories),
        training.epochs,
        training.seed,
        on_epoch,
    )
    about = {**provenance(), **task.about, **asdict(training), "losses": losses}
    file = workspace.root.parent.parent / WEIGHTS
    workspace.check_planned(key)
    save_supertagger(Supertagger(categories, weights, DEFAULT_MODEL, training.layer, about), file)
    return [file], {**about, "categories": len(categories)}
