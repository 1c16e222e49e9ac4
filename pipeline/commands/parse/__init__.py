"""`cuebank parse`: a corpus, parsed into Parquet."""
