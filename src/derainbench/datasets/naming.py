"""Matches images with their ground truth by name, never by position."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from derainbench.support.errors import UserError, some_of

Key = tuple[str, ...]

# Words that say what a file is, not which scene it shows.
INPUT_WORDS = frozenset(["dark", "degraded", "haze", "hazy", "input", "low", "lq", "noisy", "rain", "rainy"])
TRUTH_WORDS = frozenset(
    ["clean", "clear", "groundtruth", "gt", "high", "hq", "label", "norain", "normal", "target", "truth"]
)
_RESULT_WORDS = frozenset(["dehazed", "derain", "derained", "enhanced", "out", "output", "pred", "restored", "result"])
_ROLE_WORDS = INPUT_WORDS | TRUTH_WORDS | _RESULT_WORDS
_NUMBER = "0"


def name_key(name: str) -> Key:
    """Words and numbers, without case, separators or leading zeros."""
    words = re.findall(r"\d+|[^\s\d_./-]+", unicodedata.normalize("NFKC", name).casefold())
    return tuple(str(int(word)) if word.isdecimal() else word for word in words)


def natural_order(name: str) -> list[tuple[int, int, str]]:
    return [(0, int(word), "") if word.isdecimal() else (1, 0, word) for word in name_key(name)] + [(-1, 0, name)]


def scene_key(name: str) -> Key:
    return tuple(word for word in name_key(name) if word not in _ROLE_WORDS)


def name_below(folder: Path, path: Path) -> str:
    return unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())


class _Lookup(NamedTuple):
    truths: list[Path]
    ending: Key = ()  # what follows the truth's name in the image's, apart from role words


def match_names(
    images: Sequence[Path], truths: Sequence[Path], label: Callable[[Path], str] = lambda path: path.stem
) -> list[tuple[Path, Path]]:
    """Each image with its truth. Every file on both sides must take part. A label may have folders, as in `day/7`.

    The first rule that fits decides: the same name; the same words and numbers; the same without role words
    such as `rain` and `norain`; the truth's name followed by more, as `7_3` belongs to `7`.
    """
    images = sorted(images, key=lambda path: natural_order(label(path)))
    lookups = _look_up(images, truths, label)
    one_side_is_flat = any(len({label(path).rpartition("/")[0] for path in side}) == 1 for side in (images, truths))
    if one_side_is_flat and not lookups:
        lookups = _look_up(images, truths, lambda path: label(path).rpartition("/")[2])

    for image, lookup in lookups.items():
        if len(lookup.truths) > 1:
            raise UserError(f"ambiguous pair: the ground truth of {image} could be any of {some_of(lookup.truths)}")
    problems = []
    if orphans := [image for image in images if image not in lookups]:
        problems.append(f"no ground truth for {some_of(orphans)}")
    if unused := sorted(set(truths) - {lookup.truths[0] for lookup in lookups.values()}):
        problems.append(f"no image for the ground truth {some_of(unused)}")
    if problems:
        raise UserError("unmatched files: " + "; ".join(problems))
    _check_shared_truths(lookups)
    _check_endings_agree(lookups)
    return [(image, lookup.truths[0]) for image, lookup in lookups.items()]


def _look_up(images: Sequence[Path], truths: Sequence[Path], label: Callable[[Path], str]) -> dict[Path, _Lookup]:
    """Leaves out the images that fit no truth."""
    rules: list[Callable[[str], Key]] = [lambda name: (name,), name_key, scene_key]
    indexes: list[dict[Key, list[Path]]] = [defaultdict(list) for _ in rules]
    for truth in truths:
        for rule, index in zip(rules, indexes, strict=True):
            index[rule(label(truth))].append(truth)

    lookups = {}
    for image in images:
        key = scene_key(name := label(image))
        tries = [_Lookup(index.get(rule(name), [])) for rule, index in zip(rules, indexes, strict=True)]
        tries += [_Lookup(indexes[-1].get(key[:length], []), key[length:]) for length in range(len(key) - 1, 0, -1)]
        if found := next((lookup for lookup in tries if lookup.truths), None):
            lookups[image] = found
    return lookups


def _check_shared_truths(lookups: dict[Path, _Lookup]) -> None:
    """Several images may share a truth only if a number after its name tells them apart."""
    endings: dict[Path, dict[Path, Key]] = defaultdict(dict)
    for image, lookup in lookups.items():
        endings[lookup.truths[0]][image] = lookup.ending
    for truth, rivals in endings.items():
        is_numbered = all(ending and ending[0].isdecimal() for ending in rivals.values())
        if len(rivals) > 1 and not (is_numbered and len(set(rivals.values())) == len(rivals)):
            raise UserError(
                f"ambiguous pair: {some_of(list(rivals))} all belong to {truth}. Keep one and move the rest, "
                "or number them like 7_1 and 7_2 if each should count."
            )


def _check_endings_agree(lookups: dict[Path, _Lookup]) -> None:
    """A lone `7_streaks` among `6_derained` and `8_derained` is something else, although its name fits."""

    def form(ending: Key) -> Key:
        return tuple(word for word, _ in groupby(_NUMBER if word.isdecimal() else word for word in ending))

    forms = {image: form(lookup.ending) for image, lookup in lookups.items()}
    if len(counts := Counter(forms.values())) > 1:
        [(usual, _)] = counts.most_common(1)
        odd = [image for image in forms if forms[image] != usual]
        example = next(image for image in forms if forms[image] == usual)
        raise UserError(f"ambiguous pair: not named in the same way as {example}: {some_of(odd)}. Rename or move them.")
