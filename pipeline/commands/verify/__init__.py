"""`cuebank verify`: an output, checked against its records."""
