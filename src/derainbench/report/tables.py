"""Lays a table out as its paper does, with measured beside published, as CSV, Markdown and LaTeX."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import jinja2

from derainbench.measure.subjects import NOT_METHODS
from derainbench.papers.tables import COST_METRICS, Table
from derainbench.report.cells import LOWER_IS_BETTER, METRIC_LABELS, Cell, fill_cells
from derainbench.report.record import NOT_RUN, Results
from derainbench.support.files import write_atomically
from derainbench.support.tidy import write_csv

Item = TypeVar("Item", bound=Hashable)
LEGEND = "Each cell is measured (published); a dash was not run. Bold is the best among cells measured alike."


@dataclass(frozen=True)
class Entry:
    """A heading or a cell."""

    text: str = ""
    marks: str = ""
    published: str = ""
    bold: bool = False
    cell: Cell | None = None


@dataclass(frozen=True)
class Layout:
    table: Table
    header: list[Entry]
    body: list[list[Entry]]
    notes: list[tuple[str, str]]  # mark and text
    not_run: list[tuple[str, str]]  # which cells, and why
    measured: int


def distinct(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def is_best(cell: Cell, cells: Sequence[Cell]) -> bool:
    def competes(other: Cell) -> bool:
        same_column = (other.dataset, other.metric) == (cell.dataset, cell.metric)
        return same_column and other.method not in NOT_METHODS and cell.is_like(other)

    if cell.estimate is None or cell.metric in COST_METRICS or not competes(cell):
        return False
    values = [other.estimate.value for other in cells if other.estimate and competes(other)]
    return len(values) > 1 and cell.estimate.value == (min if cell.metric in LOWER_IS_BETTER else max)(values)


def lay_out(cells: list[Cell]) -> Layout:
    table = cells[0].table
    scored = [cell for cell in cells if cell.estimate and cell.metric not in COST_METRICS]
    conditions = {text: _letters(i) for i, text in enumerate(distinct(filter(None, (c.conditions for c in scored))))}

    def heading(label: str, metric: str = "", is_row: bool = False) -> Entry:
        notes = [i for i, note in enumerate(table.footnotes, 1) if label in (note.rows if is_row else note.datasets)]
        return Entry(f"{label} {METRIC_LABELS.get(metric, '')}".strip(), ",".join(map(str, notes)))

    def entry(cell: Cell) -> Entry:
        value = cell.formatted(cell.estimate.value) if cell.estimate else ""
        mark = conditions.get(cell.conditions, "") if cell.estimate else ""
        return Entry(value, mark, cell.published, is_best(cell, cells), cell)

    def place(cell: Cell) -> tuple[tuple[str, str], tuple[str, str]]:
        down, across = (cell.dataset, cell.row) if table.rows_across else (cell.row, cell.dataset)
        return (down, ""), (across, cell.metric)

    entries = {place(cell): entry(cell) for cell in cells}
    downs, acrosses = distinct(down for down, _ in entries), distinct(across for _, across in entries)
    # The papers' own data sets come first, whatever the first method happens to have been measured on.
    order = {label: i for i, label in enumerate(table.datasets)}
    (downs if table.rows_across else acrosses).sort(key=lambda key: (not key[0], order.get(key[0], len(order))))
    one_metric = len(table.metrics) == 1 and table.rows_across
    header = [heading(label, "" if one_metric else metric, table.rows_across) for label, metric in acrosses]
    corner = Entry(METRIC_LABELS[table.metrics[0]] if one_metric else "Data set" if table.rows_across else "Method")
    body = [
        [heading(down[0], is_row=not table.rows_across), *(entries.get((down, key), Entry()) for key in acrosses)]
        for down in downs
    ]
    notes = [(mark, text[0].upper() + text[1:] + ".") for text, mark in conditions.items()]
    notes += [(str(i), footnote.text) for i, footnote in enumerate(table.footnotes, 1)]
    return Layout(table, [corner, *header], body, notes, _not_run(cells), sum(bool(cell.estimate) for cell in cells))


def _letters(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _not_run(cells: list[Cell]) -> list[tuple[str, str]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.origin == NOT_RUN:
            groups.setdefault("; ".join(cell.notes), []).append(cell)

    def which(group: list[Cell]) -> str:
        rows, datasets = (distinct(c.row for c in group), distinct(c.dataset or "size" for c in group))
        return ", ".join(datasets) + (f" ({rows[0]})" if len(rows) == 1 else "")

    return [(which(group), reason) for reason, group in groups.items()]


def write_table(results: Results, name: str, folder: Path) -> None:
    layout, record = lay_out(fill_cells(results, name)), results.record
    _write_wide_csv(folder / "tables" / f"{name}.csv", layout)
    for suffix in (".md", ".tex"):
        template = _templates(suffix).get_template(f"table{suffix}.j2")
        text = template.render(layout=layout, record=record, digest=record.digests[name], legend=LEGEND)
        write_atomically(folder / "tables" / f"{name}{suffix}", text)


def _write_wide_csv(path: Path, layout: Layout) -> None:
    corner, *headings = (entry.text for entry in layout.header)
    rows = []
    for label, *entries in layout.body:
        row: dict[str, object] = {corner: label.text}
        for heading, entry in zip(headings, entries, strict=True):
            row[f"{heading} measured"] = float(entry.text) if entry.text else "not run" if entry.cell else ""
            row[f"{heading} published"] = entry.published
        rows.append(row)
    write_csv(path, list(rows[0]), rows)


_LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless"}
_LATEX_WORDS |= {">": "textgreater", "|": "textbar", "[": "lbrack", "]": "rbrack", "*": "textasteriskcentered"}


def escape_latex(value: object) -> str:
    def escaped(match: re.Match[str]) -> str:
        return rf"\{_LATEX_WORDS[match[0]]}{{}}" if match[0] in _LATEX_WORDS else "\\" + match[0]

    # Two hyphens would join into a dash, and spoil a command's options.
    return re.sub(r"[\\~^<>|\[\]*&%$#_{}]", escaped, " ".join(str(value).split())).replace("--", "-{}-")


def escape_markdown(value: object) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", " ".join(str(value).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _templates(suffix: str) -> jinja2.Environment:
    """Every value is escaped on its way into the template. Braces are LaTeX's, so Jinja gets other marks."""
    return jinja2.Environment(
        *("((*", "*))", "(((", ")))", "((=", "=))"),
        loader=jinja2.PackageLoader("derainbench.report"),
        finalize=escape_latex if suffix == ".tex" else escape_markdown,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
