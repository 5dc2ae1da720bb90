"""The files at the top of a results folder."""

import dataclasses
import math
import statistics
from pathlib import Path
from typing import Any

from derainbench.report.cells import fill_cells
from derainbench.report.claims import Claim, judge_claims
from derainbench.report.record import RECORD_FILE, SCORE_COLUMNS, SCORES_FILE, SERIES_COLUMNS, Record, Results
from derainbench.support.files import write_json
from derainbench.support.tidy import write_csv

COST_COLUMNS = ("method", "network", "size", "params", "gmacs", "gmacs_full", "seconds", "peak_mb")
MACHINE_COLUMNS = ("processor", "instructions", "cores", "threads", "device", "torch")


def write_exports(results: Results, folder: Path) -> None:
    cells = fill_cells(results)
    lines = [cell.csv_line() for cell in cells]
    write_csv(folder / "cells.csv", list(lines[0]), lines)
    claims = map(dataclasses.asdict, judge_claims(cells, results.record.synthetic))
    write_csv(folder / "claims.csv", [field.name for field in dataclasses.fields(Claim)], claims)
    write_csv(folder / "means.csv", (*SERIES_COLUMNS, "images", "mean"), _means(results))
    write_csv(folder / "costs.csv", COST_COLUMNS + MACHINE_COLUMNS, cost_rows(results.record))
    write_csv(folder / SCORES_FILE, SCORE_COLUMNS, results.scores)
    write_json(folder / RECORD_FILE, results.record.model_dump(exclude_defaults=True))


def _means(results: Results) -> list[dict[str, Any]]:
    defined = {key: [r["value"] for r in rows if not math.isnan(r["value"])] for key, rows in results.series.items()}
    return [
        dict(zip(SERIES_COLUMNS, key, strict=True)) | {"images": len(values), "mean": statistics.fmean(values)}
        for key, values in defined.items()
        if values
    ]


def cost_rows(record: Record) -> list[dict[str, Any]]:
    narrowed = {
        method: file for method, file in record.trained_costs.items() if file != record.full_size_costs.get(method)
    }
    return [
        record.costs[file] | record.costs[file]["machine"] | {"method": method, "network": network}
        for network, files in (("full size", record.full_size_costs), ("as trained here", narrowed))
        for method, file in files.items()
    ]
