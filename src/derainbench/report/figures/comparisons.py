"""Restored pictures beside each other."""

import math

import numpy as np
from matplotlib.patches import Rectangle

from derainbench.plan.figures import PlannedFigure
from derainbench.report.figures.samples import Sample, busiest_square, one_sample, samples
from derainbench.report.figures.style import ORANGE, Drawing, picture_grid, show
from derainbench.support.errors import UserError

_ERROR_SCALE = 64


def side_by_side(figure: PlannedFigure) -> Drawing:
    rows = [sample.pictures for sample in samples(figure)]
    drawing, axes = picture_grid(len(rows), len(rows[0]), rows[0][0][1])
    for line, pictures in zip(axes, rows, strict=True):
        for axis, (title, image) in zip(line, pictures, strict=True):
            show(axis, image, title)
    return drawing


def zoomed(figure: PlannedFigure) -> Drawing:
    sample = one_sample(figure)
    (top, left, side), pictures = _enlarged_square(figure, sample), sample.pictures
    bands = math.ceil(len(pictures) / 6)
    columns = math.ceil(len(pictures) / bands)
    drawing, axes = picture_grid(2 * bands, columns, sample.degraded)
    for index, (title, image) in enumerate(pictures):
        band, column = divmod(index, columns)
        whole, enlarged = axes[2 * band : 2 * band + 2, column]
        show(whole, image, title)
        whole.add_patch(Rectangle((left - 0.5, top - 0.5), side, side, fill=False, edgecolor=ORANGE, linewidth=1.5))
        show(enlarged, image[top : top + side, left : left + side], interpolation="nearest")
    return drawing


def _enlarged_square(figure: PlannedFigure, sample: Sample) -> tuple[int, int, int]:
    if figure.spec.region is None:
        return busiest_square(sample)
    (left, top, side), (height, width, _) = figure.spec.region, sample.degraded.shape
    if left + side > width or top + side > height:
        raise UserError(f"the figure {figure.spec.name}: its region leaves {sample.name}, which is {width} x {height}")
    return top, left, side


def error_maps(figure: PlannedFigure) -> Drawing:
    sample = one_sample(figure)
    *pictures, (truth_title, truth) = sample.pictures
    drawing, axes = picture_grid(2, len(pictures) + 1, truth)
    show(axes[0, -1], truth, truth_title)
    for (above, below), (title, image) in zip(axes.T, pictures, strict=False):
        show(above, image, title)
        shades = show(below, np.abs(image.astype(float) - truth).mean(axis=2), vmin=0, vmax=_ERROR_SCALE)
    bar = axes[1, -1].inset_axes((0.05, 0.05, 0.06, 0.9))
    drawing.colorbar(shades, cax=bar, label="absolute error\n(grey levels)", extend="max")
    return drawing


def training_samples(figure: PlannedFigure) -> Drawing:
    """The three scenes with the most rainy versions: each one's truth, and up to four of them."""
    assert figure.images is not None
    by_scene: dict[str, list[int]] = {}
    for index, pair in enumerate(figure.images.pairs):
        by_scene.setdefault(figure.images.split.scenes[pair.name], []).append(index)
    rows = [[figure.images.pairs[i] for i in found[:4]] for found in sorted(by_scene.values(), key=len)[:-4:-1]]
    drawing, axes = picture_grid(len(rows), len(rows[0]) + 1, rows[0][0].read()[0])
    for line, pairs in zip(axes, rows, strict=True):
        show(line[0], pairs[0].read_both()[1], "ground truth")
        for axis, pair in zip(line[1:], pairs, strict=False):
            show(axis, pair.read()[0], f"{figure.images.title} {pair.name}")
    return drawing
