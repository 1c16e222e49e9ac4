"""The formats in which corpora come, each read as a stream of articles."""
