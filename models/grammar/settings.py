"""How a grammar model is trained. The commands take their defaults from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fitting:
    """The defaults are the paper's."""

    window: int = 2
    relation: str = "nsubj"
    epochs: int = 20
    rate: float = 0.01
    seed: int = 0
