"""Restormer and MPRNet. Their licence is non-commercial, so they come from an optional package."""

from typing import Any

from torch import Tensor

from derainbench.networks.baselines.deferred import importing_spandrel
from derainbench.ops.padding import on_any_batch

with importing_spandrel():
    from spandrel_extra_arches.architectures import MPRNet as mprnet_package
    from spandrel_extra_arches.architectures import Restormer as restormer_package


class Restormer(restormer_package.Restormer):
    def forward(self, images: Tensor) -> Tensor:
        return on_any_batch(super().forward, images)


class MPRNet(mprnet_package.MPRNet):
    def forward(self, images: Tensor) -> Any:
        """In training, every stage's estimate."""
        stages = super().forward(images)
        return stages if self.training else stages[0]
