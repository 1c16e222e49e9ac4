"""A stage that counts the distractors at a corpus's retrieval sites."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.parsing.installed import describe_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.retrieval.locality import OwnedTree
from cuebank.models.sites.counting import COUNTED, count_distractors
from cuebank.models.texts import sentence_spans
from cuebank.pipeline import trees
from cuebank.pipeline.commands.annotate.sites import given_trees
from cuebank.pipeline.grammar.tagging import partitions
from cuebank.pipeline.stage import Runner, Stage, Task, run_stage
from cuebank.pipeline.studies.reading.analysis import Annotated
from cuebank.pipeline.weights.trained import find_weights
from cuebank.storage.files import Json, locate
from cuebank.storage.sentences import read_sentences
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
COUNTS = "counts.safetensors"


@dataclass(frozen=True)
class CountTask:
    parser: Json  # as `describe_pipeline` gives it
    sentences: list[list[str]]
    revision: int = REVISION


def distractors_of(annotated: Annotated, runner: Runner) -> pd.DataFrame:
    """A row for each word, from the corpus's own trees or else from spaCy's."""
    section, texts = annotated.section, annotated.corpus.texts
    if section.parse is not None:
        given, _ = given_trees(texts, read_sentences(locate(section.parse), section.encoding))
        return _counted(given, len(texts.words))

    parser, workspace = describe_pipeline(DEFAULT_PIPELINE), Workspace(annotated.working / "nouns")
    sentences = [
        words[span.start : span.stop]
        for words in annotated.annotation.words
        for span in sentence_spans(words)
    ]
    tasks = [
        Task.of(CountTask(parser, part), trees.SECONDS_PER_WORD * sum(map(len, part)))
        for part in (sentences[run] for run in partitions(sentences))
    ]

    def finalise(_: list[Json]) -> pd.DataFrame:
        parts = [pd.DataFrame(read_arrays(workspace.part(task.key) / COUNTS)) for task in tasks]
        return pd.concat(parts, ignore_index=True)[list(COUNTED)]

    stage = Stage("distractors", workspace, tasks, count_sentences, finalise, trees.NEEDS)
    counts = run_stage(stage, runner)
    counts.loc[annotated.annotation.foreign] = np.nan  # the parser knows only English
    return counts


def count_sentences(workspace: Workspace, key: str, task: CountTask) -> tuple[list[UPath], Json]:
    parsed = list(trees.parse_words(task.sentences, task.parser))
    counts = _counted(parsed, sum(map(len, task.sentences)))
    file = workspace.part(key) / COUNTS
    write_arrays(file, **{name: counts[name].to_numpy().copy() for name in COUNTED})
    return [file], {}


def _counted(parsed: list[OwnedTree], words: int) -> pd.DataFrame:
    return pd.DataFrame(count_distractors(parsed, words, find_weights("animacy", None).load()))
