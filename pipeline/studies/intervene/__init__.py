"""`cuebank intervene`: how much of a contrast in surprisal each attention head carries."""
