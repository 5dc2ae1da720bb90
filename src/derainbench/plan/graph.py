"""The whole plan of a scale: its cells and figures, and the jobs that they need."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from derainbench.datasets.obtaining import import_command
from derainbench.papers.tables import Table, tables
from derainbench.plan.cells import PlannedCell, plan_cells
from derainbench.plan.figures import Figure, figure_specs, plan_figure
from derainbench.plan.inventory import Inventory
from derainbench.plan.measurements import Costing, Evaluation
from derainbench.plan.methods import scale_methods
from derainbench.plan.settings import Settings, load_settings
from derainbench.plan.sources import Sources
from derainbench.support.code_digests import code_digest
from derainbench.support.digests import digest
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import PACKAGE, PROJECT

OVERVIEW_FIGURES = ("training_curves", "quality_against_cost", "published_against_measured")
TABLE_FORMATS = ("csv", "md", "tex")


@dataclass(frozen=True)
class Publication:
    """Files with fixed names. Their digest is in the name of a stamp, which is an output beside them."""

    key: str
    files: tuple[Path, ...]
    inputs: tuple[Path, ...]
    stamp: Path

    @property
    def digest(self) -> str:
        return self.stamp.suffix[1:]


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.settings = settings = load_settings(config)
        self.results = settings.results
        self.sources = Sources(settings, Inventory(settings), scale_methods(settings))
        self.tables = _wanted_tables(settings)
        if settings.require_data and not settings.tables and (missing := self.missing_data()):
            commands = "".join(f"\n    {import_command(name)}" for name in missing)
            raise UserError(
                f"this scale needs data that is not imported:{commands}\n"
                "Or name the tables that you want, as in: --config scale=paper tables=freqmamba_table2"
            )
        self.cells = {name: plan_cells(table, self.sources) for name, table in self.tables.items()}
        wanted = [None, *self.tables]
        specs = {name: spec for name, spec in figure_specs().items() if (spec.needs or spec.table) in wanted}
        self.figures = [plan_figure(name, spec, self.sources) for name, spec in specs.items()]
        self.costings = self._plan_costings()

    @property
    def all_cells(self) -> list[PlannedCell]:
        return [cell for cells in self.cells.values() for cell in cells]

    def uses_gpu(self, rule: str, name: str) -> bool:
        job = self.sources.find(rule, name)
        runs_network = job.subject.card is not None if isinstance(job, Evaluation) else rule in ("train", "cost")
        return self.settings.gpu and runs_network

    def missing_data(self) -> list[str]:
        """What the wanted tables use in their papers, as far as it was released."""
        inventory = self.sources.inventory
        columns = [(table, c) for table in self.tables.values() for c in table.datasets.values() if c.released]
        missing = {c.test for table, c in columns if table.kind != "validation" and not inventory.split(c.test, "test")}
        missing |= {c.train for _, c in columns if c.train and not inventory.split(c.train, "train")}
        missing |= {"biqi" for table, _ in columns if table.kind == "photos" and not inventory.has_biqi}
        return sorted(missing)

    def _plan_costings(self) -> dict[tuple[str, bool], Costing]:
        """By method, and by whether it is the network as trained here rather than as published."""
        names = dict.fromkeys(cell.method for cell in self.all_cells if cell.table.open)
        trained = {training.run.card.name for training in self.sources.trainings.values()}
        keys = [(name, False) for name in names if not name.endswith("-longer")]
        keys += [(name, True) for name in names if name in trained]
        return {key: source.costing for key in keys if (source := self.sources.cost(*key)) and source.costing}

    def table_publication(self, name: str) -> Publication:
        files = [self.results / "tables" / f"{name}.{suffix}" for suffix in TABLE_FORMATS]
        plot = [self.results / "figures" / f"{name}.png"]
        return self._publication(name, files + plot, self.cells[name], ["report.tables", "report.table_plot"])

    @cached_property
    def figure_groups(self) -> dict[str, list[Figure]]:
        """A job draws all the figures of one module, to share its start-up."""
        groups: dict[str, list[Figure]] = {}
        for figure in self.figures:
            if not figure.reason:
                groups.setdefault(figure.spec.draw.partition(".")[0], []).append(figure)
        return groups

    def figures_publication(self, group: str) -> Publication:
        figures = self.figure_groups[group]
        files = [self.results / "figures" / f"{figure.name}.png" for figure in figures]
        panels = [(figure, evaluation) for figure in figures for _, evaluation in figure.panels]
        inputs = [evaluation.output for _, evaluation in panels] + [f.timing.output for f in figures if f.timing]
        inputs += [e.training.output for figure, e in panels if figure.spec.weights and e.training]
        facts = [[f.spec.model_dump(), f.images and f.images.digest, [label for label, _ in f.panels]] for f in figures]
        return self._publication(f"{group}_figures", files, [], [f"report.figures.{group}"], inputs, facts)

    def cells_publication(self) -> Publication:
        files = [self.results / name for name in ("cells.csv", "claims.csv", "scores.csv", "means.csv", "costs.csv")]
        files.append(self.results / "record.json")
        costs = [costing.output for costing in self.costings.values()]
        return self._publication("cells", files, self.all_cells, ["report.exports"], costs)

    def overview_publication(self) -> Publication:
        files = [self.results / "figures" / f"{name}.png" for name in OVERVIEW_FIGURES]
        costs = [costing.output for costing in self.costings.values()]
        return self._publication("overview_figures", files, self.all_cells, ["report.figures.summaries"], costs)

    def publication(self, key: str) -> Publication | None:
        if key in self.tables:
            return self.table_publication(key)
        return next((publication for publication in self.publications() if publication.key == key), None)

    def publications(self) -> list[Publication]:
        parts = [*map(self.table_publication, self.tables), *map(self.figures_publication, self.figure_groups)]
        parts += [self.cells_publication(), self.overview_publication()]
        inputs = [path for part in parts for path in (*part.files, part.stamp, *part.inputs)]
        facts = [self.settings.description, [(figure.name, figure.reason) for figure in self.figures]]
        page = self._publication(
            "report", [self.results / "report.html"], [], ["report.page", "report.sliders"], inputs, facts
        )
        return [*parts, page]

    def _publication(
        self,
        key: str,
        files: list[Path],
        cells: list[PlannedCell],
        modules: list[str],
        inputs: Iterable[Path] = (),
        facts: Any = None,
    ) -> Publication:
        needed = [*inputs, *(path for cell in cells if cell.source for path in cell.source.files)]
        names = [path.relative_to(self.results).as_posix() for path in needed]
        used_tables = {cell.table.name: cell.table.model_dump() for cell in cells}
        templates = sorted((PACKAGE / "report" / "templates").glob(f"{'report' if key == 'report' else 'table'}*"))
        texts = [path.read_text(encoding="utf-8") for path in templates if key in ("report", *self.tables)]
        if key in ("cells", "report"):
            texts.append((PROJECT / "workflow" / "papers" / "claims.yaml").read_text(encoding="utf-8"))
        # Measuring code is covered by the names of the inputs.
        code = code_digest(*(f"derainbench.{module}" for module in [*modules, "report.gathering"]), excluding=["plan"])
        scale = self.settings.scale, self.settings.synthetic
        version = digest(code, texts, scale, names, used_tables, list(map(_facts, cells)), facts)
        return Publication(
            key, tuple(files), tuple(dict.fromkeys(needed)), self.results / ".stamps" / f"{key}.{version}"
        )


def _facts(cell: PlannedCell) -> list[Any]:
    """What a cell says besides its value."""
    facts: list[Any] = [cell.row, cell.dataset, cell.metric, cell.published, cell.reason]
    for evaluation in cell.source.evaluations if cell.source else ():
        facts += [cell.source and cell.source.note, evaluation.trained_on, evaluation.images.edition]
        if training := evaluation.training:
            leaks = {name: len(images) for name, images in training.run.data.leaks.items()}
            facts += [training.budget, training.changes, leaks]
    return facts


def _wanted_tables(settings: Settings) -> dict[str, Table]:
    for name in settings.tables:
        if name not in tables():
            raise unknown_name("table", name, tables())
    return {name: table for name, table in tables().items() if name in settings.tables or not settings.tables}
