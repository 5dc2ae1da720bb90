"""Restormer and MPRNet. Their licence is non-commercial, so they come from an optional package."""

from typing import Any

from spandrel_extra_arches.architectures import MPRNet as mprnet_package
from spandrel_extra_arches.architectures import Restormer as restormer_package
from torch import Tensor

from derainbench.ops.padding import reflect_to_multiple


class Restormer(restormer_package.Restormer):
    def forward(self, images: Tensor) -> Tensor:
        return super().forward(reflect_to_multiple(images, 8))[..., : images.shape[2], : images.shape[3]]


class MPRNet(mprnet_package.MPRNet):
    def forward(self, images: Tensor) -> Any:
        """In training, every stage's estimate."""
        stages = super().forward(reflect_to_multiple(images, 8))
        cropped = [stage[..., : images.shape[2], : images.shape[3]] for stage in stages]
        return cropped if self.training else cropped[0]
