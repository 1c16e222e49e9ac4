"""`cuebank train supertagger`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.pipeline.commands.train.settings import TrainSupertaggerSettings
from cuebank.pipeline.commands.train.tagger_stages import (
    TaggerTraining,
    plan_training,
    tagger_output,
)
from cuebank.pipeline.grammar.gold import Gold
from cuebank.pipeline.grammar.tagged import read_gold, refused_tree_notes
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.storage.files import Json, locate
from cuebank.storage.outputs import Output


@dataclass(frozen=True)
class TrainSupertaggerPlan(Plan["pd.Series[Any]"]):
    gold: Gold
    output: Output
    features: Stage[list[Json]]
    network: Stage[list[Json]]

    def first_stages(self) -> list[Stage[Any]]:
        return [self.features, self.network]

    def execute(self, context: Context) -> "pd.Series[Any]":
        with self.output.claimed():
            run_stage(self.features, context.runner)
            (about,) = run_stage(self.network, context.runner)
        context.warn_of(refused_tree_notes(self.gold))
        return pd.Series(about, dtype=object)


def prepare(settings: TrainSupertaggerSettings) -> TrainSupertaggerPlan:
    training = settings.as_dataclass(TaggerTraining)
    gold, record = read_gold(settings.data, settings.tags, settings.encoding)
    output = tagger_output(gold, record, training, locate(settings.output), settings.overwrite)
    output.check()
    return TrainSupertaggerPlan(gold, output, *plan_training(gold, record, training, output))
