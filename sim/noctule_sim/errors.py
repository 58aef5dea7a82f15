"""The error for anything that a user wrote wrongly."""


class BadInput(ValueError):
    """Its message is one sentence that names the cause and the cure. The command line exits with 2."""
