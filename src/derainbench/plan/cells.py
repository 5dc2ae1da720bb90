"""For each cell of each table, where its value will come from, or why it has none."""

from dataclasses import dataclass, replace

from derainbench.measure.seen import Seen
from derainbench.methods.origins import Origin
from derainbench.papers.tables import COST_METRICS, Column, Row, Table
from derainbench.plan import remedies
from derainbench.plan.inventory import ColumnData, Inventory
from derainbench.plan.measurements import Measurement, Measurements


@dataclass(frozen=True)
class PlannedCell:
    table: Table
    row: str
    dataset: str
    metric: str
    method: str
    longer_run_of: str | None
    measurement: Measurement | None
    reason: str = ""  # why there is no measurement, and the command that would supply one
    leaky_images: int = 0  # scored although their scene was trained on, as `keep_leaks` asks

    @property
    def published(self) -> str:
        return self.table.printed(self.row, self.dataset, self.metric)


@dataclass(frozen=True)
class PlannedColumn:
    column: Column
    data: ColumnData
    reason: str = ""  # why its images cannot be scored


def rows_of(table: Table, measurements: Measurements) -> dict[str, Row]:
    rows = dict(table.rows)
    for method in measurements.methods.values() if table.open else ():
        if method.joins_open_tables and table.task in (card := method.card).tasks and card.name not in table.methods:
            rows[f"{card.title} ({card.name})" if card.title in rows else card.title] = Row(method=card.name)
    return rows


def plan_columns(table: Table, inventory: Inventory, measurements: Measurements) -> dict[str, PlannedColumn]:
    return {label: _plan_column(table, c, inventory, measurements) for label, c in inventory.columns(table).items()}


def _plan_column(table: Table, column: Column, inventory: Inventory, measurements: Measurements) -> PlannedColumn:
    data, settings = inventory.data_for(table, column), measurements.settings
    if data.images is None:
        reasons = [remedies.why_no_images(table, column, settings)]
        if table.kind == "photos" and not inventory.has_biqi:
            reasons.append(remedies.why_no_biqi())
        return PlannedColumn(column, data, "; ".join(reasons))
    if table.kind == "filter-time":
        return PlannedColumn(column, data)
    if table.kind != "photos" and not data.images.split.has_truth:
        return PlannedColumn(column, replace(data, images=None), remedies.why_no_truth(data.images.name))

    # All the rows of a column are scored on the same images, so that they can be compared.
    rows = rows_of(table, measurements).values() if table.kind != "validation" else ()
    ways = (way for row in rows for way in measurements.of_scores(table, row, data.images, data.training, False))
    leaks = [_seen_by(way, data) for way in ways]
    if seen := [leak for leak in leaks if leak.images and not leak.on_purpose]:
        if not (unseen := inventory.unseen(data.images, seen)).pairs:
            return PlannedColumn(column, replace(data, images=None), unseen.note)
        data = replace(data, images=unseen)
    lacks_biqi = table.kind == "photos" and not inventory.has_biqi
    return PlannedColumn(column, data, remedies.why_no_biqi() if lacks_biqi else "")


def _seen_by(way: Measurement, data: ColumnData) -> Seen:
    return data.seen if way.origin is Origin.TRAINED and not way.seen.on_purpose else way.seen


def plan_cells(table: Table, columns: dict[str, PlannedColumn], measurements: Measurements) -> list[PlannedCell]:
    """Every published cell, then whatever else can be measured. Each way of measuring has its own row."""
    cells = []
    for label, row in rows_of(table, measurements).items():
        method = measurements.methods.get(row.method)
        blank = PlannedCell(table, label, "", "", row.method, method.card.longer_run_of if method else None, None)
        for dataset, planned in columns.items():
            ways, reason = _ways(table, row, planned, measurements)
            in_column = replace(blank, dataset=dataset, reason=reason)
            for metric in (metric for metric in table.metrics if metric not in COST_METRICS):
                if not ways:
                    cells.append(replace(in_column, metric=metric))
                for index, way in enumerate(ways):
                    seen, shown = _seen_by(way, planned.data), f"{label} ({way.origin.label})" if index else label
                    leaky = len(seen.images) if seen.on_purpose else 0
                    cells.append(replace(in_column, metric=metric, row=shown, measurement=way, leaky_images=leaky))
        for metric in (metric for metric in table.metrics if metric in COST_METRICS):
            if method is not None:
                cost = measurements.of_cost(row.method, as_trained=not table.audited and _is_trained(label, cells))
                reason = _why_unwanted(row, measurements) or remedies.why_no_cost(method.card, measurements.settings)
                cells.append(replace(blank, metric=metric, measurement=cost, reason="" if cost else reason))
    if not table.audited:
        return cells
    # A table that the paper does not print still says how to fill it.
    return [cell for cell in cells if cell.measurement or cell.published] or cells


def _is_trained(label: str, cells: list[PlannedCell]) -> bool:
    return any(cell.row == label and cell.measurement and cell.measurement.trainings for cell in cells)


def _ways(table: Table, row: Row, planned: PlannedColumn, measurements: Measurements) -> tuple[list[Measurement], str]:
    images, training = planned.data.images, planned.data.training
    if planned.reason or images is None:
        return [], planned.reason
    if table.kind == "filter-time":
        return [Measurement(Origin.COMPUTED, (measurements.filter_timing(images),))], ""
    if ways := measurements.of_scores(table, row, images, training, with_biqi=table.kind == "photos"):
        return ways, ""
    method, settings = measurements.methods[row.method], measurements.settings
    cards = method.card, measurements.trained_as(method).card
    unwanted = _why_unwanted(row, measurements)
    return [], unwanted or remedies.why_no_scores(*cards, row, table, planned.column, bool(training), settings)


def _why_unwanted(row: Row, measurements: Measurements) -> str:
    return "" if measurements.is_wanted(row.method) else remedies.why_unwanted(measurements.settings)
