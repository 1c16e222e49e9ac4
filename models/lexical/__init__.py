"""Yue & Hale's lexical model, Asymw2v: its pairs, its vocabularies and its training."""
