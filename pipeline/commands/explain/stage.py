"""The transparent model's workings for each stimulus, as a stage."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.models.conventions import TAGGINGS
from cuebank.models.retrieval.explanation import Models, explain_cue
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.pipeline.commands.score.scoring import Scoring, ScoringKey
from cuebank.pipeline.commands.score.stage import Alignment
from cuebank.pipeline.commands.score.supertags import TagRequest, tags_of, to_be_tagged
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace

REVISION = 3  # raise it when a change alters results, so that no earlier part is reused
IMPORTED = "imported"
TABLE = "workings.parquet"


@dataclass(frozen=True)
class ExplainedCue:
    row: int  # from 1
    tagging: str
    earlier: list[str]  # the words of the stimulus before the cue's sentence
    words: list[str]  # of that sentence, up to the cue
    tags: TagRequest


@dataclass(frozen=True)
class ExplainTask:
    scoring: ScoringKey
    cues: list[ExplainedCue]
    revision: tuple[int, int] = (REVISION, tagging.REVISION)


def plan_explain(
    aligned: Alignment,
    scoring: Scoring,
    workspace: Workspace,
    modes: Sequence[str] = TAGGINGS,
) -> Stage[pd.DataFrame]:
    """In each of the tagger's `modes`, or with imported tags."""
    predictors = parse_predictors([f"entropy@{scoring.explained}", "entropy@agreement"])
    key = scoring.narrowed(predictors).key()
    cues = []
    for number, row in aligned.rows.items():
        sentence = aligned.cue_sentences[number]
        if not sentence.roles["cue"]:
            continue
        if scoring.tags and row.for_retrievers and row.for_retrievers.tags:
            requests = {IMPORTED: row.for_retrievers.tags}
        else:
            requests = {mode: to_be_tagged(sentence, mode) for mode in modes}
        earlier = sentence.stimulus[: sentence.span.start]
        cues += [
            ExplainedCue(number + 1, mode, earlier, sentence.up_to_cue, request)
            for mode, request in requests.items()
        ]
    tasks = [
        Task.of(ExplainTask(key, cues[part]), 0.01 * len(cues[part]))
        for part in tagging.partitions([cue.words for cue in cues])
    ]

    def finalise(_: list[Json]) -> pd.DataFrame:
        files = [workspace.part(task.key) / TABLE for task in tasks]
        parts = [read_stored_parquet(file) for file in files]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    return Stage("explain", workspace, tasks, explain_rows, finalise, tagging.needs())


def explain_rows(workspace: Workspace, key: str, task: ExplainTask) -> tuple[list[UPath], Json]:
    loaded, convention = task.scoring.load_models(), task.scoring.convention
    grammar = next(trained.load() for trained in task.scoring.weights if trained.is_grammar)
    models = Models(grammar, loaded["lexical"], loaded["animacy"])
    tables = {
        (cue.row, cue.tagging): _after(
            cue.earlier, explain_cue(cue.words, tags, models, convention)
        )
        for cue, tags in zip(task.cues, tags_of([c.tags for c in task.cues], loaded), strict=True)
        if tags
    }
    table = pd.concat(tables, names=["row", "tagging"]).reset_index(["row", "tagging"])
    write_bytes(file := workspace.part(key) / TABLE, to_parquet(table))
    return [file], {}


def _after(earlier: list[str], workings: pd.DataFrame) -> pd.DataFrame:
    """Words of earlier sentences are no candidates: they have no score, and a probability of 0."""
    if not earlier:
        return workings
    cells = {name: 0.0 for name in workings.columns if name.endswith("_probability")}
    labels = dict.fromkeys(("supertag", "window", "tag_pairs", "features"), "")
    before = pd.DataFrame({"word": earlier, "known": True, **cells, **labels})
    table = pd.concat([before, workings], ignore_index=True)[workings.columns]
    return table.assign(position=range(1, len(table) + 1))
