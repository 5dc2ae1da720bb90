"""A table: methods by data sets, under one protocol."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from derainbench.datasets.catalogue import SetName, Task
from derainbench.methods.origins import WAYS, Origin
from derainbench.methods.recipes import MAX_SEED
from derainbench.metrics.fidelity import PROTOCOLS
from derainbench.support.schema import Name, OneOrMore, Schema

COST_METRICS = ("params_m", "gflops")
Kind = Literal["test", "validation", "photos", "filter-time"]
_METRICS: dict[Kind, tuple[str, ...]] = {
    "test": ("psnr", "ssim", *COST_METRICS),
    "validation": ("psnr", "ssim", *COST_METRICS),
    "photos": ("biqi", *COST_METRICS),
    "filter-time": ("seconds",),
}
_PROTOCOLS: dict[Kind, tuple[str, ...]] = {"photos": ("no-reference",), "filter-time": ("time",)}


def _check_number(text: str) -> str:
    if not math.isfinite(float(text)):
        raise ValueError(f"{text} is not a finite number")
    return text


def _check_way(origin: Origin) -> Origin:
    if origin not in WAYS:
        raise ValueError(f"it must be one of {', '.join(WAYS)}")
    return origin


Printed = Annotated[str, AfterValidator(_check_number)]  # as text, with the digits that were printed
Way = Annotated[Origin, AfterValidator(_check_way)]
Seeds = Annotated[OneOrMore[Annotated[int, Field(ge=0, le=MAX_SEED)]], Field(min_length=1)]


class Column(Schema):
    test: SetName
    train: SetName | None = None  # what the paper trains on for this test set; by default, as for another column
    released: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"test": value} if isinstance(value, str) else value


class Row(Schema):
    method: Name
    origin: Way | None = None  # the only way in which to measure it

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value


class Footnote(Schema):
    text: str
    rows: list[str] = Field(default_factory=list)  # with `datasets`, what carries its mark; neither: the table
    datasets: list[str] = Field(default_factory=list)


class Lead(Schema):
    """The claim that one row beats each other row, wherever the paper prints it ahead."""

    row: str
    metrics: OneOrMore[Name]
    rivals: list[str] = Field(default_factory=list)  # for a claim made in words, with no printed values
    text: str = "{winner} beats {rival}"


def _labelled(value: Any) -> Any:
    """In a plain list, each name is its own label."""
    return {name: name for name in value} if isinstance(value, list) and all(type(v) is str for v in value) else value


class Table(Schema):
    paper: str
    paper_title: str
    audited: bool = False  # as its paper is
    number: str  # or a word
    title: str
    kind: Kind = "test"
    task: Task = "rain"
    protocol: Name
    metrics: Annotated[OneOrMore[Name], Field(min_length=1)]
    decimals: dict[Name, Annotated[NonNegativeInt, Field(le=12)]] = Field(default_factory=dict)
    datasets: Annotated[dict[str, Column], BeforeValidator(_labelled), Field(min_length=1)]
    rows: Annotated[dict[str, Row], BeforeValidator(_labelled), Field(min_length=1)]
    seeds: Seeds | None = None  # of every row that is trained, instead of the scale's
    published: dict[str, dict[str, dict[Name, Printed]]] = Field(default_factory=dict)  # by row, data set and metric
    spread: bool = False  # show the standard deviation between seeds
    ablation_of: str | None = None  # the row that each other one is tested against; implies `spread`
    rows_across: bool = False  # the paper prints a column for each method
    plot: Literal["rows", "scores-by-time", "leads-by-budget"] = "rows"  # the last two join a method's further runs
    outside_values: dict[Name, Printed] = Field(default_factory=dict)  # by metric, what the method's authors report
    open: bool = False  # users' methods and longer runs join it
    authors_truncation: bool = False  # score released weights only, truncating as their authors' script does
    lead: Lead | None = None
    footnotes: list[Footnote] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        rows = [*self.published, *([self.lead.row, *self.lead.rivals] if self.lead else [])]
        rows += [self.ablation_of] if self.ablation_of is not None else []
        by_dataset = [item for values in self.published.values() for item in values.items()]
        printed = [metric for _, values in by_dataset for metric in values]
        _check_among("protocol", [self.protocol], _PROTOCOLS.get(self.kind, PROTOCOLS))
        _check_among("metric", self.metrics, _METRICS[self.kind])
        _check_among("metric", printed + (self.lead.metrics if self.lead else []), self.metrics)
        _check_among("row", rows, self.rows)
        # A size or a cost belongs to no data set.
        scored = [label for label, values in by_dataset if label or values.keys() - set(COST_METRICS)]
        _check_among("data set", scored, self.datasets)
        if self.ablation_of is not None and self.rows_across:
            raise ValueError("an ablation cannot have rows_across")
        return self

    @property
    def name(self) -> str:
        return f"{self.paper}_table{self.number}" if self.number.isdecimal() else f"{self.paper}_{self.number}"

    @property
    def reference(self) -> str:
        """As a reader would cite it."""
        return f"{self.paper_title} Table {self.number}" if self.number.isdecimal() else self.paper_title

    @property
    def heading(self) -> str:
        return f"{self.reference}: {self.title}"

    @property
    def methods(self) -> list[str]:
        return [row.method for row in self.rows.values()]

    @property
    def tested_lead(self) -> Lead | None:
        """An ablation claims that its full model leads every other row."""
        if self.lead or self.ablation_of is None:
            return self.lead
        rivals = [label for label in self.rows if label != self.ablation_of]
        return Lead(row=self.ablation_of, rivals=rivals, metrics=[m for m in self.metrics if m not in COST_METRICS])

    @property
    def has_costs(self) -> bool:
        return any(metric in COST_METRICS for metric in self.metrics)

    def column(self, label: str) -> Column | None:
        """None for a set that a scale has added. Validation scenes are labelled after whatever was trained on."""
        return next(iter(self.datasets.values())) if self.kind == "validation" else self.datasets.get(label)

    def label_of(self, method: str | None) -> str:
        """Of its first row."""
        return next(label for label, row in self.rows.items() if row.method == method)

    def asks_for(self, row: str, origin: Origin) -> bool:
        """Whether the row is about the very weights or images that were released."""
        return self.authors_truncation or (row in self.rows and self.rows[row].origin is origin)

    def printed(self, row: str, dataset: str, metric: str) -> str:
        """Empty if the paper prints nothing there."""
        return self.published.get(row, {}).get(dataset, {}).get(metric, "")


def _check_among(kind: str, names: list[str], known: Any) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"unknown {kind} '{name}'. Known here: {', '.join(known)}")
