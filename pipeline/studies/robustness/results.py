"""A specification curve, read back from its folder."""

from dataclasses import dataclass

import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.models.robustness.agreement import reproducing
from cuebank.pipeline.commands.check.properties import WORDS
from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.studies.robustness.folder import TABLES, CurveFolder
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Results:
    record: Json
    fit: FitResult | None  # the reference, sampled in full; None if it fits without noise
    curve: pd.DataFrame  # the first row is the reference
    choices: pd.DataFrame
    baselines: pd.DataFrame

    @classmethod
    def of(cls, folder: CurveFolder) -> "Results":
        record = folder.load()
        fit = FitResult("reference", folder.fit) if record["check"] else None
        return cls(record, fit, *map(folder.read, TABLES))

    @property
    def convention(self) -> Convention:
        return Convention.from_record(self.record["convention"])

    @property
    def differs_in_length(self) -> bool:
        return self.record.get("design", {}).get("differs_in_length", False)

    @property
    def length_matters(self) -> bool:
        """Whether length can move the reference's predictor."""
        return Named.of(self.record["predictor"]).is_moved_by(WORDS, self.convention)

    def predictive_checks(self) -> list[Checks]:
        return [Checks.of(self.fit)] if self.fit else []

    def reproducing_baselines(self) -> list[str]:
        """Those that give at least half of the effect."""
        return reproducing(self.curve, self.baselines)

    def flipping(self) -> pd.DataFrame:
        """The choices that reverse the sign, most often first, and whether each `is_enough`."""
        flipping = self.choices[self.choices["flips"] > 0]
        is_enough = flipping["alone"] * self.curve["standardised"].iloc[0] < 0
        return flipping.assign(is_enough=is_enough).sort_values(
            "flips", ascending=False, kind="stable"
        )
