"""Saving a figure as a GIF."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from noctule.files import write_whole
from noctule.progress import Report, silent


def save_animation(
    figure: Figure,
    draw: Callable[[int], Sequence[Artist]],
    frames: int,
    path: Path,
    *,
    frames_per_s: float = 20,
    report: Report = silent,
) -> None:
    """`draw(frame)` updates and returns the artists that move, the same ones each time.

    All else is drawn once and lies behind them, which is many times quicker than drawing whole frames.
    """
    canvas = FigureCanvasAgg(figure)
    for artist in draw(0):
        artist.set_animated(True)
    canvas.draw()  # type: ignore[no-untyped-call]
    background = canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
    images = []
    for frame in range(frames):
        canvas.restore_region(background)  # type: ignore[no-untyped-call]
        for artist in draw(frame):
            figure.draw_artist(artist)
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        images.append(Image.fromarray(pixels).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE))
        report(frame + 1, frames, "frames")
    gif = io.BytesIO()
    images[0].save(gif, "GIF", save_all=True, append_images=images[1:], duration=1000 / frames_per_s, loop=0)
    write_whole(path, gif.getvalue())
