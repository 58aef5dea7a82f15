"""Errors whose message is meant for the user."""

from noctule_sim.errors import BadInput

__all__ = ["BadInput", "Failure"]


class Failure(RuntimeError):
    """The input was fine but the work failed. The command line exits with 1."""
