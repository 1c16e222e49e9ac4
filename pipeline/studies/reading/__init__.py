"""A study of natural reading: which predictors improve a model of reading times."""
