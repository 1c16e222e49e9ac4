"""`cuebank evaluate`: a trained model, tested against people's data."""
