"""Which images and models each figure shows in this run."""

from dataclasses import dataclass, replace

import numpy as np

from derainbench.datasets.naming import scene_key
from derainbench.datasets.pairs import Pair
from derainbench.images import read_image
from derainbench.measure.evaluation import sample_pairs
from derainbench.measure.subjects import Subject
from derainbench.methods.origins import Origin
from derainbench.papers.figures import Draw, FigureSpec
from derainbench.papers.tables import Row, Table
from derainbench.plan.cells import PlannedColumn
from derainbench.plan.images import ScoredImages
from derainbench.plan.jobs import Evaluation, Job, Scoring, first_failure
from derainbench.plan.measurements import Measurements
from derainbench.support.errors import UserError, some_of


@dataclass(frozen=True)
class Panel:
    label: str
    subject: Subject
    evaluation: Evaluation | None = None  # has saved its results for the sample images

    def result(self, images: ScoredImages, pair: Pair) -> np.ndarray:
        if self.evaluation and pair in sample_pairs(images.pairs):
            return read_image(self.evaluation.samples / f"{pair.name}.png")
        return np.rint(self.subject.producer(images.split)(pair, pair.read()[0])).astype(np.uint8)


@dataclass(frozen=True)
class PlannedFigure:
    spec: FigureSpec
    table: Table | None = None
    images: ScoredImages | None = None
    pairs: tuple[Pair, ...] = ()  # those that it can show
    panels: tuple[Panel, ...] = ()
    timing: Scoring | None = None
    reason: str = ""  # why it cannot be drawn

    @property
    def jobs(self) -> list[Job]:
        return [job for job in (*(panel.evaluation for panel in self.panels), self.timing) if job]

    @property
    def obstacle(self) -> str:
        """Why it cannot be drawn, now that its jobs have run."""
        return self.reason or first_failure(self.jobs)


def plan_figure(
    spec: FigureSpec, table: Table, columns: dict[str, PlannedColumn], measurements: Measurements
) -> PlannedFigure:
    preferred = sorted(columns.values(), key=lambda planned: planned.column.test not in spec.sets)
    found = next(((planned, planned.data.images) for planned in preferred if planned.data.images), None)
    if found is None:
        return PlannedFigure(spec, reason=f"it needs a data set of {table.heading}")
    planned, images = found
    figure, training = PlannedFigure(spec, table, images, _shown(spec, images)), planned.data.training
    if table.kind == "filter-time":
        return replace(figure, timing=measurements.filter_timing(images))
    if spec.draw is Draw.TRAINING_SAMPLES:
        if training is None:
            return PlannedFigure(spec, reason="it needs a training set")
        return replace(figure, images=replace(ScoredImages.whole(training.split), pairs=training.training))

    # The photos are restored for BIQI anyway, if its models are here.
    with_biqi = table.kind == "photos" and not planned.reason
    panels = []
    for panel in [*spec.rivals, *spec.methods]:
        label, row = _as_in_table(panel, table, measurements)
        ways = measurements.of_scores(table, row, images, training, with_biqi)
        if ways := [way for way in ways if way.origin is Origin.TRAINED or not spec.draw.looks_inside_networks]:
            evaluation = ways[0].evaluations[0]
            panels.append(Panel(label, evaluation.subject, evaluation))
        elif panel in spec.methods:
            return PlannedFigure(spec, reason=f"it needs {label}, which was not measured")
    return replace(figure, panels=tuple(panels))


def _shown(spec: FigureSpec, images: ScoredImages) -> tuple[Pair, ...]:
    if spec.image is None:
        return sample_pairs(images.pairs)
    if not (pairs := tuple(pair for pair in images.pairs if scene_key(pair.name) == scene_key(spec.image))):
        known = some_of([pair.name for pair in images.pairs])
        raise UserError(f"the figure {spec.name}: {images.title} has no image '{spec.image}'. It has {known}")
    return pairs


def _as_in_table(panel: Row, table: Table, measurements: Measurements) -> tuple[str, Row]:
    """A method that is a row of the table is measured as it is there."""
    rows = [(label, row) for label, row in table.rows.items() if row.method == panel.method]
    label, row = next(((label, row) for label, row in rows if panel.origin in (None, row.origin)), ("", panel))
    if (method := measurements.methods.get(panel.method)) and (table.audited or not label):
        label = method.card.title
    return label or panel.method, row
