"""The outside: command line, Python functions, job files and the cluster connection."""
