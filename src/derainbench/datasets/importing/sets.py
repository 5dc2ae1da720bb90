"""Imports a folder or an archive of images as a data set."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from derainbench.datasets.catalogue import SplitName, Task, canonical_name, catalogue
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.editions import refuse_if_another_set, refuse_if_truths_are_copies
from derainbench.datasets.importing.finding import OwnSet, SetRequest, find_splits
from derainbench.datasets.importing.staging import Workspace, already_holds_other_files, workspace
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import MANIFEST, Dataset, Split, is_as_written, listed_dataset, manifest_of
from derainbench.datasets.store import open_dataset
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.files import read_json, write_json
from derainbench.support.locations import data_folder

__all__ = ["OwnSet", "SetRequest", "import_dataset", "import_request"]

RESERVED_NAMES = frozenset({*DEMO_SETS, "biqi", "weights", "results"})


def import_dataset(name: str, source: Path, own: OwnSet | None = None, replace: bool = False) -> Dataset:
    return import_request(SetRequest(name, source, own=own, replace=replace))


def import_request(request: SetRequest, note: Callable[[str], None] = lambda _: None) -> Dataset:
    """`note` is told of the images that were left out."""
    name = _checked_name(request)
    with workspace(f"the data set {name}") as work:
        folder = work.unpacked(request.source) if request.source else Path()
        try:
            found = find_splits(request, folder, note)
            splits = [_checked_split(request, key, pairs) for key, pairs in found.items()]
        except UserError as error:
            message = str(error).replace(str(folder), str(request.source)) if request.source else str(error)
            raise UserError(message) from error
        _install(work, name, request.task, splits, request.replace)
    return open_dataset(name)


def _checked_name(request: SetRequest) -> str:
    name = canonical_name(request.name)
    if name in catalogue():
        if request.own is not None:
            raise UserError(f"'{name}' is a published set; give your own set another name")
    elif request.own is None:
        error = unknown_name("data set", request.name, catalogue())
        raise UserError(f"{error}. For a set of your own, add --own.")
    elif name in RESERVED_NAMES or not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"'{request.name}' cannot name a data set: use letters, digits, - and _, and no built-in name")
    return name


def _checked_split(request: SetRequest, key: SplitName, pairs: Sequence[Pair]) -> Split:
    """Reads every file, while errors can still name the user's own."""
    name, source = canonical_name(request.name), request.source or request.input
    destination = (data_folder() / name).resolve()
    folders = {path.parent for pair in pairs for path in pair.files}
    if inside := [folder for folder in folders if folder.resolve().is_relative_to(destination)]:
        raise UserError(f"{min(inside)} lies where the imported set would go. Move it, or choose another name.")
    root = Path(os.path.commonpath([folder.absolute() for folder in folders]))
    split = Split(name, key, request.task, root, tuple(pairs))
    _ = split.survey
    refuse_if_truths_are_copies(split)
    refuse_if_another_set(split, source)
    if request.pinned_only and split.entry and (pin := split.entry.content_digest) not in (None, split.content_digest):
        raise UserError(f"wrong checksum: the {key} images should have {pin}, not {split.content_digest}")
    return split


def _install(work: Workspace, name: str, task: Task, splits: Sequence[Split], replace: bool) -> None:
    """Without `replace`, an imported set may gain a split or get missing files back, and nothing else."""
    destination = data_folder() / name
    before = _imported_before(destination, name)
    is_intact = before is not None and is_as_written(before)
    if before and is_intact and not replace and name in catalogue():
        # A published set is the same under any file names.
        held = {key: split.content_digest for key, split in before.splits.items()}
        splits = [split for split in splits if held.get(split.name) != split.content_digest]

    staged = work.staged(destination)
    manifest = manifest_of(staged, task, {split.name: _copied(split.pairs, staged / split.name) for split in splits})
    emptied = [destination]
    if before and not replace:
        records, old = manifest["splits"], read_json(destination / MANIFEST)["splits"]
        if before.task != task or any(old.get(key, record) != record for key, record in records.items()):
            raise already_holds_other_files(destination)
        manifest["splits"] = dict(sorted((old | records).items(), reverse=True))  # train, then test
        emptied, replace = [destination / key for key in records], True
    write_json(staged / MANIFEST, manifest)
    if before and is_intact:
        work.ledger.adopt([destination / MANIFEST, *before.files])
    work.install(destination, replace, emptied)


def _imported_before(folder: Path, name: str) -> Dataset | None:
    try:
        return listed_dataset(folder, name)
    except UserError, OSError:
        return None


def _copied(pairs: Sequence[Pair], folder: Path) -> list[Pair]:
    truth_names = _truth_names(pairs)
    copies: set[Path] = set()

    def copy(path: Path, role: str, name: str) -> Path:
        if (target := folder / role / f"{name}{path.suffix.lower()}") not in copies:
            target.parent.mkdir(parents=True, exist_ok=True)
            copies.add(shutil.copyfile(path, target))
        return target

    return [
        Pair(
            pair.name,
            copy(pair.input, "pairs" if pair.left else "input", pair.name),
            copy(pair.target, "target", truth_names[pair.target]) if pair.target else None,
            pair.left,
        )
        for pair in pairs
    ]


def _truth_names(pairs: Sequence[Pair]) -> Mapping[Path, str]:
    """Truths keep their names, unless those repeat in different folders. Then each takes that of its first pair."""
    after_pairs = {pair.target: pair.name for pair in reversed(pairs) if pair.target}
    if len({path.stem.casefold() for path in after_pairs}) < len(after_pairs):
        return after_pairs
    return {path: path.stem for path in after_pairs}
