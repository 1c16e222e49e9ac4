"""`cuebank train grammar`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.models.grammar.settings import Fitting
from cuebank.pipeline.commands.train.grammar_stages import grammar_output, train_grammar
from cuebank.pipeline.commands.train.settings import TrainGrammarSettings
from cuebank.pipeline.grammar.tagged import read_treebank
from cuebank.pipeline.grammar.treebank import Treebank
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage
from cuebank.storage.files import locate
from cuebank.storage.outputs import Output
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class TrainGrammarPlan(Plan["pd.Series[Any]"]):
    treebank: Treebank
    fitting: Fitting
    output: Output

    def first_stages(self) -> list[Stage[Any]]:
        return self.treebank.tagging_stages(Workspace(self.output.working / "tags"))

    def execute(self, context: Context) -> "pd.Series[Any]":
        about = train_grammar(self.treebank, self.fitting, self.output, context.runner)
        return pd.Series(about, dtype=object)


def prepare(settings: TrainGrammarSettings) -> TrainGrammarPlan:
    fitting = settings.as_dataclass(Fitting)
    treebank = read_treebank(
        settings.treebank,
        settings.relation,
        settings.tags,
        settings.weights,
        settings.tagging,
        settings.encoding,
    )
    output = grammar_output(treebank, fitting, locate(settings.output), settings.overwrite)
    output.check()
    return TrainGrammarPlan(treebank, fitting, output)
