"""The papers' tables, published values and claims, read from `workflow/papers`."""

from functools import cache
from typing import Literal

from pydantic import Field

from derainbench.datasets.catalogue import Task
from derainbench.support.locations import PROJECT
from derainbench.support.schema import OneOrMore, Schema, read_yaml, validated
from derainbench.support.tidy import read_csv

PAPERS = {"freqmamba": "FreqMamba", "gsderainnet": "GSDerainNet"}
COST_METRICS = ("params_m", "gflops")
CellKey = tuple[str, str, str]  # row, data set and metric, as printed


class Column(Schema):
    test: str
    train: str | None = None  # what the paper trains on for this test set
    released: bool = True


class Footnote(Schema):
    text: str
    rows: list[str] = Field(default_factory=list)  # with `datasets`, what carries its mark; neither: the table
    datasets: list[str] = Field(default_factory=list)


class Lead(Schema):
    """The claim that one row beats each other row, wherever the paper prints it ahead."""

    row: str
    metrics: OneOrMore[str]
    rivals: list[str] = Field(default_factory=list)  # for a claim made in words, with no printed values
    text: str = "{winner} beats {rival}"


class Table(Schema):
    paper: str
    number: str  # or a word, for a table that the paper does not print
    title: str
    kind: Literal["test", "validation", "photos", "filter-time"] = "test"
    task: Task = "rain"
    protocol: str
    metrics: OneOrMore[str]
    decimals: dict[str, int] = Field(default_factory=dict)
    datasets: dict[str, Column]
    rows: dict[str, str]  # label to method
    rows_across: bool = False  # the paper prints a column for each method
    outside_values: dict[str, str] = Field(default_factory=dict)  # by metric, what the method's authors report
    open: bool = False  # users' methods and longer runs join it
    authors_truncation: bool = False  # score released weights only, truncating as their authors' script does
    lead: Lead | None = None
    footnotes: list[Footnote] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.paper}_table{self.number}" if self.number.isdecimal() else f"{self.paper}_{self.number}"

    @property
    def heading(self) -> str:
        return f"{PAPERS[self.paper]}{f' Table {self.number}' * self.number.isdecimal()}: {self.title}"

    @property
    def published(self) -> dict[CellKey, str]:
        """As text, with the digits that were printed."""
        return _published().get((self.paper, self.number), {})


@cache
def tables() -> dict[str, Table]:
    found = []
    for paper in PAPERS:
        path = PROJECT / "workflow" / "papers" / f"{paper}.yaml"
        for number, content in read_yaml(path).items():
            found.append(validated(Table, {"paper": paper, "number": number, **content}, path))
    return {table.name: table for table in found}


@cache
def _published() -> dict[tuple[str, str], dict[CellKey, str]]:
    values: dict[tuple[str, str], dict[CellKey, str]] = {}
    for line in read_csv(PROJECT / "workflow" / "papers" / "published.csv"):
        key = line["row"], line["dataset"], line["metric"]
        values.setdefault((line["paper"], line["table"]), {})[key] = line["published"]
    return values
