"""The files at the top of a results folder."""

import math
from typing import Any

from derainbench.report.cells import Cell, fill_cells
from derainbench.report.claims import judge_claims
from derainbench.report.claims.claim import CLAIM_COLUMNS
from derainbench.report.record import COSTS_FILE, RECORD_FILE, SCORES_FILE, Record
from derainbench.report.results import LABEL_COLUMNS, SCORE_COLUMNS, Results
from derainbench.support.files import json_text
from derainbench.support.ownership import Ledger
from derainbench.support.tidy import csv_text

COST_COLUMNS = ("method", "network", "size", "params", "gmacs", "gmacs_full", "seconds", "peak_mb")
MACHINE_COLUMNS = ("processor", "instructions", "cores", "threads", "device", "torch")
_MEAN_COLUMNS = (*LABEL_COLUMNS, "protocol", "metric", "images", "mean", "series")
_CURVE_COLUMNS = ("run", "method", "dataset", "seed", "iteration", "share", "protocol", "validation_psnr")


def write_sources(results: Results, ledger: Ledger) -> None:
    """The two files from which all the others can be made again."""
    ledger.write(ledger.folder / SCORES_FILE, csv_text(SCORE_COLUMNS, results.scores.to_dict("records")))
    ledger.write(ledger.folder / RECORD_FILE, json_text(results.record.model_dump(exclude_defaults=True)))


def write_exports(results: Results, ledger: Ledger) -> None:
    record, cells = results.record, fill_cells(results)
    lines = [cell.csv_line(ledger.folder) for cell in cells]
    claims = map(vars, judge_claims(cells, record))
    texts = {
        "cells.csv": csv_text(list(lines[0]), lines),
        "claims.csv": csv_text(CLAIM_COLUMNS, claims),
        "means.csv": csv_text(_MEAN_COLUMNS, _means(results)),
        COSTS_FILE: csv_text(COST_COLUMNS + MACHINE_COLUMNS, cost_rows(record)),
        "metrics.json": json_text(_headline_scores(cells, record)),
        "curves.csv": csv_text(_CURVE_COLUMNS, _curves(record)),
    }
    for name, text in texts.items():
        ledger.write(ledger.folder / name, text)


def _means(results: Results) -> list[dict[str, Any]]:
    groups = results.scores.dropna(subset="value").groupby([*LABEL_COLUMNS, "protocol", "metric", "series"], sort=False)
    return list(groups["value"].agg(images="count", mean="mean").reset_index().to_dict("records"))


def cost_rows(record: Record) -> list[dict[str, Any]]:
    narrowed = {
        method: file for method, file in record.trained_costs.items() if file != record.full_size_costs.get(method)
    }
    return [
        record.costs[file] | record.costs[file]["machine"] | {"method": method, "network": network}
        for network, files in (("full size", record.full_size_costs), ("as trained here", narrowed))
        for method, file in files.items()
    ]


def _headline_scores(cells: list[Cell], record: Record) -> dict[str, Any]:
    """For `dvc metrics`, by row, data set and metric: each paper's own model, or all rows if it names none."""
    scores: dict[str, Any] = {}
    for cell in cells:
        is_own = record.papers[cell.table.paper].method in (None, cell.method, cell.longer_run_of or cell.method)
        is_score = cell.metric in ("psnr", "ssim") and cell.table.kind == "test"
        if is_own and is_score and cell.estimate and math.isfinite(cell.estimate.value):
            by_metric = scores.setdefault(cell.method, {}).setdefault(cell.dataset, {})
            by_metric.setdefault(f"{cell.metric}_{cell.table.protocol}", round(cell.estimate.value, 5))
    return scores


def _curves(record: Record) -> list[dict[str, Any]]:
    """For `dvc plots`."""
    return [
        run.model_dump(include={"method", "dataset", "seed"})
        | {"run": name, "iteration": iteration, "share": iteration / max(run.validation_psnr)}
        | {"protocol": run.validation_protocol, "validation_psnr": psnr}
        for name, run in record.runs.items()
        for iteration, psnr in run.validation_psnr.items()
    ]
