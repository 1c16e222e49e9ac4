"""`cuebank fit`: a Bayesian mixed-effects regression."""
