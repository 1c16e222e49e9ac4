"""A run folder to one self-contained page."""
