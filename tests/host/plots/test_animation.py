import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageSequence

from noctule.plots.animation import save_animation
from noctule.plots.canvas import new_figure


def test_each_frame_shows_what_a_whole_drawing_of_it_would(tmp_path):
    figure, rng = new_figure(2, 2), np.random.default_rng(0)
    (dot,) = figure.subplots().plot([0, 1], [0, 1], "o", markersize=20)
    spots = [*rng.uniform(0.2, 0.8, (4, 2, 1))] * 2  # it comes back to where it has been

    def draw(frame):
        dot.set_data(*spots[frame])
        return [dot]

    save_animation(figure, draw, len(spots), tmp_path / "dot.gif")
    dot.set_animated(False)
    figure.set_layout_engine("none")
    canvas = FigureCanvasAgg(figure)
    with Image.open(tmp_path / "dot.gif") as gif:
        assert gif.n_frames == len(spots)
        for frame, image in enumerate(ImageSequence.Iterator(gif)):
            draw(frame)
            canvas.draw()
            assert np.abs(np.array(image.convert("RGBA"), int) - canvas.buffer_rgba()).max() < 64
