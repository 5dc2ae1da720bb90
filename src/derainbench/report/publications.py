"""The jobs that write tables, figures and the page. Each imports what it draws with only when it runs."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from derainbench.papers.tables import Table
from derainbench.plan.cells import PlannedCell
from derainbench.plan.figures import PlannedFigure
from derainbench.plan.graph import Plan, distinct_jobs, jobs_of
from derainbench.plan.jobs import Job, Scoring
from derainbench.report.figures import drawing_function, module_of
from derainbench.report.folder import (
    EXPORTS,
    OVERVIEW_FIGURES,
    PAGE,
    SOURCES,
    STAMPS,
    figure_file,
    open_results,
    table_files,
)
from derainbench.report.labelling import cell_facts, image_facts
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.digests import digest
from derainbench.support.files import write_atomically
from derainbench.support.locations import PACKAGE
from derainbench.support.numerics import NUMERICS_VERSION, VERSIONED_BY_HAND
from derainbench.support.ownership import Ledger


@dataclass(frozen=True, eq=False)
class Publication(Job):
    """Its files have fixed names. Their digest is in the name of a stamp, which is an output beside them."""

    plan: Plan
    category: ClassVar[str]  # in Snakemake's own report

    @property
    @abstractmethod
    def files(self) -> list[Path]: ...

    @abstractmethod
    def facts(self) -> Any:
        """All that it shows, besides its code and what its jobs measured."""

    @abstractmethod
    def render(self, ledger: Ledger) -> None: ...

    @property
    def rule(self) -> str:
        return self.key

    @property
    def drawn_by(self) -> list[str]:
        """The modules that it uses without importing them by name."""
        return []

    @cached_property
    def code(self) -> str:
        return self._code_now()

    @cached_property
    def digest(self) -> str:
        scale = self.plan.settings.scale, self.plan.settings.synthetic
        return digest(self.code, NUMERICS_VERSION, scale, [job.name for job in self.needs], self.facts())

    @property
    def output(self) -> Path:
        return self.results / STAMPS / f"{self.key}.{self.digest}"

    def is_current(self) -> bool:
        return self._code_now() == self.code

    def run(self) -> None:
        """With a job failed, it shows the rest but leaves no stamp, so that the next run tries again."""
        for stamp in self.output.parent.glob(f"{self.key}.{'?' * len(self.digest)}"):
            stamp.unlink()
        self.render(open_results(self.results))
        if all(job.output.exists() for job in self.needs):
            write_atomically(self.output, "")

    def _code_now(self) -> str:
        # Measuring code is covered by the names of the jobs.
        roots = name_of(type(self)), name_of(Table), *self.drawn_by
        return code_digest(*roots, excluding=["plan", *VERSIONED_BY_HAND])


def _cell_labels(cells: list[PlannedCell]) -> list[Any]:
    tables = {cell.table.name: cell.table for cell in cells}
    images = {job.images: None for job in jobs_of(cells) if isinstance(job, Scoring)}
    trainings = [job for cell in cells if cell.measurement for job in cell.measurement.trainings]
    return [
        [table.model_dump() for table in tables.values()],
        [cell_facts(cell).model_dump() for cell in cells],
        [[image_facts(each).model_dump(), each.scenes] for each in images],
        {job.name: [job.spec.card.title, job.budget] for job in trainings},
    ]


def _templates(pattern: str) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted((PACKAGE / "report" / "templates").glob(pattern))]


@dataclass(frozen=True, eq=False)
class TablePublication(Publication):
    category = "Tables"
    table: str

    @property
    def key(self) -> str:
        return self.table

    @property
    def files(self) -> list[Path]:
        return table_files(self.results, self.table)

    @property
    def needs(self) -> tuple[Job, ...]:
        return tuple(distinct_jobs([*jobs_of(self.plan.cells[self.table]), *self.plan.costs_beside(self.table).jobs]))

    def facts(self) -> Any:
        paper = self.plan.papers[self.plan.tables[self.table].paper]
        return _cell_labels(self.plan.cells[self.table]), paper.facts.model_dump(), _templates("table*")

    def render(self, ledger: Ledger) -> None:
        from derainbench.report.gathering import gather_table
        from derainbench.report.table_plot import plot_table
        from derainbench.report.tables import write_table

        results = gather_table(self.plan, self.table, self.digest)
        write_table(results, self.table, ledger)
        plot_table(results, self.table, ledger)


@dataclass(frozen=True, eq=False)
class FiguresPublication(Publication):
    """The figures that one module draws. They share its start-up."""

    category = "Figures"
    figures: tuple[PlannedFigure, ...]

    @property
    def key(self) -> str:
        return f"{module_of(self.figures[0].spec.draw).rpartition('.')[2]}_figures"

    @property
    def files(self) -> list[Path]:
        return [figure_file(self.results, figure.spec.name) for figure in self.figures]

    @property
    def needs(self) -> tuple[Job, ...]:
        return tuple(distinct_jobs(job for figure in self.figures for job in figure.jobs))

    @property
    def drawn_by(self) -> list[str]:
        return [module_of(self.figures[0].spec.draw)]

    def facts(self) -> Any:
        return [
            [
                figure.spec.model_dump(),
                figure.table and [figure.table.kind, figure.table.protocol, list(figure.table.rows)],
                figure.images and [figure.images.title, figure.images.digest, figure.images.scenes],
                [(panel.label, panel.evaluation and panel.evaluation.name) for panel in figure.panels],
            ]
            for figure in self.figures
        ]

    def render(self, ledger: Ledger) -> None:
        from derainbench.report.figures.style import draw_to

        for figure, path in zip(self.figures, self.files, strict=True):
            if figure.obstacle:
                ledger.remove(path)
            else:
                draw_to(ledger, path, drawing_function(figure.spec.draw), figure)


@dataclass(frozen=True, eq=False)
class _Summary(Publication):
    """Made from every cell of the plan."""

    category = "Summary"
    tables: tuple[TablePublication, ...]

    @property
    def needs(self) -> tuple[Job, ...]:
        return tuple(distinct_jobs([*jobs_of(self.plan.all_cells), *self.plan.costs.jobs]))

    @property
    def digests(self) -> dict[str, str]:
        return {publication.key: publication.digest for publication in (*self.tables, self)}

    def facts(self) -> Any:
        plan = self.plan
        return [
            plan.settings.description,
            plan.command,
            [table.digest for table in self.tables],
            [[figure.spec.heading, figure.spec.caption, figure.reason] for figure in plan.figures],
            [{method: job.name for method, job in costs.items()} for costs in plan.costs],
        ]


class CellsPublication(_Summary):
    key = "cells"

    @property
    def files(self) -> list[Path]:
        return [self.results / name for name in (*EXPORTS, *SOURCES)]

    def render(self, ledger: Ledger) -> None:
        from derainbench.report.exports import write_exports, write_sources
        from derainbench.report.gathering import gather_all

        results = gather_all(self.plan, self.digests)
        write_exports(results, ledger)
        write_sources(results, ledger)


class OverviewPublication(_Summary):
    key = "overview_figures"

    @property
    def files(self) -> list[Path]:
        return [figure_file(self.results, name) for name in OVERVIEW_FIGURES]

    def render(self, ledger: Ledger) -> None:
        from derainbench.report.figures.summaries import draw_overview
        from derainbench.report.gathering import gather_all

        draw_overview(gather_all(self.plan, self.digests), ledger)


@dataclass(frozen=True, eq=False)
class PagePublication(_Summary):
    key = "report"
    parts: tuple[Publication, ...]

    @property
    def files(self) -> list[Path]:
        return [self.results / PAGE]

    @property
    def needs(self) -> tuple[Job, ...]:
        return self.parts

    def facts(self) -> Any:
        return _templates("page/*")

    def render(self, ledger: Ledger) -> None:
        from derainbench.report.gathering import gather_all
        from derainbench.report.page.pictures import sliders_of
        from derainbench.report.page.writing import write_page

        # A table or figure from earlier settings would pass for one of this run.
        current = {path for publication in (*self.parts, self) for path in publication.files}
        for path in filter(ledger.owns, set(ledger.files()) - current):
            ledger.remove(path)
        write_page(gather_all(self.plan, self.digests), ledger, sliders_of(self.plan), illustrations={})


def publications_of(plan: Plan) -> list[Publication]:
    """Each after those that it needs."""
    tables = tuple(TablePublication(plan.results, plan, name) for name in plan.tables)
    by_module: dict[str, list[PlannedFigure]] = {}
    for figure in (figure for figure in plan.figures if not figure.reason):
        by_module.setdefault(module_of(figure.spec.draw), []).append(figure)
    figures = [FiguresPublication(plan.results, plan, tuple(group)) for group in by_module.values()]
    summaries = CellsPublication(plan.results, plan, tables), OverviewPublication(plan.results, plan, tables)
    parts = (*tables, *figures, *summaries)
    return [*parts, PagePublication(plan.results, plan, tables, parts)]
