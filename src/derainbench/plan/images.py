"""The images that a job scores."""

from dataclasses import dataclass
from functools import cached_property

from derainbench.datasets.editions import edition_label
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.datasets.store import title
from derainbench.support.digests import digest


@dataclass(frozen=True, eq=False)
class ScoredImages:
    """A test split, the part of one that a training set does not show, or the held-out scenes of a training split."""

    name: str
    split: Split
    pairs: tuple[Pair, ...]
    title: str
    note: str = ""  # which of a test split's images are left out, and why

    @classmethod
    def whole(cls, split: Split) -> ScoredImages:
        return cls(split.dataset, split, split.pairs, title(split.dataset))

    @cached_property
    def digest(self) -> str:
        return digest([(pair.name, self.split.pair_digests[pair.name]) for pair in self.pairs])

    @cached_property
    def edition(self) -> str:
        return edition_label(self.split)

    @cached_property
    def scenes(self) -> dict[str, str]:
        return {pair.name: self.split.scenes[pair.name] for pair in self.pairs}
