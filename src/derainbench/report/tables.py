"""A table as CSV, Markdown and LaTeX."""

import re

import jinja2

from derainbench.report.cells import fill_cells
from derainbench.report.folder import table_files
from derainbench.report.layout import TableLayout, lay_out
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger
from derainbench.support.tidy import csv_text


def write_table(results: Results, name: str, ledger: Ledger) -> None:
    layout, record = lay_out(fill_cells(results, name)), results.record
    wide, *documents, _ = table_files(ledger.folder, name)
    ledger.write(wide, _wide_csv(layout))
    for path in documents:
        template = _templates(path.suffix).get_template(f"table{path.suffix}.j2")
        ledger.write(path, template.render(layout=layout, record=record, digest=record.digests[name]))


def _wide_csv(layout: TableLayout) -> str:
    corner, *headings = (entry.text for entry in layout.header)
    rows: list[dict[str, object]] = [{corner: line[0].text} for line in layout.body]
    columns = {corner: None}
    for index, heading in enumerate(headings, 1):
        for row, line in zip(rows, layout.body, strict=True):
            values = {f"{heading} {kind}": value for kind, value in line[index].values.items()}
            row |= values
            columns |= dict.fromkeys(values)
    return csv_text(list(columns), rows)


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
