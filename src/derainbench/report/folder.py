"""The files with fixed names in a results folder, and the right to replace them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from derainbench.papers.library import shipped_papers
from derainbench.report.record import COSTS_FILE, RECORD_FILE, SCORES_FILE
from derainbench.support.errors import UserError
from derainbench.support.files import read_json
from derainbench.support.locations import is_recorded
from derainbench.support.ownership import Ledger

PAGE = "report.html"
STAMPS = ".stamps"
EXPORTS = ("cells.csv", "claims.csv", "means.csv", COSTS_FILE, "metrics.json", "curves.csv")
SOURCES = (SCORES_FILE, RECORD_FILE)
OVERVIEW_FIGURES = {
    "published_against_measured": "Each printed value against its measurement, by grade. The furthest off are named.",
    "quality_against_cost": "Each score against the operations of the network that earned it.",
    "training_curves": "Validation PSNR during training, for one seed of each method.",
}
TABLE_FORMATS = ("csv", "md", "tex")


def figure_file(folder: Path, name: str) -> Path:
    return folder / "figures" / f"{name}.png"


def table_files(folder: Path, name: str) -> list[Path]:
    """The last is its plot."""
    return [*(folder / "tables" / f"{name}.{suffix}" for suffix in TABLE_FORMATS), figure_file(folder, name)]


def fixed_files(folder: Path, tables: Iterable[str], figures: Iterable[str]) -> list[Path]:
    files = [folder / name for name in (*EXPORTS, *SOURCES, PAGE)]
    files += [path for name in tables for path in table_files(folder, name)]
    return files + [figure_file(folder, name) for name in (*figures, *OVERVIEW_FIGURES)]


def open_results(folder: Path) -> Ledger:
    """Results from before ledgers, or copied without theirs, are vouched for by their stamps or their record."""
    ledger = Ledger(folder, "results")
    if ledger.path.exists() or is_recorded(folder):
        return ledger
    if any((folder / STAMPS).glob("*")):
        papers = shipped_papers().values()
        tables = [table.name for paper in papers for table in paper.tables.values()]
        ledger.adopt(fixed_files(folder, tables, [figure.name for paper in papers for figure in paper.figures]))
    with suppress(UserError, OSError, KeyError, TypeError):
        record = read_json(folder / RECORD_FILE)
        if {"format", "scale", "cells", "runs"} <= set(record):
            ledger.adopt(fixed_files(folder, record["tables"], record.get("figures", ())))
    return ledger
