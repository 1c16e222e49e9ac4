"""From reading times and their texts to what each predictor adds."""
