"""Evolve lookup-table networks for sonar robots and flash them to MicroPython."""

__version__ = "0.1.0.dev0"
