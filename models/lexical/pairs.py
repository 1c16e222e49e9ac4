"""From dependency trees to training pairs.

Each arc gives (head, dependent/relation) and (dependent, head/relation-1).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.arrays import Codes
from cuebank.models.dependencies import Dependencies
from cuebank.models.grammar.settings import RelativePronouns
from cuebank.models.lexical.names import INVERSE, canonical_relation


@dataclass(frozen=True)
class Pairs:
    """Pair i is (words[cue[i]], words[context[i]]/relations[relation[i]])."""

    words: list[str]
    relations: list[str]
    cue: Codes
    context: Codes
    relation: Codes
    tokens: Codes  # each token that is in some pair, once


def extract_pairs(tokens: pd.DataFrame, relative_pronouns: RelativePronouns) -> Pairs:
    """Both training pairs of every dependency other than punctuation.

    `tokens` has whole sentences in order: `position`, `word`, `head` and `relation`.
    """
    trees = Dependencies(tokens)
    words, labels = trees.words, trees.labels.respelt(canonical_relation)
    dependent = np.flatnonzero((trees.heads != trees.nowhere) & ~labels.among(["punct"]))
    head, relation = trees.heads[dependent], labels.codes[dependent]
    if relative_pronouns == "antecedent":
        dependent = trees.antecedents()[dependent]
    inverse = labels.add([name + INVERSE for name in labels.names])
    paired = np.zeros(len(words.codes), bool)
    paired[dependent] = paired[head] = True
    return Pairs(
        words.names,
        labels.names,
        cue=words.codes[np.concatenate([head, dependent])],
        context=words.codes[np.concatenate([dependent, head])],
        relation=np.concatenate([relation, inverse[relation]]),
        tokens=words.codes[paired],
    )
