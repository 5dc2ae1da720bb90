"""Finds pairs in a folder whose layout nobody declared, by the names of its subfolders or files."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from posixpath import commonpath
from typing import NamedTuple

from derainbench.datasets.folders import Purpose, folder_purpose, folder_role, match_folders
from derainbench.datasets.naming import (
    INPUT_WORDS,
    TRUTH_WORDS,
    match_names,
    name_below,
    name_key,
    natural_order,
    scene_key,
)
from derainbench.datasets.pairs import Pair, Role
from derainbench.support.errors import UserError

_INPUT_ENDING = re.compile(f"(?<=.)[/_-](?:{'|'.join(INPUT_WORDS)})$", re.IGNORECASE)


class _Found(NamedTuple):
    role: Role
    name: str


def discover_pairs(images: Mapping[Path, str]) -> dict[Purpose | None, list[Pair]]:
    """`images` have their names below the source. The result is by what their folders say that they are for."""
    found = _by_folder_names(images) or _by_file_names(images)
    pairs = {}
    for purpose, paths in _by_purpose({path: images[path] for path in found}).items():
        inputs, truths = ([path for path in paths if found[path].role == role] for role in ("input", "target"))
        matches = match_names(inputs, truths, lambda path: found[path].name)
        pairs[purpose] = finished([Pair(found[image].name, image, truth) for image, truth in matches])
    return pairs


def single_files(images: Mapping[Path, str], left: Role | None) -> dict[Purpose | None, list[Pair]]:
    """Each file is a photo or, with `left`, a pair side by side."""
    return {
        purpose: finished([Pair(images[path], path, left=left) for path in paths])
        for purpose, paths in _by_purpose(images).items()
    }


def pairs_in_folders(inputs: Path, truths: Path) -> list[Pair]:
    return finished([Pair(name_below(inputs, image), image, truth) for image, truth in match_folders(inputs, truths)])


def finished(pairs: Sequence[Pair]) -> list[Pair]:
    """In order, under distinct names that can name files. The folders that all names start with are dropped."""
    shared = commonpath([pair.name.rpartition("/")[0] for pair in pairs])
    seen: dict[tuple[str, ...], Pair] = {}
    for pair in pairs:
        name = pair.name.removeprefix(f"{shared}/").replace("/", "-")
        if rival := seen.get(name_key(name)):
            raise UserError(f"ambiguous names: {rival.input} and {pair.input} are both '{name}'")
        seen[name_key(name)] = Pair(name, pair.input, pair.target, pair.left)
    return sorted(seen.values(), key=lambda pair: natural_order(pair.name))


def _by_purpose(images: Mapping[Path, str]) -> dict[Purpose | None, list[Path]]:
    purpose_of, groups = cache(folder_purpose), defaultdict(list)
    for path, name in images.items():
        groups[purpose_of(*name.split("/")[:-1])].append(path)
    return groups


def _by_folder_names(images: Mapping[Path, str]) -> dict[Path, _Found]:
    """The images in a folder of inputs and a folder of truths that lie side by side, wherever such two do."""
    folders = {folder for name in images.values() for folder in PurePosixPath(name).parents}
    siblings: dict[object, dict[PurePosixPath, Role]] = defaultdict(dict)
    for folder in folders:
        if role := folder_role(folder.name):
            siblings[folder.parent, folder_purpose(folder.name)][folder] = role
    complete = [group for group in siblings.values() if len(set(group.values())) == 2]
    if any(len(group) > 2 for group in complete):
        return {}  # Only the user can choose between `rain` and `haze`.
    roles = {folder: role for group in complete for folder, role in group.items()}
    found = {}
    for path, name in images.items():
        if marked := next((folder for folder in PurePosixPath(name).parents if folder in roles), None):
            found[path] = _Found(roles[marked], str(marked.parent / name.removeprefix(f"{marked}/")))
    return found


def _by_file_names(images: Mapping[Path, str]) -> dict[Path, _Found]:
    """As `rain-7` beside `norain-7`, `7` beside `7_gt`, or `rain` and `gt` in a folder for each scene."""
    words = {path: name_key(path.stem) for path in images}
    truths = {path for path in images if TRUTH_WORDS.intersection(words[path])}
    others = [path for path in images if path not in truths]
    inputs = [path for path in others if INPUT_WORDS.intersection(words[path])] or others
    starts = {scene_key(path.stem)[:1] for path in inputs} | {()}
    if not inputs or not any(scene_key(path.stem)[:1] in starts for path in truths):
        return {}  # One `clear_sky` among photos is no truth.
    found = {path: _Found("input", _INPUT_ENDING.sub("", images[path])) for path in inputs}
    return found | {path: _Found("target", images[path]) for path in truths}
