"""Running text, and the times that people took to read it."""
