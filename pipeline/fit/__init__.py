"""A table and formulas to posteriors, one partition for each fit."""
