"""The files of a lexical model, and of its training."""
