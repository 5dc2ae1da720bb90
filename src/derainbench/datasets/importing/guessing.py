"""Looks into a folder that has no known layout, so that a refusal can say what would work."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from derainbench.datasets.catalogue import Task
from derainbench.datasets.folders import folder_role, match_folders
from derainbench.datasets.pairs import Pair, Role
from derainbench.datasets.scenes import thumbnail
from derainbench.images import read_image
from derainbench.support.errors import UserError, some_of

_FOLDERS_TRIED = 8
_IMAGES_READ = 5
_ALIKE = 0.7  # the correlation between two halves that show one scene


def describe_images(images: Sequence[Path]) -> str:
    return some_of([f"{count} in {folder}" for folder, count in Counter(path.parent for path in images).most_common()])


def guess_folders(source: Path, images: Sequence[Path], task: Task) -> tuple[Path, Path] | None:
    """A folder of inputs and one of truths whose names all match."""
    counts = Counter(source / folder for path in images for folder in path.relative_to(source).parents[:-1])
    largest = [folder for folder, _ in counts.most_common(_FOLDERS_TRIED)]
    choices = [two for two in combinations(largest, 2) if two[0] not in two[1].parents]
    if folder_role(source.name) == "input":  # The user stopped one folder too deep.
        choices += [(source, other) for other in source.parent.iterdir() if folder_role(other.name) == "target"]
    for choice in choices:
        for inputs, truths in permutations(choice):
            if folder_role(inputs.name) == "target" or folder_role(truths.name) == "input":
                continue
            with suppress(UserError):
                pairs = [Pair("", *files) for files in match_folders(inputs, truths)]
                if folder_role(inputs.name) or folder_role(truths.name) or _first_is_degraded(pairs, task):
                    return inputs, truths
    return None


def guess_left(images: Sequence[Path], task: Task) -> Role | None:
    """What is on the left, if each image shows one scene twice."""
    for path in images[:_IMAGES_READ]:
        if (pixels := read_image(path)).shape[1] % 2:
            return None
        with np.errstate(invalid="ignore"):  # A flat image has no correlation.
            if not np.corrcoef([thumbnail(half).ravel() for half in np.hsplit(pixels, 2)])[0, 1] > _ALIKE:
                return None
    return "input" if _first_is_degraded([Pair("", path, left="input") for path in images], task) else "target"


def _first_is_degraded(pairs: Sequence[Pair], task: Task) -> bool:
    """Rain and haze add light, and darkness removes it."""
    first, second = np.sum([[image.mean() for image in pair.read_both()] for pair in pairs[:_IMAGES_READ]], axis=0)
    return bool(first < second if task == "dark" else first > second)
