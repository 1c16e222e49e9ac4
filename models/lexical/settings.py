"""What decides a lexical model, apart from its corpus. The defaults are Yue & Hale's."""

import math
from dataclasses import dataclass

from cuebank.errors import InputError, check_range, suggestion

ENGINES = ("auto", "cpu", "gpu", "torch")
DESCENT_RATE = 0.05  # the kernels' plain gradient descent starts here, and falls to nothing
ADAM_RATE = 0.005  # the paper's recipe keeps this throughout

_LIMITS = {
    "dimensions": (1, 2048),
    "min_count": (1, 10**12),
    "epochs": (1, 1000),
    "negatives": (1, 32),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class Training:
    dimensions: int = 300
    min_count: int = 100
    epochs: int = 2
    negatives: int = 5
    rate: float | None = None
    seed: int = 0
    engine: str = "auto"

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            check_range(name, getattr(self, name), least, most)
        if self.rate is not None and not (math.isfinite(self.rate) and self.rate > 0):
            raise InputError(f"--rate is {self.rate}. Give a number above 0.")
        if self.engine not in ENGINES:
            hint = suggestion(self.engine, ENGINES)
            raise InputError(f"There is no engine '{self.engine}'. {hint}")

    @property
    def adam(self) -> bool:
        return self.engine == "torch"

    def rate_at(self, progress: float) -> float:
        """The learning rate when this fraction of the training is done."""
        if self.adam:
            return self.rate or ADAM_RATE
        return (self.rate or DESCENT_RATE) * max(1 - progress, 1e-4)

    def pace_at(self, progress: float) -> float:
        """The rate of plain descent that would move a row about as fast."""
        return self.rate_at(progress) * (DESCENT_RATE / ADAM_RATE if self.adam else 1)
