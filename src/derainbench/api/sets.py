"""A data set for PyTorch's DataLoader."""

from collections.abc import Sequence

from torch import Tensor
from torch.utils.data import Dataset

from derainbench.datasets.catalogue import SplitName
from derainbench.datasets.pairs import Pair
from derainbench.datasets.store import open_dataset
from derainbench.ops.tensors import to_tensor


class PairDataset(Dataset[tuple[Tensor, ...]]):
    """Each item is (degraded, truth), or (degraded,) in a set without truth: 3 x H x W floats in [0, 1]."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        self.names = [pair.name for pair in pairs]

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        return tuple(to_tensor(pixels)[0].contiguous() for pixels in self._pairs[index].read() if pixels is not None)


def dataset(name: str, split: SplitName = "test") -> PairDataset:
    """The whole split of an imported set or a demo set. Files are read as they are asked for."""
    return PairDataset(open_dataset(name).split(split).pairs)
