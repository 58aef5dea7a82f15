"""Model files, and recall."""
