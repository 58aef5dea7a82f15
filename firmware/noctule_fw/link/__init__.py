"""Frames, and the channels that carry them."""
