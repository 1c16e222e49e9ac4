"""An experiment as the statistics take it: its sentences, regions and times, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.experiment.baseline import LEAST_FREEDOM, freedom_by_region
from cuebank.models.experiment.crossed import Trials, without_groups
from cuebank.models.retrieval.properties import frequency
from cuebank.pipeline.commands.trials.exclusions import Selection
from cuebank.pipeline.commands.trials.tidy import Trials as TidyTrials
from cuebank.pipeline.commands.trials.tidy import read_trials
from cuebank.pipeline.regions import Regions
from cuebank.pipeline.report.prose import counted
from cuebank.pipeline.studies.compare.design import Design, find_design
from cuebank.pipeline.studies.compare.joining import join
from cuebank.pipeline.studies.compare.settings import CompareJob, DesignSettings
from cuebank.pipeline.studies.compare.sheet import Sheet
from cuebank.storage.files import Json

LEAST_ITEMS = LEAST_READERS = 3
WORD_TERMS = ["length", "log_length", "frequency", "is_final"]
_TRIAL = ["reader", "trial", "row"]


@dataclass(frozen=True)
class Experiment:
    sheet: Sheet
    shown: dict[int, Regions]  # by row of the sheet
    regions: pd.DataFrame  # by row and region: text, offset from the cue's, and WORD_TERMS
    times: pd.DataFrame  # reader, trial, row, region, rt and offset, which fillers lack
    rows: list[int]  # of the experimental sentences that have a time where they are tested
    design: Design
    spillover: int
    has_order: bool
    record: Json  # what was read, and what was left out

    @classmethod
    def of(cls, job: CompareJob, sheet: Sheet) -> "Experiment":
        given = job.trials
        tidy = read_trials(
            given.results,
            given,
            columns=given.trial_columns,
            encoding=given.encoding,
            sheet=given.trial_sheet,
        )
        return cls.of_trials(tidy, sheet, job.compare, job.stimuli.skip_bad_rows)

    @classmethod
    def of_trials(
        cls, tidy: TidyTrials, sheet: Sheet, settings: DesignSettings, skips_mismatches: bool
    ) -> "Experiment":
        spillover = settings.spillover
        selection = Selection(tidy.frame, list(tidy.exclusions), [*sheet.notes, *tidy.notes])
        joined = join(sheet, selection, tidy.source, skips_mismatches, settings.keep_wild_times)
        sheet = joined.sheet
        regions = _region_table(sheet, joined.regions)
        times = joined.times.join(regions["offset"], on=["row", "region"])
        tested = times[times["offset"].between(0, spillover)]
        rows = sorted(tested["row"].unique().tolist())
        _check_size(sheet, rows, tested, tidy.source)
        design = find_design(sheet, rows, joined.sentences, settings)
        exclusions = [exclusion.as_dict() for exclusion in selection.exclusions]
        record = tidy.record() | {"exclusions": exclusions, "notes": selection.notes}
        experiment = cls(
            sheet, joined.regions, regions, times, rows, design, spillover, tidy.has_order, record
        )
        if freedom_by_region(experiment.trials).max() < LEAST_FREEDOM:
            raise InputError(f"{tidy.source} has too few times at the cue's region and after it.")
        return experiment

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """The item and condition of each of `rows`."""
        return self.sheet.rows.loc[self.rows, ["item", "condition"]]

    @cached_property
    def items(self) -> list[str]:
        return self.sentences["item"].unique().tolist()

    @cached_property
    def offsets(self) -> list[int]:
        """The tested regions: up to the last at which any sentence has a time."""
        return list(range(min(self.spillover, int(self.times["offset"].max())) + 1))

    @cached_property
    def _log_times(self) -> pd.DataFrame:
        """The trials that have a time at a tested region, with a column for every offset."""
        critical = self.times.dropna(subset="offset").astype({"offset": int})
        wide = critical.pivot(index=_TRIAL, columns="offset", values="rt").apply(np.log)
        return wide[wide.reindex(columns=self.offsets).notna().any(axis=1)]

    @cached_property
    def trial_labels(self) -> pd.DataFrame:
        return self._log_times.index.to_frame(index=False)

    @cached_property
    def trials(self) -> Trials:
        labels, sentences = self.trial_labels, self.sentences
        return Trials(
            self.log_times(self.offsets),
            pd.factorize(labels["reader"])[0],
            np.searchsorted(self.rows, labels["row"]),
            pd.factorize(sentences["item"])[0],
            pd.Index(self.design.conditions).get_indexer(pd.Index(sentences["condition"])),
        )

    def log_times(self, offsets: list[int]) -> Floats:
        return self._log_times.reindex(columns=offsets).to_numpy(float)

    def at_offsets(self, by_region: "pd.Series[float]", offsets: list[int]) -> Floats:
        """Sentences x offsets, from values by row and region. NaN past a sentence's ends."""
        cues = np.array([self.shown[row].cue for row in self.rows])
        places = [np.repeat(self.rows, len(offsets)), np.add.outer(cues, offsets).ravel()]
        values = by_region.reindex(pd.MultiIndex.from_arrays(places))
        return np.asarray(values, float).reshape(len(self.rows), len(offsets))

    def covariates(self) -> tuple[Floats, Floats]:
        """Those of words and those of order, each trials x regions x terms."""
        of_words = np.dstack([self.at_offsets(self.regions[t], self.offsets) for t in WORD_TERMS])
        order = _order_terms(self.trial_labels["trial"]) * self.has_order
        of_order = np.repeat(order[:, None], len(self.offsets), axis=1)
        return np.nan_to_num(of_words)[self.trials.sentences], of_order

    @cached_property
    def filler_times(self) -> "pd.Series[float]":
        """Mean log times by row and region, without the readers' speeds and their practice."""
        times = self.times[self.times["offset"].isna()]
        if times.empty:
            return times.set_index(["row", "region"])["rt"]
        log_times, readers = np.log(times["rt"].to_numpy()), pd.factorize(times["reader"])[0]
        order = _order_terms(times["trial"]) * self.has_order
        rest = without_groups(np.column_stack([log_times, order]), [readers])
        adjusted = rest[:, 0] - rest[:, 1:] @ np.linalg.lstsq(rest[:, 1:], rest[:, 0], 1e-4)[0]
        by_time = pd.Series(adjusted + log_times.mean(), times.index)
        return by_time.groupby([times["row"], times["region"]]).mean()


