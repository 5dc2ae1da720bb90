"""How closely a cell's conditions follow its paper's. That bounds what the cell can say of the paper."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from derainbench.datasets.catalogue import squeezed
from derainbench.datasets.store import title
from derainbench.methods.origins import Origin
from derainbench.papers.tables import COST_METRICS, Column, Table
from derainbench.report.record import CellFacts, Record

# The same images in other files are still the published set.
_HARMLESS_EDITION = "not the pinned copy"


class Evidence(StrEnum):
    """From the strongest to the weakest."""

    EXACT = "exact"
    REDUCED = "reduced"
    PROXY = "proxy"

    @property
    def rank(self) -> int:
        return list(Evidence).index(self)

    @property
    def mark(self) -> str:
        return ("", "†", "‡")[self.rank]

    @property
    def meaning(self) -> str:
        return (
            "under the stated conditions, or a count",
            "the stated data, with a smaller network, less training or another recipe",
            "stand-in or partial data",
        )[self.rank]


@dataclass(frozen=True)
class Grade:
    evidence: Evidence
    reasons: tuple[str, ...] = ()  # why it is no higher


def weakest(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=lambda grade: grade.evidence.rank)


def grade(cell: CellFacts, record: Record) -> Grade:
    """Of a cell that was measured."""
    if cell.metric in COST_METRICS:
        full_size = record.full_size_costs.get(cell.longer_run_of or cell.method)
        if full_size and record.costs[full_size]["params"] != record.costs[cell.files[0]]["params"]:
            return Grade(Evidence.REDUCED, ("the network is not at its published size",))
        return Grade(Evidence.EXACT)
    if stand_ins := tuple(_stand_ins(cell, record)):
        return Grade(Evidence.PROXY, stand_ins)
    if reductions := tuple(_reductions(cell, record)):
        return Grade(Evidence.REDUCED, reductions)
    return Grade(Evidence.EXACT)


def _stand_ins(cell: CellFacts, record: Record) -> Iterator[str]:
    table, images = record.tables[cell.table_name], record.images[cell.scored_on]
    if record.synthetic:
        yield "the data is the demo's"
        return
    if table.audited and table.kind == "filter-time":
        yield "these are our own implementations of the filters, timed on another machine"
    if (column := table.column(cell.dataset)) is None:
        yield f"the paper's table does not use {cell.dataset}"
    elif table.audited:
        yield from _other_training(cell, table, column)
    if _differs(cell.training_edition):
        yield f"the training set is {cell.training_edition}"
    if _differs(images.edition) and table.kind != "validation":
        yield f"{images.title} is {images.edition}"
    if images.left_out:
        yield images.left_out


def _differs(edition: str) -> bool:
    return bool(edition) and not edition.startswith(_HARMLESS_EDITION)


def _other_training(cell: CellFacts, table: Table, column: Column) -> Iterator[str]:
    sets = [column.train] if column.train else [other.train for other in table.datasets.values() if other.train]
    papers = " and ".join(map(title, sets)) or "a set that it does not name"
    if cell.origin is Origin.TRAINED:
        if cell.trained_on not in sets:
            yield f"it was trained on {title(cell.trained_on)}, and the paper trains on {papers}"
        if cell.init:
            yield f"its training started from the weights {cell.init}"
    elif table.asks_for(cell.row, cell.origin):
        return
    elif cell.origin is Origin.AUTHORS_IMAGES:
        yield "nothing shows how the supplied images were made"
    elif cell.origin is Origin.AUTHORS_WEIGHTS and squeezed(cell.trained_on) not in map(squeezed, sets):
        yield f"the weights were trained on {cell.trained_on}, and the paper trains on {papers}"


def _reductions(cell: CellFacts, record: Record) -> Iterator[str]:
    if not cell.run_names:
        return
    run = record.runs[cell.run_names[0]]
    if not math.isclose(run.budget, 1):
        yield f"it had {percent(run.budget)} of the stated training pixels"
    if cell.changes:
        yield f"it differs in {cell.changes}"
    if run.left_out and record.tables[cell.table_name].audited:
        yield f"it left out {run.left_out} training images that show test scenes"


def percent(share: float) -> str:
    return f"{np.format_float_positional(100 * share, 3, fractional=False, trim='-')}%"
