"""Registers a method's result images or released weights in the data folder."""

import shutil
from pathlib import Path

from derainbench.datasets.importing.staging import install, unpacked, workspace
from derainbench.datasets.result_images import match_results, result_reader
from derainbench.datasets.store import open_dataset
from derainbench.images import image_files
from derainbench.methods.library import load_card
from derainbench.support.errors import UserError, some_of
from derainbench.support.locations import data_folder
from derainbench.support.parallel import map_images


def import_results(method: str, test_set: str, source: Path, replace: bool = False) -> Path:
    card, split = load_card(method), open_dataset(test_set).split("test")
    destination = data_folder() / "results" / card.name / split.dataset
    with workspace() as scratch:
        folders = sorted({path.parent for path in image_files(unpacked(source, scratch), recursive=True)})
        named = [folder for folder in folders if folder.name.casefold() == split.dataset] or folders
        if len(named) != 1:
            raise UserError(f"{source} should hold one folder of images, not: {some_of(named) or 'none'}")
        read = result_reader(named[0], split.pairs)
        map_images(lambda pair: read(pair, pair.read()[0]).shape, split.pairs, "checking")
        (staged := scratch / "staged").mkdir()
        for name, path in match_results(named[0], split.pairs).items():
            shutil.copyfile(path, staged / f"{name}{path.suffix.lower()}")
        install(staged, destination, replace)
    return destination


def import_weights(method: str, source: Path, replace: bool = False) -> Path:
    """For a released file whose checksum is not on record. It must load strictly."""
    from derainbench.methods.weights import load_method

    card = load_card(method)
    if len({weights.file for weights in card.weights}) != 1:
        raise UserError(
            f"the card of {card.title} does not name one weights file. Run: derainbench data import weights PATH"
        )
    load_method(source, card)
    destination = data_folder() / "weights" / card.weights[0].file
    with workspace() as scratch:
        (staged := scratch / "staged").mkdir()
        shutil.copyfile(source, staged / destination.name)
        install(staged, destination.parent, replace)
    return destination
