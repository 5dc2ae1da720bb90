"""FreqMamba as its paper describes it. Features are (batch, H, W, channels) throughout."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.mamba import Mamba2d
from derainbench.networks.unet import UNet
from derainbench.ops.layers.convolution import Conv3x3
from derainbench.ops.layers.gating import gated_branches
from derainbench.ops.layers.layer_norm import LayerNorm
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.layers.spectrum import amplitude_and_phase, from_amplitude_and_phase
from derainbench.ops.layers.wavelets import inverse_wavelet_packets, wavelet_packets
from derainbench.ops.precision import without_autocast
from derainbench.scan.orders import band_orders

# Every branch starts this small beside the path that carries its input, so a new network is near the identity.
_QUIET = 0.1


class FreqMamba(UNet):
    """The four switches are the ablations of the paper's Table 2."""

    def __init__(
        self,
        width: int = 48,
        blocks: Sequence[int] = (2, 3, 3, 4, 3, 3, 2),
        states: Sequence[int] = (4, 8, 16, 32, 16, 8, 8),
        fourier: bool = True,
        band: bool = True,
        spatial_mamba: bool = True,
        prior: bool = True,
    ) -> None:
        make_block = partial(FreqSSMBlock, fourier=fourier, band=band, spatial_mamba=spatial_mamba)
        super().__init__(make_block, width, blocks, states, multiple=32)
        self.priors = nn.ModuleList(DegradationPrior(width * 2**i, states[i]) for i in (1, 2, 3) if prior)
        self.head.weight.data *= _QUIET
        # Half of the stem starts as edge filters. Beside the image's brightness, rain is too faint to learn quickly.
        edges = self.stem.weight.data[: width // 2]
        edges.sub_(edges.mean(dim=(2, 3), keepdim=True)).mul_(8)

    def after_downsampling(self, features: Tensor, images: Tensor, level: int) -> Tensor:
        if not self.priors:
            return features
        small = functional.avg_pool2d(images, 2 ** (level + 1)).permute(0, 2, 3, 1)
        return torch.addcmul(features, features, self.priors[level](small).to(features.dtype))


class DegradationPrior(nn.Sequential):
    """The attention map of equation 8."""

    def __init__(self, width: int, states: int) -> None:
        super().__init__(Pointwise(3, width), Mamba2d(width, states, gain=_QUIET))


class FreqSSMBlock(nn.Module):
    def __init__(self, width: int, states: int, fourier: bool, band: bool, spatial_mamba: bool) -> None:
        super().__init__()
        self.norm = LayerNorm(width)
        mixer = Mamba2d(width, states, gain=0.3) if spatial_mamba else Conv3x3(width, width)
        self.spatial = nn.Sequential(Pointwise(width, width), mixer)
        self.band = BandBranch(width, states) if band else None
        self.fourier = FourierBranch(width) if fourier else None
        self.fuse = Pointwise(width * (1 + band + fourier), width)
        self.fuse.weight.data *= _QUIET
        self.fuse.weight.data[:, :width] += torch.eye(width)
        nn.init.zeros_(self.fuse.bias)

    def forward(self, features: Tensor) -> Tensor:
        """Equations 5 to 7."""
        normalised = self.norm(features)
        band = None if self.band is None else self.band(normalised)
        fourier = None if self.fourier is None else self.fourier(features)
        return self.fuse(gated_branches(features, normalised, self.spatial(normalised), band, fourier))


class BandBranch(nn.Module):
    def __init__(self, width: int, states: int) -> None:
        super().__init__()
        self.mamba = Mamba2d(width, states, band_orders, gain=_QUIET)

    def forward(self, features: Tensor) -> Tensor:
        return inverse_wavelet_packets(self.mamba(wavelet_packets(features)))


class FourierBranch(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = Pointwise(width, width)
        self.amplitude = _near_identity(width, lowest=0.0)
        self.phase = _near_identity(width, lowest=-math.pi)

    def forward(self, features: Tensor) -> Tensor:
        amplitude, phase = amplitude_and_phase(self.project(features))
        with without_autocast(features.device):  # Half precision would blur the phase, and overflow the amplitude.
            refined = from_amplitude_and_phase(self.amplitude(amplitude), self.phase(phase), features.shape[2])
        return refined.to(features.dtype)


def _near_identity(width: int, lowest: float) -> nn.Sequential:
    """Two 1 x 1 convolutions around a LeakyReLU, which at first pass values from `lowest` up unchanged.

    Random ones would scramble the phase, and the branch would start as noise.
    """
    first, second = Pointwise(width, width), Pointwise(width, width)
    for layer, shift in ((first, -lowest), (second, lowest)):
        nn.init.eye_(layer.weight)
        nn.init.constant_(layer.bias, shift)
    return nn.Sequential(first, nn.LeakyReLU(0.1, inplace=True), second)
