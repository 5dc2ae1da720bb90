"""Training curves, and the whole run at a glance."""

import math
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from derainbench.datasets.store import title
from derainbench.report.cells import METRIC_LABELS, Cell, fill_cells
from derainbench.report.figures.naming import Point, name_points
from derainbench.report.figures.style import (
    BLACK,
    GRADE_STYLES,
    LINES,
    LOGARITHMIC,
    Drawing,
    draw_to,
    legend_once,
    logarithmic,
    plots,
    say_empty,
)
from derainbench.report.folder import OVERVIEW_FIGURES, figure_file
from derainbench.report.layout import grouped
from derainbench.report.record import Record, RunFacts
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger

_CURVES_PER_PANEL = 6
_MOST_OUTLIERS = 8
_LEAST_GAP, _HEAP = 0.1, 0.08  # of an outlier, and the radius of a heap, as shares of the axis


def draw_overview(results: Results, ledger: Ledger) -> None:
    cells, record = fill_cells(results), results.record
    agreement, costs, curves = (figure_file(ledger.folder, name) for name in OVERVIEW_FIGURES)
    draw_to(ledger, curves, _training_curves, record)
    draw_to(ledger, costs, _quality_against_cost, cells, record)
    draw_to(ledger, agreement, _published_against_measured, cells)


def _panels(count: int, width: float, height: float, empty: str, most: int = 3) -> tuple[Drawing, list[Any]]:
    columns = min(most, max(1, count))
    drawing, axes = plots(math.ceil(max(1, count) / columns), columns, width, height)
    for axis in axes.flat[count:]:
        say_empty(axis, "" if count else empty)
    return drawing, list(axes.flat[:count])


def _training_curves(record: Record) -> Drawing:
    groups: dict[tuple[str, str], list[RunFacts]] = {}
    for run in record.runs.values():
        own = (paper.title for paper in record.papers.values() if paper.method and run.method.startswith(paper.method))
        family = next(own, "other methods")
        group = groups.setdefault((family, run.dataset), [])
        if all(run.method != other.method for other in group):  # one seed of each
            group.append(run)
    panels = [
        (key, found[start::count])
        for key, found in groups.items()
        for count in [math.ceil(len(found) / _CURVES_PER_PANEL)]
        for start in range(count)
    ]
    drawing, axes = _panels(len(panels), 6.2, 2.8, "Nothing was trained.", most=2)
    for axis, ((family, dataset), runs) in zip(axes, panels, strict=True):
        for index, run in enumerate(runs):
            progress = [100 * iteration / max(run.validation_psnr) for iteration in run.validation_psnr]
            axis.plot(progress, run.validation_psnr.values(), LINES[index % len(LINES)], marker=".", label=run.title)
        axis.set(title=f"{family} on {title(dataset)}", xlabel="share of the run (%)")
        axis.set_ylabel(f"validation PSNR (dB, {runs[0].validation_protocol})")
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
    return drawing


def _scatter(axis: Axes, cells: list[Cell], xs: list[float]) -> list[Point]:
    points = []
    for cell, x in zip(cells, xs, strict=True):
        assert cell.estimate is not None and cell.evidence is not None
        axis.scatter(x, cell.estimate.value, s=22, label=f"{cell.evidence} evidence", **GRADE_STYLES[cell.evidence])
        points.append(Point(cell.row, x, cell.estimate.value))
    return points


def _quality_against_cost(cells: list[Cell], record: Record) -> Drawing:
    def gmacs(cell: Cell) -> float:
        return float(record.costs[cell.network]["gmacs_full"]) if cell.network else 0

    scored = [cell for cell in cells if cell.table.open and cell.metric == "psnr" and gmacs(cell)]
    groups = grouped(scored, lambda cell: (cell.table.reference, cell.dataset, cell.table.protocol))
    drawing, axes = _panels(len(groups), 5.5, 3.6, "No method has both a score and a cost.", most=2)
    named = {}
    for axis, ((table, dataset, protocol), group) in zip(axes, groups.items(), strict=True):
        named[axis] = _scatter(axis, group, list(map(gmacs, group)))
        axis.margins(x=0.45, y=0.18)
        logarithmic(axis, "x")
        axis.set(title=f"{table}, {dataset}", xlabel="GMACs at 256 x 256, everything counted")
        axis.set_ylabel(f"PSNR (dB, {protocol})")
    legend_once(drawing)
    name_points(drawing, named)
    return drawing


def _published_against_measured(cells: list[Cell]) -> Drawing:
    both = [cell for cell in cells if cell.estimate and math.isfinite(cell.estimate.value) and cell.published]
    groups = grouped(both, lambda cell: cell.metric)
    drawing, axes = _panels(len(groups), 5.5, 4, "No published cell was measured.", most=2)
    named = {}
    for axis, (metric, group) in zip(axes, groups.items(), strict=True):
        points = _scatter(axis, group, [float(cell.published) for cell in group])
        values = [value for point in points for value in (point.x, point.y)]
        axis.plot(*[[min(values), max(values)]] * 2, color=BLACK, linewidth=0.6, label="measured = published")
        axis.set(xlabel=f"published {METRIC_LABELS[metric]}", ylabel=f"measured {METRIC_LABELS[metric]}")
        axis.margins(0.15)
        is_logarithmic = metric in LOGARITHMIC and min(values) > 0
        for which in "xy" if is_logarithmic else "":
            logarithmic(axis, which)
        named[axis] = _outliers(group, points, math.log if is_logarithmic else float)
    legend_once(drawing)
    name_points(drawing, named)
    return drawing


def _outliers(cells: list[Cell], points: list[Point], scale: Callable[[float], float]) -> list[Point]:
    """The furthest from the diagonal. Of points that lie in a heap, a main table's gives its name to all."""
    places = [(scale(point.x), scale(point.y)) for point in points]
    span = max(map(max, places)) - min(map(min, places))
    gaps = [abs(y - x) for x, y in places]
    far = [index for index, gap in enumerate(gaps) if gap > _LEAST_GAP * span]
    heaps: dict[int, int] = {}  # by its first point, how many others
    for index in sorted(far, key=lambda index: (not cells[index].table.open, -gaps[index])):
        first = next((first for first in heaps if math.dist(places[first], places[index]) < _HEAP * span), index)
        heaps[first] = heaps.get(first, -1) + 1
    named = []
    for index in sorted(heaps, key=lambda index: -gaps[index])[:_MOST_OUTLIERS]:
        below = f"and {heaps[index]} more" if heaps[index] else cells[index].dataset
        named.append(points[index]._replace(name=f"{cells[index].row}\n{below}".strip()))
    return named
