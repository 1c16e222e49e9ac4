"""The parts that a command's settings are built from.

`cuebank --help` imports every command's settings, so they import no scientific library.
"""
