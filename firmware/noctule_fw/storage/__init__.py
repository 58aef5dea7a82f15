"""The board's files."""
