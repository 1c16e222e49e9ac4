"""How a regression is sampled. The commands take their defaults from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    chains: int = 4
    draws: int = 1000
    tune: int = 1000
    target_accept: float = 0.9
    seed: int = 0
