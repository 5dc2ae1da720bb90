"""Plots against the length of training, on results whose right points are known."""

import numpy as np
from generated import REDUCED, generated

from derainbench.report.cells import fill_cells
from derainbench.report.figures.budgets import BUDGET_PLOTS


def cells_of(levels, budget, seconds):
    """As further runs of their methods."""
    results = generated(levels, **REDUCED | {"budget": budget})
    for cell in fill_cells(results, "freqmamba_table2"):
        runs = tuple(run.model_copy(update={"processor_seconds": seconds + run.seed - 1}) for run in cell.runs)
        yield cell.model_copy(update={"runs": runs, "method": f"{cell.method}-{budget}", "longer_run_of": cell.method})


def lines_of(plot):
    longer = cells_of({"freqmamba": 35, "freqmamba-no-fourier": 34.75}, 0.04, 1200)
    shorter = cells_of({"freqmamba": 33, "freqmamba-no-fourier": 32, "freqmamba-no-band": 33.5}, 0.01, 300)
    [axis] = BUDGET_PLOTS[plot](sorted([*longer, *shorter], key=lambda cell: cell.row != "full")).axes
    return {line.get_label(): line.get_xydata() for line in axis.lines if not line.get_label().startswith("_")}


def test_a_lead_is_taken_between_runs_of_one_budget():
    lines = lines_of("leads-by-budget")
    assert lines.keys() == {"no Fourier branch", "no frequency band branch"}
    np.testing.assert_allclose(lines["no Fourier branch"], [[10, 1], [40, 0.25]])
    np.testing.assert_allclose(lines["no frequency band branch"], [[10, -0.5]])


def test_a_score_stands_at_its_seeds_mean_processor_time():
    np.testing.assert_allclose(lines_of("scores-by-time")["full"], [[5, 33], [20, 35]])
