"""All that the tables, claims and report need besides per-image scores. It can be read without any data set."""

from typing import Any

from pydantic import Field

from derainbench.methods.origins import Origin
from derainbench.papers.library import PaperFacts
from derainbench.papers.tables import Table
from derainbench.support.schema import Schema

FORMAT = 2
RECORD_FILE, SCORES_FILE, COSTS_FILE = "record.json", "scores.csv", "costs.csv"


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
    processor_seconds: float | None = None
    machine: dict[str, Any]
    commit: str = ""
    validation_protocol: str
    validation_psnr: dict[int, float]  # by iteration

    model_config = Schema.model_config | {"allow_inf_nan": True}


class ImageFacts(Schema):
    title: str
    count: int
    digest: str
    edition: str  # how the images differ from the published set
    left_out: str = ""  # which of the set's images are not scored, and why


class CellFacts(Schema):
    table_name: str
    row: str
    dataset: str
    metric: str
    method: str
    longer_run_of: str | None = None
    published: str = ""
    origin: Origin = Origin.NOT_RUN
    trained_on: str = ""
    training_edition: str = ""  # how the training set differs from the published one
    changes: str = ""  # to the card's network and recipe, apart from the length of the run
    init: str = ""  # the weights that its training started from
    sees_truth: bool = False  # the method is shown the ground truth
    tiled: int = 0  # images
    notes: tuple[str, ...] = ()  # other caveats, or why there is no value
    run_names: tuple[str, ...] = ()  # one for each seed
    series: tuple[str, ...] = ()  # in scores.csv; one for each seed
    scored_on: str = ""  # among the record's images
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
    command: str = ""  # that runs it again
    digests: dict[str, str] = Field(default_factory=dict)  # of each table, and of the report
    provenance: dict[str, Any] = Field(default_factory=dict)  # of the code that gathered it
    commits: dict[str, str] = Field(default_factory=dict)  # by file, of the code that measured it
    papers: dict[str, PaperFacts]
    tables: dict[str, Table]
    cells: list[CellFacts]
    runs: dict[str, RunFacts]
    images: dict[str, ImageFacts]
    costs: dict[str, dict[str, Any]]  # by file
    full_size_costs: dict[str, str] = Field(default_factory=dict)  # by method, the file for the published network
    trained_costs: dict[str, str] = Field(default_factory=dict)  # and for the network as trained here
    figures: dict[str, FigureFacts] = Field(default_factory=dict)
