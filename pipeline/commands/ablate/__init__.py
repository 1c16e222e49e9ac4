"""`cuebank ablate`: the grammar model's accuracy for each size of window."""
