"""`cuebank score`: predictors for a table of stimuli."""
