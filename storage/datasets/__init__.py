"""Public data sets: where they are, and the cache that they are fetched into."""
