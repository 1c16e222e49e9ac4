"""Several studies of stimuli under one report, as the demo has them."""
