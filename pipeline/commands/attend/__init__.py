"""`cuebank attend`: a language model's attention, stored in Zarr."""
