"""Brings the record and scores of an earlier format up to the present one, in memory."""

import itertools
import re
import shlex
from typing import Any

import pandas as pd

from derainbench.papers.library import shipped_papers

_IDENTIFYING_IN_VERSION_1 = ["method", "origin", "trained_on", "seed", "dataset"]
_ABLATIONS_IN_VERSION_1 = [("freqmamba", "2"), ("freqmamba", "3")]
_NO_LONGER_TRUE = ["Parameters and GFLOPs are those of the full-size networks. ", ", so only the order is comparable"]
# Those with no group repeat what the record says of the table, the runs or the images.
_FACTS_IN_VERSION_1 = re.compile(
    r"the training set is (?P<training_edition>.+)|changed: (?P<changes>.+)"
    r"|(?P<tiled>\d+) of \d+ images restored in tiles|the paper trains on .+"
    r"|\d+ training images that show test scenes are left out|\d+ seeds|one seed, .+"
    r"|\S+ is (partial|different edition|not the pinned copy): .+"
)


def from_version_1(record: dict[str, Any], scores: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """It had only the two shipped papers, knew a series by its labels, and a longer run by its name."""
    papers = {table["paper"]: shipped_papers()[table["paper"]].facts for table in record["tables"].values()}
    for table in record["tables"].values():
        table |= {"paper_title": papers[table["paper"]].title, "audited": True, "published": {}}
        if (table["paper"], table["number"]) in _ABLATIONS_IN_VERSION_1:
            table["ablation_of"] = table["lead"]["row"]
        for footnote, untrue in itertools.product(table.get("footnotes", ()), _NO_LONGER_TRUE):
            footnote["text"] = footnote["text"].replace(untrue, "")
    for cell in record["cells"]:
        _take_facts_from_notes(cell)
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
    command = shlex.join(["derainbench", "reproduce", "--scale", record["scale"]])
    return record | {"format": 2, "papers": papers, "command": command}, scores.assign(series=series)


def _take_facts_from_notes(cell: dict[str, Any]) -> None:
    notes = []
    for note in cell.get("notes", ()):
        if not cell.get("files"):
            notes.append(note.replace("snakemake --cores 8 all --config scale=", "derainbench reproduce --scale "))
        elif fact := _FACTS_IN_VERSION_1.fullmatch(note):
            cell |= {key: value for key, value in fact.groupdict().items() if value}
        else:
            notes.append(note)
    cell["notes"] = notes


def _series_name(labels: list[str]) -> str:
    return "_".join(filter(None, labels))
