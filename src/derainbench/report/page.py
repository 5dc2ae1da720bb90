"""report.html: one file that needs no network."""

import base64
import io
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from PIL import Image

from derainbench.images import read_image
from derainbench.methods.origins import Origin
from derainbench.metrics.fidelity import PROTOCOLS
from derainbench.plan.remedies import ON_REAL_DATA
from derainbench.report.cells import METRIC_LABELS, Cell, fill_cells
from derainbench.report.claims import VERDICTS, Claim, judge_claims
from derainbench.report.exports import cost_rows
from derainbench.report.folder import OVERVIEW_FIGURES, PAGE, figure_file
from derainbench.report.layout import lay_out
from derainbench.report.results import Results
from derainbench.support.ownership import Ledger


class Slider(NamedTuple):
    label: str
    before: np.ndarray
    after: np.ndarray


def write_page(results: Results, ledger: Ledger, sliders: list[Slider]) -> Path:
    def picture(name: str) -> dict[str, Any] | None:
        path = figure_file(ledger.folder, name)
        return _embedded(read_image(path)) if path.exists() else None

    record, cells = results.record, fill_cells(results)
    claims = judge_claims(cells, record)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("derainbench.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html.j2").render(
        record=record,
        layouts=[lay_out([cell for cell in cells if cell.table_name == name]) for name in record.tables],
        coverage=[_coverage(name, cells, claims) for name in record.tables],
        published=Counter(cell.origin for cell in cells if cell.published),
        failed=[cell for cell in cells if cell.origin is Origin.FAILED],
        further=sum(bool(cell.estimate) for cell in cells if not cell.published),
        claims={verdict: [claim for claim in claims if claim.verdict == verdict] for verdict in VERDICTS},
        checks=[cell for cell in cells if cell.table.outside_values and cell.estimate],
        overview=OVERVIEW_FIGURES,
        sliders=sliders,
        costs=cost_rows(record),
        budgets=[run.budget for run in record.runs.values()],
        picture=picture,
        embedded=_embedded,
        on_real_data=ON_REAL_DATA,
        origins=Origin,
        metric_labels=METRIC_LABELS,
        protocols=PROTOCOLS,
    )
    ledger.write(ledger.folder / PAGE, page)
    return ledger.folder / PAGE


def _coverage(name: str, cells: list[Cell], claims: list[Claim]) -> dict[str, Any]:
    own = [cell for cell in cells if cell.table.name == name]
    table = own[0].table
    return {
        "table": table,
        "published": sum(bool(cell.published) for cell in own),
        "measured": sum(bool(cell.published and cell.estimate) for cell in own),
        "further": sum(bool(cell.estimate) for cell in own if not cell.published),
        "verdicts": Counter(
            claim.verdict for claim in claims if (claim.paper, claim.table) == (table.paper, table.number)
        ),
    }


def _embedded(pixels: np.ndarray) -> dict[str, Any]:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((2000, 2400))
    image.save(buffer, "WEBP", quality=88, method=1)
    source = "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
    return {"src": source, "width": image.width, "height": image.height}
