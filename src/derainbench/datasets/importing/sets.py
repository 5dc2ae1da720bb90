"""Imports a folder or an archive of images as a data set."""

import dataclasses
import re
import shutil
from pathlib import Path

from derainbench.datasets.catalogue import SetEntry, SplitName, Task, canonical_name, catalogue
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.editions import refuse_if_another_set
from derainbench.datasets.importing.layouts import find_pairs, own_layouts, own_splits
from derainbench.datasets.importing.staging import install, unpacked, workspace
from derainbench.datasets.pairs import Pair, Role
from derainbench.datasets.splits import Dataset, Split, write_manifest
from derainbench.datasets.store import open_dataset
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import data_folder

RESERVED_NAMES = frozenset({*DEMO_SETS, "biqi", "weights", "results"})


@dataclasses.dataclass(frozen=True)
class OwnSet:
    """How to read a set that the catalogue does not know."""

    split: SplitName = "test"  # unless it has train and test folders
    task: Task = "rain"
    left: Role | None = None
    unpaired: bool = False


def import_dataset(
    typed: str, source: Path, own: OwnSet | None = None, replace: bool = False, pinned_only: bool = False
) -> Dataset:
    """With `pinned_only`, a split whose digest is in the catalogue must have exactly that digest."""
    name = canonical_name(typed)
    entry = _entry(name, typed, own)
    destination = data_folder() / name
    if source.resolve().is_relative_to(destination.resolve()):
        raise UserError(f"{source} lies where the imported set would go. Move it elsewhere first.")
    with workspace() as scratch:
        folder = unpacked(source, scratch)
        try:
            found = find_pairs(folder, name, entry, own.split if own else None)
            for split_name, pairs in found.items():
                split = Split(name, split_name, entry.task, folder, tuple(pairs))
                _ = split.survey  # Reads every file, while errors can still name the user's own.
                refuse_if_another_set(split, source)
                if pinned_only and (pin := entry.splits[split_name].content_digest) not in (None, split.content_digest):
                    raise UserError(f"wrong checksum: {entry.title} should be {pin}, not {split.content_digest}")
        except UserError as error:
            raise UserError(str(error).replace(str(folder), str(source))) from error
        staged = scratch / "staged"
        write_manifest(staged, entry.task, {key: _copied(pairs, staged / key) for key, pairs in found.items()})
        install(staged, destination, replace)
    return open_dataset(name)


def _entry(name: str, typed: str, own: OwnSet | None) -> SetEntry:
    if name in catalogue():
        if own is not None:
            raise UserError(f"'{name}' is a published set with fixed layouts; give your own set another name")
        return catalogue()[name]
    if own is None:
        error = unknown_name("data set", typed, catalogue())
        raise UserError(f"{error}. For a set of your own, add --own.")
    if name in RESERVED_NAMES or not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"'{typed}' cannot name a data set: use letters, digits, - and _, and no built-in name")
    return SetEntry(title=name, task=own.task, splits=own_splits(own_layouts(own.left, own.unpaired)))


def _copied(pairs: list[Pair], folder: Path) -> list[Pair]:
    copies: dict[Path, Path] = {}

    def copy(path: Path, role: str, name: str) -> Path:
        if path not in copies:
            copies[path] = folder / role / f"{name}{path.suffix.lower()}"
            copies[path].parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copies[path])
        return copies[path]

    return [
        Pair(
            pair.name,
            copy(pair.input, "pairs" if pair.left else "input", pair.name),
            copy(pair.target, "target", pair.target.stem) if pair.target else None,
            pair.left,
        )
        for pair in pairs
    ]
