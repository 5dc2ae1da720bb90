"""Fills the page's templates."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from derainbench.metrics.fidelity import PROTOCOLS
from derainbench.papers.library import shipped_papers
from derainbench.report.cells import METRIC_LABELS, fill_cells
from derainbench.report.claims import judge_claims
from derainbench.report.claims.claim import Kind
from derainbench.report.evidence import Evidence, percent
from derainbench.report.exports import cost_rows
from derainbench.report.folder import EXPORTS, OVERVIEW_FIGURES, PAGE, SOURCES, figure_file
from derainbench.report.layout import grouped, lay_out
from derainbench.report.page import summary
from derainbench.report.page.details import Details
from derainbench.report.page.pictures import Picture, Slider, data_url
from derainbench.report.page.steps import next_steps
from derainbench.report.results import Results
from derainbench.report.tables import table_texts
from derainbench.support.ownership import Ledger


def write_page(
    results: Results, ledger: Ledger, sliders: list[Slider], illustrations: Mapping[str, Picture | None]
) -> Path:
    """`illustrations` stand in for figures that the folder lacks."""

    def picture(name: str) -> Picture | None:
        path = figure_file(ledger.folder, name)
        return Picture.of(path) if path.exists() else illustrations.get(name)

    record, cells = results.record, fill_cells(results)
    claims = judge_claims(cells, record)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("derainbench.report", "templates/page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "minus": _with_minus_signs, "sentence": _sentence, "prose": _prose}
    environment.globals |= {"coverage": summary.coverage, "outcomes": summary.outcomes}
    page = environment.get_template("page.html.j2").render(
        record=record,
        cells=cells,
        own_papers=[name for name, paper in record.papers.items() if not (paper.audited or name in shipped_papers())],
        claims=claims,
        headlines=summary.headlines(cells, claims, record),
        findings=summary.findings(cells, claims, record),
        steps=next_steps(cells, record),
        layouts=[lay_out(own, record) for own in grouped(cells, lambda cell: cell.table_name).values()],
        details=Details(results, ledger.folder),
        costs=cost_rows(record),
        sliders=sliders,
        files=[name for name in (*EXPORTS, *SOURCES) if (ledger.folder / name).exists()],
        picture=picture,
        table_texts=table_texts,
        data_url=data_url,
        overview=OVERVIEW_FIGURES,
        grades=list(Evidence),
        kinds=Kind,
        metric_labels=METRIC_LABELS,
        protocols=PROTOCOLS,
    )
    ledger.write(ledger.folder / PAGE, page)
    return ledger.folder / PAGE


def _with_minus_signs(text: object) -> str:
    return re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", str(text))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _prose(text: str) -> Markup:
    """With the commands in it set as code."""
    parts = re.split(r"((?:derainbench|pip install|--config) [^;]+)", text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(_with_minus_signs(part))
        for index, part in enumerate(parts)
    )
