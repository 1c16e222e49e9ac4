"""At a cue, a retriever spreads weight over earlier words and a measure makes it a number."""
