"""The whole plan of a scale: its cells and figures, and the jobs that they need."""

import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from derainbench.datasets.obtaining import import_command
from derainbench.papers.figures import FigureSpec
from derainbench.papers.library import load_papers, wanted_tables
from derainbench.papers.tables import Table
from derainbench.plan.cells import PlannedCell, PlannedColumn, plan_cells, plan_columns
from derainbench.plan.figures import PlannedFigure, plan_figure
from derainbench.plan.inventory import Inventory
from derainbench.plan.jobs import Job
from derainbench.plan.measurements import Measurements
from derainbench.plan.methods import scale_methods
from derainbench.plan.remedies import supply_command
from derainbench.plan.settings import load_settings
from derainbench.support.errors import UserError


class Costs(NamedTuple):
    """By method, the job that counts its network."""

    full_size: dict[str, Job]
    as_trained: dict[str, Job]

    @property
    def jobs(self) -> list[Job]:
        return [*self.full_size.values(), *self.as_trained.values()]


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.settings = settings = load_settings(config)
        self.results = settings.results
        papers = load_papers(settings.papers)
        self.tables = wanted_tables(papers.values(), settings.tables)
        self.papers = {table.paper: papers[table.paper] for table in self.tables.values()}
        own_sets_only = wanted_tables(papers.values(), settings.own_sets_only) if settings.own_sets_only else {}
        self._inventory = Inventory(settings, own_sets_only)
        self._measurements = Measurements(settings, scale_methods(settings, papers.values()))
        self.methods = self._measurements.methods
        if settings.require_data and not settings.tables and (commands := self.missing_data()):
            listed = "".join(f"\n    {command}" for command in commands)
            raise UserError(
                f"this scale needs data that is not imported:{listed}\n"
                "Or name the tables that you want, as in: --config scale=paper tables=freqmamba_table2"
            )
        self._columns: dict[str, dict[str, PlannedColumn]] = {}
        self.cells = {
            name: plan_cells(table, self._columns_of(table), self._measurements) for name, table in self.tables.items()
        }
        specs = [spec for paper in self.papers.values() for spec in paper.figures]
        self.figures = [figure for figure in map(self._plan_figure, specs) if figure]

    @property
    def all_cells(self) -> list[PlannedCell]:
        return [cell for cells in self.cells.values() for cell in cells]

    @property
    def command(self) -> str:
        """The one that runs this scale."""
        words = ["derainbench", "reproduce", "--scale", self.settings.scale_argument]
        if self.settings.tables:
            words += ["--config", f"tables={','.join(self.settings.tables)}"]
        return shlex.join(words)

    @cached_property
    def costs(self) -> Costs:
        """Of the methods in the main tables, and in those with sizes."""
        return self._costs_of([cell for cell in self.all_cells if cell.table.open or cell.table.has_costs])

    def costs_beside(self, table: str) -> Costs:
        """Those that a table needs to put each score beside the size of its network."""
        return self._costs_of(self.cells[table] if self.tables[table].has_costs else [])

    @cached_property
    def jobs(self) -> list[Job]:
        """Each after those that it needs."""
        jobs = [*jobs_of(self.all_cells), *(job for figure in self.figures for job in figure.jobs)]
        jobs += self.costs.jobs
        return distinct_jobs([*(needed for job in jobs for needed in job.needs), *jobs])

    def missing_data(self) -> list[str]:
        """The commands that supply what the wanted tables use in their papers, as far as it was released."""
        has, commands = self._inventory.split, set()
        for table in self.tables.values():
            for column in (column for column in table.datasets.values() if column.released):
                if table.kind != "validation" and not has(column.test, "test"):
                    commands.add(supply_command(column.test, unpaired=table.kind != "test"))
                if column.train and not has(column.train, "train"):
                    commands.add(supply_command(column.train, train=True))
                if table.kind == "photos" and not self._inventory.has_biqi:
                    commands.add(import_command("biqi"))
        return sorted(commands)

    def _costs_of(self, cells: list[PlannedCell]) -> Costs:
        trained = (cell.method for cell in cells if cell.measurement and cell.measurement.trainings)
        return Costs(
            self._costs(cell.method for cell in cells if not cell.longer_run_of), self._costs(trained, as_trained=True)
        )

    def _costs(self, names: Iterable[str], as_trained: bool = False) -> dict[str, Job]:
        costs = {name: self._measurements.of_cost(name, as_trained) for name in dict.fromkeys(names)}
        return {name: cost.jobs[0] for name, cost in costs.items() if cost}

    def _columns_of(self, table: Table) -> dict[str, PlannedColumn]:
        if table.name not in self._columns:
            self._columns[table.name] = plan_columns(table, self._inventory, self._measurements)
        return self._columns[table.name]

    def _plan_figure(self, spec: FigureSpec) -> PlannedFigure | None:
        """None if the table that it goes with is not wanted."""
        tables = self.papers[spec.paper].tables
        if (needed := spec.needs or spec.table) and tables[needed].name not in self.tables:
            return None
        if spec.table is None:
            return PlannedFigure(spec)
        return plan_figure(spec, tables[spec.table], self._columns_of(tables[spec.table]), self._measurements)


def jobs_of(cells: Iterable[PlannedCell]) -> list[Job]:
    return distinct_jobs(job for cell in cells if cell.measurement for job in cell.measurement.jobs)


def distinct_jobs(jobs: Iterable[Job]) -> list[Job]:
    return list({job.name: job for job in jobs}.values())
