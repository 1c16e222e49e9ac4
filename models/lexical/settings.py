"""What decides a lexical model, apart from its corpus. The defaults are Yue & Hale's."""

from dataclasses import dataclass

from cuebank.models.grammar.settings import RelativePronouns

ENGINES = ("auto", "cpu", "gpu", "torch")
DESCENT_RATE = 0.05  # the kernels' plain gradient descent starts here, and falls to nothing
ADAM_RATE = 0.005  # the paper's recipe keeps this throughout
MOST_REPLICAS = MOST_THREADS = 1024


@dataclass(frozen=True)
class Training:
    dimensions: int = 300
    min_count: int = 100
    epochs: int = 2
    negatives: int = 5
    rate: float | None = None
    seed: int = 0
    engine: str = "auto"
    relative_pronouns: RelativePronouns = "antecedent"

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
