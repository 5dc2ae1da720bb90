"""Reads paper files: the project's, and those in `papers/` of the working folder."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from derainbench.papers.figures import FigureSpec
from derainbench.papers.tables import Table
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import PROJECT
from derainbench.support.schema import Name, Schema, is_yaml_name, merged, read_yaml, validated
from derainbench.support.tidy import read_csv

_Key = Annotated[Name, Field(pattern=r"^[\w-]+$")]  # it becomes part of file names


class FlatPassBand(Schema):
    text: str
    ripple: float  # how far the gain may rise anywhere, or fall up to half the cut-off
    sigma: int
    s: list[int]


class Headline(Schema):
    """The score of its own method for which a paper is known."""

    table: str
    dataset: str
    metric: Name = "psnr"


class PaperFacts(Schema):
    """What the report needs of a paper, besides its tables and figures."""

    title: str
    method: Name | None = None  # its own
    headline: Headline | None = None  # by default, its method's first score
    # Checks another's paper: a scale may add test sets, stand in for a training set, and measure a row in several ways.
    audited: bool = False
    size_tolerance: float = 0.05  # of printed sizes: relative, and widened to the last printed digit
    inferred_sizes: dict[Name, str] = Field(default_factory=dict)  # by method, why a match proves nothing
    flat_pass_band: FlatPassBand | None = None


class _PaperFile(PaperFacts):
    published: Path | None = None  # a CSV file with the columns paper, table, row, dataset, metric and published
    tables: Annotated[dict[_Key, dict[str, Any]], Field(min_length=1)]
    figures: dict[_Key, dict[str, Any]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Paper:
    name: str
    path: Path
    facts: PaperFacts
    tables: dict[str, Table]  # by number
    figures: list[FigureSpec]


@cache
def shipped_papers() -> dict[str, Paper]:
    """The audited ones come first."""
    papers = _papers_in(PROJECT / "workflow" / "papers")
    return dict(sorted(papers.items(), key=lambda item: not item[1].facts.audited))


def load_papers(further: Iterable[Path] = ()) -> dict[str, Paper]:
    """A user's file replaces its namesake."""
    return shipped_papers() | {paper.name: paper for paper in map(_read_paper, further)} | _papers_in(Path("papers"))


def wanted_tables(papers: Iterable[Paper], names: list[str]) -> dict[str, Table]:
    """A paper's name stands for all of its tables, and no name for all tables."""
    tables = {table.name: table for paper in papers for table in paper.tables.values()}
    known = {*tables, *(table.paper for table in tables.values())}
    for name in names:
        if name not in known:
            raise unknown_name("table", name, known)
    return {name: table for name, table in tables.items() if not names or name in names or table.paper in names}


def _papers_in(folder: Path) -> dict[str, Paper]:
    papers: dict[str, Paper] = {}
    for paper in map(_read_paper, filter(is_yaml_name, sorted(folder.glob("[!.]*")))):
        if (rival := papers.setdefault(paper.name, paper)) is not paper:
            raise UserError(f"{rival.path} and {paper.path} both define the paper '{paper.name}'")
    return papers


def _read_paper(path: Path) -> Paper:
    name = re.sub(r"[^\w-]", "_", path.stem.casefold())
    file = validated(_PaperFile, {"title": path.stem} | read_yaml(path, keep_digits=True), path)
    printed = _printed_values(path.parent / file.published, name) if file.published else {}
    tables, figures = {}, []
    for number, content in file.tables.items():
        place = {"paper": name, "paper_title": file.title, "audited": file.audited, "number": number}
        content = merged({"title": number, "published": printed.get(number, {})}, content)
        tables[number] = validated(Table, content | place, f"{path}, table {number}")
    for number, content in file.figures.items():
        place = {"paper": name, "paper_title": file.title, "number": number}
        figures.append(
            figure := validated(FigureSpec, {"caption": number} | content | place, f"{path}, figure {number}")
        )
        for table in filter(None, (figure.table, figure.needs)):
            if table not in tables:
                raise UserError(f"{path}, figure {number}: {unknown_name('table', table, tables)}")
        if any(figure.name == table.name for table in tables.values()):
            raise UserError(f"{path}: '{number}' names both a table and a figure")
    if (headline := file.headline) and not _holds(tables.get(headline.table), headline, file.method):
        raise UserError(f"{path}: 'headline' must name a table with a row for 'method', and its data set and metric")
    facts = PaperFacts(**file.model_dump(include=set(PaperFacts.model_fields)))
    return Paper(name, path, facts, tables, figures)


def _holds(table: Table | None, headline: Headline, method: str | None) -> bool:
    if table is None:
        return False
    return method in table.methods and headline.dataset in table.datasets and headline.metric in table.metrics


def _printed_values(path: Path, paper: str) -> dict[str, Any]:
    """By table, row, data set and metric."""
    values: dict[str, Any] = {}
    try:
        for line in read_csv(path):
            if line["paper"] == paper:
                row = values.setdefault(line["table"], {}).setdefault(line["row"], {})
                row.setdefault(line["dataset"], {})[line["metric"]] = line["published"]
    except KeyError as error:
        raise UserError(f"{path} has no column {error}") from error
    return values
