"""All that the tables, claims and report need besides per-image scores. It can be read without any data set."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from derainbench.papers.tables import Table
from derainbench.support.errors import UserError
from derainbench.support.files import check_format, read_json
from derainbench.support.schema import Schema, validated
from derainbench.support.tidy import read_csv

FORMAT = 1
RECORD_FILE, SCORES_FILE = "record.json", "scores.csv"
SCORE_COLUMNS = ("method", "origin", "trained_on", "seed", "dataset", "image", "scene", "protocol", "metric", "value")
SERIES_COLUMNS = tuple(column for column in SCORE_COLUMNS if column not in ("image", "scene", "value"))
NOT_RUN = "not-run"

ScoreRow = dict[str, Any]


class RunFacts(Schema):
    method: str
    title: str
    dataset: str
    seed: int
    pixels: int
    budget: float  # the share of the paper's training pixels
    digest: str
    data_digest: str
    training_pairs: int
    left_out: int
    seconds: float
    machine: dict[str, Any]
    validation_protocol: str
    validation_psnr: dict[int, float]  # by iteration

    model_config = Schema.model_config | {"allow_inf_nan": True}


class ImageFacts(Schema):
    title: str
    count: int
    digest: str
    edition: str  # how the images differ from the published set


class CellFacts(Schema):
    table_name: str
    row: str
    dataset: str
    metric: str
    method: str
    published: str = ""
    origin: str = NOT_RUN
    trained_on: str = ""
    notes: tuple[str, ...] = ()
    run_names: tuple[str, ...] = ()  # one for each seed
    scored_as: str = ""  # the method and the data set as scores.csv names them
    scored_on: str = ""
    files: tuple[str, ...] = ()  # what the jobs wrote, below the results folder


class FigureFacts(Schema):
    heading: str
    caption: str
    reason: str = ""  # why it was not drawn


class Record(Schema):
    format: int
    scale: str
    description: str
    synthetic: bool
    digests: dict[str, str] = Field(default_factory=dict)  # of each table, and of the report
    tables: dict[str, Table]
    cells: list[CellFacts]
    runs: dict[str, RunFacts]
    images: dict[str, ImageFacts]
    costs: dict[str, dict[str, Any]]  # by file
    full_size_costs: dict[str, str] = Field(default_factory=dict)  # by method, the file for the published network
    trained_costs: dict[str, str] = Field(default_factory=dict)  # and for the network as trained here
    figures: dict[str, FigureFacts] = Field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    record: Record
    scores: list[ScoreRow]

    @cached_property
    def series(self) -> dict[tuple[str, ...], list[ScoreRow]]:
        """The rows of each set of per-image scores, by `SERIES_COLUMNS`."""
        groups = defaultdict(list)
        for row in self.scores:
            groups[tuple(row[column] for column in SERIES_COLUMNS)].append(row)
        return dict(groups)


def read_scores(path: Path) -> list[ScoreRow]:
    """An undefined score is NaN."""
    try:
        return [
            {key: row[key] for key in SCORE_COLUMNS} | {"value": float(row["value"] or "nan")} for row in read_csv(path)
        ]
    except (KeyError, ValueError) as error:
        problem = f"it has no column {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{path} is damaged: {problem}") from error


def read_results(folder: Path) -> Results:
    content = read_json(path := folder / RECORD_FILE)
    check_format(path, content.get("format"), FORMAT)
    return Results(validated(Record, content, path), read_scores(folder / SCORES_FILE))
