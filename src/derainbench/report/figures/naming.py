"""Names points of a plot, each where it covers no other name or point."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

from derainbench.report.figures.style import Drawing

_FONT_SIZE = 7
# From the point, in typographic points: the nearest first, on either side.
_OFFSETS = [(side * (6 + abs(step) * 2), step * 10) for step in sorted(range(-9, 10), key=abs) for side in (1, -1)]


class Point(NamedTuple):
    name: str
    x: float
    y: float


def name_points(drawing: Drawing, points: Mapping[Axes, list[Point]]) -> None:
    """Call it last, since it fixes the layout."""
    FigureCanvasAgg(drawing)
    drawing.draw_without_rendering()
    drawing.set_layout_engine("none")
    for axis, named in points.items():
        centres = [centre for dots in axis.collections for centre in axis.transData.transform(dots.get_offsets())]
        taken = [Bbox([centre, centre]).padded(4) for centre in centres]
        for point in (point for point in named if math.isfinite(point.y)):
            taken.append(_place(axis, point, taken))


def _place(axis: Axes, point: Point, taken: list[Bbox]) -> Bbox:
    trial = axis.text(0, 0, point.name, fontsize=_FONT_SIZE)
    (width, height), (x, y) = trial.get_window_extent().size, axis.transData.transform(point[1:])
    trial.remove()

    def box_at(offset: tuple[int, int]) -> Bbox:
        right, up = (length * axis.figure.dpi / 72 for length in offset)
        return Bbox.from_bounds(x + right - (width if right < 0 else 0), y + up - height / 2, width, height)

    def faults(offset: tuple[int, int]) -> tuple[bool, int]:
        box = box_at(offset)
        is_inside = axis.bbox.contains(*box.min) and axis.bbox.contains(*box.max)
        crossed = sum(
            line.get_transform().transform_path(line.get_path()).intersects_bbox(box, False) for line in axis.lines
        )
        return not is_inside, 2 * box.count_overlaps(taken) + crossed

    best = min(_OFFSETS, key=faults)
    side, start = ("left", 0) if best[0] > 0 else ("right", 1)
    line = {"arrowstyle": "-", "linewidth": 0.3, "shrinkA": 0, "shrinkB": 3, "relpos": (start, 0.5), "patchA": None}
    axis.annotate(point.name, point[1:], best, "data", "offset points", line, size=_FONT_SIZE, va="center", ha=side)
    return box_at(best)
