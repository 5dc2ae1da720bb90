"""A table's cell: its facts, its per-image scores and their mean."""

import math
from typing import Any

import numpy as np
from pydantic import InstanceOf

from derainbench.datasets.store import title
from derainbench.methods.origins import Origin
from derainbench.papers.tables import COST_METRICS, Table
from derainbench.plan.measurements import UNKNOWN_DATA
from derainbench.report.record import CellFacts, ImageFacts, RunFacts
from derainbench.report.results import Results
from derainbench.report.statistics import Estimate, Scores, mean_score
from derainbench.support.errors import UserError

LOWER_IS_BETTER = ("biqi", "seconds", "params_m", "gflops")
METRIC_LABELS = {
    "psnr": "PSNR (dB)",
    "ssim": "SSIM",
    "biqi": "BIQI",
    "seconds": "time (s)",
    "params_m": "parameters (M)",
    "gflops": "GFLOPs",
}
_DECIMALS = {"psnr": 2, "ssim": 3, "biqi": 2, "seconds": 3, "params_m": 3, "gflops": 2}


class Cell(CellFacts):
    table: Table
    runs: tuple[RunFacts, ...] = ()
    images: ImageFacts | None = None
    commits: tuple[str, ...] = ()  # of the code that trained and measured it
    scores: InstanceOf[Scores] | None = None
    estimate: InstanceOf[Estimate] | None = None

    @property
    def budget(self) -> float | None:
        return self.runs[0].budget if self.runs else None

    def formatted(self, value: float | None, sign: str = "") -> str:
        decimals = (_DECIMALS | self.table.decimals)[self.metric]
        return "" if value is None else f"{value:{sign}.{decimals}f}"

    @property
    def conditions(self) -> str:
        """How it was measured, in words."""
        how = {
            Origin.TRAINED: f"trained here on {title(self.trained_on)}",
            Origin.AUTHORS_WEIGHTS: f"authors' weights, trained on {self.trained_on}",
            Origin.AUTHORS_IMAGES: "result images, as supplied",
        }.get(self.origin, "")
        if self.budget is not None and not self.table.audited:
            how += "" if self.budget == 1 else f" for {100 * self.budget:.3g}% of its recipe's training pixels"
        elif self.budget is not None:
            how += f" for {100 * self.budget:.3g}% of its paper's training pixels"
        return "; ".join(filter(None, [how, *self.notes]))

    def is_like(self, other: "Cell") -> bool:
        """Measured alike: on the same training data, for as many pixels or the same share of their recipes."""
        if self.origin != other.origin or self.estimate is None or other.estimate is None:
            return False
        if self.origin is Origin.COMPUTED:
            return True
        if self.trained_on != other.trained_on or self.trained_on == UNKNOWN_DATA:
            return False
        if not self.runs:
            return True
        ours, theirs = self.runs[0], other.runs[0]
        efforts = (ours.pixels, theirs.pixels), (ours.budget, theirs.budget)
        return any(math.isclose(*pair, rel_tol=0.01) for pair in efforts)

    def is_comparable_with(self, other: "Cell") -> bool:
        """Whether a difference between the two speaks of the methods, rather than of how they were trained."""
        return Origin.COMPUTED in (self.origin, other.origin) or self.is_like(other)

    def csv_line(self) -> dict[str, Any]:
        estimate = self.estimate
        return {
            "paper": self.table.paper,
            "table": self.table.number,
            "row": self.row,
            "dataset": self.dataset,
            "metric": self.metric,
            "published": self.published,
            "measured": estimate and estimate.value,
            "ci_low": estimate and estimate.low,
            "ci_high": estimate and estimate.high,
            "origin": self.origin,
            "trained_on": self.trained_on,
            "budget": self.budget,
            "note": "; ".join(self.notes),
            "method": self.method,
            "protocol": self.table.protocol if self.scores else "",
            "seeds": " ".join(str(run.seed) for run in self.runs),
            "runs": " ".join(f"runs/{name}" for name in self.run_names),
            "data_digest": self.images and self.images.digest,
            "scores": " ".join(self.files),
            "commits": " ".join(self.commits),
        }


def fill_cells(results: Results, table_name: str | None = None) -> list[Cell]:
    return [_filled(facts, results) for facts in results.record.cells if table_name in (None, facts.table_name)]


def _filled(facts: CellFacts, results: Results) -> Cell:
    record = results.record
    runs = tuple(record.runs[name] for name in facts.run_names)
    commits = {*(run.commit for run in runs), *(record.commits.get(file, "") for file in facts.files)} - {""}
    table, images = record.tables[facts.table_name], record.images.get(facts.scored_on)
    cell = Cell(**dict(facts), table=table, runs=runs, images=images, commits=tuple(sorted(commits)))
    if not cell.files:
        return cell
    if cell.metric in COST_METRICS:
        cost = record.costs[cell.files[0]]
        if cell.metric == "params_m":
            return cell.model_copy(update={"estimate": Estimate(cost["params"] / 1e6)})
        counted = f"MACs at {cost['size']} x {cost['size']}; {cost['gmacs_full']:.2f} with FFTs, scans and the rest"
        return cell.model_copy(update={"estimate": Estimate(cost["gmacs"]), "notes": (counted,)})
    scores, notes = _scores(cell, results), cell.notes
    if undefined := int((~scores.defined).sum()):
        notes += (f"{undefined} of {len(scores.scenes)} images have no defined score and are left out",)
    estimate = mean_score(scores)
    origin = cell.origin if estimate else Origin.NOT_RUN
    return cell.model_copy(update={"scores": scores, "estimate": estimate, "notes": notes, "origin": origin})


def _scores(cell: Cell, results: Results) -> Scores:
    """In order of the images' names, so that any two cells of a set can be paired."""
    assert cell.images is not None
    by_seed = [results.per_image(name, cell.table.protocol, cell.metric).sort_values("image") for name in cell.series]
    for name, rows in zip(cell.series, by_seed, strict=True):
        if not len(rows) == rows["image"].nunique() == cell.images.count:
            found = f"{len(rows)} rows of {cell.metric} for {cell.images.count} images"
            raise UserError(f"the scores of {name} are damaged: {found}")
    values = np.array([rows["value"].to_numpy() for rows in by_seed])
    return Scores(values, by_seed[0]["scene"].to_numpy(str), bool(cell.runs))
