"""Bayesian mixed models from lme4-style formulas."""

import warnings

# ArviZ announces its next major version on import; pyproject.toml stays below it.
warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing a major refactor")
