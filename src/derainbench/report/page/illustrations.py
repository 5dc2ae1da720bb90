"""Pictures for a record that keeps none. They come from the shipped weights, and say so."""

from dataclasses import replace

from derainbench.datasets.catalogue import SplitName, canonical_name
from derainbench.datasets.store import is_available, open_dataset
from derainbench.measure.evaluation import sample_pairs
from derainbench.measure.subjects import NOT_METHODS, Subject
from derainbench.methods.finding import shipped_weights
from derainbench.methods.library import load_card
from derainbench.methods.origins import Origin
from derainbench.papers.figures import Draw, FigureSpec
from derainbench.papers.library import shipped_papers
from derainbench.papers.tables import Table
from derainbench.plan.figures import Panel, PlannedFigure
from derainbench.plan.images import ScoredImages
from derainbench.report.figures import drawing_function
from derainbench.report.figures.style import png_of
from derainbench.report.layout import distinct
from derainbench.report.page.pictures import Picture, Slider
from derainbench.report.record import Record
from derainbench.support.locations import PROJECT

_BUNDLED = "demo-rain"


def illustrate(name: str, record: Record) -> Picture | None:
    """None for a figure of a user's paper, or of timings."""
    specs = {spec.name: spec for paper in shipped_papers().values() for spec in paper.figures}
    if (spec := specs.get(name)) is None or spec.draw is Draw.FILTER_TIMES:
        return None
    figure = PlannedFigure(spec) if spec.table is None else _planned(spec, record)
    return Picture.of(png_of(drawing_function(spec.draw), figure), _note(figure))


def shipped_sliders(record: Record) -> list[Slider]:
    sliders = []
    for paper in (paper for name, paper in shipped_papers().items() if name in record.papers):
        if paper.facts.method and (panel := _panel(paper.facts.method)):
            panel = replace(panel, label=f"{panel.label}'s shipped weights")
            tables = [table for table in paper.tables.values() if table.open and table.task == "rain"]
            names = distinct(name for table in tables for name in _scored_sets(table, record))
            sliders += [Slider.of(panel, _images(name, "test")) for name in names or [_BUNDLED]]
    return sliders


def _planned(spec: FigureSpec, record: Record) -> PlannedFigure:
    table = shipped_papers()[spec.paper].tables[str(spec.table)]
    if spec.draw is Draw.TRAINING_SAMPLES:
        sets = [cell.trained_on for cell in record.cells if cell.table_name == table.name and cell.run_names]
        return PlannedFigure(spec, table, _images(next(filter(is_available, sets), _BUNDLED), "train"))
    name = min(_scored_sets(table, record), key=lambda name: name not in spec.sets, default=_BUNDLED)
    images = _images(name, "test")
    rivals = [_released(row.method, name) for row in spec.rivals]
    panels = tuple(filter(None, [*rivals, *(_panel(row.method, table) for row in spec.methods)]))
    return PlannedFigure(spec, table, images, sample_pairs(images.pairs), panels)


def _scored_sets(table: Table, record: Record) -> list[str]:
    """Those on which the record scored the table, as far as they are imported here."""
    scored = distinct(cell.scored_on for cell in record.cells if cell.table_name == table.name and cell.scored_on)
    return list(filter(is_available, (canonical_name(record.images[key].title) for key in scored)))


def _images(name: str, split: SplitName) -> ScoredImages:
    images = ScoredImages.whole(open_dataset(name).split(split))
    return replace(images, title="bundled photo") if name == _BUNDLED else images


def _panel(method: str, table: Table | None = None) -> Panel | None:
    if table and method in NOT_METHODS:
        return Panel(table.label_of(method), Subject(method))
    if not (path := shipped_weights(method)).exists():
        return None
    card = load_card(str(PROJECT / "models" / f"{method}.yaml"))  # A user's card may have taken its name.
    return Panel(card.title, Subject(method, Origin.TRAINED, card, path))


def _released(method: str, test_set: str) -> Panel | None:
    """A rival, if its authors' weights are imported."""
    card = load_card(method)
    weights = card.weights_for(test_set)
    if weights is None or card.missing_package or not (path := card.weights_path(weights)).exists():
        return None
    return Panel(f"{card.title}, released", Subject(method, Origin.AUTHORS_WEIGHTS, card, path))


def _note(figure: PlannedFigure) -> str:
    if figure.images is None:
        return ""
    is_bundled = figure.images.name == _BUNDLED
    note = f"Drawn for this page on {'bundled photos with synthetic rain' if is_bundled else figure.images.title}"
    if any(panel.subject.origin is Origin.TRAINED for panel in figure.panels):
        note += ", with the shipped weights"
    shown = {panel.subject.name for panel in figure.panels}
    wanted = [row.method for row in (*figure.spec.rivals, *figure.spec.methods)]
    if absent := [load_card(method).title for method in wanted if method not in shown]:
        note += f". Left out for lack of weights: {'; '.join(absent)}"
    return f"{note}."
