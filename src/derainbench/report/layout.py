"""Lays a table out as its paper does, with measured beside published."""

import itertools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from derainbench.measure.subjects import INPUT, NOT_METHODS
from derainbench.methods.origins import Origin
from derainbench.metrics.fidelity import PROTOCOLS
from derainbench.papers.tables import COST_METRICS, Table
from derainbench.report.cells import METRIC_LABELS, Cell, counted
from derainbench.report.claims import judge_table
from derainbench.report.claims.claim import Claim, Kind
from derainbench.report.evidence import Evidence, weakest
from derainbench.report.record import Record
from derainbench.report.statistics import paired_difference

STAR = "*"


@dataclass(frozen=True)
class Heading:
    text: str
    footnotes: str = ""  # their numbers


@dataclass(frozen=True)
class Entry:
    """A cell, or an ablation's difference from the full model."""

    text: str = ""
    mark: str = ""  # its grade's, or a star
    interval: str = ""  # of a difference
    bold: bool = False
    cell: Cell | None = None
    values: dict[str, float | str] = field(default_factory=dict)  # for the CSV file, by the end of a column's name

    @property
    def published(self) -> str:
        return self.cell.printed if self.cell else ""


@dataclass(frozen=True)
class Column:
    group: Heading  # a data set or, if the rows run across, a method
    label: str  # the metric

    @property
    def name(self) -> str:
        return f"{self.group.text} {self.label}".strip()


@dataclass(frozen=True)
class TableLayout:
    table: Table
    corner: str
    columns: list[Column]
    lines: list[tuple[Heading, list[Entry]]]
    cells: list[Cell]
    claims: list[Claim]

    @property
    def groups(self) -> list[tuple[Heading, int]]:
        """Each with the number of columns below it."""
        return [(group, len(list(run))) for group, run in itertools.groupby(self.columns, lambda column: column.group)]

    @property
    def has_labels(self) -> bool:
        return any(column.label for column in self.columns)

    @property
    def entries(self) -> list[Entry]:
        return [entry for _, entries in self.lines for entry in entries]

    @property
    def grades(self) -> list[Evidence]:
        """Those that occur."""
        return [evidence for evidence in Evidence if any(e.cell and e.cell.evidence is evidence for e in self.entries)]

    @property
    def text_legend(self) -> str:
        """For a table in plain text, which may be pasted far from its report."""
        sentences = [f"Protocol {self.table.protocol}."] if self.table.protocol in PROTOCOLS else []
        if any(entry.published for entry in self.entries):
            sentences.append("Published values are in parentheses.")
        if any(entry.cell and not entry.text for entry in self.entries):
            sentences.append("A dash was not run.")
        sentences += self.legend
        for evidence in self.grades:
            if evidence.mark or self.table.audited:
                sentences.append(f"{evidence.mark or 'No mark'} means {evidence} evidence: {evidence.meaning}.")
        return " ".join(sentences)

    @property
    def legend(self) -> list[str]:
        """A sentence for each convention that the table uses, apart from the grades' marks."""
        entries, sentences = self.entries, []
        if any("sd" in entry.values for entry in entries):
            sentences.append("Values are the mean ± the standard deviation over seeds.")
        if any(entry.bold for entry in entries):
            alike = ", where a rival was measured alike" if self.table.audited else ""
            sentences.append(f"Bold is the best measured value on a data set{alike}.")
        if any(entry.interval for entry in entries):
            sentences.append("A difference has its paired 95% interval, over test scenes and seeds.")
        if any(STAR in entry.mark for entry in entries) and self.table.audited:
            sentences.append("A star marks a claimed lead whose sign is more than chance, after Holm's correction.")
        elif any(STAR in entry.mark for entry in entries):
            sentences.append("A star marks one that excludes zero, with no correction for the number of tests.")
        return sentences

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """Which cells were measured how."""
        scored = [cell for cell in self.cells if cell.estimate and cell.is_score]
        return [(_which(group, scored), text) for text, group in grouped(scored, _graded_conditions).items() if text]

    @property
    def not_run(self) -> list[tuple[str, str]]:
        """Which cells have no value, and why."""
        missing = [cell for cell in self.cells if cell.estimate is None]
        groups = grouped(missing, lambda cell: "; ".join(cell.notes))
        return [(_which(group, self.cells), reason) for reason, group in groups.items()]


