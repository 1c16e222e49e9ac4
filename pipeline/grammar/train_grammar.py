"""Stages that fit grammar models: one to keep, or one for each window of an ablation."""

from dataclasses import asdict, replace

import pandas as pd
from upath import UPath

from cuebank.models.grammar.bilinear import Arcs, GrammarModel
from cuebank.models.grammar.fitting import Fitting, assess_grammar, fit_grammar
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.stage import Needs, Runner, Stage, Task, provenance, run_stage
from cuebank.pipeline.weights.grammar import save_grammar
from cuebank.storage.files import Json
from cuebank.storage.weights import WEIGHTS, claim_folder, without_folders
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters results, so that no earlier model is reused
SECONDS_PER_TERM, BYTES_PER_TERM = 5e-8, 40


def train_grammar(treebank: Treebank, fitting: Fitting, output: UPath, runner: Runner) -> Json:
    """Returns what the model's file says about itself."""
    working = claim_folder(output, ["tags", "grammar"])
    tagged = treebank.tagged(Workspace(working / "tags"), runner)
    given = {
        "train": tagged,
        "categories": treebank.categories(tagged),
        "about": without_folders(treebank.record),
    }
    stage = _plan(given, [fitting], Workspace(working / "grammar"))
    return run_stage(stage, runner)[0]


def ablate(
    train: Treebank, test: Treebank, fittings: list[Fitting], working: UPath, runner: Runner
) -> pd.DataFrame:
    tagged = train.tagged(Workspace(working / "train"), runner)
    held_out = test.tagged(Workspace(working / "test"), runner)
    given = {"train": tagged, "categories": train.categories(tagged), "test": held_out}
    rows = run_stage(_plan(given, fittings, Workspace(working / "windows")), runner)
    return pd.DataFrame(rows)


def _plan(given: Json, fittings: list[Fitting], workspace: Workspace) -> Stage[list[Json]]:
    candidates = sum(cue for sentence in given["train"] for cue, _ in sentence.arcs)
    terms = [candidates * (fitting.window + 1) ** 2 for fitting in fittings]
    tasks = [
        Task.of(
            {"revision": REVISION, "fitting": asdict(fitting), **given},
            SECONDS_PER_TERM * count * fitting.epochs,
        )
        for fitting, count in zip(fittings, terms, strict=True)
    ]
    partition = assess_window if "test" in given else publish_grammar
    return Stage(
        "grammar", workspace, tasks, partition, list, Needs(1e9 + BYTES_PER_TERM * max(terms))
    )


def _fitted(task: Json) -> tuple[GrammarModel, list[Arcs]]:
    tagged = [Arcs(*sentence) for sentence in task["train"]]
    return fit_grammar(tagged, task["categories"], Fitting(**task["fitting"])), tagged


def assess_window(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    model, held_out = _fitted(task)[0], [Arcs(*sentence) for sentence in task["test"]]
    return [], {"window": model.window, **assess_grammar(model, held_out)}


def publish_grammar(workspace: Workspace, key: str, task: Json) -> tuple[list[UPath], Json]:
    model, tagged = _fitted(task)
    fit = assess_grammar(model, tagged)
    about = {**provenance(), **task["about"], **task["fitting"]}
    about |= {"arcs": fit["arcs"], "training_accuracy": fit["accuracy"]}
    workspace.check_planned(key)
    save_grammar(replace(model, about=about), file := workspace.root.parent.parent / WEIGHTS)
    return [file], about
