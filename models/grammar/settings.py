"""How a grammar model is trained. The commands take their defaults from here."""

from dataclasses import dataclass
from typing import Literal, get_args

# What a model learns to retrieve where the tree has a relative pronoun.
RelativePronouns = Literal["antecedent", "pronoun"]
RELATIVE_PRONOUNS = get_args(RelativePronouns)
MOST_SENTENCES = 500_000


@dataclass(frozen=True)
class Fitting:
    """The defaults are the paper's, where it states them."""

    window: int = 2
    relation: str = "nsubj"
    epochs: int = 20
    rate: float = 0.01
    seed: int = 0
    batch: int = 2048  # arcs
    relative_pronouns: RelativePronouns = "antecedent"


@dataclass(frozen=True)
class CorpusSampling:
    sentences: int = 20_000
    hard_weight: float = 10.0
    seed: int = 0


def grammar_kind(relation: str) -> str:
    """The name under which a grammar model's weights are given. Without a relation, any will do.

    >>> grammar_kind("dobj"), grammar_kind("")
    ('grammar:obj', 'grammar')
    """
    name = relation.strip().lower()
    return f"grammar:{'obj' if name == 'dobj' else name}" if name else "grammar"
