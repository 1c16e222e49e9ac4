"""`cuebank evaluate lexical`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.pipeline.commands.evaluate.ratings import Evaluation, evaluate_lexical, wordnet_in
from cuebank.pipeline.commands.evaluate.result import evaluation_file, recorded
from cuebank.pipeline.commands.evaluate.settings import EvaluateLexicalSettings
from cuebank.pipeline.destinations import File, table_file
from cuebank.pipeline.pictures import Picture, optional_picture
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.weights.trained import Trained, find_trained
from cuebank.storage.tables.files import write_table


@dataclass(frozen=True)
class EvaluateLexicalPlan(Plan["pd.Series[Any]"]):
    trained: Trained
    evaluation: Evaluation
    file: File
    details: UPath | None
    picture: Picture | None

    def execute(self, context: Context) -> "pd.Series[Any]":
        with self.file.claimed() as draft:
            if self.details is not None:
                write_table(self.evaluation.items, self.details)
            if self.picture:
                from cuebank.pipeline.report.figures.evaluations import draw_animacy

                self.picture.draw(draw_animacy, self.evaluation.items)
            return recorded(self.evaluation.summary, self.trained, draft)


def prepare(settings: EvaluateLexicalSettings) -> EvaluateLexicalPlan:
    """The evaluation is quick and writes nothing, so it is made here."""
    file, details = evaluation_file(settings.output), table_file(settings.details)
    picture = optional_picture(settings.plot)
    if picture and wordnet_in(settings.data) is None:
        raise InputError(
            "--plot draws the animacy probe of WordNet. For ratings, write a table with --details."
        )
    trained = find_trained("lexical", settings.weights)
    evaluation = evaluate_lexical(
        trained.load(),
        settings.data,
        relation=settings.relation,
        columns=settings.columns,
        encoding=settings.encoding,
        sheet=settings.sheet,
        seed=settings.seed,
    )
    return EvaluateLexicalPlan(trained, evaluation, file, details, picture)
