"""Causal language models: their tokens, attention and surprisal."""
