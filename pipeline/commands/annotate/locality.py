"""Dependency length, the costs of Dependency Locality Theory and embedding depth on texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.parsing.installed import describe_pipeline
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.retrieval.locality import OF_TREES, Counts, OwnedTree, measure_trees
from cuebank.models.texts import sentence_spans
from cuebank.pipeline import trees
from cuebank.pipeline.commands.annotate.joining import JoinedText
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.grammar.tagging import partitions
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.files import Json
from cuebank.storage.working import read_arrays, write_arrays
from cuebank.storage.workspace import Workspace

REVISION = 2  # raise it when a change alters results, so that no earlier part is reused
VALUES = "values.safetensors"

Measured = tuple[Mapping[str, Counts], Json]  # each measure at every word, and the trees' source


@dataclass(frozen=True)
class LocalityTask:
    parser: Json  # as `describe_pipeline` gives it
    sentences: list[list[str]]
    revision: int = REVISION


@dataclass(frozen=True)
class JoinedTexts:
    """Punctuation and clitics in rows of their own are joined to their words, as in `score`."""

    texts: list[list[str]]
    places: list[int]  # of each row's word, counted over all the texts
    rows: list[int]  # that stands for each word

    @classmethod
    def of(cls, texts: Sequence[list[str]], convention: Convention) -> "JoinedTexts":
        found = cls([], [], [])
        for text in (JoinedText.of(parts, None, convention) for parts in texts):
            first_row, first_word = len(found.places), len(found.rows)
            found.texts.append(text.words)
            found.places.extend(first_word + place for place in text.places)
            found.rows.extend(first_row + row for row in text.rows)
        return found

    def by_row(self, columns: Mapping[str, Counts]) -> dict[str, Counts]:
        """A cost that adds up over words is paid in one row alone."""
        is_host = np.isin(np.arange(len(self.places)), self.rows)
        return {
            name: values[self.places] * (is_host if OF_TREES[name].of_phrase is sum else 1)
            for name, values in columns.items()
        }


def measure_given(
    given: list[OwnedTree], texts: Sequence[list[str]], source: str, scoring: Scoring
) -> Measured:
    has_classes = any(node.upos or node.xpos for tree, _ in given for node in tree)
    if scoring.wants("integration_cost") and not has_classes:
        raise InputError(
            f"{source} has no word classes, and integration_cost counts nouns and verbs. Fill its "
            "column UPOS or XPOS, or leave out --parse to use spaCy's trees."
        )
    joined = JoinedTexts.of(texts, scoring.convention)
    over_words = ((tree, [joined.places[row] for row in rows]) for tree, rows in given)
    return joined.by_row(measure_trees(over_words, len(joined.rows))), {"source": source}


def plan_locality(
    texts: Sequence[list[str]], convention: Convention, workspace: Workspace
) -> Stage[Measured]:
    """From spaCy's trees."""
    parser, joined = describe_pipeline(DEFAULT_PIPELINE), JoinedTexts.of(texts, convention)
    sentences = [
        words[span.start : span.stop] for words in joined.texts for span in sentence_spans(words)
    ]
    tasks = [
        Task.of(LocalityTask(parser, part), trees.SECONDS_PER_WORD * sum(map(len, part)))
        for part in (sentences[run] for run in partitions(sentences))
    ]

    def finalise(_: list[Json]) -> Measured:
        parts = [read_arrays(workspace.part(task.key) / VALUES) for task in tasks]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in OF_TREES}
        return joined.by_row(columns), parser

    return Stage("locality", workspace, tasks, measure_sentences, finalise, trees.NEEDS)


def measure_sentences(
    workspace: Workspace, key: str, task: LocalityTask
) -> tuple[list[UPath], Json]:
    parsed = trees.parse_words(task.sentences, task.parser)
    columns = measure_trees(parsed, sum(map(len, task.sentences)))
    write_arrays(file := workspace.part(key) / VALUES, **columns)
    return [file], {}
