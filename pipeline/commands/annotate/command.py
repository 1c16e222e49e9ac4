"""`cuebank annotate`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.commands.annotate.annotation import Annotation
from cuebank.pipeline.commands.annotate.settings import AnnotateSettings
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.destinations import File
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Stage
from cuebank.pipeline.texts import read_texts
from cuebank.storage.files import locate
from cuebank.storage.scores import ANNOTATIONS, write_scores
from cuebank.storage.sentences import read_sentences


@dataclass(frozen=True)
class AnnotatePlan(Plan[pd.DataFrame]):
    file: File
    annotation: Annotation

    def first_stages(self) -> list[Stage[Any]]:
        return self.annotation.first_stages(self.file.working.root)

    def execute(self, context: Context) -> pd.DataFrame:
        with self.file.claimed() as draft:
            table = self.annotation.run(self.file.working.root, context.runner)
            manifest = table.attrs["cuebank"]
            if draft is not None:
                write_scores(table, manifest, draft, ANNOTATIONS)
        context.warn_of(manifest["notes"])
        for retriever, share in manifest["known_words"].items():
            if share < 1:
                context.log.warn(
                    f"'{retriever}' knows {share:.1%} of the words, and predicts the vectors of "
                    "the others from their spelling."
                )
        return table


def prepare(settings: AnnotateSettings) -> AnnotatePlan:
    convention = resolve_convention(settings.convention, settings.choices, texts=True)
    predictors = read_predictors(settings.predictors, settings, texts=True)
    scoring = Scoring(predictors, convention, weights=settings.weights)
    texts = read_texts(
        settings.texts, settings.columns, settings.encoding, settings.sheet, convention
    )
    file = File.for_table(settings.output, texts.words)
    trees = read_sentences(locate(settings.parse), settings.encoding) if settings.parse else None
    model = PlannedModel(settings.model, convention) if scoring.uses_language_model else None
    return AnnotatePlan(file, Annotation.of(texts, scoring, model, trees))
