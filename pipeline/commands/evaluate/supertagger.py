"""`cuebank evaluate supertagger`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.pipeline.commands.evaluate.accuracy import assess_tags
from cuebank.pipeline.commands.evaluate.result import evaluation_file, recorded
from cuebank.pipeline.commands.evaluate.settings import EvaluateSupertaggerSettings
from cuebank.pipeline.destinations import File
from cuebank.pipeline.grammar.gold import Gold
from cuebank.pipeline.grammar.tagged import read_gold
from cuebank.pipeline.grammar.tagging import plan_tagging
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.pipeline.weights.trained import Trained, find_trained
from cuebank.storage.files import Json
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class EvaluateSupertaggerPlan(Plan["pd.Series[Any]"]):
    tagger: Trained
    gold: Gold
    record: Json
    file: File
    stage: Stage[list[list[str]]]

    def first_stages(self) -> list[Stage[Any]]:
        return [self.stage]

    def execute(self, context: Context) -> "pd.Series[Any]":
        with self.file.claimed() as draft:
            found = assess_tags(run_stage(self.stage, context.runner), self.gold)
            return recorded(found | self.record, self.tagger, draft)


def prepare(settings: EvaluateSupertaggerSettings) -> EvaluateSupertaggerPlan:
    file = evaluation_file(settings.output)
    gold, record = read_gold(settings.data, settings.tags, settings.encoding)
    tagger = find_trained("supertagger", settings.weights)
    words = [gold.words[number] for number in gold.tagged]
    stage = plan_tagging(words, tagger, settings.tagging, Workspace(file.working.root))
    return EvaluateSupertaggerPlan(
        tagger, gold, {"tagging": settings.tagging, **record}, file, stage
    )
