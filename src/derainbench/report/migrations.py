"""Brings the record and scores of an earlier format up to the present one, in memory."""

from typing import Any

import pandas as pd

from derainbench.papers.library import shipped_papers

_IDENTIFYING_IN_VERSION_1 = ["method", "origin", "trained_on", "seed", "dataset"]


def from_version_1(record: dict[str, Any], scores: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """It had only the two shipped papers, knew a series by its labels, and a longer run by its name."""
    papers = {table["paper"]: shipped_papers()[table["paper"]].facts for table in record["tables"].values()}
    for table in record["tables"].values():
        table |= {"paper_title": papers[table["paper"]].title, "audited": True, "published": {}}
    for cell in record["cells"]:
        if printed := cell.get("published"):
            row = record["tables"][cell["table_name"]]["published"].setdefault(cell["row"], {})
            row.setdefault(cell["dataset"], {})[cell["metric"]] = printed
        if (method := cell["method"].removesuffix("-longer")) != cell["method"]:
            cell["longer_run_of"] = method
        if scored_as := cell.pop("scored_as", ""):
            seeds = [str(record["runs"][name]["seed"]) for name in cell.get("run_names", ())] or [""]
            labels = [scored_as, cell["origin"], cell.get("trained_on", "")]
            cell["series"] = [_series_name([*labels, seed, cell["scored_on"]]) for seed in seeds]
    series = [_series_name(labels) for labels in scores[_IDENTIFYING_IN_VERSION_1].to_numpy().tolist()]
    return record | {"format": 2, "papers": papers}, scores.assign(series=series)


def _series_name(labels: list[str]) -> str:
    return "_".join(filter(None, labels))
