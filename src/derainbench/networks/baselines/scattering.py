"""Dehazing by inverting the scattering model: the dark channel prior, and DehazeNet."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.pixels import luma
from derainbench.ops.filters.edge_preserving import jointly_guided
from derainbench.ops.padding import reflect


def _airlight(images: Tensor, haziness: Tensor, share: float) -> Tensor:
    """The colour of the brightest pixel among the haziest ones."""
    count = max(1, int(share * int(images.shape[2] * images.shape[3])))
    haziest = haziness.flatten(2).topk(count).indices
    brightest = haziest.gather(2, luma(images).flatten(2).gather(2, haziest).argmax(dim=2, keepdim=True))
    return images.flatten(2).gather(2, brightest.expand(-1, 3, 1)).unsqueeze(3)


def _dehazed(images: Tensor, transmission: Tensor, airlight: Tensor, floor: float) -> Tensor:
    smooth = jointly_guided(luma(images), transmission, radius=50, epsilon=1e-3)
    return (images - airlight) / smooth.clamp_min(floor) + airlight


class DarkChannelPrior(nn.Module):
    """He, Sun and Tang, with a guided filter in place of soft matting."""

    def forward(self, images: Tensor) -> Tensor:
        def dark_channel(values: Tensor) -> Tensor:
            return -functional.max_pool2d(-values.amin(dim=1, keepdim=True), 15, 1, 7)

        airlight = _airlight(images, dark_channel(images), 0.001)
        return _dehazed(images, 1 - 0.95 * dark_channel(images / airlight.clamp_min(1e-6)), airlight, floor=0.1)


class DehazeNet(nn.Module):
    """Cai et al., TIP 2016."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.ip = _MirroredConv(3, 16, 5), _MirroredConv(48, 1, 6)
        self.conv3x3, self.conv5x5, self.conv7x7 = (_MirroredConv(4, 16, size) for size in (3, 5, 7))
        nn.init.constant_(self.ip.get_parameter("bias"), 0.5)

    def forward(self, images: Tensor) -> Tensor:
        maxout = self.conv1(images - 0.5).unflatten(1, (4, 4)).amax(dim=2)
        scales = torch.cat([layer(maxout) for layer in (self.conv3x3, self.conv5x5, self.conv7x7)], dim=1)
        transmission = self.ip(functional.max_pool2d(scales, 7, 1, 3)).clamp(0, 1)
        # The released program has no floor. This one only keeps the division finite.
        return _dehazed(images, transmission, _airlight(images, -transmission, 0.01), floor=1e-4)


class _MirroredConv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        before, after = (self.kernel_size[0] - 1) // 2, self.kernel_size[0] // 2
        return super().forward(reflect(features, before, after, before, after, repeat_edge=True))
