"""Stages that fit grammar models: one to keep, or one for each window of an ablation."""

from dataclasses import asdict, dataclass, field, replace

import pandas as pd
from upath import UPath

from cuebank.models.grammar.bilinear import Arcs
from cuebank.models.grammar.fitting import assess_grammar, fit_grammar
from cuebank.models.grammar.settings import Fitting
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.stage import Needs, Runner, Stage, Task, provenance, run_stage
from cuebank.pipeline.weights.grammar import save_grammar
from cuebank.storage.files import Json
from cuebank.storage.outputs import Output
from cuebank.storage.weights import WEIGHTS, model_output, without_folders
from cuebank.storage.workspace import FOLDER, Workspace

REVISION = 1  # raise it when a change alters results, so that no earlier model is reused
SECONDS_PER_TERM, BYTES_PER_TERM = 5e-8, 40


@dataclass(frozen=True)
class GrammarTask:
    fitting: Fitting
    train: list[Arcs]
    categories: list[str]
    test: list[Arcs] = field(default_factory=list)  # for an ablation, which keeps no model
    about: Json = field(default_factory=dict)
    revision: int = REVISION


def grammar_output(
    treebank: Treebank, fitting: Fitting, folder: UPath, overwrite: bool = False
) -> Output:
    data = {name: treebank.record[name] for name in ("data_sha256", "tags_sha256", "tagging")}
    return model_output(folder, "grammar", data | asdict(fitting), overwrite)


def train_grammar(treebank: Treebank, fitting: Fitting, output: Output, runner: Runner) -> Json:
    """Returns what the model's file says about itself."""
    with output.claimed() as draft:
        tagged = treebank.tagged(Workspace(output.working / "tags"), runner)
        about = without_folders(treebank.record)
        task = GrammarTask(fitting, tagged, treebank.categories(tagged), about=about)
        return run_stage(_plan([task], Workspace(draft / FOLDER / "grammar")), runner)[0]


def ablate(
    train: Treebank, test: Treebank, fittings: list[Fitting], working: UPath, runner: Runner
) -> pd.DataFrame:
    tagged = train.tagged(Workspace(working / "train"), runner)
    held_out = test.tagged(Workspace(working / "test"), runner)
    categories = train.categories(tagged)
    tasks = [GrammarTask(fitting, tagged, categories, held_out) for fitting in fittings]
    return pd.DataFrame(run_stage(_plan(tasks, Workspace(working / "windows")), runner))


def _plan(fits: list[GrammarTask], workspace: Workspace) -> Stage[list[Json]]:
    candidates = sum(cue for sentence in fits[0].train for cue, _ in sentence.arcs)
    terms = [candidates * (fit.fitting.window + 1) ** 2 for fit in fits]
    tasks = [
        Task.of(fit, SECONDS_PER_TERM * count * fit.fitting.epochs)
        for fit, count in zip(fits, terms, strict=True)
    ]
    partition = assess_window if fits[0].test else publish_grammar
    return Stage(
        "grammar", workspace, tasks, partition, list, Needs(1e9 + BYTES_PER_TERM * max(terms))
    )


def assess_window(workspace: Workspace, key: str, task: GrammarTask) -> tuple[list[UPath], Json]:
    model = fit_grammar(task.train, task.categories, task.fitting)
    return [], {"window": model.window, **assess_grammar(model, task.test)}


def publish_grammar(workspace: Workspace, key: str, task: GrammarTask) -> tuple[list[UPath], Json]:
    model = fit_grammar(task.train, task.categories, task.fitting)
    fit = assess_grammar(model, task.train)
    about = {**provenance(), **task.about, **asdict(task.fitting)}
    about |= {"arcs": fit["arcs"], "training_accuracy": fit["accuracy"]}
    workspace.check_planned(key)
    save_grammar(replace(model, about=about), file := workspace.root.parent.parent / WEIGHTS)
    return [file], about
