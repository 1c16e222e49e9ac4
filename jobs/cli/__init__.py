"""The command line. Each command passes its options to one public function."""

from cuebank.jobs.cli.app import main

__all__ = ["main"]
