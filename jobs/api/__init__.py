"""The public functions. Each builds its command's settings from its arguments, and runs it."""
