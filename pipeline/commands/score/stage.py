"""The plan and the finalise step of `score`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from more_itertools import constrained_batches

from cuebank.errors import InputError, listing
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.pieces import Pieces
from cuebank.models.retrieval.attention import word_queries
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.predictors import Predictor, memories, saved_heads
from cuebank.models.words import core_span
from cuebank.pipeline.commands.score.cautions import cautions, sheet_cautions
from cuebank.pipeline.commands.score.cuts import cut_notes, first_word_problem, hidden_tokens
from cuebank.pipeline.commands.score.features import feature_notes, plan_features
from cuebank.pipeline.commands.score.locality import ParserInput
from cuebank.pipeline.commands.score.needs import needs_of
from cuebank.pipeline.commands.score.pairs import pair_rows, with_partners
from cuebank.pipeline.commands.score.partition import VALUES, Row, ScoreTask, WordInput, score_rows
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.sentences import CueSentence, cue_sentences, foreign_rows
from cuebank.pipeline.commands.score.sources import AttentionSource, ModelInput, Predictions
from cuebank.pipeline.commands.score.supertags import plan_tags
from cuebank.pipeline.commands.score.unknown import coverage, unknown_columns
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.language import PlannedModel, without_a_token
from cuebank.pipeline.problems import Count, Problems
from cuebank.pipeline.stage import Stage, Task, provenance
from cuebank.pipeline.stimuli import Sentence, Stimuli, skipped_rows
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import Json
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace

PARTITION_TOKENS = 4096
REASON_COLUMN = "skip_reason"

# Where attention comes from; None when no predictor needs any.
Source = PlannedModel | StoredStimuli | None
Unit = tuple[int, ...]  # a row, or a pair of rows that are measured together


@dataclass(frozen=True)
class Alignment:
    rows: dict[int, Row]  # each good row as a partition takes it
    sentences: dict[int, Sentence]
    cue_sentences: dict[int, CueSentence]  # empty if no predictor needs them
    pairs: list[tuple[int, int]]
    problems: Problems
    foreign: Problems  # rows that are kept, although the predictors for English cannot score them
    columns: list[str]
    notes: list[str]
    fillers: frozenset[int]  # those with a cue are among the rows

    @property
    def items(self) -> list[int]:
        """The good rows that are no fillers."""
        return [row for row in self.rows if row not in self.fillers]


def align(stimuli: Stimuli, source: Source, scoring: Scoring) -> Alignment:
    """Check everything that can be checked without running a model."""
    columns = _new_columns(stimuli, source.info if source else None, scoring)
    stimuli = stimuli.under(scoring.convention)
    sentences, problems = stimuli.sentences(scoring.roles)
    fillers = stimuli.fillers
    pieces: Mapping[int, Pieces] = {}
    if isinstance(source, PlannedModel):
        source.check_weightings(scoring.predictors)
        longest = source.for_limited_memory() if scoring.adds_start_token else source
        encoded, unfit = longest.encode(sentences)
        pieces, problems = {row: text.pieces for row, text in encoded.items()}, problems | unfit
        if scoring.cuts and not scoring.convention.start_token:
            for row in pieces:
                marked = stimuli.marked(row, sentences[row])
                if problem := first_word_problem(scoring.cuts, marked, pieces[row]):
                    problems[row] = problem
    elif source is not None:
        source.check_scoring(scoring.predictors, scoring.suits_a_store)
        origins = {row: stimuli.origin(row) for row in range(len(stimuli.table.frame))}
        problems |= {row: source.skipped[n] for row, n in origins.items() if n in source.skipped}
        good = (row for row in sentences if row not in problems)
        pieces = {row: source.pieces(origins[row], sentences[row]) for row in good}
        for row, stored in pieces.items():
            if not stored.core(cue := sentences[row].roles["cue"]):
                problems[row] = without_a_token(sentences[row].words[cue])
    models = {trained.kind: trained.load() for trained in scoring.trained}
    at_cues = cue_sentences(stimuli, sentences, scoring)
    tags, untagged = plan_tags(stimuli, at_cues, scoring, models)
    features, unreadable = plan_features(stimuli, sentences, scoring)
    problems = untagged | unreadable | problems
    foreign = foreign_rows(at_cues, scoring.english_only)
    if not scoring.allow_unmodelled:
        problems, foreign = foreign | problems, {}
    sentences = {row: sentence for row, sentence in sentences.items() if row not in problems}

    pairs: list[tuple[int, int]] = []
    if scoring.contrast and any(predictor.is_paired for predictor in scoring.predictors):
        pairs, unpaired = pair_rows(
            stimuli.table, scoring.contrast, scoring.pair_by, sentences, fillers
        )
        problems |= unpaired
    if problems and not scoring.skip_bad_rows:
        raise stimuli.refuse(problems)

    def word_input(row: int) -> WordInput:
        marked = at_cues[row].sentence
        roles = {role: at for role, at in marked.places.items() if role in sentences[row].roles}
        target = marked.words_of("target") if "target" in marked.roles else []
        words, is_cue = at_cues[row].up_to_cue, not scoring.of_regions
        return WordInput(words, roles, target, tags.get(row), features.get(row), is_cue)

    cuts = [(cut.role, cut.heads(source.info)) for cut in scoring.cuts] if source else []
    cue_tokens = {
        row: _cue_tokens(sentence, pieces[row], scoring)
        for row, sentence in sentences.items()
        if source and row not in problems
    }

    def model_input(row: int, source: PlannedModel | StoredStimuli) -> ModelInput:
        origin, span = stimuli.origin(row), cue_tokens[row]
        given = _model_input(origin, sentences[row], pieces[row], span, source, scoring)
        if not cuts:
            return given
        marked = stimuli.marked(row, sentences[row])
        hidden = tuple(one for cut in cuts for one in hidden_tokens(*cut, marked, pieces[row]))
        return replace(given, cuts=hidden)

    rows, has_retrievers, has_trees = {}, bool(scoring.retrievers), scoring.uses_trees
    for row, sentence in sentences.items():
        if row not in problems:
            rows[row] = Row(
                sentence.words[: sentence.roles["cue"] + 1],
                _cue_words(sentence, scoring),
                len(cue_tokens[row]) if source else 0,
                model_input(row, source) if source else None,
                word_input(row) if has_retrievers else None,
                ParserInput.of(sentence) if has_trees else None,
            )
    if rows:
        scoring.try_retrievers(next(iter(rows.values())).words, models)
    notes = cautions(scoring) + sheet_cautions(stimuli, sentences, scoring)
    notes += feature_notes(stimuli, [features[row] for row in rows if row in features], scoring)
    for role in dict.fromkeys(role for role, _ in cuts if role != "cue" and not scoring.of_regions):
        read = [
            (sentences[n], pieces[n], row.for_model) for n, row in rows.items() if row.for_model
        ]
        notes += cut_notes(role, read, scoring.convention)
    return Alignment(rows, sentences, at_cues, pairs, problems, foreign, columns, notes, fillers)


def plan_score(
    stimuli: Stimuli, source: Source, scoring: Scoring, workspace: Workspace
) -> Stage[pd.DataFrame]:
    """The result carries its manifest in `attrs["cuebank"]`."""
    alignment, key = align(stimuli, source, scoring), scoring.key()
    attention = AttentionSource.of(source) if source else None
    parser, limited = scoring.parser, None
    if scoring.adds_start_token and isinstance(source, PlannedModel):
        limited = AttentionSource.of(source.for_limited_memory())
    needs = needs_of(scoring, [source] if isinstance(source, PlannedModel) else [])
    partitions = list(_partitions(alignment, by_prefix=isinstance(source, PlannedModel)))
    numbers = [[row for unit in units for row in unit] for units in partitions]
    tasks = []
    for units, of_task in zip(partitions, numbers, strict=True):
        rows, firsts = [alignment.rows[row] for row in of_task], {u[0] for u in units if u[1:]}
        pairs = [place for place, row in enumerate(of_task) if row in firsts]
        task = ScoreTask(key, attention, rows, pairs, parser, limited)
        tasks.append(Task.of(task, _seconds(rows, source, scoring)))

    def finalise(reports: list[Json]) -> pd.DataFrame:
        frame = stimuli.table.frame.reset_index(drop=True)
        values = np.full((len(frame), len(alignment.columns)), np.nan)
        notes = np.full((len(frame), len(scoring.note_columns)), "", dtype=object)
        for rows, task in zip(numbers, tasks, strict=True):
            part = read_stored_parquet(workspace.part(task.key) / VALUES)
            values[rows] = part[alignment.columns].to_numpy()
            if scoring.note_columns:
                notes[rows] = part[scoring.note_columns].to_numpy()
        problems, unmodelled = alignment.problems, _unmodelled(alignment, scoring, numbers, reports)
        if scoring.allow_unmodelled:
            for name, reasons in unmodelled.items():
                values[list(reasons), alignment.columns.index(name)] = np.nan
        elif unmodelled:
            for reasons in unmodelled.values():
                problems = reasons | problems
            if not scoring.skip_bad_rows:
                raise stimuli.refuse(problems)
            problems, unmodelled = with_partners(problems, alignment.pairs), {}
            values[list(problems)], notes[list(problems)] = np.nan, ""
        frame = pd.concat([frame, pd.DataFrame(values, columns=alignment.columns)], axis=1)
        if scoring.note_columns:
            frame = frame.join(pd.DataFrame(notes, columns=scoring.note_columns, dtype="str"))
        if scoring.skip_bad_rows:
            frame[REASON_COLUMN] = [str(problems.get(row, "")) for row in range(len(frame))]
        cuts = [cut.record(source.info) for cut in scoring.cuts] if source else []
        scored = [row for row in alignment.rows if row not in problems]
        frame.attrs["cuebank"] = {
            **provenance(),
            "input": stimuli.record(),
            "model": asdict(attention.model) if attention else None,
            "store": attention.store.record() if attention and attention.store else None,
            "weights": list(map(asdict, key.weights)),
            "encoder": key.encoder,
            "tags": scoring.tags and {"source": scoring.tags.source, "sha256": scoring.tags.sha256},
            **({"trees": parser} if parser else {}),
            "coverage": {
                retriever: coverage(frame[roles].iloc[scored], scoring.roles)
                for retriever, (roles, _) in unknown_columns(scoring.predictors).items()
            },
            "convention": scoring.choices,
            "predictors": key.predictors,
            **saved_heads(scoring.predictors),
            **({"cuts": cuts} if cuts else {}),
            "roles": sorted(scoring.roles),
            "contrast": scoring.contrast,
            "pair_by": list(scoring.pair_by),
            "notes": alignment.notes
            + _unmodelled_notes(unmodelled, alignment, scoring, len(frame)),
            "paths": sorted({report["path"] for report in reports}),
            "skipped": skipped_rows(problems),
            "fillers": [row + 1 for row in sorted(alignment.fillers)],
        }
        return frame

    return Stage(
        "score", workspace, tasks, partial(score_rows, scoring.predictors), finalise, needs
    )


def _new_columns(stimuli: Stimuli, info: ModelInfo | None, scoring: Scoring) -> list[str]:
    """The predictors' columns. Neither they nor the columns of notes may replace the user's."""
    _layers(scoring.predictors, info)
    columns = list(dict.fromkeys(c for p in scoring.predictors for c in p.columns(info)))
    added = [*columns, *scoring.note_columns, *([REASON_COLUMN] if scoring.skip_bad_rows else [])]
    check_columns_are_new(stimuli, added)
    return columns


def check_columns_are_new(stimuli: Stimuli, added: Sequence[str]) -> None:
    if taken := [column for column in added if column in stimuli.table.frame.columns]:
        raise InputError(
            f"{stimuli.table.source} already has a column '{taken[0]}', which the scores would "
            "replace. Rename it."
        )


def _cue_words(sentence: Sentence, scoring: Scoring) -> list[str]:
    *earlier, last = (sentence.words[place] for place in sentence.words_of("cue"))
    return [*earlier, last if scoring.of_regions else last[: core_span(last)[1]]]


def _cue_tokens(sentence: Sentence, pieces: Pieces, scoring: Scoring) -> range:
    (words,) = sentence.spans("cue")
    last = pieces.of(words[-1]) if scoring.of_regions else pieces.span(words[-1])
    return range(pieces.of(words[0]).start, last.stop)


def _model_input(
    row: int,
    sentence: Sentence,
    pieces: Pieces,
    span: range,  # the cue's tokens
    source: PlannedModel | StoredStimuli,
    scoring: Scoring,
) -> ModelInput:
    """A stimulus up to its cue, since nothing after the cue can change a score."""
    cue, convention = sentence.roles["cue"], scoring.convention
    predictions, first_token = Predictions(), 0
    if isinstance(source, StoredStimuli):
        first_token = source.store.texts[row].start
    # Without a start token nothing predicts a first word, so its surprisal stays missing.
    if scoring.wants("surprisal") and (convention.start_token or span.start):
        if isinstance(source, StoredStimuli):
            predictions = Predictions(list(span), [], [1] * len(span))
        else:
            last = span.stop if scoring.of_regions else pieces.of(cue).start
            predictions = Predictions.of(
                source.predictions(pieces, 0, range(span.start, last), with_punctuation=True),
                source.predictions(pieces, 0, range(last, span.stop), with_punctuation=False),
            )
    queries = word_queries(pieces, cue, sentence.places, convention, with_punctuation=False)
    ids, owners = pieces.ids[: span.stop], pieces.owners[: span.stop]
    return ModelInput(ids, owners, queries, predictions, first_token)


def _unmodelled(
    alignment: Alignment, scoring: Scoring, numbers: list[list[int]], reports: list[Json]
) -> dict[str, Problems]:
    """By predictor, the rows that it does not model. Only supertags show some of them."""
    faults: dict[str, Problems] = {}
    for rows, report in zip(numbers, reports, strict=True):
        for retriever, place, reason in report["faults"]:
            faults.setdefault(retriever, {})[rows[place]] = reason
    found = {p.name: faults[p.retriever] for p in scoring.predictors if p.retriever in faults}
    if alignment.foreign:
        for predictor in scoring.english_only:
            found[predictor.name] = found.get(predictor.name, {}) | alignment.foreign
    return found


def _unmodelled_notes(
    unmodelled: Mapping[str, Problems], alignment: Alignment, scoring: Scoring, rows: int
) -> list[str]:
    if scoring.of_regions:  # most regions start no retrieval, which needs no warning
        unmodelled = {predictor.name: alignment.foreign for predictor in scoring.english_only}
    what = "regions" if scoring.of_regions else "cues"
    alike: dict[tuple[int, str], list[str]] = {}
    for name, reasons in unmodelled.items():
        for reason, count in Counter(reasons.values()).items():
            alike.setdefault((count, reason), []).append(name)
    return [
        Count("", count, rows, f"{what} are not modelled by {listing(names)}: {reason}").note()
        for (count, reason), names in alike.items()
    ]


def _size(row: Row) -> int:
    return len(row.for_model.ids if row.for_model else row.words)


def _partitions(alignment: Alignment, by_prefix: bool) -> Iterator[list[Unit]]:
    """Runs of single rows and pairs. For a model, rows that begin alike are kept together."""
    rows, paired = alignment.rows, {row for pair in alignment.pairs for row in pair}
    units: list[Unit] = [*alignment.pairs, *((row,) for row in rows if row not in paired)]
    ids = {number: row.for_model.ids for number, row in rows.items() if row.for_model}
    units.sort(key=lambda unit: ids[unit[0]] if by_prefix else unit[0])

    def size(unit: Unit) -> int:
        return sum(_size(rows[row]) for row in unit)

    return map(list, constrained_batches(units, PARTITION_TOKENS, get_len=size, strict=False))


def _seconds(rows: list[Row], source: Source, scoring: Scoring) -> float:
    requests = (row.for_retrievers.tags for row in rows if row.for_retrievers)
    tokens = sum(len(request.tokens) for request in requests if request)
    seconds = 3e-4 * len(rows) + tagging.SECONDS_PER_TOKEN * tokens
    if isinstance(source, PlannedModel):
        predictions = len(rows) if scoring.wants("surprisal") else 0
        depth = source.info.layers if predictions else _layers(scoring.predictors, source.info)
        passes = max(len(memories(scoring.predictors)), 1)
        seconds += passes * source.info.seconds(sum(map(_size, rows)) // 2, depth, predictions)
    return seconds


def _layers(predictors: Sequence[Predictor], info: ModelInfo | None) -> int:
    """How many layers the head selections reach, which also checks that the heads exist."""
    if info is None:
        return 0
    selections = [predictor.selection for predictor in predictors if predictor.uses_heads]
    return max((select_heads(selection, info)[-1][0] + 1 for selection in selections), default=0)
