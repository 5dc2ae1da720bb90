"""What a folder's name says of its images, and the pairs in two folders."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from derainbench.datasets.catalogue import squeezed
from derainbench.datasets.naming import INPUT_WORDS, TRUTH_WORDS, match_names, name_below
from derainbench.datasets.pairs import Role
from derainbench.images import image_files
from derainbench.support.errors import UserError

Purpose = Literal["train", "test", "validation"]

_PURPOSE_WORDS: dict[Purpose, str] = {
    "train": "train|training|our485",
    "test": "test|testing|eval|eval15",
    "validation": "val|valid|validation",
}
_ROLE_WORDS: dict[Role, str] = {
    "input": "|".join([*INPUT_WORDS, "data", "lowlight", "source"]),
    "target": "|".join([*TRUTH_WORDS, "normallight", "rainfree", "reference", "sharp"]),
}
_FILLERS = "crop|cropped|data|image|img|patch|patches|set"


def _spells(name: str, word: str, others: Iterable[str]) -> bool:
    other = f"(?:(?:{'|'.join([_FILLERS, *others])})s?)*"
    return re.fullmatch(f"{other}(?:{word})s?{other}", squeezed(name)) is not None


def folder_role(name: str) -> Role | None:
    """`inputcrop`, `rainy_images` and `data` hold inputs; `GT` and `label_val` hold truths."""
    return next((role for role, words in _ROLE_WORDS.items() if _spells(name, words, _PURPOSE_WORDS.values())), None)


def folder_purpose(*names: str) -> Purpose | None:
    """That of the innermost folder that states one, as `train` and `input_val` do."""
    stated = (
        purpose
        for name in reversed(names)
        for purpose, words in _PURPOSE_WORDS.items()
        if _spells(name, words, _ROLE_WORDS.values())
    )
    return next(stated, None)


def named_images(folder: Path, apart_from: Path | None = None) -> dict[Path, str]:
    """Every image below the folder, with a name such as `day/7`. `apart_from` may be one of its subfolders."""
    images = image_files(folder, recursive=True)
    if apart_from and folder.resolve() in apart_from.resolve().parents:
        subfolder = folder / apart_from.resolve().relative_to(folder.resolve())
        images = [path for path in images if not path.is_relative_to(subfolder)]
    if not images:
        raise UserError(f"{folder} holds no images")
    return {path: name_below(folder, path) for path in images}


def match_folders(folder: Path, truth_folder: Path) -> list[tuple[Path, Path]]:
    """Each image below `folder`, with its truth."""
    images, truths = named_images(folder, truth_folder), named_images(truth_folder, folder)
    # Some sets keep their inputs in a subfolder of their truths. Those must never pass as truths.
    subfolders = {name: name.partition("/")[0] for name in (*images.values(), *truths.values()) if "/" in name}
    own = set(map(subfolders.get, images.values()))
    of_inputs = {name for name in subfolders.values() if name not in own and folder_role(name) == "input"}
    true_ones = [path for path, name in truths.items() if subfolders.get(name) not in of_inputs]
    return match_names(list(images), true_ones or list(truths), (images | truths).__getitem__)
