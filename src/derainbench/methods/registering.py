"""Registers a method's result images or released weights in the data folder."""

import shutil
from pathlib import Path

from derainbench.datasets.assets import assets
from derainbench.datasets.catalogue import squeezed
from derainbench.datasets.folders import named_images
from derainbench.datasets.importing.staging import workspace
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.result_images import match_results, result_reader
from derainbench.datasets.store import open_dataset
from derainbench.methods.cards import Card
from derainbench.methods.library import load_card
from derainbench.support.digests import file_checksum
from derainbench.support.errors import UserError, some_of
from derainbench.support.locations import data_folder
from derainbench.support.parallel import map_images


def import_results(method: str, test_set: str, source: Path, replace: bool = False) -> Path:
    card, split = load_card(method), open_dataset(test_set).split("test")
    destination = data_folder() / "results" / card.name / split.dataset
    if split.dataset in card.results:
        raise UserError(f"the card of {card.title} already names its results: {card.results_folder(split.dataset)}")
    with workspace(f"the results of {card.name}") as work:
        unpacked = work.unpacked(source)
        try:
            folder = _folder_of_set(unpacked, split.dataset)
            read = result_reader(folder, split.pairs)
            map_images(lambda pair: read(pair, pair.read()[0]).shape, split.pairs, "checking")
        except UserError as error:
            raise UserError(str(error).replace(str(unpacked), str(source))) from error
        (staged := work.staged(destination)).mkdir()
        results = match_results(folder, split.pairs)
        for name, path in results.items():
            shutil.copyfile(path, staged / f"{name}{path.suffix.lower()}")
        work.install(destination, replace, emptied=[destination])
    return destination


def _folder_of_set(source: Path, name: str) -> Path:
    """Authors often publish one archive, with a folder for each test set."""
    folders = {folder for path in named_images(source) for folder in path.relative_to(source).parents}
    named = sorted(source / folder for folder in folders if squeezed(folder.name) == squeezed(name))
    innermost = [folder for folder in named if not any(folder in other.parents for other in named)]
    if len(innermost) > 1:
        raise UserError(f"{source} holds several folders of results ({some_of(innermost)}); give one of them")
    return innermost[0] if innermost else source


def import_weights(method: str, source: Path, replace: bool = False) -> Path:
    """For a released file whose checksum is not on record. It must load strictly."""
    from derainbench.methods.weights import load_method

    card = load_card(method)
    destination = _weights_destination(card)
    load_method(source, card)
    if (in_use := card.weights_path(card.weights[0])) != destination and file_checksum(in_use) != file_checksum(source):
        raise UserError(f"the card of {card.title} reads {in_use}, so it would never use {source}. Move one of them.")
    with workspace(card.name) as work:
        shutil.copyfile(source, staged := work.staged(destination))
        try:
            load_method(staged, card)
        except UserError as error:
            raise UserError(f"{source} is another kind of file than the card's {destination.name}") from error
        pins = assets()[card.name].files.values() if card.name in assets() else ()
        if destination.is_file() and file_checksum(destination) in pins:
            work.ledger.adopt([destination])
        work.install(destination, replace)
    return destination


def _weights_destination(card: Card) -> Path:
    files = {Path(weights.file).expanduser() for weights in card.weights}
    if len(files) != 1:
        problem = f"the card of {card.title} does not name one weights file"
        if card.name in assets():
            raise UserError(f"{problem}. Run: {import_command(card.name)}")
        raise UserError(f"{problem}. Give it one, as in weights: [{{file: {card.name}/best.pth}}]")
    [file] = files
    if file.is_absolute() or ".." in file.parts:
        raise UserError(
            f"the card of {card.title} reads its weights from {card.folder / file}, outside the data folder. "
            "Put the file there; it needs no import."
        )
    return card.imported_weights_path(card.weights[0])
