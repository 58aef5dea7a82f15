"""Drivers for the sonar simulator: evolving, scoring and tracing them."""
