"""The plan and the finalise step of `score`. Every fault of the input is found here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from more_itertools import constrained_batches

from cuebank.errors import InputError
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.asking import asks_of
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.predictors import Predictor, saved_heads
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.language import PlannedModel, without_a_token
from cuebank.pipeline.score.cautions import cautions
from cuebank.pipeline.score.features import feature_notes, plan_features
from cuebank.pipeline.score.pairs import pair_rows
from cuebank.pipeline.score.partition import VALUES, score_rows
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.score.supertags import plan_tags
from cuebank.pipeline.score.unknown import coverage, unknown_columns
from cuebank.pipeline.stage import Needs, Stage, Task, provenance
from cuebank.pipeline.stimuli import Problems, Sentence, Stimuli, skipped_rows
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import Json
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
PARTITION_PIECES = 4096
REASON_COLUMN = "skip_reason"

# Where attention comes from; None when no predictor needs any.
Source = PlannedModel | StoredStimuli | None


@dataclass(frozen=True)
class Alignment:
    rows: dict[int, Json]  # each good row as a partition takes it
    sentences: dict[int, Sentence]
    pairs: list[tuple[int, int]]
    problems: Problems
    columns: list[str]
    notes: list[str]


def align(stimuli: Stimuli, source: Source, scoring: Scoring) -> Alignment:
    """Check everything that can be checked without running the model."""
    info = source.info if source else None
    _layers(scoring.predictors, info)
    columns = list(dict.fromkeys(c for p in scoring.predictors for c in p.columns(info)))
    for column in [*columns, *scoring.note_columns, *[REASON_COLUMN] * scoring.skip_bad_rows]:
        if column in stimuli.table.frame.columns:
            raise InputError(
                f"{stimuli.table.source} already has a column '{column}', which the scores would "
                "replace. Rename it."
            )
    sentences, problems = stimuli.under(scoring.convention).sentences(scoring.roles)
    pieces: Mapping[int, Pieces] = {}
    if isinstance(source, PlannedModel):
        source.check_weightings(scoring.predictors)
        encoded, unfit = source.encode(sentences)
        pieces, problems = {row: text.pieces for row, text in encoded.items()}, problems | unfit
    elif source is not None:
        source.check_scoring(scoring.predictors, scoring.suits_a_store)
        problems |= source.skipped
        pieces = {row: source.pieces(row, s) for row, s in sentences.items() if row not in problems}
        for row, stored in pieces.items():
            if not stored.core(cue := sentences[row].roles["cue"]):
                problems[row] = without_a_token(sentences[row].words[cue])
    models = {trained.kind: trained.load() for trained in scoring.trained}
    tags, untagged = plan_tags(stimuli, sentences, scoring, models)
    features, unreadable = plan_features(stimuli, sentences, scoring)
    problems = untagged | unreadable | problems
    sentences = {row: sentence for row, sentence in sentences.items() if row not in problems}

    pairs: list[tuple[int, int]] = []
    if scoring.contrast and any(predictor.is_paired for predictor in scoring.predictors):
        pairs, unpaired = pair_rows(stimuli.table, scoring.contrast, scoring.pair_by, sentences)
        problems |= unpaired
    if problems and not scoring.skip_bad_rows:
        raise stimuli.refuse(problems)
    rows = {
        row: _row(sentence, pieces.get(row), source, scoring)
        | tags.get(row, {})
        | features.get(row, {})
        for row, sentence in sentences.items()
        if row not in problems
    }
    if isinstance(source, StoredStimuli):
        for row, described in rows.items():
            described["first_token"] = source.store.texts[row].start
    for first in list(rows.values())[:1]:
        scoring.try_retrievers(first["words"], models)
    notes = cautions(rows, scoring) + feature_notes(stimuli, rows, scoring)
    if isinstance(source, StoredStimuli):
        notes += source.notes()
    return Alignment(rows, sentences, pairs, problems, columns, notes)


def plan_score(
    stimuli: Stimuli, source: Source, scoring: Scoring, workspace: Workspace
) -> Stage[pd.DataFrame]:
    """The result carries its manifest in `attrs["cuebank"]`."""
    alignment = align(stimuli, source, scoring)
    settings = {"revision": [REVISION, tagging.REVISION], **scoring.record()}
    needs = Needs()
    if isinstance(source, PlannedModel):
        settings, needs = settings | source.record(), source.needs
    elif source is not None:
        store = {
            "path": str(source.store.root),
            "fingerprint": source.store.manifest["fingerprint"],
        }
        settings |= {"model": asdict(source.info), "store": store}

    if scoring.uses_tags:
        needs = replace(needs, memory=needs.memory + tagging.NEEDS.memory)
    partitions = list(_partitions(alignment, by_prefix=isinstance(source, PlannedModel)))
    tasks = [_task(units, alignment, settings, source, scoring) for units in partitions]

    def finalise(reports: list[Json]) -> pd.DataFrame:
        frame = stimuli.table.frame.reset_index(drop=True)
        values = np.full((len(frame), len(alignment.columns)), np.nan)
        notes = np.full((len(frame), len(scoring.note_columns)), "", dtype=object)
        for units, task in zip(partitions, tasks, strict=True):
            file = workspace.part(task.key) / VALUES
            part = read_stored_parquet(file)
            rows = [row for unit in units for row in unit]
            values[rows] = part[alignment.columns].to_numpy()
            notes[rows] = part[scoring.note_columns].to_numpy()
        frame = pd.concat([frame, pd.DataFrame(values, columns=alignment.columns)], axis=1)
        frame = frame.join(pd.DataFrame(notes, columns=scoring.note_columns, dtype="str"))
        problems = alignment.problems
        if scoring.skip_bad_rows:
            frame[REASON_COLUMN] = [problems.get(row, "") for row in range(len(frame))]
        frame.attrs["cuebank"] = {
            **provenance(),
            "input": stimuli.record(),
            "model": settings.get("model"),
            "store": settings.get("store"),
            "weights": settings["weights"],
            "encoder": settings["encoder"],
            "tags": scoring.tags and {"source": scoring.tags.source, "sha256": scoring.tags.sha256},
            "coverage": {
                retriever: coverage(frame[roles].iloc[list(alignment.rows)], scoring.roles)
                for retriever, (roles, _) in unknown_columns(scoring.predictors).items()
            },
            "convention": scoring.choices,
            "predictors": settings["predictors"],
            **saved_heads(scoring.predictors),
            "roles": sorted(scoring.roles),
            "contrast": scoring.contrast,
            "pair_by": list(scoring.pair_by),
            "notes": alignment.notes,
            "paths": sorted({report["path"] for report in reports}),
            "skipped": skipped_rows(problems),
        }
        return frame

    return Stage(
        "score", workspace, tasks, partial(score_rows, scoring.predictors), finalise, needs
    )


def _row(sentence: Sentence, pieces: Pieces | None, source: Source, scoring: Scoring) -> Json:
    """A row up to its cue: nothing after the cue can change a score."""
    cue = sentence.roles["cue"]
    row: Json = {"words": sentence.words[: cue + 1], "roles": sentence.roles}
    if pieces is not None:
        span = pieces.span(cue)
        row["ids"], row["cue_start"] = pieces.ids[: span.stop], span.start
        row["owners"] = pieces.owners[: span.stop]
        row["asks"] = asks_of(pieces, cue, scoring.convention, whole=False)
        if isinstance(source, PlannedModel) and scoring.wants("surprisal"):
            row["costs"] = source.predictions(pieces, 0, span, whole=False)
    return row


def _size(row: Json) -> int:
    return len(row["ids" if "ids" in row else "words"])


def _partitions(alignment: Alignment, by_prefix: bool) -> Iterator[list[tuple[int, ...]]]:
    """Runs of single rows and pairs. For a model, rows that begin alike are kept together."""
    rows, paired = alignment.rows, {row for pair in alignment.pairs for row in pair}
    units: list[tuple[int, ...]] = [*alignment.pairs, *((r,) for r in rows if r not in paired)]
    units.sort(key=lambda unit: rows[unit[0]]["ids"] if by_prefix else unit[0])

    def size(unit: tuple[int, ...]) -> int:
        return sum(_size(rows[row]) for row in unit)

    return map(list, constrained_batches(units, PARTITION_PIECES, get_len=size, strict=False))


def _task(
    units: list[tuple[int, ...]],
    alignment: Alignment,
    settings: Json,
    source: Source,
    scoring: Scoring,
) -> Task:
    rows: list[Json] = []
    pairs = []
    for unit in units:
        if len(unit) == 2:
            pairs.append(len(rows))
        rows += [alignment.rows[row] for row in unit]
    tokens = sum(len(row.get("tags", {}).get("tokens", ())) for row in rows)
    seconds = 3e-4 * len(rows) + tagging.SECONDS_PER_TOKEN * tokens
    if isinstance(source, PlannedModel):
        predicts = scoring.wants("surprisal")
        depth = source.info.layers if predicts else _layers(scoring.predictors, source.info)
        seconds += source.info.seconds(sum(map(_size, rows)) // 2, depth, predicts * len(rows))
    return Task.of({**settings, "rows": rows, "pairs": pairs}, seconds)


def _layers(predictors: Sequence[Predictor], info: ModelInfo | None) -> int:
    """How many layers the head selections reach, which also checks that the heads exist."""
    if info is None:
        return 0
    selections = [predictor.selection for predictor in predictors if predictor.uses_heads]
    return max((select_heads(selection, info)[-1][0] + 1 for selection in selections), default=0)
