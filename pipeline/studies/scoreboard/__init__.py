"""A scoreboard: each predictor's effects beside those that people show."""
