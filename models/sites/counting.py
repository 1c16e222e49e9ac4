"""For each verb of running text, the distance to its subject and the nouns that intervene."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.dependencies import Coded
from cuebank.models.retrieval.lexicon import Lexicon
from cuebank.models.retrieval.locality import OwnedTree
from cuebank.models.sites.finding import find_sites, is_farther_subject
from cuebank.models.sites.nouns import ANIMATE, UNKNOWN, InterveningNouns, Nouns
from cuebank.models.sites.settings import SUBJECT
from cuebank.models.sites.tokens import Forms, Tokens

# All the nouns between subject and verb, and those of them that match one of the verb's cues.
NOUNS = "intervening nouns"
MATCHING = ("intervening subjects", "intervening animate nouns", "intervening number matches")
DISTANCE = "distance to the subject"
COUNTED = (DISTANCE, NOUNS, *MATCHING)


def count_distractors(
    trees: Sequence[OwnedTree], words: int, lexicon: Lexicon
) -> dict[str, Floats]:
    """Each of COUNTED at every word. It is NaN at a word that is no site's cue."""
    tokens = _as_tokens(trees)
    nouns, found = Nouns(tokens, lexicon), find_sites(tokens, [SUBJECT], "antecedent")
    found = found.select(~is_farther_subject(found))
    between, cues = InterveningNouns.of(tokens, found, nouns), tokens.words[found.cue]
    numbers = nouns.numbers(between.noun)
    kinds = (
        np.ones(len(between.noun), bool),
        nouns.is_subject[between.noun],
        nouns.animacies(between.noun) == ANIMATE,
        (numbers == nouns.numbers(found.target)[between.site]) & (numbers != UNKNOWN),
    )
    columns = np.full((len(COUNTED), words), np.nan)
    columns[:, cues] = [cues - tokens.words[found.target], *map(between.how_many, kinds)]
    return dict(zip(COUNTED, columns, strict=True))


def _as_tokens(trees: Sequence[OwnedTree]) -> Tokens:
    nodes = [node for tree, _ in trees for node in tree]
    starts = list(accumulate((len(tree) for tree, _ in trees), initial=0))
    heads, is_capitalised = [], []
    for start, (tree, owners) in zip(starts, trees, strict=False):
        heads += [start + node.head - 1 if node.head else len(nodes) for node in tree]
        is_capitalised += [
            node.word != node.word.lower() and word > owners[0]
            for node, word in zip(tree, owners, strict=True)
        ]

    def coded(values: list[str]) -> Coded:
        return Coded.of(pd.Series([*values, ""]), str)

    forms = coded([node.word.lower() for node in nodes])
    return Tokens(
        Forms(forms.codes, forms.names),
        coded([node.relation.lower() for node in nodes]),
        coded([node.xpos or node.upos for node in nodes]),  # some treebanks put Penn's tags there
        coded([node.upos for node in nodes]),
        np.array([*is_capitalised, False]),
        np.array([*heads, len(nodes)]),
        np.array([*(word for _, owners in trees for word in owners), np.iinfo(np.int64).max]),
        np.array(starts),
    )
