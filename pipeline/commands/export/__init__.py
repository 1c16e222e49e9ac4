"""`cuebank export`: what a paper needs from a finished run."""
