"""A figure: what it draws, and from which table's data and methods."""

from enum import StrEnum
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from derainbench.datasets.catalogue import SetName
from derainbench.papers.tables import Row
from derainbench.support.schema import OneOrMore, Schema


class Draw(StrEnum):
    SIDE_BY_SIDE = "side_by_side"
    ZOOMED = "zoomed"
    ERROR_MAPS = "error_maps"
    TRAINING_SAMPLES = "training_samples"
    RESPONSE_1D = "response_1d"
    RESPONSE_2D = "response_2d"
    BASE_LAYERS = "base_layers"
    HISTOGRAMS = "histograms"
    SIGMA_LAYERS = "sigma_layers"
    SCAN_ORDERS = "scan_orders"
    BRANCH_FEATURES = "branch_features"
    LAYER_FEATURES = "layer_features"
    FILTER_TIMES = "filter_times"

    @property
    def needs_images(self) -> bool:
        return self not in (Draw.RESPONSE_1D, Draw.RESPONSE_2D, Draw.SCAN_ORDERS)

    @property
    def looks_inside_networks(self) -> bool:
        return self in (Draw.BRANCH_FEATURES, Draw.LAYER_FEATURES)


class FigureSpec(Schema):
    paper: str
    paper_title: str
    number: str  # or a word
    caption: str
    draw: Draw
    table: str | None = None  # the number of the table whose data sets, training sets and protocol it uses
    needs: str | None = None  # the table that must be wanted for it to be drawn, if not `table`
    sets: OneOrMore[SetName] = Field(default_factory=list)  # preferred among the table's
    methods: OneOrMore[Row] = Field(default_factory=list)  # all are required
    rivals: OneOrMore[Row] = Field(default_factory=list)  # shown first, where they were measured
    sample: NonNegativeInt = 1  # which of three evenly spaced images
    image: str | None = None  # or this one, by name
    region: tuple[NonNegativeInt, NonNegativeInt, PositiveInt] | None = None  # left, top and side of the enlargement

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.draw.needs_images and self.table is None:
            raise ValueError(f"'{self.draw}' needs the key 'table'")
        return self

    @property
    def name(self) -> str:
        return f"{self.paper}_figure{self.number}" if self.number.isdecimal() else f"{self.paper}_{self.number}"

    @property
    def heading(self) -> str:
        return f"{self.paper_title} Figure {self.number}" if self.number.isdecimal() else self.paper_title
