"""`cuebank check`: confounds and slips in a table of stimuli."""
