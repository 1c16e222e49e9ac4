"""A specification curve: one effect under every defensible way to compute its predictor."""
