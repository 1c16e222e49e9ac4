"""A study of marked stimuli: scores, regressions, and a verdict on each claim."""
