"""Scenes that a training set shares with test sets."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from derainbench.datasets.catalogue import catalogue
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.naming import Key, scene_key
from derainbench.datasets.scenes import shared_scenes
from derainbench.datasets.splits import Split
from derainbench.datasets.store import imported_names, is_available, open_dataset
from derainbench.support.cache import cached_json
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.digests import digest


@dataclass(frozen=True)
class Leak:
    training_image: str
    test_set: str
    test_image: str
    similarity: float


def imported_test_splits() -> list[Split]:
    datasets = map(open_dataset, imported_names())
    return [dataset.splits["test"] for dataset in datasets if "test" in dataset.splits]


def find_leaks(train: Split, test: Split) -> list[Leak]:
    """Each training image that shows a test scene, with the test image that it is most like."""

    def compared() -> list[list[object]]:
        # Fourteen rainy images of one truth are compared once.
        ours, of_image = np.unique(train.survey.thumbnails, axis=0, return_inverse=True)
        theirs, first_image = np.unique(test.survey.thumbnails, axis=0, return_index=True)
        matches = sorted(shared_scenes(ours, theirs), key=lambda match: match[2])
        best = {i: [test.pairs[first_image[j]].name, similarity] for i, j, similarity in matches}
        pairs = zip(train.pairs, of_image.ravel().tolist(), strict=True)
        return [[pair.name, *best[i]] for pair, i in pairs if i in best]

    code = code_digest(name_of(find_leaks), name_of(Split))
    found = cached_json(f"leaks/{digest(train.digest, test.digest, code)}", compared)
    return [Leak(image, test.dataset, other, similarity) for image, other, similarity in found]


def known_leaks(training_set: str, test_set: str) -> set[Key]:
    """The training images that the catalogue lists as showing that test set's scenes."""
    entry = catalogue()[training_set].splits.get("train") if training_set in catalogue() else None
    return set(map(scene_key, entry.leaks.get(test_set, ()) if entry else ()))


def leaked_images(train: Split, test_sets: Iterable[str]) -> dict[str, set[str]]:
    """By test set, the training images whose scene it shows.

    The catalogue's known leaks count even when their test set is absent, so that importing or removing
    a test set leaves the training images, and the runs made from them, as they were.
    """
    leaked = {}
    for name in test_sets:
        known = known_leaks(train.dataset, name)
        images = {pair.name for pair in train.pairs if scene_key(pair.name) in known}
        test = open_dataset(name).splits.get("test") if is_available(name) else None
        if test and test.task == train.task:
            images |= {leak.training_image for leak in find_leaks(train, test)}
        if scenes := {train.scenes[image] for image in images}:
            leaked[name] = {image for image, scene in train.scenes.items() if scene in scenes}
    return leaked


def seen_in_training(test: Split, train: Split, trained_on: Collection[str]) -> set[str]:
    """The test images that show the scene of one of the images `trained_on`."""
    trained_scenes = {train.scenes[image] for image in trained_on}
    # Asked the other way round, so that every test image gets its match.
    matches = ((leak.training_image, leak.test_image) for leak in find_leaks(test, train))
    scenes = {test.scenes[image] for image, match in matches if train.scenes[match] in trained_scenes}
    return {image for image, scene in test.scenes.items() if scene in scenes}


def every_test_set(train: Split) -> list[str]:
    """Those that could share a scene with it: the imported ones, and those that the catalogue knows to."""
    if train.dataset in DEMO_SETS:
        return []
    return sorted({*imported_names(), *(train.entry.leaks if train.entry else ())})
