"""`cuebank explain`: the workings of Yue & Hale's model at one cue."""
