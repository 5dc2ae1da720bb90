"""A table as CSV, Markdown and LaTeX."""

import re
from functools import cache

import jinja2

from derainbench.report.cells import fill_cells
from derainbench.report.folder import TABLE_FORMATS, table_files
from derainbench.report.layout import TableLayout, lay_out
from derainbench.report.record import Record
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger
from derainbench.support.tidy import csv_text


def write_table(results: Results, name: str, ledger: Ledger) -> None:
    texts = table_texts(lay_out(fill_cells(results, name), results.record), results.record)
    for path, text in zip(table_files(ledger.folder, name), texts.values(), strict=False):
        ledger.write(path, text)


def table_texts(layout: TableLayout, record: Record) -> dict[str, str]:
    """By format."""
    context = {"layout": layout, "record": record, "digest": record.digests[layout.table.name]}
    return {
        suffix: _wide_csv(layout) if suffix == "csv" else _template(suffix).render(context) for suffix in TABLE_FORMATS
    }


def _wide_csv(layout: TableLayout) -> str:
    rows: list[dict[str, object]] = [{layout.corner: heading.text} for heading, _ in layout.lines]
    names = {layout.corner: None}
    for index, column in enumerate(layout.columns):
        for row, (_, entries) in zip(rows, layout.lines, strict=True):
            values = {f"{column.name} {kind}": value for kind, value in entries[index].values.items()}
            row |= values
            names |= dict.fromkeys(values)
    return csv_text(list(names), rows)


_LATEX = {"\\": r"$\backslash$", "~": r"$\sim$", "^": r"\^{}", "<": "$<$", ">": "$>$", "|": "$|$", "*": "$*$"}
_LATEX |= {"[": "{[}", "]": "{]}", "±": r"$\pm$", "†": r"$\dagger$", "‡": r"$\ddagger$"}
_LATEX |= {special: "\\" + special for special in "&%$#_{}"}


def escape_latex(value: object) -> str:
    text = " ".join(str(value).split()).translate(str.maketrans(_LATEX))
    # Two hyphens would join into a dash, and spoil a command's options. One before a number is a minus.
    return re.sub(r"(?<![^\s}])-(?=\d)", "$-$", text).replace("--", "-{}-")


def escape_markdown(value: object) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", " ".join(str(value).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@cache
def _template(suffix: str) -> jinja2.Template:
    """Every value is escaped on its way into the template. Braces are LaTeX's, so Jinja gets other marks."""
    environment = jinja2.Environment(
        *("((*", "*))", "(((", ")))", "((=", "=))"),
        loader=jinja2.PackageLoader("derainbench.report"),
        finalize=escape_latex if suffix == "tex" else escape_markdown,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    return environment.get_template(f"table.{suffix}.j2")
