"""The statistics of reading times in running text."""
