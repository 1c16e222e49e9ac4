"""A predictor's values under many choices of heads and convention, from few forward passes.

Only the model, the start token and the case change what is read. Every other choice is applied
to the rows of attention that one pass has kept.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from more_itertools import chunked
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import INPUT_CHOICES, TEXT_CHOICES, Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.language.tree import View
from cuebank.models.retrieval.asking import asks_of, pool_asks, spread_of
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.spread import Floats, Spread, pool_heads
from cuebank.models.robustness.choices import Way
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.score.plan import align
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.score.sources import read_cues
from cuebank.pipeline.stage import Stage, Task
from cuebank.pipeline.stimuli import Stimuli
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
UNITS = 128  # rows, or pairs of rows, in a partition
SECONDS_PER_SPREAD = 1e-4
VALUES = "values.safetensors"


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
    tasks, blocks = [], []
    for numbers in readings.values():
        info, convention = ways[numbers[0]].model, ways[numbers[0]].convention
        assert info is not None
        model = models[info].under(convention)
        rows, units = _rows(
            stimuli, replace(scoring, convention=_reading(scoring, convention)), model
        )
        conventions = list(dict.fromkeys(ways[n].convention for n in numbers))
        own = [
            (conventions.index(ways[n].convention), ways[n].weighting, ways[n].selection)
            for n in numbers
        ]
        settings = {"revision": REVISION, "reference": scoring.record(), **model.record()}
        settings |= {"conventions": [one.record() for one in conventions], "ways": own}
        for some in chunked(units, UNITS):
            run = [row for unit in some for row in unit]
            seconds = info.seconds(sum(len(rows[row]["ids"]) for row in run), info.layers, 0)
            seconds += SECONDS_PER_SPREAD * len(run) * len({way[:2] for way in own})
            tasks.append(Task.of({**settings, "rows": [rows[row] for row in run]}, seconds))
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
) -> tuple[dict[int, Json], list[tuple[int, ...]]]:
    """The good rows, and their units: pairs for a paired measure. Like beginnings are adjacent."""
    (predictor,) = scoring.predictors
    any_heads = replace(predictor, retriever="all", saved=None)
    aligned = align(stimuli, model, replace(scoring, predictors=[any_heads]))
    encoded, _ = model.encode(aligned.sentences)
    rows = {
        number: {key: row[key] for key in ("ids", "owners", "roles")}
        | {"punctuation": encoded[number].pieces.punctuation[: len(row["ids"])]}
        for number, row in aligned.rows.items()
    }
    units: list[tuple[int, ...]] = [*aligned.pairs] if predictor.is_paired else [*zip(rows)]
    return rows, sorted(units, key=lambda unit: rows[unit[0]]["ids"])


def measure_ways(
    measure: Measure, workspace: Workspace, key: str, task: Json
) -> tuple[list[UPath], Json]:
    info, rows = ModelInfo(**task["model"]), task["rows"]
    conventions = [Convention(**record) for record in task["conventions"]]
    texts = [(Pieces(r["ids"], r["owners"], r["punctuation"]), r["roles"]["cue"]) for r in rows]
    asks = [[asks_of(*text, own, whole=False) for text in texts] for own in conventions]
    places = [
        sorted({at for own in of_row for ask in own for at in ask[: 1 + measure.step] if at >= 0})
        for of_row in zip(*asks, strict=True)
    ]
    selected = {selection: select_heads(selection, info) for *_, selection in task["ways"]}
    heads = sorted(set().union(*selected.values()))
    picks = {name: [heads.index(head) for head in own] for name, own in selected.items()}
    ways: dict[str, dict[int, list[tuple[int, list[int]]]]] = defaultdict(lambda: defaultdict(list))
    for number, (convention, weighting, selection) in enumerate(task["ways"]):
        ways[weighting][convention].append((number, picks[selection]))

    def view(layer: int, weighting: str) -> View:
        return (layer, weighting) if weighting else layer

    try:
        cues = read_cues(task, places, {view(h[0], w) for h in heads for w in ways}, predicts=False)
    except InputError as error:
        remedy = " For a curve, add --vary weighting=raw." * (":norm" in str(error))
        raise InputError(f"{error}{remedy}") from None
    values = np.empty((len(task["ways"]), len(rows)))
    for weighting, by_convention in ways.items():
        stacked = [cues.weights[view(layer, weighting)][:, head] for layer, head in heads]
        weights = iter(np.stack(stacked, axis=1))
        row_at = [dict(zip(own, weights, strict=False)).__getitem__ for own in places]
        for at, wanted in by_convention.items():
            spreads = [
                [
                    spread_of(get, r["owners"], a, r["roles"], conventions[at], measure.step)
                    for a in own
                ]
                for get, r, own in zip(row_at, rows, asks[at], strict=True)
            ]
            numbers, chosen = zip(*wanted, strict=True)
            values[list(numbers)] = _by_selection(measure, spreads, chosen, conventions[at])
    write_arrays(file := workspace.part(key) / VALUES, values=values)
    return [file], {"path": cues.path}


def _by_selection(
    measure: Measure,
    spreads: list[list[Spread]],
    selections: Sequence[list[int]],
    convention: Convention,
) -> Floats:
    """Selections x rows. Each head is measured once, however many selections have it."""

    def pooled(by_head: Floats) -> Floats:
        return np.vstack([pool_heads(by_head[own], convention.head_pooling) for own in selections])

    if measure.paired:
        weights = [pooled(own[0].whole("words")) for own in spreads]
        return np.transpose(list(map(measure.compute, weights[::2], weights[1::2]))).repeat(2, 1)
    by_ask = np.array([measure.of(spread) for own in spreads for spread in own])
    rows = [number for number, own in enumerate(spreads) for _ in own]
    return pool_asks(pooled(by_ask.T).T, rows, len(spreads), convention).T
