"""Stages that fit grammar models: one to keep, or one for each window of an ablation."""

from dataclasses import asdict, dataclass, field, replace

import pandas as pd
from upath import UPath

from cuebank.models.grammar.accuracy import overall_accuracy, retrieve_arcs
from cuebank.models.grammar.bilinear import Arcs
from cuebank.models.grammar.fitting import fit_grammar
from cuebank.models.grammar.settings import Fitting
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.stage import Needs, Runner, Stage, Task, provenance, run_stage
from cuebank.pipeline.weights.grammar import save_grammar
from cuebank.storage.files import Json
from cuebank.storage.weights import WEIGHTS
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier model is reused
SECONDS_PER_TERM, BYTES_PER_TERM = 5e-8, 40


@dataclass(frozen=True)
class GrammarTask:
    fitting: Fitting
    train: list[Arcs]
    categories: list[str]
    test: list[Arcs] = field(default_factory=list)  # for an ablation, which keeps no model
    about: Json = field(default_factory=dict)
    revision: int = REVISION


def ablate(
    train: Treebank, test: Treebank, fittings: list[Fitting], working: UPath, runner: Runner
) -> pd.DataFrame:
    tagged = train.tagged(Workspace(working / "train"), runner)
    held_out = test.tagged(Workspace(working / "test"), runner)
    categories = train.categories(tagged)
    tasks = [GrammarTask(fitting, tagged, categories, held_out) for fitting in fittings]
    return pd.DataFrame(run_stage(plan_grammar(tasks, Workspace(working / "windows")), runner))


def plan_grammar(fits: list[GrammarTask], workspace: Workspace) -> Stage[list[Json]]:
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
    return [], {"window": model.window, **overall_accuracy(retrieve_arcs(model, task.test))}


def publish_grammar(workspace: Workspace, key: str, task: GrammarTask) -> tuple[list[UPath], Json]:
    model = fit_grammar(task.train, task.categories, task.fitting)
    fit = overall_accuracy(retrieve_arcs(model, task.train))
    about = {**provenance(), **task.about, **asdict(task.fitting)}
    about |= {"arcs": fit["arcs"], "training_accuracy": fit["accuracy"]}
    workspace.check_planned(key)
    save_grammar(replace(model, about=about), file := workspace.root.parent.parent / WEIGHTS)
    return [file], about
