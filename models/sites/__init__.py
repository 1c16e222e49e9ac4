"""Retrieval sites in parsed text: finding them, describing them, and drawing samples.

This is the work of `cuebank sites`. The sites of `annotate` are in `models/retrieval/sites.py`,
which says how the two differ.
"""
