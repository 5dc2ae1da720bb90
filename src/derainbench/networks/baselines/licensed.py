"""Restormer and MPRNet. Their licence is non-commercial, so they come from an optional package."""

from typing import Any

from spandrel_extra_arches.architectures import MPRNet as mprnet_package
from spandrel_extra_arches.architectures.Restormer import Restormer
from torch import Tensor

__all__ = ["MPRNet", "Restormer"]


class MPRNet(mprnet_package.MPRNet):
    def forward(self, images: Tensor) -> Any:
        """In training, every stage's estimate."""
        stages = super().forward(images)
        return stages if self.training else stages[0]
