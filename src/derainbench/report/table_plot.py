"""A table as a plot: measured values with their intervals, beside the published ones."""

import math

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from derainbench.report.cells import METRIC_LABELS, Cell, fill_cells
from derainbench.report.figures.style import BLUE, ORANGE, Drawing, draw_to, logarithmic, plots
from derainbench.report.folder import figure_file
from derainbench.report.layout import distinct
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger

_PUBLISHED = {"marker": "D", "color": ORANGE, "markerfacecolor": "none", "linestyle": "none"}
_MEASURED = {"marker": "o", "color": BLUE, "linestyle": "none"}


def plot_table(results: Results, name: str, ledger: Ledger) -> None:
    draw_to(ledger, figure_file(ledger.folder, name), _plot, fill_cells(results, name))


def _plot(cells: list[Cell]) -> Drawing:
    rows = distinct(cell.row for cell in cells)
    panels = distinct((cell.dataset, cell.metric) for cell in cells)
    # Panels with a measurement come first; the others only repeat the paper.
    measured = {(cell.dataset, cell.metric) for cell in cells if cell.estimate}
    panels.sort(key=lambda panel: panel not in measured)
    columns = min(4, len(panels))
    lines = math.ceil(len(panels) / columns)
    width, height = 2.2 + 2.2 / columns, 0.19 * len(rows) + 0.8 + 0.7 / lines
    drawing, axes = plots(lines, columns, width, height, sharey=True)
    for axis, panel in zip(axes.flat, panels, strict=False):
        _plot_panel(axis, [cell for cell in cells if (cell.dataset, cell.metric) == panel], rows)
    for axis in axes.flat[len(panels) :]:
        axis.set_visible(False)
    axes[0, 0].set_yticks(range(len(rows)), rows)
    axes[0, 0].set_ylim(len(rows) - 0.5, -0.5)
    handles = [Line2D([], [], **style) for style in (_MEASURED, _PUBLISHED)]  # type: ignore[arg-type]
    drawing.legend(handles, ["measured, with 95% interval", "published"], loc="outside lower center", ncols=2)
    drawing.suptitle(cells[0].table.heading, wrap=True, fontsize=10)
    return drawing


def _plot_panel(axis: Axes, cells: list[Cell], rows: list[str]) -> None:
    for cell in cells:
        position, estimate = rows.index(cell.row), cell.estimate
        if published := cell.published or cell.table.outside_values.get(cell.metric):
            axis.plot(float(published), position, **_PUBLISHED)  # type: ignore[arg-type]
        if estimate:
            axis.plot(estimate.value, position, **_MEASURED)  # type: ignore[arg-type]
            if estimate.low is not None and estimate.high is not None:
                axis.plot([estimate.low, estimate.high], [position] * 2, color=BLUE)
    first = cells[0]
    axis.set_title((first.dataset or "size") + ("" if any(cell.estimate for cell in cells) else " (not run)"))
    axis.set_xlabel(METRIC_LABELS[first.metric])
    axis.grid(axis="y")
    axis.locator_params(axis="x", nbins=4)
    if first.metric in ("params_m", "gflops", "seconds") and axis.has_data():
        logarithmic(axis, "x")