def distinct[Item: Hashable](items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def grouped[Value, Item: Hashable](values: Iterable[Value], key: Callable[[Value], Item]) -> dict[Item, list[Value]]:
    groups: dict[Item, list[Value]] = {}
    for value in values:
        groups.setdefault(key(value), []).append(value)
    return groups


def lay_out(cells: list[Cell], record: Record) -> TableLayout:
    table, claims = cells[0].table, judge_table(cells, record)

    def heading(label: str, is_row: bool) -> Heading:
        notes = [i for i, note in enumerate(table.footnotes, 1) if label in (note.rows if is_row else note.datasets)]
        return Heading(label, ",".join(map(str, notes)))

    def place(cell: Cell) -> tuple[str, tuple[str, str]]:
        down, across = (cell.dataset, cell.row) if table.rows_across else (cell.row, cell.dataset)
        return down, (across, cell.metric)

    entries = {place(cell): _entry(cell, cells) for cell in beside_their_sizes(cells, record)}
    downs, acrosses = distinct(down for down, _ in entries), distinct(across for _, across in entries)
    # The papers' own data sets come first, whatever the first method happens to have been measured on.
    order = {label: i for i, label in enumerate(table.datasets)}
    if table.rows_across:
        downs.sort(key=lambda dataset: (not dataset, order.get(dataset, len(order))))
    acrosses = [key for keys in grouped(acrosses, lambda key: key[0]).values() for key in keys]
    if not table.rows_across:
        acrosses.sort(key=lambda key: (not key[0], order.get(key[0], len(order))))

    one_metric = len(table.metrics) == 1 and table.rows_across
    columns: dict[Column, list[Entry]] = {}
    for label, metric in acrosses:
        column = Column(heading(label, table.rows_across), "" if one_metric else METRIC_LABELS[metric])
        columns[column] = [entries.get((down, (label, metric)), Entry()) for down in downs]
        full = entries.get((table.ablation_of or "", (label, metric)), Entry()).cell
        if full and full.scores:
            differences = [_difference(entry.cell, full, claims) for entry in columns[column]]
            columns[Column(column.group, f"{column.label} minus {full.row}")] = differences
    corner = METRIC_LABELS[table.metrics[0]] if one_metric else "Data set" if table.rows_across else "Method"
    lines = [(heading(down, not table.rows_across), line) for down, *line in zip(downs, *columns.values(), strict=True)]
    return TableLayout(table, corner, list(columns), lines, cells, claims)


def beside_their_sizes(cells: list[Cell], record: Record) -> list[Cell]:
    """A row shows the size of the network that earned its scores. The published size may need a row of its own."""
    if not (cells[0].table.audited and cells[0].table.has_costs):
        return cells
    shown = []
    for label, row in grouped(cells, lambda cell: cell.row).items():
        scores, sizes = [cell for cell in row if cell.is_score], [cell for cell in row if not cell.is_score]
        networks = {cell.params: cell.network for cell in scores if cell.network}
        if not networks or (sizes and all(networks.keys() == {size.params} for size in sizes)):
            shown += row
            continue
        shown += scores
        if len(networks) == 1:
            [network], table = networks.values(), row[0].table
            place = row[0].model_dump(include={"table_name", "row", "method", "longer_run_of"})
            blanks = [Cell(**place, table=table, dataset="", metric=m) for m in table.metrics if m in COST_METRICS]
            shown += [counted(blank, network, record) for blank in blanks]
        shown += [size.model_copy(update={"row": f"{label} (full size)"}) for size in sizes]
    return shown


def _entry(cell: Cell, cells: list[Cell]) -> Entry:
    estimate, evidence = cell.estimate, cell.evidence
    if estimate is None or evidence is None:
        text = "failed" if cell.origin is Origin.FAILED else ""
        return Entry(text, cell=cell, values={"measured": cell.origin.label, "evidence": "", "published": cell.printed})
    text = cell.formatted(estimate.value)
    values: dict[str, float | str] = {"measured": float(text), "evidence": evidence, "published": cell.printed}
    shows_spread = cell.table.spread or cell.table.ablation_of is not None
    if shows_spread and cell.scores and (spread := cell.scores.spread_between_seeds) is not None:
        text, values["sd"] = f"{text} ± {cell.formatted(spread)}", float(cell.formatted(spread))
    return Entry(text, evidence.mark, bold=_is_best(cell, cells), cell=cell, values=values)


def _difference(cell: Cell | None, full: Cell, claims: list[Claim]) -> Entry:
    if cell is None or cell is full or not (cell.scores and cell.grade and full.scores and full.grade):
        return Entry()
    if cell.sees_truth != full.sees_truth or (difference := paired_difference(cell.scores, full.scores)) is None:
        return Entry()
    text, evidence = cell.formatted(difference.value, "+"), weakest([cell.grade, full.grade]).evidence
    values: dict[str, float | str] = {"measured": float(text), "evidence": evidence}
    if difference.low is None or not (difference.counts_seeds and cell.is_comparable_with(full)):
        return Entry(text, evidence.mark, "no test", values=values)
    ends = cell.formatted(difference.low, "+"), cell.formatted(difference.high, "+")
    values |= {"low": float(ends[0]), "high": float(ends[1])}
    kind = Kind.LEAD if cell.table.audited else Kind.COMPARISON
    is_found = any(claim.cell is cell and claim.kind is kind and claim.is_decisive for claim in claims)
    return Entry(text, evidence.mark + (STAR if is_found else ""), ", ".join(ends), values=values)


def _is_best(cell: Cell, cells: list[Cell]) -> bool:
    """No value that could be a method's is better, and the win is over someone. In an audit, over a like rival."""
    column = [
        other
        for other in cells
        if (other.dataset, other.metric) == (cell.dataset, cell.metric)
        and not (other.sees_truth or other.method in set(NOT_METHODS) - {INPUT})
    ]
    values = [cell.sign * float(cell.formatted(other.estimate.value)) for other in column if other.estimate]
    methods = [other for other in column if other.estimate and other.method != INPUT]
    if not (cell.is_score and cell.estimate and any(other is cell for other in methods)):
        return False
    has_rival = any(other is not cell and (cell.is_like(other) or not cell.table.audited) for other in methods)
    return has_rival and cell.sign * float(cell.formatted(cell.estimate.value)) == max(values)


def _graded_conditions(cell: Cell) -> str:
    is_plain = cell.evidence is Evidence.EXACT and not cell.table.audited
    return cell.conditions if is_plain or not cell.conditions else f"{cell.conditions} ({cell.evidence})"


def _which(group: list[Cell], among: list[Cell]) -> str:
    """Names some cells of a table by their rows or their data sets, and by both only where it must."""
    rows, datasets = distinct(cell.row for cell in group), distinct(cell.dataset or "size" for cell in group)
    if len(group) == sum(cell.row in rows for cell in among):
        return _listed(rows)
    if len(group) == sum((cell.dataset or "size") in datasets for cell in among):
        return _listed(datasets)
    return f"{_listed(rows)} ({_listed(datasets)})"


def _listed(labels: list[str]) -> str:
    return ("; " if any("," in label for label in labels) else ", ").join(labels)
