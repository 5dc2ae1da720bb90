"""For each cell of each table, where its value will come from, or why it has none."""

from dataclasses import dataclass

from derainbench.datasets.obtaining import import_command
from derainbench.datasets.store import is_available, title
from derainbench.measure.subjects import NOT_METHODS
from derainbench.papers.tables import COST_METRICS, Column, Table
from derainbench.plan.measurements import TestImages
from derainbench.plan.sources import Source, Sources

_WAY_LABELS = {"trained": "trained here", "authors-weights": "authors' weights", "authors-images": "authors' images"}


@dataclass(frozen=True)
class PlannedCell:
    table: Table
    row: str
    dataset: str
    metric: str
    method: str
    source: Source | None = None
    reason: str = ""  # why there is no source, and the command that would supply one
    paper_training_set: str | None = None

    @property
    def published(self) -> str:
        return self.table.published.get((self.row, self.dataset, self.metric), "")


def plan_cells(table: Table, sources: Sources) -> list[PlannedCell]:
    """Every published cell, then whatever else can be measured. Each way of measuring has its own row."""
    rows = dict(table.rows)
    if table.open:
        joining = [m.card for m in sources.methods.values() if m.joins_open_tables and table.task in m.card.tasks]
        for card in joining:
            rows[f"{card.title} ({card.name})" if card.title in rows else card.title] = card.name
    columns = columns_of(table, sources)
    cells = []
    for label, method in rows.items():
        found = {dataset: _find(table, method, column, sources) for dataset, column in columns.items()}
        for dataset, (ways, reason) in found.items():
            for metric in (metric for metric in table.metrics if metric not in COST_METRICS):
                for index, way in enumerate([*ways] or [None]):
                    row = f"{label} ({_WAY_LABELS[way.origin]})" if index and way else label
                    cells.append(PlannedCell(table, row, dataset, metric, method, way, reason, columns[dataset].train))
        for metric in (metric for metric in table.metrics if metric in COST_METRICS):
            cost = sources.cost(method, as_trained=method.endswith("-longer"))
            reason = "" if cost else _why_no_cost(method, sources)
            cells.append(PlannedCell(table, label, "", metric, method, cost, reason))
    # A table that the paper does not print still says how to fill it.
    return [cell for cell in cells if cell.source or cell.published] or cells


def columns_of(table: Table, sources: Sources) -> dict[str, Column]:
    settings, inventory = sources.settings, sources.inventory
    columns = dict(table.datasets)
    training_set = inventory.training_set([column.train for column in columns.values()], table.task)
    if table.kind == "validation":
        if training_set is None:
            return columns
        paper_set = next(iter(columns.values())).train
        return {inventory.validation_images(training_set).title: Column(test=training_set, train=paper_set)}
    further = settings.photos if table.kind in ("photos", "filter-time") else settings.further_tests.get(table.task, [])
    if not table.authors_truncation:
        listed = {column.test for column in columns.values()}
        columns |= {title(name): Column(test=name) for name in further if name not in listed}
    return columns


def papers_training_sets(table: Table, column: Column) -> list[str | None]:
    return [column.train] if column.train else [other.train for other in table.datasets.values()]


def _find(table: Table, method: str, column: Column, sources: Sources) -> tuple[list[Source], str]:
    inventory, papers_sets = sources.inventory, papers_training_sets(table, column)
    training_set = inventory.training_set(papers_sets, table.task)
    images: TestImages | None = inventory.test_images(column.test)
    if table.kind == "validation":
        images = inventory.validation_images(training_set) if training_set else None
    if images is None:
        return [], _why_no_images(column, table, sources)
    if table.kind == "filter-time":
        return [sources.filter_time(images)], ""
    if table.kind != "photos" and not images.split.has_truth:
        return (
            [],
            f"{images.title} has no ground truth. Run: derainbench data import {images.name} PATH --own --replace",
        )
    if table.kind == "photos" and not inventory.has_biqi:
        return [], _NO_BIQI
    ways = sources.ways(method, images, training_set, table.kind == "photos", table.authors_truncation)
    if ways or method in NOT_METHODS:
        return ways, ""
    reason = sources.how_to_measure(method, images.name)
    if training_set is None and sources.methods[method].card.recipe and papers_sets[0]:
        reason = f"no training set is imported: {import_command(papers_sets[0])}; {reason}"
    return [], reason


_NO_BIQI = "BIQI's fitted models are not imported. Run: derainbench data fetch biqi (or: data import biqi PATH)"


def _why_no_images(column: Column, table: Table, sources: Sources) -> str:
    name = column.test
    if not column.released:
        own = "--own --unpaired" if table.kind in ("photos", "filter-time") else "--own"
        reason = f"never released. If you have it, run: derainbench data import {name} PATH {own}"
    elif is_available(name) and sources.settings.synthetic:
        reason = "the demo uses synthetic data only"
    else:
        reason = f"{title(name)} is not imported. Run: {import_command(name)}"
    if sources.settings.synthetic:
        reason += "; then: snakemake --cores 8 all --config scale=cpu"
    return reason + f"; {_NO_BIQI}" * (table.kind == "photos" and not sources.inventory.has_biqi)


def _why_no_cost(name: str, sources: Sources) -> str:
    method = sources.methods[name]
    if not method.card.network:
        return f"its network is not implemented here. Name one in its card, then run: derainbench cost {name}"
    return sources.how_to_measure(name, "").partition(";")[0]
