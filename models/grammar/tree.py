"""A sentence's dependency tree, as Universal Dependencies annotates it."""

from collections.abc import Sequence
from typing import NamedTuple


class Node(NamedTuple):
    word: str
    lemma: str  # like the tags, empty where the treebank has none
    upos: str
    xpos: str  # the Penn tag
    features: str  # as written, such as "Mood=Ind|Tense=Past"
    head: int  # the head's position, from 1; 0 for a root
    relation: str


Tree = Sequence[Node]
