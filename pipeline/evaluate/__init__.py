"""Trained models against human judgements and gold labels."""
