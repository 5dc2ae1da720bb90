"""The methods of a scale: each card as published, and as the scale changes it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from derainbench.measure.subjects import NOT_METHODS
from derainbench.methods.cards import Card
from derainbench.methods.library import CardLibrary
from derainbench.papers.library import Paper
from derainbench.plan.settings import Settings
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.source_code import source_file


@dataclass(frozen=True)
class ScaledMethod:
    card: Card
    paper_card: Card
    joins_open_tables: bool  # it is no row of an audited paper


def scale_methods(settings: Settings, papers: Collection[Paper]) -> dict[str, ScaledMethod]:
    library, runs = CardLibrary(), settings.runs
    known = [*library.names, *runs]
    for name in runs.keys() & library.names:
        raise UserError(f"the scale's further run '{name}' has the name of a method. Give it another")
    skipped = [*settings.skip_training, *settings.skip_cost]
    for name in [
        *settings.overrides,
        *(run.of for run in runs.values()),
        *settings.method_seeds,
        *skipped,
        *settings.methods,
    ]:
        if name not in known:
            raise unknown_name("method", name, known)
    for paper in papers:
        for name in _methods_of([paper]) - {*known, *NOT_METHODS}:
            raise UserError(f"{paper.path}: {unknown_name('method', name, known)}")

    listed, audited = _methods_of(papers), _methods_of(paper for paper in papers if paper.facts.audited)
    paper_cards = {name: library.card(runs[name].of if name in runs else name) for name in known}
    for name, card in paper_cards.items():
        if card.mode_of and card.mode_of not in known:
            raise UserError(f"card '{name}': {unknown_name('method', card.mode_of, known)}")
    listed |= {card.mode_of for card in paper_cards.values() if card.mode_of}
    methods = {}
    for name, paper_card in paper_cards.items():
        is_compared = runs[name].joins_tables if name in runs else paper_card.compared
        if is_compared or name in listed:
            card = settings.card(library, name)
            if card.network and source_file(card.module) is None:
                raise UserError(
                    f"card '{card.name}': there is no module '{card.module}' for the network {card.network}"
                )
            methods[name] = ScaledMethod(card, paper_card, is_compared and name not in audited)
    return methods


def _methods_of(papers: Iterable[Paper]) -> set[str]:
    names = set()
    for paper in papers:
        names |= {name for table in paper.tables.values() if table.kind != "filter-time" for name in table.methods}
        names |= {row.method for figure in paper.figures for row in (*figure.methods, *figure.rivals)}
    return names
