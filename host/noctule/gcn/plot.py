"""A model's input matrix, and the cells that each layer's neurons read."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from noctule.gcn.architecture import Cell, Layer, Matrix, Threshold
from noctule.gcn.model import Model
from noctule.plots.canvas import new_figure, save_figure
from noctule_fw.control.state import NO_ECHO_MM

_LAYERS_PER_ROW = 6


def plot_wiring(model: Model, path: Path) -> None:
    architecture = model.architecture
    layers = [(f"Pre {number}", layer) for number, layer in enumerate(architecture.pre, 1)]
    layers += [(f"Main {number}", layer) for number, layer in enumerate(architecture.main, 1)]
    layer_rows = -(-len(layers) // _LAYERS_PER_ROW)
    matrix_height_in = 1.2 + 0.33 * architecture.matrix.rows
    figure = new_figure(10, matrix_height_in + 2.3 * layer_rows)
    grid = figure.add_gridspec(2, height_ratios=[matrix_height_in, 2.3 * layer_rows])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    _draw_matrix(top.add_subplot(), model)
    bottom.suptitle("What the outlined neuron reads; the others use the same offsets, which wrap", fontsize=11)
    for index, (title, layer) in enumerate(layers, 1):
        axes = bottom.add_subplot(layer_rows, min(len(layers), _LAYERS_PER_ROW), index)
        _draw_layer(axes, architecture.matrix, layer, title)
    save_figure(figure, path)


def _draw_matrix(axes: Axes, model: Model) -> None:
    matrix = model.architecture.matrix
    names = [sensor.name for sensor in model.sensors] + list(model.signals)
    palette = [*colormaps["Set3"](range(12)), *colormaps["Pastel1"](range(9)), *colormaps["tab20"](range(1, 20, 2))]
    colours = [palette[source % len(palette)] for source in range(len(names))]
    picture = np.array([colours[cell.source] for cell in matrix.cells]).reshape(matrix.rows, matrix.columns, 4)
    axes.imshow(picture, aspect="auto")
    for position, cell in enumerate(matrix.cells):
        row, column = divmod(position, matrix.columns)
        axes.text(column, row, _caption(cell, len(model.sensors)), ha="center", va="center", fontsize=8)
    used = sorted({cell.source for cell in matrix.cells})
    patches = [Patch(color=colours[source], label=names[source]) for source in used]
    legend = axes.legend(
        handles=patches, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(used) // 13, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set_title(f"Input matrix, {matrix.rows} × {matrix.columns} (a sonar's levels are in mm)", fontsize=11)
    _grid(axes, matrix)


def _caption(cell: Cell, sensors: int) -> str:
    if not isinstance(cell, Threshold):
        return f"Gray bit {cell.bit}"
    return "no echo" if cell.source < sensors and cell.level > NO_ECHO_MM // 2 else f"> {cell.level}"


def _draw_layer(axes: Axes, matrix: Matrix, layer: Layer, title: str) -> None:
    row, column = matrix.rows // 2, matrix.columns // 2
    read = np.zeros((matrix.rows, matrix.columns))
    for down, right in layer:
        read[(row + down) % matrix.rows, (column + right) % matrix.columns] = 1
    axes.imshow(read, cmap="Blues", vmin=-0.15, vmax=1.3)
    axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, edgecolor="tab:red", linewidth=2, zorder=5))
    axes.set_title(title, fontsize=10)
    _grid(axes, matrix)


def _grid(axes: Axes, matrix: Matrix) -> None:
    axes.set_xticks(np.arange(matrix.columns + 1) - 0.5, [])
    axes.set_yticks(np.arange(matrix.rows + 1) - 0.5, [])
    axes.tick_params(length=0)
    axes.grid(color="white", linewidth=1)
