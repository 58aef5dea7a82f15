"""Evolving, scoring and probing the arena's agents."""
