"""Figures that need no screen, and saving them."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from noctule.errors import BadInput
from noctule.files import write_whole

_STILL_FORMATS = (".png", ".svg", ".pdf")


def new_figure(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), dpi=110, layout="constrained")


def check_picture_name(path: Path, *more_formats: str) -> None:
    """Only a picture's name is accepted, so a slip of the keyboard cannot replace a log or a model."""
    formats = (*more_formats, *_STILL_FORMATS)
    if path.suffix.lower() not in formats:
        raise BadInput(f"{path} is not a picture's name; end it in {' or '.join(formats)}.")


def save_figure(figure: Figure, path: Path) -> None:
    check_picture_name(path)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_whole(path, picture.getvalue())
