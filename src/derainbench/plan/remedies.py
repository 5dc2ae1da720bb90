"""Why a cell has no value, and the command that would give it one. Each works in a checkout and from a wheel."""

import shlex

from derainbench.datasets.catalogue import catalogue
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.store import is_available, title
from derainbench.methods.cards import Card
from derainbench.methods.finding import asset_of
from derainbench.methods.origins import Origin
from derainbench.papers.tables import Column, Row, Table
from derainbench.plan.settings import Settings

ON_REAL_DATA = "derainbench reproduce --scale cpu"


def why_no_biqi() -> str:
    return f"BIQI's fitted models are not imported. Run: {import_command('biqi')}"


def why_no_images(table: Table, column: Column, settings: Settings) -> str:
    name = (column.train or column.test) if table.kind == "validation" else column.test
    if is_available(name):
        if settings.synthetic:
            return f"the demo uses synthetic data only. Run: {ON_REAL_DATA}"
        return f"the imported {title(name)} has no {'training' if table.kind == 'validation' else 'test'} images"
    command = supply_command(name, unpaired=table.kind in ("photos", "filter-time"), train=table.kind == "validation")
    cause = f"{title(name)} is not imported. Run" if column.released else "never released. If you have it, run"
    return f"{cause}: {command}; then: {ON_REAL_DATA}" if settings.synthetic else f"{cause}: {command}"


def why_no_truth(name: str) -> str:
    return f"{title(name)} has no ground truth. Run: derainbench data import {name} PATH --own --replace"


def why_unwanted(settings: Settings) -> str:
    command = ["derainbench", "reproduce", "--scale", settings.scale_argument, "--config"]
    command += [f"tables={','.join(settings.tables)}"] if settings.tables else []
    return f"the setting 'methods' leaves it out. Run: {shlex.join([*command, 'methods=[]'])}"


def why_no_cost(card: Card, settings: Settings) -> str:
    if card.missing_package:
        return _needs_package(card)
    if reason := settings.skip_cost.get(card.mode_of or card.name):
        command = f"derainbench cost {shlex.quote(card.name)}"
        return f"this scale does not measure it ({reason}). Run: {command}"
    return f"its network is not implemented here. Name one in its card, then run: derainbench cost {card.name}"


def why_no_scores(
    card: Card, trained: Card, row: Row, table: Table, column: Column, has_training: bool, settings: Settings
) -> str:
    """For a method that is wanted, on images that are here. `trained` is the card that its runs come from."""
    name, remedies = card.name, []

    def allows(origin: Origin) -> bool:
        return origin is Origin.AUTHORS_WEIGHTS if table.authors_truncation else row.origin in (None, origin)

    if not card.network:
        remedies.append("its network is not implemented here")
    if card.missing_package:
        remedies.append(_needs_package(card))
    if trained.recipe and allows(Origin.TRAINED):
        if not has_training:
            remedies.append(_why_no_training_set(table, column))
        if trained.name in settings.skip_training:
            command = f"derainbench reproduce --scale paper --config tables={table.name} methods={shlex.quote(name)}"
            remedies.append(f"this scale does not train it ({settings.skip_training[trained.name]}): {command}")
    if (weights := card.weights_for(column.test)) and allows(Origin.AUTHORS_WEIGHTS):
        asset = asset_of(weights)
        command = import_command(asset) if asset else f"derainbench data import-weights {name} FILE"
        remedies.append(f"for its authors' weights: {command}")
    if allows(Origin.AUTHORS_IMAGES) and table.kind != "validation":
        remedies.append(f"to score its result images: derainbench data import-results {name} {column.test} PATH")
    return "; ".join(remedies) or f"its card has nothing for the origin '{row.origin}'"


def _why_no_training_set(table: Table, column: Column) -> str:
    name = column.train or next((other.train for other in table.datasets.values() if other.train), None)
    if name is None:
        return "no data set of this table names a training set; add the key 'train' to one"
    return f"no training set is imported: {supply_command(name, train=True)}"


def supply_command(name: str, unpaired: bool = False, train: bool = False) -> str:
    if name in catalogue():
        return import_command(name)
    option = "--unpaired" if unpaired else "--split train" if train else ""
    return f"derainbench data import {shlex.quote(name)} PATH --own {option}".rstrip()


def _needs_package(card: Card) -> str:
    return f"its network is in an optional package: {card.missing_package}"
