"""DualCNN (Pan et al., CVPR 2018): a shallow network for structure plus a deep one for detail, on luma."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.pixels import luma
from derainbench.ops.filter_taps import gaussian_kernel
from derainbench.ops.filters import KernelFilter
from derainbench.ops.padding import reflect

_BLUR = KernelFilter(gaussian_kernel(1.0))


class DualCNN(nn.Module):
    def __init__(self, width: int = 64, depth: int = 20) -> None:
        super().__init__()
        self.structure = nn.Sequential(
            nn.Conv2d(1, width, 9), nn.ReLU(), nn.Conv2d(width, width // 2, 1), nn.ReLU(), nn.Conv2d(width // 2, 1, 5)
        )
        layers: list[nn.Module] = []
        for inputs in [1, *[width] * (depth - 2)]:
            layers += [layer := conv(inputs, width, bias=False), nn.ReLU(inplace=True)]
            nn.init.kaiming_normal_(layer.weight, mode="fan_out")
        self.detail = nn.Sequential(*layers, conv(width, 1, bias=False))
        self._start_as_identity()

    @torch.no_grad()
    def _start_as_identity(self) -> None:
        """Nothing else carries the image to the output, and learning to would take a short run's every step."""
        for layer in self.structure[::2]:
            nn.init.dirac_(layer.get_parameter("weight")[:1])
            layer.get_parameter("bias")[0] = 0
        self.detail[-1].get_parameter("weight").mul_(0.01)

    def _parts(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        return self.structure(reflect(grey, 6, 6, 6, 6)), self.detail(grey)

    def forward(self, images: Tensor) -> Tensor:
        structure, detail = self._parts(grey := luma(images))
        return images + (structure + detail - grey)

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        (structure, detail), truth = self._parts(luma(images)), luma(target)
        true_detail = truth - _BLUR(truth)
        return mse_loss(structure + detail, truth) + 0.01 * (mse_loss(structure, truth) + mse_loss(detail, true_detail))
