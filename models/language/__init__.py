"""Causal language models: their pieces, attention and surprisal."""
