"""One partition of `score`: rows to spreads, and spreads to numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import not_
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from upath import UPath

from cuebank.models.arrays import Floats
from cuebank.models.language.masks import UNLIMITED, Memory
from cuebank.models.retrieval.attention import attention_spreads, pool_queries
from cuebank.models.retrieval.heads import heads_by_view
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.predictors import Predictor, memories
from cuebank.models.retrieval.properties import OF_PHRASES
from cuebank.models.retrieval.retrievers import Retrieval, Stimulus, word_spread
from cuebank.models.retrieval.spread import RolePlaces, Spread, pool_heads
from cuebank.pipeline.commands.score.features import Features
from cuebank.pipeline.commands.score.locality import ParserInput, measure_cues
from cuebank.pipeline.commands.score.scoring import ScoringKey
from cuebank.pipeline.commands.score.sources import AttentionSource, CueRows, ModelInput, read_cues
from cuebank.pipeline.commands.score.supertags import TagRequest, tags_of
from cuebank.pipeline.commands.score.unknown import describe_unknown, unknown_columns
from cuebank.pipeline.grammar import tagging
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.workspace import Workspace

REVISION = 4  # raise it when a change alters results, so that no earlier part is reused
VALUES = "values.parquet"


@dataclass(frozen=True)
class WordInput:
    """What the retrievers of whole words are given. Places count from the sentence's start."""

    words: list[str]  # of the cue's sentence, up to the cue
    roles: RolePlaces  # those that the predictors need
    marked_target: list[int]  # whether or not a predictor needs it
    tags: TagRequest | None
    features: Features | None
    is_cue: bool = True  # its last word is; measures of change also need the word before

    @property
    def stimulus(self) -> Stimulus:
        place, probe = len(self.words) - 1, None
        if self.features:
            probe = self.features.probe(place, place if self.is_cue else place + 1)
        return Stimulus(self.marked_target, probe, self.is_cue)

    def one_word_earlier(self) -> "WordInput":
        tags = self.tags.one_word_earlier() if self.tags else None
        return WordInput(self.words[:-1], self.roles, [], tags, self.features, is_cue=False)


@dataclass(frozen=True)
class Row:
    words: list[str]  # of the stimulus, up to the cue
    cue_words: list[str]  # its one word or its phrase, without the punctuation after it
    cue_tokens: int
    for_model: ModelInput | None
    for_retrievers: WordInput | None
    for_parser: Annotated[ParserInput | None, Field(exclude_if=not_)] = None


@dataclass(frozen=True)
class ScoreTask:
    scoring: ScoringKey
    source: AttentionSource | None
    rows: list[Row]
    pairs: list[int]  # the places of rows whose partner comes next
    parser: Annotated[Json | None, Field(exclude_if=not_)] = None  # if a predictor needs a tree
    # For a limited memory, where that is read after a start token and the rest is not.
    limited: Annotated[AttentionSource | None, Field(exclude_if=not_)] = None
    revision: tuple[int, int] = (REVISION, tagging.REVISION)


@dataclass(frozen=True)
class Spreads:
    spreads: list[Spread]
    rows: Sequence[int]  # of each spread; a cue of several tokens may have several


def score_rows(
    predictors: Sequence[Predictor], workspace: Workspace, key: str, task: ScoreTask
) -> tuple[list[UPath], Json]:
    """The predictors travel as objects, so that workers also have those of a user's script."""
    rows, convention = task.rows, task.scoring.convention
    sentences = [row.for_retrievers for row in rows if row.for_retrievers]
    spreads, retrievals = _word_spreads(predictors, sentences, task.scoring)
    of_heads, cues = _head_spreads(predictors, task)
    spreads |= of_heads
    parsed = [row.for_parser for row in rows if row.for_parser]
    of_trees = measure_cues(parsed, task.parser) if task.parser else {}

    columns: dict[str, Any] = {}
    for predictor in predictors:
        if predictor.measure is not None:
            pooling = None if predictor.selection == "each" else convention.head_pooling
            values = _measure(predictor.measure, spreads[predictor.retriever], task, pooling)
            names = predictor.columns(task.source.model if task.source else None)
            columns |= dict(zip(names, values, strict=True))
        elif predictor.needs_tree:
            columns[predictor.name] = of_trees[predictor.of_word]
        elif predictor.of_word == "pieces":
            columns[predictor.name] = [row.cue_tokens for row in rows]
        elif of_spelling := OF_PHRASES.get(predictor.of_word):
            columns[predictor.name] = [of_spelling(row.cue_words) for row in rows]
        else:
            columns[predictor.name] = cues[predictor.memory].surprisal * convention.per_nat
    frame, file = pd.DataFrame(columns), workspace.part(key) / VALUES
    for retriever, note_columns in unknown_columns(predictors).items():
        frame[list(note_columns)] = [
            describe_unknown(sentence.words, sentence.roles, found)
            for sentence, found in zip(sentences, retrievals[retriever], strict=True)
        ]
    write_bytes(file, to_parquet(frame))
    faults = [
        (retriever, number, found.fault)
        for retriever, of_rows in retrievals.items()
        for number, found in enumerate(of_rows)
        if found.fault
    ]
    path = next((found.path for found in cues.values()), "no model")
    return [file], {"path": path, "faults": faults}


