"""Rooms: their shapes, the random suites, and world files."""
