"""The data that a scale can use, opened once."""

from functools import cached_property

from derainbench.datasets.assets import assets
from derainbench.datasets.catalogue import SplitName, Task
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.selection import Selection, select
from derainbench.datasets.splits import Dataset, Split
from derainbench.datasets.store import check_known, is_available, open_dataset
from derainbench.plan.measurements import TestImages
from derainbench.plan.settings import Settings


class Inventory:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._datasets: dict[str, Dataset] = {}
        self._selections: dict[str, Selection] = {}
        self._images: dict[str, TestImages] = {}
        further = [name for names in settings.further_tests.values() for name in names]
        for name in [*further, *settings.photos, *settings.fallback_training.values()]:
            check_known(name)

    def split(self, name: str | None, split: SplitName) -> Split | None:
        if name is None or not is_available(name) or (self._settings.synthetic and name not in DEMO_SETS):
            return None
        if name not in self._datasets:
            self._datasets[name] = open_dataset(name)
        return self._datasets[name].splits.get(split)

    def training_set(self, candidates: list[str | None], task: Task) -> str | None:
        """The first of the papers' sets that is here, or else the scale's stand-in."""
        names = [*candidates, self._settings.fallback_training.get(task)]
        return next((name for name in names if self.split(name, "train")), None)

    def selection(self, name: str) -> Selection:
        if name not in self._selections:
            split = self.split(name, "train")
            assert split is not None
            self._selections[name] = select(split, keep_leaks=self._settings.keep_leaks)
        return self._selections[name]

    def test_images(self, name: str) -> TestImages | None:
        split = self.split(name, "test")
        return self._images.setdefault(name, TestImages(name, split, split.pairs)) if split else None

    def validation_images(self, training_set: str) -> TestImages:
        selection, name = self.selection(training_set), f"{training_set}-validation"
        return self._images.setdefault(name, TestImages(name, selection.split, selection.validation))

    @cached_property
    def has_biqi(self) -> bool:
        return assets()["biqi"].is_imported
