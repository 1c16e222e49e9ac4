"""Stimuli to one column per predictor."""
