"""Training curves, and the whole run at a glance."""

import math
from typing import Any

from derainbench.methods.origins import WAYS, Origin
from derainbench.report.cells import METRIC_LABELS, Cell, fill_cells
from derainbench.report.figures.style import (
    BLACK,
    COLOURS,
    LINES,
    MARKERS,
    Drawing,
    draw_to,
    logarithmic,
    plots,
    say_empty,
)
from derainbench.report.folder import OVERVIEW_FIGURES, figure_file
from derainbench.report.layout import distinct
from derainbench.report.record import Record, RunFacts
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger

_ORIGINS = (*WAYS, Origin.COMPUTED)
_CURVES_PER_PANEL = 8


def draw_overview(results: Results, ledger: Ledger) -> None:
    cells, record = fill_cells(results), results.record
    curves, costs, agreement = (figure_file(ledger.folder, name) for name in OVERVIEW_FIGURES)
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
        (key, found[start : start + _CURVES_PER_PANEL])
        for key, found in groups.items()
        for start in range(0, len(found), _CURVES_PER_PANEL)
    ]
    drawing, axes = _panels(len(panels), 6.2, 2.8, "Nothing was trained.", most=2)
    for axis, ((family, dataset), runs) in zip(axes, panels, strict=True):
        for index, run in enumerate(runs):
            progress = [100 * iteration / max(run.validation_psnr) for iteration in run.validation_psnr]
            axis.plot(progress, run.validation_psnr.values(), LINES[index % len(LINES)], marker=".", label=run.title)
        axis.set(title=f"{family} on {dataset}", xlabel="share of the run (%)")
        axis.set_ylabel(f"validation PSNR (dB, {runs[0].validation_protocol})")
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
    return drawing


def _style(origin: Origin) -> dict[str, Any]:
    index = _ORIGINS.index(origin)
    return {"color": COLOURS[index], "marker": MARKERS[index], "label": origin}


def _legend_once(drawing: Drawing) -> None:
    handles = {
        label: handle for axis in drawing.axes for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if handles:
        drawing.legend(handles.values(), handles, loc="outside lower center", ncols=4)


def _quality_against_cost(cells: list[Cell], record: Record) -> Drawing:
    groups: dict[tuple[str, str, str], list[tuple[Cell, float]]] = {}
    for cell in cells:
        file = (record.trained_costs if cell.origin is Origin.TRAINED else record.full_size_costs).get(cell.method)
        gmacs = record.costs[file]["gmacs_full"] if file else 0
        if cell.estimate and cell.table.open and cell.metric == "psnr" and gmacs:
            key = cell.table.reference, cell.dataset, cell.table.protocol
            groups.setdefault(key, []).append((cell, gmacs))
    drawing, axes = _panels(len(groups), 5.5, 3.8, "No method has both a score and a cost.", most=2)
    for axis, ((table, dataset, protocol), points) in zip(axes, groups.items(), strict=True):
        for cell, gmacs in points:
            axis.scatter(gmacs, cell.estimate and cell.estimate.value, **_style(cell.origin))
        logarithmic(axis, "x")
        axis.margins(x=0.5, y=0.15)
        _name_points(axis, [(cell.row, gmacs, cell.estimate.value) for cell, gmacs in points if cell.estimate])
        axis.set(
            title=f"{table}, {dataset}",
            xlabel="GMACs at 256 x 256, everything counted",
            ylabel=f"PSNR (dB, {protocol})",
        )
    _legend_once(drawing)
    return drawing


def _name_points(axis: Any, points: list[tuple[str, float, float]]) -> None:
    """Each name goes beside its point, or just below the last name if that is in the way."""
    low, high = axis.get_ylim()
    gap, placed = (high - low) / 22, list[tuple[float, float]]()
    for name, x, y in sorted((point for point in points if math.isfinite(point[2])), key=lambda point: -point[2]):
        level = min([y, *(above - gap for other, above in placed if 1 / 6 < x / other < 6)])
        placed.append((x, level))
        line = {"arrowstyle": "-", "linewidth": 0.3, "relpos": (0, 0.5)}
        axis.annotate(name.partition(" (")[0], (x, y), (x * 1.2, level), fontsize=7, va="center", arrowprops=line)
    axis.set_ylim(min([low, *(level - gap for _, level in placed)]), high)


def _published_against_measured(cells: list[Cell]) -> Drawing:
    both = [cell for cell in cells if cell.estimate and cell.published]
    metrics = distinct(cell.metric for cell in both)
    drawing, axes = _panels(len(metrics), 4.2, 4, "No published cell was measured.", most=2)
    for axis, metric in zip(axes, metrics, strict=True):
        points = [(c.origin, float(c.published), c.estimate.value) for c in both if c.metric == metric and c.estimate]
        for origin, published, measured in points:
            axis.scatter(published, measured, s=20, **_style(origin))
        values = [value for point in points for value in point[1:] if math.isfinite(value)]
        axis.plot(*[[min(values), max(values)]] * 2, color=BLACK, linewidth=0.6, label="equal")
        axis.set(xlabel=f"published {METRIC_LABELS[metric]}", ylabel=f"measured {METRIC_LABELS[metric]}")
        for which in "xy" if metric in ("params_m", "gflops", "seconds") else "":
            logarithmic(axis, which)
    _legend_once(drawing)
    return drawing
