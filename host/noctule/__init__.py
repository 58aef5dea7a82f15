"""Evolve lookup-table networks for sonar robots and flash them to MicroPython."""

from pathlib import Path

__version__ = "0.3.0"

PRETRAINED_MODEL = Path(__file__).parent / "pretrained" / "default.gcn"
"""For the default robot, evolved in the simulator."""
