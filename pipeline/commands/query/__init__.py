"""`cuebank query`: one text's attention, read from a store."""
