"""A table's first metric against how long its rows trained. A line joins the runs of one method."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import NamedTuple

from derainbench.report.cells import METRIC_LABELS, Cell
from derainbench.report.figures.style import BLACK, MARKERS, Drawing, legend_once, logarithmic, plots, say_empty
from derainbench.report.layout import grouped
from derainbench.report.statistics import Estimate, paired_difference


class Point(NamedTuple):
    cell: Cell
    effort: float
    estimate: Estimate


def scores_by_time(column: list[Cell]) -> Iterator[Point]:
    for cell in column:
        assert cell.estimate is not None
        seconds = statistics.fmean(run.processor_seconds or run.seconds for run in cell.runs)
        yield Point(cell, seconds / 60, cell.estimate)


def leads_by_budget(column: list[Cell]) -> Iterator[Point]:
    """Of the first row's method over each other one, wherever the two trained on as many pixels."""
    leader = _method(column[0])
    for full in (cell for cell in column if _method(cell) == leader):
        for cell in (cell for cell in column if _method(cell) != leader and cell.is_like(full)):
            assert full.scores is not None and cell.scores is not None
            if lead := paired_difference(*(full.scores, cell.scores)[:: full.sign]):
                yield Point(cell, cell.runs[0].pixels / 1e6, lead)


def _method(cell: Cell) -> str:
    return cell.longer_run_of or cell.method


def _plot(points_of: Callable[[list[Cell]], Iterator[Point]], effort: str, cells: list[Cell]) -> Drawing:
    table, are_leads = cells[0].table, points_of is leads_by_budget
    trained = [cell for cell in cells if cell.metric == table.metrics[0] and cell.runs and cell.estimate]
    columns = grouped(trained, lambda cell: cell.dataset)
    drawing, (axes,) = plots(1, max(1, len(columns)), 6.5, 4)
    drawing.suptitle(table.heading, wrap=True, fontsize=10)
    if not columns:
        say_empty(axes[0], "Nothing was trained.")
    for axis, (dataset, column) in zip(axes, columns.items(), strict=False):
        lines = grouped(points_of(column), lambda point: _method(point.cell))
        for marker, points in zip(cycle(MARKERS), lines.values()):
            label, points = points[0].cell.row.partition(",")[0], sorted(points, key=lambda point: point.effort)
            (line,) = axis.plot([p.effort for p in points], [p.estimate.value for p in points], marker=marker)
            line.set_label(label)
            # A score's own interval is mostly the spread between images, which all the rows share.
            for _, x, lead in points if are_leads else ():
                if lead.low is not None:
                    axis.plot([x, x], [lead.low, lead.high], color=line.get_color(), marker="_", alpha=0.6)
        value = METRIC_LABELS[table.metrics[0]]
        axis.set(title=dataset, xlabel=effort, ylabel=f"lead in {value}, 95% interval" if are_leads else value)
        axis.grid()
        if are_leads:
            axis.axhline(0, color=BLACK, linewidth=0.6)
        if lines:
            logarithmic(axis, "x")
    legend_once(drawing)
    return drawing


BUDGET_PLOTS = {
    "scores-by-time": partial(_plot, scores_by_time, "processor minutes of training"),
    "leads-by-budget": partial(_plot, leads_by_budget, "megapixels of training"),
}
