"""Power analysis: studies of other sizes, simulated from a pilot's model."""
