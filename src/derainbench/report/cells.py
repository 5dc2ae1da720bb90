"""A table's cell: its facts, its per-image scores and their mean."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import InstanceOf

from derainbench.datasets.store import title
from derainbench.methods.origins import Origin
from derainbench.papers.tables import COST_METRICS, Table
from derainbench.plan.measurements import UNKNOWN_DATA
from derainbench.report.evidence import Evidence, Grade, grade, percent
from derainbench.report.record import COSTS_FILE, SCORES_FILE, CellFacts, ImageFacts, Record, RunFacts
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
_UNITS = {"psnr": " dB", "ssim": " SSIM", "biqi": " BIQI", "seconds": " s", "params_m": "M", "gflops": " GFLOPs"}


class Cell(CellFacts):
    table: Table
    runs: tuple[RunFacts, ...] = ()
    images: ImageFacts | None = None
    commits: tuple[str, ...] = ()  # of the code that trained and measured it
    scores: InstanceOf[Scores] | None = None
    estimate: InstanceOf[Estimate] | None = None
    grade: InstanceOf[Grade] | None = None  # if it has an estimate
    network: str = ""  # among the record's costs, of the network that earned the score
    params: int | None = None  # of that network

    @property
    def budget(self) -> float | None:
        return self.runs[0].budget if self.runs else None

    @property
    def evidence(self) -> Evidence | None:
        return self.grade.evidence if self.grade else None

    @property
    def is_score(self) -> bool:
        return self.metric not in COST_METRICS

    @property
    def sign(self) -> int:
        """Of a change for the better."""
        return -1 if self.metric in LOWER_IS_BETTER else 1

    @property
    def unit(self) -> str:
        return _UNITS[self.metric]

    @property
    def printed(self) -> str:
        """What it is to be compared with: the paper's value, or else that of the method's authors."""
        return self.published or self.table.outside_values.get(self.metric, "")

    def formatted(self, value: float | None, sign: str = "") -> str:
        decimals = (_DECIMALS | self.table.decimals)[self.metric]
        return "" if value is None else f"{value:{sign}z.{decimals}f}"

    def with_unit(self, value: float, sign: str = "") -> str:
        return self.formatted(value, sign) + self.unit

    def interval(self, estimate: Estimate | None, sign: str = "") -> str:
        if estimate is None or estimate.low is None:
            return ""
        return f"{self.formatted(estimate.low, sign)} to {self.formatted(estimate.high, sign)}"

    @property
    def source(self) -> str:
        """Where the value comes from, in words."""
        if self.budget is None:
            return {
                Origin.AUTHORS_WEIGHTS: f"authors' weights, trained on {self.trained_on}",
                Origin.AUTHORS_IMAGES: "result images, as supplied",
            }.get(self.origin, "")
        text = f"trained here on {title(self.trained_on)}"
        if self.budget == 1 and not self.table.audited:
            return text
        return (
            f"{text} for {percent(self.budget)} of its {'paper' if self.table.audited else 'recipe'}'s training pixels"
        )

    @property
    def caveats(self) -> list[str]:
        """Those that go wherever the value goes."""
        found = list(self.notes)
        if self.sees_truth:
            found.append("it is shown the ground truth")
        if self.training_edition:
            found.append(f"the training set is {self.training_edition}")
        if self.init:
            found.append(f"started from the weights {self.init}")
        if self.changes:
            found.append(f"changed: {self.changes}")
        if self.runs:
            found.append(f"{len(self.runs)} seeds" if len(self.runs) > 1 else "one seed")
        if self.images and self.images.edition and self.table.kind != "validation":
            found.append(f"{self.images.title} is {self.images.edition}")
        if self.images and self.images.left_out:
            found.append(self.images.left_out)
        return found

    @property
    def remarks(self) -> list[str]:
        """The caveats, and the finer points."""
        found, column = self.caveats, self.table.column(self.dataset)
        if self.runs and column and column.train and column.train != self.trained_on:
            found.append(f"the paper trains on {title(column.train)}")
        if self.runs and self.runs[0].left_out:
            found.append(f"{self.runs[0].left_out} training images that show test scenes are left out")
        if self.images and self.tiled:
            found.append(f"{self.tiled} of {self.images.count} images restored in tiles")
        return found

    @property
    def conditions(self) -> str:
        return "; ".join(filter(None, [self.source, *self.caveats]))

    def is_like(self, other: Cell) -> bool:
        """Measured alike: on the same training data, for as many pixels or the same share of their recipes."""
        if self.estimate is None or other.estimate is None or self.sees_truth != other.sees_truth:
            return False
        if self.table.audited and self.evidence is other.evidence is Evidence.EXACT:
            return True
        if self.origin != other.origin:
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

    def is_comparable_with(self, other: Cell) -> bool:
        """Whether a difference between the two speaks of the methods, rather than of how they were trained."""
        needs_no_training = Origin.COMPUTED in (self.origin, other.origin)
        return self.is_like(other) or (needs_no_training and self.sees_truth == other.sees_truth)

    def score_files(self, folder: Path) -> list[str]:
        """Below a results folder. One that lacks the jobs' own files has their values in a joint one."""
        if all((folder / name).exists() for name in self.files):
            return list(self.files)
        return [SCORES_FILE if self.is_score else COSTS_FILE]

    def run_folders(self, folder: Path) -> list[str]:
        return [f"runs/{name}" for name in self.run_names if (folder / "runs" / name).is_dir()]

    def csv_line(self, folder: Path) -> dict[str, Any]:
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
            "note": "; ".join(self.remarks),
            "evidence": self.evidence,
            "evidence_reason": self.grade and "; ".join(self.grade.reasons),
            "params": self.params,
            "method": self.method,
            "protocol": self.table.protocol if self.scores else "",
            "seeds": " ".join(str(run.seed) for run in self.runs),
            "runs": " ".join(self.run_folders(folder)),
            "data_digest": self.images and self.images.digest,
            "scores": " ".join(self.score_files(folder)),
            "series": " ".join(self.series),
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
    if not cell.is_score:
        return counted(cell, cell.files[0], record)
    scores, notes = _scores(cell, results), cell.notes
    if undefined := int((~scores.defined).sum()):
        notes += (f"{undefined} of {len(scores.scenes)} images have no defined score and are left out",)
    if (estimate := mean_score(scores)) is None:
        return cell.model_copy(update={"notes": notes, "origin": Origin.NOT_RUN})
    found = {"scores": scores, "estimate": estimate, "notes": notes, "grade": grade(cell, record)}
    if network := (record.trained_costs if runs else record.full_size_costs).get(cell.method):
        found |= {"network": network, "params": record.costs[network]["params"]}
    return cell.model_copy(update=found)


def counted(cell: Cell, file: str, record: Record) -> Cell:
    """The size or cost of the network in one of the record's costs."""
    cell, cost = cell.model_copy(update={"files": (file,), "origin": Origin.COMPUTED}), record.costs[file]
    if cell.metric == "params_m":
        value, notes = cost["params"] / 1e6, []
    else:
        value, side = cost["gmacs"], cost["size"]
        notes = [f"MACs at {side} x {side}; {cost['gmacs_full']:.2f} G with FFTs, scans and the rest"]
    found = {"estimate": Estimate(value), "notes": tuple(notes), "params": cost["params"], "grade": grade(cell, record)}
    return cell.model_copy(update=found)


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
