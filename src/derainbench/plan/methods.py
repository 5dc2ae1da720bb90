"""The methods of a scale: each card as published, and as the scale changes it."""

import math
from dataclasses import dataclass
from pathlib import Path

from derainbench.methods.cards import Card
from derainbench.methods.library import CardLibrary
from derainbench.methods.recipes import Precision
from derainbench.papers.tables import tables
from derainbench.plan.settings import Settings
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import data_folder
from derainbench.support.schema import merged
from derainbench.support.source_code import source_file


@dataclass(frozen=True)
class Method:
    card: Card
    paper_card: Card
    folder: Path  # of its card
    joins_open_tables: bool
    missing_package: str = ""  # the command that installs it

    def weights_path(self, file: str) -> Path:
        beside_card = self.folder / Path(file).expanduser()
        return beside_card if self.joins_open_tables or beside_card.exists() else data_folder() / "weights" / file

    def results_folder(self, test_set: str) -> Path | None:
        if test_set in self.card.results:
            return self.folder / Path(self.card.results[test_set]).expanduser()
        registered = data_folder() / "results" / self.card.name / test_set
        return registered if registered.is_dir() else None


def scale_methods(settings: Settings, library: CardLibrary | None = None) -> dict[str, Method]:
    library = library or CardLibrary()
    longer_names = [f"{name}-longer" for name in settings.longer]
    named = [*settings.overrides, *settings.longer, *settings.method_seeds, *settings.skip_training, *settings.methods]
    for name in named:
        if name not in library.names + longer_names:
            raise unknown_name("method", name, library.names + longer_names)
    in_tables = {method for table in tables().values() for method in table.rows.values()}

    methods = {}
    for name in library.names:
        paper_card = library.card(name)
        if not paper_card.compared and name not in in_tables:
            continue
        card = library.card(name, settings.overrides)
        if card.recipe == paper_card.recipe:
            card = _shortened(card, settings.max_pixels)
        card = _with_precision(card, settings.precision)
        _check_importable(card)
        missing = next((hint for package, hint in card.needs.items() if source_file(package) is None), "")
        methods[name] = Method(card, paper_card, card.folder, name not in in_tables, missing)
    for (name, changes), longer_name in zip(settings.longer.items(), longer_names, strict=True):
        card = _with_precision(library.card(name, merged(settings.overrides, {name: changes})), settings.precision)
        renamed = {"name": longer_name, "title": f"{card.title}, longer run", "tasks": ["rain"], "weights": []}
        methods[longer_name] = Method(card.model_copy(update=renamed), library.card(name), Path(), True)
    return methods


def _shortened(card: Card, max_pixels: float | None) -> Card:
    if card.recipe is None or max_pixels is None or card.recipe.pixels <= max_pixels:
        return card
    iterations = [math.ceil(count * max_pixels / card.recipe.pixels) for count in card.recipe.iterations]
    return _with_recipe(card, iterations=iterations)


def _with_precision(card: Card, precision: Precision | None) -> Card:
    return _with_recipe(card, precision=precision) if precision else card


def _with_recipe(card: Card, **changes: object) -> Card:
    return card.model_copy(update={"recipe": card.recipe and card.recipe.model_copy(update=changes)})


def _check_importable(card: Card) -> None:
    if card.network and source_file(card.module) is None:
        raise UserError(f"card '{card.name}': there is no module '{card.module}' for the network {card.network}")
