"""Lays a table out as its paper does, with measured beside published."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from derainbench.measure.subjects import NOT_METHODS
from derainbench.methods.origins import Origin
from derainbench.papers.tables import COST_METRICS, Table
from derainbench.report.cells import LOWER_IS_BETTER, METRIC_LABELS, Cell
from derainbench.report.statistics import paired_difference

Item = TypeVar("Item", bound=Hashable)
_PAIRED_TEST = (
    "The paired 95% interval of the difference, over test scenes and seeds, excludes zero. "
    "It is not corrected for the number of tests."
)


@dataclass(frozen=True)
class Entry:
    """A heading or a cell."""

    text: str = ""
    marks: str = ""
    published: str = ""
    bold: bool = False
    cell: Cell | None = None
    values: dict[str, float | str] = field(default_factory=dict)  # for the CSV file, by the end of a column's name


@dataclass(frozen=True)
class TableLayout:
    table: Table
    header: list[Entry]
    body: list[list[Entry]]
    notes: list[tuple[str, str]]  # mark and text
    not_run: list[tuple[str, str]]  # which cells, and why
    measured: int

    @property
    def legend(self) -> str:
        shown = "measured" if not _shows_spread(self.table) else "the mean ± the standard deviation over seeds"
        if self.table.published or self.table.audited:
            shown += " (published)"
        return f"Each cell is {shown}; a dash was not run. Bold is the best among cells measured alike."


def distinct(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def lay_out(cells: list[Cell]) -> TableLayout:
    table = cells[0].table
    scored = [cell for cell in cells if cell.estimate and cell.metric not in COST_METRICS]
    conditions = {text: _letters(i) for i, text in enumerate(distinct(filter(None, (c.conditions for c in scored))))}

    def heading(label: str, metric: str = "", is_row: bool = False) -> Entry:
        notes = [i for i, note in enumerate(table.footnotes, 1) if label in (note.rows if is_row else note.datasets)]
        return Entry(f"{label} {METRIC_LABELS.get(metric, '')}".strip(), ",".join(map(str, notes)))

    def place(cell: Cell) -> tuple[str, tuple[str, str]]:
        down, across = (cell.dataset, cell.row) if table.rows_across else (cell.row, cell.dataset)
        return down, (across, cell.metric)

    entries = {place(cell): _entry(cell, cells, conditions.get(cell.conditions, "")) for cell in cells}
    downs, acrosses = distinct(down for down, _ in entries), distinct(across for _, across in entries)
    # The papers' own data sets come first, whatever the first method happens to have been measured on.
    order = {label: i for i, label in enumerate(table.datasets)}
    if table.rows_across:
        downs.sort(key=lambda dataset: (not dataset, order.get(dataset, len(order))))
    else:
        acrosses.sort(key=lambda key: (not key[0], order.get(key[0], len(order))))
    one_metric = len(table.metrics) == 1 and table.rows_across
    header = [Entry(METRIC_LABELS[table.metrics[0]] if one_metric else "Data set" if table.rows_across else "Method")]
    body = [[heading(down, is_row=not table.rows_across)] for down in downs]
    for label, metric in acrosses:
        header.append(heading(label, "" if one_metric else metric, table.rows_across))
        column = [entries.get((down, (label, metric)), Entry()) for down in downs]
        columns = [column]
        full = entries.get((table.ablation_of or "", (label, metric)), Entry()).cell
        if full and full.scores:
            header.append(Entry(f"{header[-1].text} minus {full.row}"))
            columns.append([_difference(entry.cell, full) for entry in column])
        for line, *new in zip(body, *columns, strict=True):
            line += new

    notes = [(mark, text[0].upper() + text[1:] + ".") for text, mark in conditions.items()]
    notes += [(str(i), footnote.text) for i, footnote in enumerate(table.footnotes, 1)]
    if any(entry.marks == "*" for line in body for entry in line):
        notes.append(("*", _PAIRED_TEST))
    return TableLayout(table, header, body, notes, _not_run(cells), sum(bool(cell.estimate) for cell in cells))


def _shows_spread(table: Table) -> bool:
    return table.spread or table.ablation_of is not None


def _entry(cell: Cell, cells: list[Cell], mark: str) -> Entry:
    text = cell.formatted(cell.estimate.value) if cell.estimate else ""
    values: dict[str, float | str] = {
        "measured": float(text) if text else cell.origin.label,
        "published": cell.published,
    }
    if cell.estimate is None:
        return Entry("failed" if cell.origin is Origin.FAILED else "", "", cell.published, False, cell, values)
    if _shows_spread(cell.table) and cell.scores and (spread := cell.scores.spread_between_seeds) is not None:
        text, values["sd"] = f"{text} ± {cell.formatted(spread)}", float(cell.formatted(spread))
    return Entry(text, mark, cell.published, _is_best(cell, cells), cell, values)


def _difference(cell: Cell | None, full: Cell) -> Entry:
    if cell is None or cell is full or cell.scores is None or full.scores is None:
        return Entry()
    if (difference := paired_difference(cell.scores, full.scores)) is None:
        return Entry()
    text = cell.formatted(difference.value, "+")
    low, high, is_test = difference.low, difference.high, difference.counts_seeds and cell.is_comparable_with(full)
    if low is None or high is None or not is_test:
        return Entry(f"{text} [no test]", values={"measured": float(text)})
    ends = cell.formatted(low, "+"), cell.formatted(high, "+")
    values: dict[str, float | str] = {"measured": float(text), "low": float(ends[0]), "high": float(ends[1])}
    return Entry(f"{text} [{ends[0]}, {ends[1]}]", "*" if low > 0 or high < 0 else "", values=values)


def _is_best(cell: Cell, cells: Sequence[Cell]) -> bool:
    def competes(other: Cell) -> bool:
        same_column = (other.dataset, other.metric) == (cell.dataset, cell.metric)
        return same_column and other.method not in NOT_METHODS and cell.is_like(other)

    if cell.estimate is None or cell.metric in COST_METRICS or not competes(cell):
        return False
    values = [other.estimate.value for other in cells if other.estimate and competes(other)]
    return len(values) > 1 and cell.estimate.value == (min if cell.metric in LOWER_IS_BETTER else max)(values)


def _letters(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _not_run(cells: list[Cell]) -> list[tuple[str, str]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.estimate is None:
            groups.setdefault("; ".join(cell.notes), []).append(cell)

    def which(group: list[Cell]) -> str:
        rows, datasets = (distinct(c.row for c in group), distinct(c.dataset or "size" for c in group))
        return ", ".join(datasets) + (f" ({rows[0]})" if len(rows) == 1 else "")

    return [(which(group), reason) for reason, group in groups.items()]
