"""FECNet (Huang et al., ECCV 2022): one network corrects the Fourier amplitude, a second the phase."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.spectrum_conv import SpectrumConv
from derainbench.ops.fourier import inverse_real_fft, real_fft
from derainbench.ops.layers.spectrum import amplitude_and_phase, from_amplitude_and_phase
from derainbench.ops.precision import at_least_float32

_SLOPE = 0.1


class FECNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.AmplitudeNet, self.PhaseNet = _AmplitudeNet(), _PhaseNet()

    def _estimates(self, images: Tensor) -> tuple[Tensor, Tensor]:
        size = [int(side) for side in images.shape[2:]]
        images = _resized(images, [side + -side % 4 for side in size])
        first = self.AmplitudeNet(images)
        rebuilt = _image(_polar(first)[0], _polar(images)[1], images.shape[3]).to(first.dtype)
        second = images + self.PhaseNet(torch.cat([first, rebuilt], dim=1), (first - images).detach())
        return _resized(first, size), _resized(second, size)

    def forward(self, images: Tensor) -> Tensor:
        return self._estimates(images)[1]

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        (first, second), (amplitude, phase), l1 = self._estimates(images), _polar(target), functional.l1_loss
        spectral = l1(_polar(first)[0], amplitude) + l1(_polar(second)[1], phase)
        return l1(second, target) + 0.5 * l1(first, target) + 0.1 * spectral


def _resized(images: Tensor, size: list[int]) -> Tensor:
    return images if list(images.shape[2:]) == size else functional.interpolate(images, size, mode="bilinear")


def _polar(images: Tensor) -> list[Tensor]:
    return [part.permute(0, 3, 1, 2) for part in amplitude_and_phase(images.permute(0, 2, 3, 1))]


def _image(amplitude: Tensor, phase: Tensor, width: int) -> Tensor:
    return from_amplitude_and_phase(amplitude.permute(0, 2, 3, 1), phase.permute(0, 2, 3, 1), width).permute(0, 3, 1, 2)


class _SpatialUnit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = nn.Sequential(conv(width, width), nn.LeakyReLU(_SLOPE), conv(width, width), nn.LeakyReLU(_SLOPE))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.block(features)


class _FrequencyUnit(nn.Module):
    def __init__(self, width: int, on_phase: bool) -> None:
        super().__init__()
        self.on_phase = on_phase
        self.process = nn.Sequential(SpectrumConv(width, width, 1), nn.LeakyReLU(_SLOPE), SpectrumConv(width, width, 1))

    def forward(self, spectrum: Tensor) -> Tensor:
        amplitude, phase = spectrum.abs(), spectrum.angle()
        amplitude, phase = (amplitude, self.process(phase)) if self.on_phase else (self.process(amplitude), phase)
        return torch.complex(amplitude * phase.cos(), amplitude * phase.sin())


class _Block(nn.Module):
    """A spatial and a frequency path that exchange what they have found."""

    def __init__(self, width: int, on_phase: bool = False) -> None:
        super().__init__()
        self.fpre, self.cat = conv(width, width, 1), conv(2 * width, width, 1)
        self.spatial_process1, self.spatial_process2 = _SpatialUnit(width), _SpatialUnit(width)
        self.frequency_process1, self.frequency_process2 = (_FrequencyUnit(width, on_phase) for _ in range(2))
        self.frequency_spatial, self.spatial_frequency = conv(width, width), conv(width, width)

    def forward(self, features: Tensor) -> Tensor:
        def to_maps(spectrum: Tensor) -> Tensor:
            return inverse_real_fft(spectrum, features.shape[2:]).to(features.dtype)

        spectrum = self.frequency_process1(real_fft(self.fpre(features)))
        spatial = self.spatial_process1(features) + self.frequency_spatial(to_maps(spectrum))
        spectrum = self.frequency_process2(spectrum + real_fft(self.spatial_frequency(spatial)))
        paths = [self.spatial_process2(spatial), to_maps(spectrum)]
        return features + self.cat(torch.cat(paths, dim=1))


class _AmplitudeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv0, self.convout, self.convoutfinal = conv(3, 8, 1), conv(8, 3, 1), conv(3, 3, 1)
        self.conv1, self.conv2, self.conv3, self.conv4, self.conv5 = map(_Block, (8, 16, 24, 16, 8))
        self.downsample1, self.downsample2 = nn.Conv2d(8, 16, 2, 2), nn.Conv2d(16, 24, 2, 2)
        self.up1, self.up2 = nn.ConvTranspose2d(40, 16, 1), nn.ConvTranspose2d(24, 8, 1)
        self.pro = conv(3, 3, 1).requires_grad_(False)  # in the released file, but never run

    def forward(self, images: Tensor) -> Tensor:
        full = self.conv1(self.conv0(images))
        half = self.conv2(self.downsample1(full))
        features = self.conv3(self.downsample2(half))
        for skip, reduce, block in ((half, self.up1, self.conv4), (full, self.up2, self.conv5)):
            features = block(reduce(torch.cat([_resized(features, list(skip.shape[2:])), skip], dim=1)))
        return self.convoutfinal(images + self.convout(features))


class _ContrastGate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.process = nn.Sequential(conv(6, 1), nn.LeakyReLU(_SLOPE), conv(1, 6), nn.Sigmoid())
        self.cat = conv(6, 16, 1)

    def forward(self, images: Tensor) -> Tensor:
        mean = images.mean(dim=(2, 3), keepdim=True)
        variance = at_least_float32(images - mean).square().mean(dim=(2, 3), keepdim=True)
        deviation = variance.clamp_min(1e-12).sqrt().to(images.dtype)
        return self.cat(images * self.process(mean + deviation))


class _Combine(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convmul, self.convadd, self.convfuse = conv(16, 16), conv(16, 16), conv(32, 16, 1)

    def forward(self, features: Tensor, guide: Tensor) -> Tensor:
        return self.convfuse(torch.cat([features, features * self.convmul(guide) + self.convadd(guide)], dim=1))


class _PhaseNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv0, self.trans, self.convout = _ContrastGate(), conv(3, 16, 1), conv(16, 3, 1)
        self.conv1, self.conv2, self.conv3, self.conv4 = (_Block(16, on_phase=True) for _ in range(4))
        self.combine1, self.combine2 = _Combine(), _Combine()

    def forward(self, estimates: Tensor, change: Tensor) -> Tensor:
        guide = self.trans(change)
        features = self.combine1(self.conv1(self.conv0(estimates)), guide)
        return self.convout(self.conv4(self.conv3(self.combine2(self.conv2(features), guide))))
