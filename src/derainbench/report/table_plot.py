"""A table as a plot: measured values with their intervals, beside the published ones."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes

from derainbench.report.cells import METRIC_LABELS, Cell, fill_cells
from derainbench.report.figures.budgets import BUDGET_PLOTS
from derainbench.report.figures.style import (
    BLACK,
    GRADE_STYLES,
    LOGARITHMIC,
    Drawing,
    draw_to,
    legend_once,
    logarithmic,
    plots,
)
from derainbench.report.folder import figure_file
from derainbench.report.layout import beside_their_sizes, distinct, grouped
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger

_PUBLISHED: dict[str, Any] = {"marker": "D", "color": BLACK, "markerfacecolor": "none", "linestyle": "none"}


def plot_table(results: Results, name: str, ledger: Ledger) -> None:
    cells, path = fill_cells(results, name), figure_file(ledger.folder, name)
    if (kind := results.record.tables[name].plot) in BUDGET_PLOTS:
        draw_to(ledger, path, BUDGET_PLOTS[kind], cells)
    else:
        draw_to(ledger, path, _plot, beside_their_sizes(cells, results.record))


def _plot(cells: list[Cell]) -> Drawing:
    """Panels with no measurement would only repeat the paper, so they appear only if there is no other."""
    rows, panels = distinct(cell.row for cell in cells), grouped(cells, lambda cell: (cell.dataset, cell.metric))
    shown = [panel for panel in panels.values() if any(cell.estimate for cell in panel)] or list(panels.values())
    lines = math.ceil(len(shown) / 4)
    columns = math.ceil(len(shown) / lines)
    width, height = max(2.2 + 2.2 / columns, 6.5 / columns), 0.19 * len(rows) + 0.8 + 0.7 / lines
    drawing, axes = plots(lines, columns, width, height, sharey=True)
    for axis, panel in zip(axes.flat, shown, strict=False):
        _plot_panel(axis, panel, rows)
    for axis in axes.flat[len(shown) :]:
        axis.set_visible(False)
    axes[0, 0].set_yticks(range(len(rows)), [textwrap.shorten(row, 40, placeholder="...") for row in rows])
    axes[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    legend_once(drawing)
    drawing.suptitle(cells[0].table.heading, wrap=True, fontsize=10)
    return drawing


def _plot_panel(axis: Axes, cells: list[Cell], rows: list[str]) -> None:
    for cell in cells:
        position, estimate = rows.index(cell.row), cell.estimate
        if cell.printed:
            axis.plot(float(cell.printed), position, label="published", markersize=5, **_PUBLISHED)
        if estimate and cell.evidence:
            style = GRADE_STYLES[cell.evidence]
            axis.plot(estimate.value, position, label=f"measured, {cell.evidence}", linestyle="none", **style)
            if estimate.low is not None and estimate.high is not None:
                axis.plot([estimate.low, estimate.high], [position] * 2, color=style["color"])
    first = cells[0]
    title = first.dataset or "network"
    axis.set_title(title if any(cell.estimate for cell in cells) else f"{title} (not run)")
    has_interval = any(cell.estimate and cell.estimate.low is not None for cell in cells)
    axis.set_xlabel(METRIC_LABELS[first.metric] + (", 95% interval" if has_interval else ""))
    axis.grid(axis="y")
    axis.locator_params(axis="x", nbins=4)
    if first.metric in LOGARITHMIC and axis.has_data():
        logarithmic(axis, "x")
