"""The ladder of baselines on a corpus of GECO's size, against refitting every fold."""

import numpy as np
from scipy import stats

from benchmarks.harness import cpu_seconds, heading, quantity, use_one_core
from cuebank.models.arrays import Codes, Floats
from cuebank.models.reading.clustered import Clusters
from cuebank.models.reading.gain import FOLDS, assign_folds
from cuebank.models.reading.ladder import Ladder

WORDS, PREDICTORS, LAGS = 54_000, 12, 4
STEPS = (12, 17, 4, 36, 16)  # the columns that each adds


def refitted(design: Floats, times: Floats, folds: Codes) -> Floats:
    whole, density = np.column_stack([np.ones(len(times)), design]), np.empty(len(times))
    for fold in range(FOLDS):
        held = folds == fold
        errors = times - whole @ np.linalg.lstsq(whole[~held], times[~held])[0]
        density[held] = stats.norm.logpdf(errors[held], scale=np.mean(errors[~held] ** 2) ** 0.5)
    return density


def main() -> None:
    use_one_core()
    random, clusters, none = np.random.default_rng(0), np.arange(WORDS) // 10, np.empty((WORDS, 0))
    steps = [random.normal(size=(WORDS, width)) for width in STEPS]
    predictors = random.normal(size=(PREDICTORS, WORDS, LAGS))
    times = 300 + 3 * predictors[0, :, 0] + random.normal(0, 40, WORDS)
    folds, found = assign_folds(clusters, 0), {}
    words = Clusters(clusters, np.arange(WORDS) % 4999)

    def tuned() -> None:
        ladder = Ladder(steps, times, words, 0)
        found["tuned"] = [
            ladder.compare(step, none, added).gains.sum()
            for step in range(len(steps))
            for added in predictors
        ]

    def plain() -> None:
        found["plain"] = []
        for step in range(len(steps)):
            baseline = np.hstack(steps[: step + 1])
            without = refitted(baseline, times, folds).sum()
            found["plain"] += [
                refitted(np.hstack([baseline, added]), times, folds).sum() - without
                for added in predictors
            ]

    def planting() -> None:
        Ladder(steps, times, words, 0).detectable(len(steps) - 1, none, predictors[0], 0.0025)

    seconds = cpu_seconds({"tuned": tuned, "plain": plain, "planting": planting}, rounds=1)
    np.testing.assert_allclose(found["tuned"], found["plain"], atol=1e-6)
    heading(f"{PREDICTORS} predictors on {len(steps)} steps, for {WORDS:,} words")
    quantity("cuebank, with the slopes too", seconds["tuned"], " s")
    quantity("NumPy's least squares on each fold", seconds["plain"], " s")
    quantity("Ratio", seconds["plain"] / seconds["tuned"])
    quantity("One detectable effect, from 200 simulations", seconds["planting"], " s")


if __name__ == "__main__":
    main()
