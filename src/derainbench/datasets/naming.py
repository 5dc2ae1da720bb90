"""Matches images with their ground truth by name, never by position."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from derainbench.support.errors import UserError, some_of

Key = tuple[str, ...]

# Words that say what a file is, not which scene it shows.
_ROLE_WORDS = frozenset(
    "clean dark degraded dehazed derain derained enhanced gt haze hazy high input low norain normal out output "  # noqa: SIM905
    "pred rain rainy restored result target truth".split()
)


def name_key(name: str) -> Key:
    """Words and numbers, without case, separators or leading zeros."""
    words = re.findall(r"\d+|[^\s\d_.-]+", unicodedata.normalize("NFKC", name).casefold())
    return tuple(str(int(word)) if word.isdecimal() else word for word in words)


def natural_order(name: str) -> list[tuple[int, int, str]]:
    return [(0, int(word), "") if word.isdecimal() else (1, 0, word) for word in name_key(name)] + [(-1, 0, name)]


def _scene_key(name: str) -> Key:
    return tuple(word for word in name_key(name) if word not in _ROLE_WORDS)


def match_names(
    images: Sequence[Path], truths: Sequence[Path], label: Callable[[Path], str] = lambda path: path.stem
) -> list[tuple[Path, Path]]:
    """Each image with its truth. Every file on both sides must take part.

    The first rule that fits decides: the same name; the same words and numbers; the same without role words
    such as `rain` and `norain`; the truth's name followed by more, as `7_3` belongs to `7`.
    """
    rules: list[Callable[[str], Key]] = [lambda name: (name,), name_key, _scene_key]
    indexes: list[dict[Key, list[Path]]] = [defaultdict(list) for _ in rules]
    for truth in truths:
        for rule, index in zip(rules, indexes, strict=True):
            index[rule(label(truth))].append(truth)

    matches, orphans = [], []
    claimed: dict[tuple[Path, Key], Path] = {}
    for image in sorted(images, key=lambda path: natural_order(label(path))):
        key = _scene_key(label(image))
        tries = [index.get(rule(label(image))) for rule, index in zip(rules, indexes, strict=True)]
        tries += [indexes[-1].get(key[:length]) for length in range(len(key) - 1, 0, -1)]
        found = next((candidates for candidates in tries if candidates), None)
        if found is None:
            orphans.append(image)
        elif len(found) > 1:
            raise UserError(f"ambiguous pair: the ground truth of {image} could be any of {some_of(found)}")
        elif (rival := claimed.setdefault((found[0], key), image)) != image:
            raise UserError(f"ambiguous pair: {rival} and {image} both belong to {found[0]}")
        else:
            matches.append((image, found[0]))

    unused = sorted(set(truths) - {truth for _, truth in matches})
    problems = [f"no ground truth for {some_of(orphans)}"] * bool(orphans)
    problems += [f"no image for the ground truth {some_of(unused)}"] * bool(unused)
    if problems:
        raise UserError("unmatched files: " + "; ".join(problems))
    return matches
