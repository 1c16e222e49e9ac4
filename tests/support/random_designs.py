"""Simulated experiments with awkward origins and units, and their fits by lme4."""

import numpy as np
import pandas as pd
from programs import rscript
from scipy.special import expit

# A z-score, a log time, a year, a probability, a count per corpus, and a day's timestamps.
SCALES = [(0, 1), (5.8, 0.3), (2010, 3), (2e-4, 5e-5), (-4e4, 1e4), (1.7e9, 3e4)]

_FIT = """
suppressMessages(library(lme4))
models <- read.csv("models.csv")
for (n in seq_len(nrow(models))) {
  d <- read.csv(paste0(n, ".csv"), stringsAsFactors = TRUE)
  f <- as.formula(models$formula[n])
  m <- suppressMessages(if (models$binary[n]) glmer(f, d, binomial) else lmer(f, d))
  write.csv(data.frame(term = names(fixef(m)), mean = fixef(m), sd = sqrt(diag(as.matrix(vcov(m)))),
                       sigma = sigma(m)), paste0(n, "-fit.csv"), row.names = FALSE)
}
"""


def experiment(seed, participants=30, items=16):
    """Unbalanced rows, with z-scores `x` and `z` that correlate, and effects of every order."""
    random = np.random.default_rng(seed)
    g, item = np.indices((participants, items)).reshape(2, -1)
    hard, b = (g + item) % 2, random.integers(0, 3, len(g))
    x, noise = random.normal(size=(2, len(g)))
    shared = random.choice([0, 0.6, 0.98])
    z = shared * x + np.sqrt(1 - shared**2) * noise
    columns = [hard, b == 1, x, z, hard * x, hard * z, x * z, hard * x * z]
    mean = random.normal(0, 0.35, len(columns)) @ np.array(columns)
    intercepts, slopes = random.normal(0, [[0.7], [0.5]], (2, participants))
    mean += intercepts[g] + slopes[g] * x + random.normal(0, 0.4, items)[item]
    rows = pd.DataFrame(
        {
            "g": [f"p{n}" for n in g],
            "item": [f"i{n}" for n in item],
            "a": np.where(hard, "hard", "easy"),
            "b": np.array(["k", "l", "m"])[b],
            "x": x,
            "z": z,
            "y": random.normal(mean, 0.8),
            "hit": (random.random(len(g)) < expit(mean)).astype(float),
        }
    )
    return rows[random.random(len(g)) < 0.9].reset_index(drop=True)


def moved(rows, **scales):
    """The same rows with other origins and units: `x=(2010, 3)` makes x a year."""
    return rows.assign(**{name: at + unit * rows[name] for name, (at, unit) in scales.items()})


def lme4(models, folder):
    """For each pair of rows and a formula, lme4's coefficients, named as cuebank names them."""
    for number, (rows, _) in enumerate(models, 1):
        rows.to_csv(folder / f"{number}.csv", index=False)
    listed = pd.DataFrame({"formula": [formula for _, formula in models]})
    listed.assign(binary=listed["formula"].str.startswith("hit")).to_csv(folder / "models.csv")
    (folder / "fit.R").write_text(_FIT)
    rscript("fit.R", folder=folder)
    fits = [pd.read_csv(folder / f"{number}-fit.csv") for number in range(1, len(models) + 1)]
    for fit in fits:
        terms = fit.pop("term").replace("(Intercept)", "Intercept")
        fit.index = terms.str.replace(r"\b([ab])(easy|hard|k|l|m)\b", r"\1[\2]", regex=True)
    return fits
