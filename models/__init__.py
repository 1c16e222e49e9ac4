"""The science, over arrays. Nothing here knows a file format or Dask."""
