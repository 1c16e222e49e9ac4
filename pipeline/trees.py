"""spaCy's trees for sentences that are already split into words."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from cuebank.models.grammar.tree import Node
from cuebank.models.parsing.installed import find_pipeline
from cuebank.models.parsing.parser import load_parser
from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.models.retrieval.locality import OwnedTree
from cuebank.pipeline.stage import Needs
from cuebank.storage.files import Json

NEEDS = Needs(1.5e9)
SECONDS_PER_WORD = 1e-4
LONGEST_WORD = 100  # characters that the parser is given of a word


def parse_words(sentences: Sequence[Sequence[str]], parser: Json) -> Iterator[OwnedTree]:
    """Words count over all the sentences. `parser` is as `describe_pipeline` gives it."""
    sentences = [[word[:LONGEST_WORD] for word in words] for words in sentences]
    parse = load_parser(find_pipeline(DEFAULT_PIPELINE), parser["sha256"], True)
    trees = parse(list(map(" ".join, sentences)))
    firsts = list(accumulate(map(len, sentences), initial=0))
    ends = [list(accumulate(len(word) + 1 for word in words)) for words in sentences]
    for rows in np.split(np.arange(len(trees.word)), np.flatnonzero(trees.position == 1)[1:]):
        passage = trees.passage[rows[0]]
        tree = [
            Node(
                trees.word[r], "", trees.pos[r] or "", "", "", int(trees.head[r]), trees.relation[r]
            )
            for r in rows
        ]
        yield tree, [firsts[passage] + bisect_right(ends[passage], at) for at in trees.offset[rows]]
