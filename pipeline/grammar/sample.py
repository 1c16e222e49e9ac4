"""Drawing a grammar model's training sentences from a parsed corpus, as a stage.

Tagging costs a thousand times as much as reading, so only a sample is tagged. Sentences in which a
clause stands between a cue and its target are rare, and are drawn more often.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.models.dependencies import Dependencies
from cuebank.models.grammar.arcs import Arc, find_arcs, obstacles
from cuebank.models.grammar.settings import CorpusSampling
from cuebank.models.grammar.tree import Node, Tree
from cuebank.models.lexical.names import canonical_relation
from cuebank.models.relatives import PRONOUNS
from cuebank.pipeline.slices import Slice, slices_of
from cuebank.pipeline.stage import Stage, Task
from cuebank.storage.corpus import Corpus
from cuebank.storage.files import Json, write_bytes
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.workspace import Workspace

REVISION = 1  # raise it when a change alters the sample, so that no earlier part is reused
LONGEST = 60  # tokens; a longer sentence is seldom parsed rightly
TOKENS_PER_SENTENCE = 1000  # are searched for each one that is wanted, so that rare cases are met
SECONDS_PER_TOKEN = 3e-6
TREES = "trees.parquet"


@dataclass(frozen=True)
class SampleTask:
    slice: Slice
    relation: str
    sentences: int
    hard_weight: float
    seed: int
    revision: int = REVISION


def plan_sample(
    corpus: Corpus, relation: str, sampling: CorpusSampling, workspace: Workspace
) -> Stage[list[Tree]]:
    """Slices are taken at even steps through the corpus, and each gives its share of sentences."""
    slices = slices_of(corpus)
    share = sampling.sentences * TOKENS_PER_SENTENCE / sum(text.tokens for text in slices)
    count = min(math.ceil(share * len(slices)), len(slices))
    chosen = [slices[step * len(slices) // count] for step in range(count)]
    ends = np.cumsum([0, *(text.tokens for text in chosen)])
    quotas = np.diff(np.rint(ends * sampling.sentences / ends[-1])).astype(int).tolist()
    tasks = [
        Task.of(
            SampleTask(text, relation, quota, sampling.hard_weight, sampling.seed),
            SECONDS_PER_TOKEN * text.tokens,
        )
        for text, quota in zip(chosen, quotas, strict=True)
    ]

    def finalise(_: list[Json]) -> list[Tree]:
        tables = (read_stored_parquet(workspace.part(task.key) / TREES) for task in tasks)
        return [tree for table in tables for tree in _trees(table)]

    return Stage("sample", workspace, tasks, sample_slice, finalise)


def sample_slice(workspace: Workspace, key: str, task: SampleTask) -> tuple[list[UPath], Json]:
    """A weighted sample without replacement: the sentences whose random waits are shortest."""
    random = np.random.default_rng([task.seed, task.slice.number])

    def waits() -> Iterator[tuple[float, Tree]]:
        for tokens in task.slice.trees():
            for tree in _trees(_in_one_style(tokens)):
                arcs = find_arcs(tree, task.relation, "antecedent") if len(tree) <= LONGEST else []
                if arcs and not any(_may_be_cleft(tree, arc) for arc in arcs):
                    is_hard = any(obstacles(tree, arc).clauses for arc in arcs)
                    yield random.exponential() / (task.hard_weight if is_hard else 1), tree

    rows = [
        (position, node.word, node.head, node.relation)
        for _, tree in heapq.nsmallest(task.sentences, waits(), key=lambda drawn: drawn[0])
        for position, node in enumerate(tree, 1)
    ]
    table = pd.DataFrame(rows, columns=["position", "word", "head", "relation"])
    write_bytes(file := workspace.part(key) / TREES, to_parquet(table))
    return [file], {}


def _may_be_cleft(tree: Tree, arc: Arc) -> bool:
    """spaCy's parser takes the clause of "It was Ann that we met" for a complement, which leaves
    its pronoun without an antecedent."""
    return tree[arc.target].word.lower() in PRONOUNS and tree[arc.cue].relation == "ccomp"


def _in_one_style(tokens: pd.DataFrame) -> pd.DataFrame:
    """With content words as heads and UD's labels, whichever parser made them."""
    trees = Dependencies(tokens)
    heads, rows = trees.heads[:-1], np.arange(len(tokens))
    labels = trees.labels.respelt(_label).spelt()[:-1]
    heads = np.where(heads == trees.nowhere, 0, tokens["position"].to_numpy() + heads - rows)
    return tokens.assign(head=heads, relation=labels)


def _label(label: str) -> str:
    return label if label.endswith(":relcl") else canonical_relation(label)


def _trees(tokens: pd.DataFrame) -> Iterator[Tree]:
    columns = (tokens[name].tolist() for name in ("word", "head", "relation"))
    nodes = [Node(word, "", "", "", "", *arc) for word, *arc in zip(*columns, strict=True)]
    starts = np.flatnonzero(tokens["position"].to_numpy() == 1).tolist()
    return (nodes[start:stop] for start, stop in pairwise([*starts, len(nodes)]))
