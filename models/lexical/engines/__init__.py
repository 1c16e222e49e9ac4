"""Three ways to train skip-gram with negative sampling, behind one interface."""
