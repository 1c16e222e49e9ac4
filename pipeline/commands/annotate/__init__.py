"""`cuebank annotate`: predictors for every word of running text."""
