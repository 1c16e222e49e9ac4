"""`cuebank evaluate grammar`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.errors import InputError
from cuebank.models.grammar.settings import Fitting, grammar_kind
from cuebank.pipeline.commands.evaluate.accuracy import evaluate_grammar
from cuebank.pipeline.commands.evaluate.result import evaluation_file, recorded
from cuebank.pipeline.commands.evaluate.settings import EvaluateGrammarSettings
from cuebank.pipeline.destinations import File
from cuebank.pipeline.grammar.tagged import read_treebank
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.settings.groups import RelativePronounSettings
from cuebank.pipeline.stage import Stage
from cuebank.pipeline.weights.trained import Trained, find_weights, weights_by_kind
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class EvaluateGrammarPlan(Plan["pd.Series[Any]"]):
    trained: Trained
    treebank: Treebank
    relative_pronouns: str
    file: File

    def first_stages(self) -> list[Stage[Any]]:
        return self.treebank.tagging_stages(Workspace(self.file.working.root))

    def execute(self, context: Context) -> "pd.Series[Any]":
        with self.file.claimed() as draft:
            workspace = Workspace(self.file.working.root)
            found = evaluate_grammar(self.trained.load(), self.treebank, workspace, context.runner)
            summary = recorded(
                found | {"relative_pronouns": self.relative_pronouns}, self.trained, draft
            )
        if (unknown := 1 - found["known_tags"]) > 0:
            context.log.warn(
                f"The model does not know {unknown:.2%} of the tags, which add nothing to a score."
            )
        return summary


def prepare(settings: EvaluateGrammarSettings) -> EvaluateGrammarPlan:
    file = evaluation_file(settings.output)
    trained = _model_to_test(settings)
    fitting = Fitting(relation=trained.load().relation, **settings.group(RelativePronounSettings))
    treebank = read_treebank(
        settings.treebank,
        fitting,
        settings.tags,
        settings.weights,
        settings.tagging,
        settings.encoding,
    )
    return EvaluateGrammarPlan(trained, treebank, fitting.relative_pronouns, file)


def _model_to_test(settings: EvaluateGrammarSettings) -> Trained:
    """A bundled model is never tested in place of one that was given."""
    given = [kind for kind in weights_by_kind(settings.weights) if kind.startswith("grammar")]
    if settings.relation is None and len(given) == 1:
        return find_weights(given[0], settings.weights)
    trained = find_weights(grammar_kind(settings.relation or ""), settings.weights)
    if given and trained.path is None:
        raise InputError(
            f"No model in --weights retrieves {trained.load().relation}. Give one model, and "
            "leave out --relation."
        )
    return trained
