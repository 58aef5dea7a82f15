"""Evolving a model from logs, and scoring one on them."""
