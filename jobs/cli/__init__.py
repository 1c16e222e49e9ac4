"""The command line. Its options and its help come from each command's settings."""

from cuebank.jobs.cli.app import main

__all__ = ["main"]
