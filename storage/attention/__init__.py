"""The Zarr attention store."""
