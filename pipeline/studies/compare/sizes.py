"""Whether the size is right: people's and each predictor's effects in ms, in all and by item."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.experiment.baseline import within_items
from cuebank.models.experiment.contrasts import Contrast
from cuebank.models.experiment.crossed import StandardError
from cuebank.models.experiment.gain import Slopes
from cuebank.models.experiment.sizes import Conversion, Region, by_item, predicted_effect
from cuebank.models.intervals import Interval
from cuebank.models.reading.columns import lagged
from cuebank.models.scoreboard import correlation, mean_of_items
from cuebank.pipeline.studies.compare.experiment import WORD_TERMS, Experiment
from cuebank.pipeline.studies.compare.people import Found
from cuebank.pipeline.studies.compare.predictors import PEOPLE, Values

FILLERS, OTHER_ITEMS = "fillers", "other items"
EFFECT_COLUMNS = [
    *("predictor", "contrast", "region", "effect_ms", "lower", "upper", "scale"),
    *("effect_log", "error_log", "bf10", "r", "r_lower", "r_upper"),
    *("difference", "difference_lower", "difference_upper"),
]
SCALE_COLUMNS = ["predictor", "scale", "region", "ms_per_unit", "lower", "upper"]
_LEAST_DEFINED = 0.9  # of the tested regions, for the fillers' scale to apply to them


@dataclass(frozen=True)
class _Prediction:
    """One contrast at one region."""

    item_effects: Floats  # in ms
    of_scale: StandardError
    pattern: Floats  # by item, under a scale that is the same for all items


@dataclass(frozen=True)
class _FillerScale:
    experiment: Experiment
    conversion: Conversion
    values: Floats  # sentences x offsets, from as far before the cue as an effect spills over
    name = FILLERS

    def per_unit(self) -> Iterator[Interval]:
        for slope, lag in zip(
            self.conversion.slopes, np.eye(len(self.conversion.slopes)), strict=True
        ):
            yield Interval.around(slope, *self.conversion.error(lag))

    def predict(self, weights: Floats, offset: int) -> _Prediction:
        lags, trials = len(self.conversion.slopes), self.experiment.trials
        recent = self.values[:, offset : offset + lags][:, ::-1]
        differences = np.column_stack([by_item(trials, lag, weights) for lag in recent.T])
        effects, whole = differences @ self.conversion.slopes, ~np.isnan(differences[:, 0])
        mean = differences[whole].sum(axis=0) / max(whole.sum(), 1)
        return _Prediction(effects, self.conversion.error(mean), effects)


@dataclass(frozen=True)
class _ItemScale:
    experiment: Experiment
    slopes: Slopes
    typical: list[float]  # people's time at each region
    values: Floats  # of each sentence, in units of `spread`
    spread: float
    name = OTHER_ITEMS

    def per_unit(self) -> Iterator[Interval]:
        for slope, error, ms in zip(
            self.slopes.overall, self.slopes.errors, self.typical, strict=True
        ):
            unit = ms / self.spread if self.spread else np.nan
            yield Interval.around(slope * unit, error.size * unit, error.freedom)

    def predict(self, weights: Floats, offset: int) -> _Prediction:
        differences = self.typical[offset] * by_item(self.experiment.trials, self.values, weights)
        mean = np.nansum(differences) / max(np.sum(~np.isnan(differences)), 1)
        size, freedom = self.slopes.errors[offset]
        # Scales that each leave an item out err against that item, which would bias a correlation.
        pattern = differences * self.slopes.overall[offset]
        effects = differences * self.slopes.without_item[:, offset]
        return _Prediction(effects, StandardError(abs(mean) * size, freedom), pattern)


def size_tables(
    experiment: Experiment, values: Values, slopes: dict[str, Slopes], fitted: Found, seed: int
) -> dict[str, pd.DataFrame]:
    """The tables effects, items and scales. `slopes` has the predictors, best first."""
    trials, contrasts = experiment.trials, experiment.design.contrasts
    regions = [Region.of(trials, log_times) for log_times in trials.log_times.T]
    effects, by_items, scales = [], {}, []
    weights = np.array([contrast.weights for contrast in contrasts])
    ceilings = [np.sqrt(region.reliabilities(weights, seed)) for region in regions]
    for number, contrast in enumerate(contrasts):
        for offset, region in enumerate(regions):
            key = PEOPLE, contrast.name, offset
            by_items[key] = region.item_effects(contrast.weights)
            plain = _named(region.effect(contrast.weights), "effect_ms", "")
            estimate = fitted.get((contrast.name, offset), plain)
            effects.append({**_labels(key), **estimate, "r": ceilings[offset][number]})
    for name, its_slopes in slopes.items():
        scale = _filler_scale(experiment, values, name) or _ItemScale(
            experiment,
            its_slopes,
            [region.typical for region in regions],
            *within_items(values.at_cues[name], trials.item_of),
        )
        scales += [(name, scale.name, at, *slope) for at, slope in enumerate(scale.per_unit())]
        for contrast in contrasts:
            in_own_units = _difference(experiment, values.at_cues[name], contrast)
            for offset in experiment.offsets:
                key, people = (name, contrast.name, offset), by_items[PEOPLE, contrast.name, offset]
                predicted = scale.predict(contrast.weights, offset)
                by_items[key] = np.where(np.isnan(people), np.nan, predicted.item_effects)
                both = ~np.isnan(by_items[key])
                r = correlation(predicted.pattern[both], people[both])[0]
                effect = predicted_effect(by_items[key], predicted.of_scale)
                effects.append(
                    _labels(key)
                    | {"scale": scale.name, **_named(effect, "effect_ms", "")}
                    | {**_named(r, "r", "r_"), **in_own_units}
                )
    items = pd.DataFrame(by_items, pd.Index(experiment.items, name="item"))
    items.columns.names = EFFECT_COLUMNS[:3]
    return {
        "effects": pd.DataFrame(effects, columns=EFFECT_COLUMNS).fillna({"scale": ""}),
        "items": pd.Series(items.T.stack(), name="effect_ms").dropna().reset_index(),
        "scales": pd.DataFrame(scales, columns=SCALE_COLUMNS),
    }


def _labels(key: tuple[str, str, int]) -> dict[str, object]:
    return dict(zip(EFFECT_COLUMNS[:3], key, strict=True))


def _named(interval: Interval, mean: str, prefix: str) -> dict[str, float]:
    return dict(zip((mean, f"{prefix}lower", f"{prefix}upper"), interval, strict=True))


def _difference(experiment: Experiment, at_cues: Floats, contrast: Contrast) -> dict[str, float]:
    differences = by_item(experiment.trials, at_cues, contrast.weights)
    return _named(mean_of_items(differences[~np.isnan(differences)]), "difference", "difference_")


def _filler_scale(experiment: Experiment, values: Values, name: str) -> _FillerScale | None:
    times = experiment.filler_times
    if times.empty or name not in values.by_region:
        return None
    regions, lags = experiment.regions, len(experiment.offsets) - 1
    predictor = values.by_region[name].reindex(regions.index)
    rows, places = (regions.index.get_level_values(level).to_numpy() for level in ("row", "region"))
    controls = [lagged(regions[term].to_numpy(), places, lags) for term in ("length", "frequency")]
    controls += [regions[WORD_TERMS].to_numpy(), np.log1p(places)[:, None]]
    conversion = Conversion.of(
        np.asarray(times.reindex(regions.index), float),
        lagged(predictor.to_numpy(), places, lags),
        np.hstack(controls),
        rows,
    )
    around = experiment.at_offsets(predictor, list(range(-lags, lags + 1)))
    exists = ~np.isnan(experiment.at_offsets(regions["length"], experiment.offsets))
    if conversion is None or np.mean(~np.isnan(around[:, lags:][exists])) < _LEAST_DEFINED:
        return None
    parts = (within_items(column, experiment.trials.item_of) for column in around.T)
    return _FillerScale(experiment, conversion, np.column_stack([d * unit for d, unit in parts]))
