"""A source to a parsed corpus, in two stages: split it into chunks, then parse each."""
