"""Fourmer (Zhou et al., ICML 2023), as released: blocks that join a spatial path and a Fourier path."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.spectrum_conv import SpectrumConv
from derainbench.ops.fourier import inverse_real_fft, real_fft
from derainbench.ops.padding import reflect

_SLOPE = 0.1
_SMALLEST_SIDE = 8  # The coarsest level needs more than one value to normalise.


class _Frame(nn.Module):
    def __init__(self, width: int, process: nn.Module) -> None:
        super().__init__()
        self.extract, self.process, self.recons = conv(3, width, 1), process, conv(width, 3, 1)

    def forward(self, images: Tensor) -> Tensor:
        height, width = map(int, images.shape[2:])
        features = self.extract(reflect(images, 0, max(0, _SMALLEST_SIDE - height), 0, max(0, _SMALLEST_SIDE - width)))
        return self.recons(features + self.process(features))[..., :height, :width]


class Fourmer(_Frame):
    """The form for rain: a row of blocks at full size."""

    def __init__(self, width: int = 32, depth: int = 20) -> None:
        if width < 4 or width % 2:
            raise ValueError("width must be even and at least 4")
        body = nn.Sequential(*(_block(width) for _ in range(depth)))
        super().__init__(width, _named(conv0=conv(width, width), body=body, convout=conv(width, width)))


class LowLightFourmer(_Frame):
    def __init__(self) -> None:
        super().__init__(8, _ThreeLevels())


class _ThreeLevels(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv0, self.convout = conv(8, 8), conv(8, 8)
        self.conv1, self.conv2, self.conv3, self.conv4, self.conv5 = map(_block, (8, 16, 24, 16, 8))
        self.downsample1, self.downsample2 = nn.Conv2d(8, 16, 2, 2), nn.Conv2d(16, 24, 2, 2)
        self.up1, self.up2 = nn.ConvTranspose2d(40, 16, 1), nn.ConvTranspose2d(24, 8, 1)

    def forward(self, features: Tensor) -> Tensor:
        full = self.conv1(self.conv0(features))
        half = self.conv2(self.downsample1(full))
        features = self.conv3(self.downsample2(half))
        for skip, reduce, block in ((half, self.up1, self.conv4), (full, self.up2, self.conv5)):
            enlarged = functional.interpolate(features, skip.shape[2:], mode="bilinear")
            features = block(reduce(torch.cat([enlarged, skip], dim=1)))
        return self.convout(features)


def _named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def _block(width: int) -> nn.Sequential:
    """The first fusion mixes neighbouring frequencies, and the second mixes channels."""
    return _named(spa=_Fusion(width, size=3, groups=width), cha=_Fusion(width, size=1, groups=1))


class _Fusion(nn.Module):
    def __init__(self, width: int, size: int, groups: int) -> None:
        super().__init__()
        self.spatial_process = _named(block=_Coupling(width // 2))
        self.frequency_process = _FrequencyPath(width, size, groups)
        self.frequency_spatial, self.cat = conv(width, width, size), conv(2 * width, width, size)

    def forward(self, features: Tensor) -> Tensor:
        paths = [features + self.spatial_process(features), self.frequency_spatial(self.frequency_process(features))]
        return features + self.cat(torch.cat(paths, dim=1))


class _FrequencyPath(nn.Module):
    def __init__(self, width: int, size: int, groups: int) -> None:
        super().__init__()

        def two_layers() -> nn.Sequential:
            first, second = (SpectrumConv(width, width, size, padding=size // 2, groups=groups) for _ in range(2))
            return nn.Sequential(first, nn.LeakyReLU(_SLOPE), second)

        self.processreal, self.processimag = two_layers(), two_layers()

    def forward(self, features: Tensor) -> Tensor:
        spectrum = real_fft(features)
        spectrum = torch.complex(self.processreal(spectrum.real), self.processimag(spectrum.imag))
        return inverse_real_fft(spectrum, features.shape[2:]).to(features.dtype)


class _Coupling(nn.Module):
    """An invertible layer: each half of the channels is changed by a function of the other."""

    def __init__(self, half: int) -> None:
        super().__init__()
        self.F, self.G, self.H = (_HalfNormUnit(half) for _ in range(3))

    def forward(self, features: Tensor) -> Tensor:
        first, second = features.chunk(2, dim=1)
        first = first + self.F(second)
        gain = torch.exp(0.8 * (2 * self.H(first).sigmoid() - 1))
        return torch.cat([first, second * gain + self.G(first)], dim=1)


class _HalfNormUnit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_1, self.conv_2, self.identity = conv(width, width), conv(width, width), conv(width, width, 1)
        self.norm = nn.GroupNorm(width // 2, width // 2)  # an instance norm that also takes an empty batch

    def forward(self, features: Tensor) -> Tensor:
        hidden, count = self.conv_1(features), self.norm.num_channels
        hidden = functional.leaky_relu(torch.cat([self.norm(hidden[:, :count]), hidden[:, count:]], dim=1), _SLOPE)
        return self.identity(features) + functional.leaky_relu(self.conv_2(hidden), _SLOPE)
