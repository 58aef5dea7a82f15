"""Noctule's simulators."""