def _order_terms(trials: "pd.Series[int]") -> Floats:
    """People speed up, and most at first."""
    order = trials.to_numpy(float).clip(1)
    return np.column_stack([order, np.log(order)])


def _region_table(sheet: Sheet, shown: dict[int, Regions]) -> pd.DataFrame:
    records = []
    for row, cut in shown.items():
        cue = np.nan if sheet.rows.at[row, "is_filler"] or cut.cue is None else cut.cue
        for region, text in enumerate(texts := cut.texts):
            common = np.mean([frequency(word) for word in text.split()])
            is_final = float(region == len(texts) - 1)
            records.append(
                (row, region, text, region - cue, len(text), np.log(len(text)), common, is_final)
            )
    table = pd.DataFrame(records, columns=["row", "region", "text", "offset", *WORD_TERMS])
    return table.set_index(["row", "region"])


def _check_size(sheet: Sheet, rows: list[int], tested: pd.DataFrame, source: str) -> None:
    if not rows:
        raise InputError(f"{source} has no time at any cue's region or after it.")
    if (readers := tested["reader"].nunique()) < LEAST_READERS:
        raise InputError(
            f"{source} has the times of {counted(readers, 'reader')}, and the comparison needs at "
            f"least {LEAST_READERS}."
        )
    versions = sheet.rows.loc[rows].groupby("item").size()
    if (items := int((versions > 1).sum())) < LEAST_ITEMS:
        raise InputError(
            f"Predictors are compared on the differences between an item's conditions, so at least "
            f"{LEAST_ITEMS} items must have times in two conditions or more. Here {items} of "
            f"{len(versions)} do. Give the versions of one sentence the same item. If another "
            "column does so, name it with --column item=NAME and --trial-column item=NAME."
        )
