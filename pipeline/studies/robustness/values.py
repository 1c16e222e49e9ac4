"""A predictor's values under many choices of heads and convention, from few forward passes.

Only the model, the start token and the case change what is read. Every other choice is applied
to the rows of attention that one pass has kept.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from more_itertools import chunked
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.conventions import INPUT_CHOICES, TEXT_CHOICES, Convention
from cuebank.models.language.info import ModelInfo, WeightingUnavailable
from cuebank.models.language.pieces import Pieces
from cuebank.models.language.tree import View
from cuebank.models.retrieval.attention import (
    Passage,
    attention_spreads,
    pool_queries,
    word_queries,
)
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.spread import RolePlaces, Spread, pool_heads
from cuebank.models.robustness.choices import Way
from cuebank.pipeline.commands.score.scoring import Scoring, ScoringKey
from cuebank.pipeline.commands.score.sources import AttentionSource, ModelInput, read_cues
from cuebank.pipeline.commands.score.stage import align
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stage import Stage, Task
from cuebank.pipeline.stimuli import Stimuli
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
UNITS = 128  # rows, or pairs of rows, in a partition
SECONDS_PER_SPREAD = 1e-4
VALUES = "values.safetensors"


class WayToMeasure(NamedTuple):
    convention: int  # its place among the task's conventions
    weighting: str
    selection: str


@dataclass(frozen=True)
class CuedText:
    """A stimulus up to its cue. Its query positions depend on the convention."""

    ids: list[int]
    owners: list[int]
    punctuation: list[bool]
    cue: int
    roles: RolePlaces

    def passage(self, convention: Convention) -> Passage:
        pieces = Pieces(self.ids, self.owners, self.punctuation)
        queries = word_queries(pieces, self.cue, self.roles, convention, with_punctuation=False)
        return Passage(self.ids, self.owners, queries)


@dataclass(frozen=True)
class ValuesTask:
    reference: ScoringKey
    source: AttentionSource
    conventions: list[Convention]
    ways: list[WayToMeasure]
    rows: list[CuedText]  # for a paired measure, partners are adjacent
    revision: int = REVISION


def plan_values(
    stimuli: Stimuli,
    scoring: Scoring,
    ways: Sequence[Way],
    models: Mapping[ModelInfo, PlannedModel],
    workspace: Workspace,
) -> Stage[Floats]:
    """Finalises to ways x rows, with NaN for a row that is skipped. `scoring` is the reference."""
    readings = defaultdict(list)
    for number, way in enumerate(ways):
        readings[way.model, *(getattr(way.convention, c) for c in INPUT_CHOICES)].append(number)
    tasks, blocks, reference = [], [], scoring.key()
    for numbers in readings.values():
        info, convention = ways[numbers[0]].model, ways[numbers[0]].convention
        assert info is not None
        model = models[info].under(convention)
        rows, units = _rows(
            stimuli, replace(scoring, convention=_reading(scoring, convention)), model
        )
        conventions = list(dict.fromkeys(ways[n].convention for n in numbers))
        wanted = [
            WayToMeasure(conventions.index(way.convention), way.weighting, way.selection)
            for way in (ways[number] for number in numbers)
        ]
        spreads_per_row = len({(way.convention, way.weighting) for way in wanted})
        for some in chunked(units, UNITS):
            run = [row for unit in some for row in unit]
            texts = [rows[row] for row in run]
            seconds = info.seconds(sum(len(text.ids) for text in texts), info.layers, 0)
            seconds += SECONDS_PER_SPREAD * len(run) * spreads_per_row
            task = ValuesTask(reference, AttentionSource.of(model), conventions, wanted, texts)
            tasks.append(Task.of(task, seconds))
            blocks.append(np.ix_(numbers, run))

    def finalise(_: list[Json]) -> Floats:
        values = np.full((len(ways), len(stimuli.table.frame)), np.nan)
        for task, block in zip(tasks, blocks, strict=True):
            values[block] = read_arrays(workspace.part(task.key) / VALUES)["values"]
        return values

    needs = max((model.needs for model in models.values()), key=lambda needs: needs.memory)
    assert scoring.predictors[0].measure is not None
    partition = partial(measure_ways, scoring.predictors[0].measure)
    return Stage("specifications", workspace, tasks, partition, finalise, needs)


def _reading(scoring: Scoring, way: Convention) -> Convention:
    """The reference convention, with the text choices of one way."""
    return replace(scoring.convention, **{choice: getattr(way, choice) for choice in TEXT_CHOICES})


def _rows(
    stimuli: Stimuli, scoring: Scoring, model: PlannedModel
) -> tuple[dict[int, CuedText], list[tuple[int, ...]]]:
    """The good rows, and their units: pairs for a paired measure. Like beginnings are adjacent."""
    (predictor,) = scoring.predictors
    any_heads = replace(predictor, retriever="all", saved=None)
    aligned = align(stimuli, model, replace(scoring, predictors=[any_heads]))
    encoded, _ = model.encode(aligned.sentences)
    rows = {}
    for number in aligned.rows:
        pieces, sentence = encoded[number].pieces, aligned.sentences[number]
        kept = slice(pieces.span(sentence.roles["cue"]).stop)
        ids, owners, punctuation = pieces.ids[kept], pieces.owners[kept], pieces.punctuation[kept]
        rows[number] = CuedText(ids, owners, punctuation, sentence.roles["cue"], sentence.places)
    units: list[tuple[int, ...]] = [*aligned.pairs] if predictor.is_paired else [*zip(rows)]
    return rows, sorted(units, key=lambda unit: rows[unit[0]].ids)


def measure_ways(
    measure: Measure, workspace: Workspace, key: str, task: ValuesTask
) -> tuple[list[UPath], Json]:
    rows, conventions = task.rows, task.conventions
    passages = [[row.passage(convention) for row in rows] for convention in conventions]
    positions = [
        sorted({at for passage in of_row for at in passage.positions(with_previous=measure.step)})
        for of_row in zip(*passages, strict=True)
    ]
    selected = {way.selection: select_heads(way.selection, task.source.model) for way in task.ways}
    heads = sorted(set().union(*selected.values()))
    picks = {name: list(map(heads.index, chosen)) for name, chosen in selected.items()}
    ways: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, way in enumerate(task.ways):
        ways[way.weighting][way.convention].append(number)

    def view(layer: int, weighting: str) -> View:
        return (layer, weighting) if weighting else layer

    inputs = [ModelInput(row.ids, row.owners, []) for row in rows]
    views = {view(layer, weighting) for layer, _ in heads for weighting in ways}
    try:
        cues = read_cues(task.source, inputs, positions, views)
    except WeightingUnavailable as error:
        raise InputError(f"{error} For a curve, add --vary weighting=raw.") from None
    values = np.empty((len(task.ways), len(rows)))
    for weighting, by_convention in ways.items():
        weights = np.stack([cues.weights[view(at, weighting)][:, head] for at, head in heads], 1)
        for at, numbers in by_convention.items():
            spreads = attention_spreads(
                weights, passages[at], positions, conventions[at], with_previous=measure.step
            )
            selections = [picks[task.ways[number].selection] for number in numbers]
            values[numbers] = _by_selection(measure, list(spreads), passages[at], selections)
    write_arrays(file := workspace.part(key) / VALUES, values=values)
    return [file], {"path": cues.path}


def _by_selection(
    measure: Measure,
    spreads: list[Spread],
    passages: Sequence[Passage],
    selections: Sequence[list[int]],
) -> Floats:
    """Selections x rows. Each head is measured once, however many selections have it."""
    convention = spreads[0].convention

    def pooled(by_head: Floats) -> Floats:
        return np.vstack([pool_heads(by_head[h], convention.head_pooling) for h in selections])

    if measure.paired:
        weights = [pooled(spread.whole("words")) for spread in spreads]
        return np.transpose(list(map(measure.compute, weights[::2], weights[1::2]))).repeat(2, 1)
    by_query = np.array(list(map(measure.of, spreads)))
    rows = [number for number, passage in enumerate(passages) for _ in passage.queries]
    return pool_queries(pooled(by_query.T).T, rows, len(passages), convention).T
