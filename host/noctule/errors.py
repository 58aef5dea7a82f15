"""Errors whose message is meant for the user."""

from noctule_sim.errors import BadInput

__all__ = ["BadInput", "Failure", "file_trouble"]


class Failure(RuntimeError):
    """The input was fine but the work failed. The command line exits with 1."""


def file_trouble(error: OSError) -> str:
    return f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