def _word_spreads(
    predictors: Sequence[Predictor], sentences: list[WordInput], scoring: ScoringKey
) -> tuple[dict[str, Spreads], dict[str, list[Retrieval]]]:
    models, convention, count = scoring.load_models(), scoring.convention, len(sentences)
    retrievers = {p.retriever: p.word_retriever for p in predictors if p.word_retriever}
    needs_earlier = any(p.is_step and p.word_retriever for p in predictors)
    with_earlier = [n for n in range(count) if needs_earlier and len(sentences[n].words) > 1]
    inputs = sentences + [sentences[number].one_word_earlier() for number in with_earlier]
    tagged = list(zip(inputs, tags_of([one.tags for one in inputs], models), strict=True))
    spreads, retrievals = {}, {}
    for name, retriever in retrievers.items():
        found = [
            retriever.retrieve(one.words, models, convention, tags, one.stimulus)
            for one, tags in tagged
        ]
        before = {
            number: word_spread(earlier, {}, convention)
            for number, earlier in zip(with_earlier, found[count:], strict=True)
        }
        retrievals[name] = found[:count]
        at_cues = [
            word_spread(found[number], sentence.roles, convention, before.get(number))
            for number, sentence in enumerate(sentences)
        ]
        spreads[name] = Spreads(at_cues, range(count))
    return spreads, retrievals


def _head_spreads(
    predictors: Sequence[Predictor], task: ScoreTask
) -> tuple[dict[str, Spreads], dict[Memory, CueRows]]:
    if task.source is None:
        return {}, {}
    heads = {
        p.retriever: heads_by_view(p.selection, p.weighting, task.source.model)
        for p in predictors
        if p.uses_heads
    }
    of_change = {p.retriever for p in predictors if p.is_step and p.uses_heads}
    inputs = [row.for_model for row in task.rows if row.for_model]
    positions = [one.positions(with_previous=bool(of_change)) for one in inputs]
    views = {UNLIMITED: {view for of_one in heads.values() for view in of_one}} if heads else {}
    cues = {}
    for memory in {*views, *memories(predictors)}:
        source = task.limited if task.limited and memory != UNLIMITED else task.source
        cues[memory] = read_cues(source, inputs, positions, views.get(memory, ()), memory)
    rows = [number for number, one in enumerate(inputs) for _ in one.queries]
    spreads = {}
    for name, by_view in heads.items():
        kept = cues[UNLIMITED].weights
        weights = np.hstack([kept[view].take(chosen, axis=1) for view, chosen in by_view.items()])
        found = attention_spreads(
            weights, inputs, positions, task.scoring.convention, with_previous=name in of_change
        )
        spreads[name] = Spreads(list(found), rows)
    return spreads, cues


def _measure(measure: Measure, found: Spreads, task: ScoreTask, pooling: str | None) -> Floats:
    """Columns x rows."""
    convention = task.scoring.convention
    spreads, count = found.spreads, len(task.rows)
    if not measure.paired:
        by_query = pool_heads(np.array(list(map(measure.of, spreads))).T, pooling).T
        return pool_queries(by_query, found.rows, count, convention).T
    values = np.full((1 if pooling else len(spreads[0].pieces), count), np.nan)
    for at in task.pairs:
        both = [pool_heads(spread.whole("words"), pooling) for spread in spreads[at : at + 2]]
        # The cues stand at one position, but their sentences may begin at different ones.
        width = max(weights.shape[1] for weights in both)
        both = [np.pad(weights, ((0, 0), (width - weights.shape[1], 0))) for weights in both]
        values[:, at] = values[:, at + 1] = measure.compute(*both)
    return values
