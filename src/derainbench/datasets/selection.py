"""Which pairs a run trains on, which it validates on, and which it leaves out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from derainbench.datasets.catalogue import SplitName, catalogue
from derainbench.datasets.leaks import every_test_set, leaked_images, seen_in_training
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.datasets.store import open_dataset
from derainbench.support.digests import digest
from derainbench.support.errors import UserError

VALIDATION_SHARE = 0.05
MAX_VALIDATION_SCENES = 32


@dataclass(frozen=True)
class Selection:
    split: Split
    training: tuple[Pair, ...]
    validation: tuple[Pair, ...]  # one pair of each held-out scene
    leaks: dict[str, set[str]]  # by test set
    keeps_leaks: bool
    validation_split: Split | None = None  # where the validation pairs come from, if not from `split`

    @property
    def digest(self) -> str:
        parts = (self.split, self.training), (self.validation_split or self.split, self.validation)
        return digest([[split.pair_digests[pair.name] for pair in pairs] for split, pairs in parts])

    @property
    def left_out(self) -> list[str]:
        return [] if self.keeps_leaks else sorted(set().union(*self.leaks.values()))


def select(split: Split, test_sets: Iterable[str] | None = None, keep_leaks: bool = False) -> Selection:
    """Leaves out the scenes of `test_sets`: by default, those that papers pair the set with, or else every one.

    The held-out scenes depend on the data alone, so all methods and seeds validate alike.
    """
    if not split.has_truth:
        raise UserError(f"the data set '{split.dataset}' has no ground truth to train on")
    if test_sets is None:
        test_sets = (split.entry and split.entry.tested_on) or every_test_set(split)
    leaks = leaked_images(split, test_sets)
    leaked: set[str] = set().union(*leaks.values())
    # Settings are chosen on validation scenes, so those are never test scenes, even when leaks are kept.
    scenes = sorted({scene for name, scene in split.scenes.items() if name not in leaked}, key=digest)
    if len(scenes) < 2:
        shared = f", once the {len(leaked)} images that show test scenes are left out" if leaked else ""
        raise UserError(f"'{split.dataset}' needs two different scenes, to train and to validate on{shared}")
    held_out = set(scenes[: min(MAX_VALIDATION_SCENES, math.ceil(VALIDATION_SHARE * len(scenes)))])
    usable = [pair for pair in split.pairs if keep_leaks or pair.name not in leaked]
    training = tuple(pair for pair in usable if split.scenes[pair.name] not in held_out)
    return Selection(split, training, tuple(pair for pair in usable if pair.name in held_out), leaks, keep_leaks)


def validated_on(selection: Selection, name: str) -> Selection:
    """Trains on the held-out scenes too, and validates on another set, less its training and public test scenes."""
    dataset, left_out = open_dataset(name), set(selection.left_out)
    # The `val` folder of the user's own set is imported as its test split.
    preferred: SplitName = "train" if dataset.name in catalogue() else "test"
    split = dataset.splits.get(preferred) or next(iter(dataset.splits.values()))
    if not split.has_truth:
        raise UserError(f"the data set '{split.dataset}' has no ground truth to validate on")
    if split.task != selection.split.task:
        raise UserError(f"'{split.dataset}' is a set for {split.task}, and training is for {selection.split.task}")
    if _is_public_test_set(split):
        raise UserError(f"'{split.dataset}' is a public test set, and those never guide training. Validate on another.")
    training = tuple(pair for pair in selection.split.pairs if pair.name not in left_out)
    barred = seen_in_training(split, selection.split, [pair.name for pair in training])
    barred = barred.union(*leaked_images(split, catalogue()).values())
    validation = tuple(pair for pair in split.pairs if pair.name not in barred)
    if not validation:
        raise UserError(
            f"every image of '{split.dataset}' shows a scene of '{selection.split.dataset}' or of a public test set, "
            "so it cannot validate"
        )
    return replace(selection, training=training, validation=validation, validation_split=split)


def _is_public_test_set(split: Split) -> bool:
    """By its name, or by its files under any other."""
    if split.name == "test" and split.dataset in catalogue():
        return True
    pinned = {entry.splits["test"].content_digest for entry in catalogue().values() if "test" in entry.splits}
    return split.content_digest in pinned
