"""`cuebank annotate`: preparing it and executing it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.models.conventions import resolve_convention
from cuebank.models.language.info import ModelInfo
from cuebank.pipeline.commands.annotate import locality, sentences, sites, windows
from cuebank.pipeline.commands.annotate.annotation import Annotation, check_scoring
from cuebank.pipeline.commands.annotate.settings import AnnotateSettings
from cuebank.pipeline.commands.heads.search import Found, head_searches
from cuebank.pipeline.commands.score.needs import needs_of
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner, Stage
from cuebank.pipeline.streaming.inputs import sliced_input
from cuebank.pipeline.streaming.results import Results
from cuebank.pipeline.streaming.slices import Slice
from cuebank.pipeline.streaming.stage import StreamPlan, Work
from cuebank.pipeline.texts import read_texts
from cuebank.storage.files import Json, locate
from cuebank.storage.scores import ANNOTATIONS
from cuebank.storage.sentences import read_sentences


@dataclass(frozen=True)
class AnnotatePlan(Plan[pd.DataFrame]):
    results: Results
    annotation: Annotation

    def first_stages(self) -> list[Stage[Any]]:
        return self.annotation.first_stages(self.results.working)

    def execute(self, context: Context) -> pd.DataFrame:
        with self.results.claimed() as draft:
            table = self.annotation.run(self.results.working, context.runner)
            self.results.write(table, draft)
        context.warn_of(_notes(table.attrs["cuebank"]))
        return table


def prepare(settings: AnnotateSettings) -> Plan[pd.DataFrame]:
    given = sliced_input(settings.texts, settings, settings.parse and "--parse")
    choices = (given.choices if given else {}) | settings.choices
    convention = resolve_convention(settings.convention, choices, texts=True)
    predictors = read_predictors(settings.predictors, settings, texts=True)
    scoring = Scoring(predictors, convention, weights=settings.weights)
    if given:
        results = Results.of(settings.output, ANNOTATIONS)
        return StreamPlan(given, _work(scoring, _model(settings.model, scoring)), results)
    texts = read_texts(
        settings.texts, settings.columns, settings.encoding, settings.sheet, convention
    )
    results = Results.of(settings.output, ANNOTATIONS, texts.words)
    trees = read_sentences(locate(settings.parse), settings.encoding) if settings.parse else None
    model = _model(settings.model, scoring)
    return AnnotatePlan(results, Annotation.of(texts, scoring, model, trees))


def _model(name: str | ModelInfo | None, scoring: Scoring) -> PlannedModel | None:
    return PlannedModel(name, scoring.convention) if scoring.uses_language_model else None


def _work(scoring: Scoring, model: PlannedModel | None) -> Work:
    check_scoring(scoring, model)
    info = model.info if model else None
    revisions = (locality.REVISION, sentences.REVISION, sites.REVISION, windows.REVISION)
    seconds = 1e-5 + (sentences.SECONDS_PER_WORD if scoring.retrievers else 0)
    seconds += 2.6 * info.seconds(1, info.layers, 1) if info else 0  # windows overlap by half
    return Work(
        "annotate",
        partial(annotate_slice, scoring, info),
        [scoring.key(), info, revisions, tagging.REVISION],
        seconds + (sentences.SECONDS_PER_TAGGED_WORD if scoring.uses_tags else 0),
        needs_of(scoring, [model] if model else []),
        partial(_count_words, scoring),
        _notes,
        searches=head_searches([p.selection for p in scoring.predictors], [info] if info else []),
    )


def annotate_slice(
    scoring: Scoring,
    info: ModelInfo | None,
    given: Slice,
    is_first: bool,
    working: UPath,
    runner: Runner,
    found: Found,
) -> pd.DataFrame | None:
    if (texts := given.texts(scoring.convention)) is None:
        return None
    scoring = replace(scoring, found_heads=found)
    annotation = Annotation.of(texts, scoring, _model(info, scoring), None, not is_first)
    return annotation.run(working, runner)


def _count_words(scoring: Scoring, given: Slice) -> int:
    texts = given.texts(scoring.convention)
    return 0 if texts is None else len(texts.words)


def _notes(manifest: Json) -> list[str]:
    return manifest["notes"] + [
        f"'{retriever}' knows {share:.1%} of the words, and predicts the vectors of the others "
        "from their spelling."
        for retriever, share in manifest["known_words"].items()
        if share < 1
    ]
