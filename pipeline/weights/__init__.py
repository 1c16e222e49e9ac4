"""Trained models: finding them, and moving them between files and memory."""
