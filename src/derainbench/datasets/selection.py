"""Which pairs a run trains on, which it validates on, and which it leaves out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from derainbench.datasets.leaks import every_test_set, leaked_images
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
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

    @property
    def digest(self) -> str:
        digests = self.split.pair_digests
        return digest([[digests[pair.name] for pair in pairs] for pairs in (self.training, self.validation)])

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
