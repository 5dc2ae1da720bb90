"""Which images and models each of the papers' figures shows in this run."""

from dataclasses import dataclass
from functools import cache

from pydantic import Field

from derainbench.papers.tables import PAPERS, Table, tables
from derainbench.plan.cells import columns_of, papers_training_sets
from derainbench.plan.measurements import Evaluation, FilterTiming, TestImages
from derainbench.plan.sources import Sources
from derainbench.support.locations import PROJECT
from derainbench.support.schema import Schema, read_yaml, validated


class FigureSpec(Schema):
    caption: str
    draw: str
    table: str | None = None  # whose data sets and training sets it uses
    needs: str | None = None  # the table that must be wanted for it to be drawn, if not `table`
    sets: list[str] = Field(default_factory=list)  # preferred among those
    methods: list[str] = Field(default_factory=list)  # all are required
    rivals: list[str] = Field(default_factory=list)  # shown first, where they were measured
    weights: bool = False  # it looks inside the networks
    training_images: bool = False
    sample: int = 1


@dataclass(frozen=True)
class Figure:
    name: str
    spec: FigureSpec
    images: TestImages | None = None
    panels: tuple[tuple[str, Evaluation], ...] = ()
    timing: FilterTiming | None = None
    shows_truth: bool = True
    reason: str = ""  # why it cannot be drawn

    @property
    def heading(self) -> str:
        paper, _, number = self.name.partition("_figure")
        return f"{PAPERS[paper]} Figure {number}"


@cache
def figure_specs() -> dict[str, FigureSpec]:
    path = PROJECT / "workflow" / "papers" / "figures.yaml"
    return {name: validated(FigureSpec, spec, path) for name, spec in read_yaml(path).items()}


def plan_figure(name: str, spec: FigureSpec, sources: Sources) -> Figure:
    if spec.table is None:
        return Figure(name, spec)
    table, inventory = tables()[spec.table], sources.inventory
    columns = sorted(columns_of(table, sources).values(), key=lambda column: column.test not in spec.sets)
    found = [(column, images) for column in columns if (images := inventory.test_images(column.test))]
    found = [(column, images) for column, images in found if images.split.has_truth or table.kind != "test"]
    if not found:
        return Figure(name, spec, reason=f"it needs a data set of {table.heading}")
    column, images = found[0]
    training_set = inventory.training_set(papers_training_sets(table, column), table.task)
    if table.kind == "filter-time":
        return Figure(name, spec, images, timing=sources.filter_time(images).timing)
    if spec.training_images:
        if training_set is None:
            return Figure(name, spec, reason="it needs a training set")
        selection = inventory.selection(training_set)
        return Figure(name, spec, TestImages(training_set, selection.split, selection.training))

    # The photos are restored for BIQI anyway, if its models are here.
    with_biqi = table.kind == "photos" and inventory.has_biqi
    panels = []
    for method in [*spec.rivals, *spec.methods]:
        ways = sources.ways(method, images, training_set, with_biqi)
        if ways := [way for way in ways if way.origin == "trained" or not spec.weights]:
            panels.append((_label(method, table, sources), ways[0].evaluations[0]))
        elif method in spec.methods:
            return Figure(name, spec, reason=f"it needs {_label(method, table, sources)}, which was not trained")
    return Figure(name, spec, images, tuple(panels), shows_truth=table.kind == "test")


def _label(method: str, table: Table, sources: Sources) -> str:
    if method in sources.methods:
        return sources.methods[method].card.title
    return next(label for label, name in table.rows.items() if name == method)
