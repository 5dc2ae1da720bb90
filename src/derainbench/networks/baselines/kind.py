"""KinD (Zhang et al., ACM Multimedia 2019) and KinD++ (IJCV 2021). They differ in how they restore the reflectance."""

import itertools
import sys

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import l1_loss, mse_loss

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.pixels import luma
from derainbench.networks.baselines.retinex import (
    FIXED_RATIO,
    FLOOR,
    leaky_chain,
    mean_ratio,
    slopes,
    square_and_ssim_loss,
    with_ratio,
)
from derainbench.networks.similarity import blur, gaussian_taps


class _Stretch(nn.Module):
    """Each image, from its own minimum to its maximum. As a base filter, it serves patches and tiles too."""

    reach = sys.maxsize

    def forward(self, images: Tensor) -> Tensor:
        low, high = images.amin(dim=(1, 2, 3), keepdim=True), images.amax(dim=(1, 2, 3), keepdim=True)
        return (images - low) / (high - low).clamp_min(1e-3)


class KinD(nn.Module):
    _equal_reflectance = 0.01  # its weight in the loss

    def __init__(self, width: int = 32, ratio: float = FIXED_RATIO) -> None:
        super().__init__()
        self.ratio, self.base_filter = ratio, _Stretch()
        self.decompose, self.restore = _Decomposition(width), self._restoration(width)
        self.adjust = nn.Sequential(*leaky_chain(2, width, width, width, 1), nn.Sigmoid())

    def _restoration(self, width: int) -> nn.Module:
        return _URestoration(width)

    def forward(self, images: Tensor, stretched: Tensor | None = None, truth: Tensor | None = None) -> Tensor:
        """The authors' script for photos or, given the truth, their script for LOL."""
        stretched = self.base_filter(images) if stretched is None else stretched
        reflectance, light = self.decompose(stretched)
        restored = self.restore(reflectance, light)
        if truth is not None:
            ratio = self._ratio(restored, light, *self.decompose(self.base_filter(truth)))
            return restored * self.adjust(with_ratio(light, ratio))
        red, green, blue = reflectance.split(1, dim=1)
        grey = blur(0.2125 * red + 0.7154 * green + 0.0721 * blue, gaussian_taps(3, 12, images), "replicate")
        # Dark reflectance is darkened further, and what was well lit stays as it was.
        enhanced = self._relit(restored * (2 * grey).clamp(max=1).sqrt(), light)
        return light * stretched + (1 - light) * enhanced

    def _ratio(self, restored: Tensor, light: Tensor, true_reflectance: Tensor, true_light: Tensor) -> Tensor:
        return mean_ratio(true_light, light)

    def _relit(self, reflectance: Tensor, light: Tensor) -> Tensor:
        return reflectance * self.adjust(with_ratio(light, self.ratio))

    def own_loss(self, images: Tensor, stretched: Tensor | None = None, *, target: Tensor) -> Tensor:
        """The authors train the three parts in turn, so no gradient passes from one to another."""
        stretched = self.base_filter(images) if stretched is None else stretched
        dark, bright = self.decompose(stretched), self.decompose(target)
        loss = _decomposition_loss(stretched, *dark) + _decomposition_loss(target, *bright)
        loss = loss + self._equal_reflectance * l1_loss(dark[0], bright[0])
        for both in map(torch.add, _stretched_slopes(dark[1]), _stretched_slopes(bright[1]), strict=True):
            loss = loss + 0.2 * (both * torch.exp(-10 * both)).mean()

        reflectance, light, true_reflectance, true_light = (layer.detach() for layer in (*dark, *bright))
        loss = loss + self._restoration_loss(self.restore(reflectance, light), true_reflectance)
        for given, wanted in ((light, true_light), (true_light, light)):
            adjusted = self.adjust(with_ratio(given, mean_ratio(wanted, given)))
            loss = loss + (mse_loss(adjusted, wanted) + _slope_loss(adjusted, wanted)) / 2
        return loss

    def _restoration_loss(self, restored: Tensor, wanted: Tensor) -> Tensor:
        return square_and_ssim_loss(restored, wanted) + _slope_loss(luma(restored), luma(wanted))


class KinDPlusPlus(KinD):
    _equal_reflectance = 0.009

    def _restoration(self, width: int) -> nn.Module:
        return _AttentionRestoration(width)

    def _ratio(self, restored: Tensor, light: Tensor, true_reflectance: Tensor, true_light: Tensor) -> Tensor:
        shortfall = mean_ratio(true_reflectance, restored)
        return mean_ratio(true_light, light) + torch.where(shortfall >= 1.1, shortfall, 0)

    def _relit(self, reflectance: Tensor, light: Tensor) -> Tensor:
        """The authors' script for photos leaves the adjusted light out."""
        return reflectance

    def _restoration_loss(self, restored: Tensor, wanted: Tensor) -> Tensor:
        return square_and_ssim_loss(restored, wanted)


def _stretched_slopes(images: Tensor) -> list[Tensor]:
    """To [0, 1], over the batch. The step to black at the border sets the scale, so a flat image has flat slopes."""
    found = slopes(functional.pad(images, (0, 1, 0, 1)))
    return [(slope - slope.amin()) / (slope.amax() - slope.amin() + FLOOR) for slope in found]


def _slope_loss(found: Tensor, wanted: Tensor) -> Tensor:
    down, across = map(mse_loss, _stretched_slopes(found), _stretched_slopes(wanted), strict=True)
    return down + across


def _decomposition_loss(images: Tensor, reflectance: Tensor, light: Tensor) -> Tensor:
    """The light should be smooth, except where the image has an edge."""
    edges = (slope.clamp_min(0.01) for slope in _stretched_slopes(luma(images)))
    down, across = map(torch.div, _stretched_slopes(light), edges, strict=True)
    return l1_loss(reflectance * light, images) + 0.15 * (down.mean() + across.mean())


def _pooled(features: Tensor, factor: int) -> Tensor:
    """Rounds the size up, as TensorFlow does, so any size works."""
    return functional.max_pool2d(features, factor, ceil_mode=True)


def _cut_like(features: Tensor, other: Tensor) -> Tensor:
    return features[..., : other.shape[2], : other.shape[3]]


class _UNet(nn.Module):
    def __init__(self, inputs: int, widths: list[int], depth: int) -> None:
        """Each level has `depth` convolutions."""
        super().__init__()
        steps = itertools.pairwise([inputs, *widths])
        self.down = nn.ModuleList(leaky_chain(before, *[width] * depth) for before, width in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2, bias=False) for width in widths[-2::-1])
        self.merge = nn.ModuleList(leaky_chain(2 * width, *[width] * depth) for width in widths[-2::-1])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The first level's features, on the way down and on the way up."""
        levels: list[Tensor] = []
        for down in self.down:
            levels.append(down(_pooled(levels[-1], 2) if levels else images))
        features = levels[-1]
        for up, merge, skip in zip(self.up, self.merge, levels[-2::-1], strict=True):
            features = merge(torch.cat([_cut_like(up(features), skip), skip], dim=1))
        return levels[0], features


class _Decomposition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body, self.shallow = _UNet(3, [width, 2 * width, 4 * width], depth=1), leaky_chain(width, width)
        self.to_reflectance, self.to_light = conv(width, 3, 1), conv(2 * width, 1, 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        first, last = self.body(images)
        light = self.to_light(torch.cat([self.shallow(first), last], dim=1))
        return self.to_reflectance(last).sigmoid(), light.sigmoid()


class _URestoration(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body, self.exit = _UNet(4, [width * 2**level for level in range(5)], depth=2), conv(width, 3)

    def forward(self, reflectance: Tensor, light: Tensor) -> Tensor:
        return self.exit(self.body(torch.cat([reflectance, light], dim=1))[1]).sigmoid()


class _AttentionRestoration(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        features = 3
        self.chains, self.attentions = nn.ModuleList(), nn.ModuleList()
        for middle, last in ((1, 2), (4, 8), (16, 8), (4, 2)):
            self.chains.append(leaky_chain(features, middle * width, features := last * width))
            self.attentions.append(_LightAttention(features))
        self.exit = nn.Sequential(*leaky_chain(features, width), conv(width, 3), nn.Sigmoid())

    def forward(self, features: Tensor, light: Tensor) -> Tensor:
        for chain, attention in zip(self.chains, self.attentions, strict=True):
            features = attention(chain(features), light)
        return self.exit(features)


class _LightAttention(nn.Module):
    """Weighs the features by the light, and then looks at them at three scales."""

    def __init__(self, width: int) -> None:
        super().__init__()

        def branch(size: int, halvings: int) -> nn.Sequential:
            norm = nn.BatchNorm2d(width, eps=1e-3)
            up = [layer for _ in range(halvings) for layer in (nn.ConvTranspose2d(width, width, 2, 2), nn.ReLU())]
            return nn.Sequential(conv(width, width, size), nn.ReLU(), norm, nn.ReLU(), *up)

        self.gate, self.reduce = conv(1, 1, bias=False), conv(4 * width, width, 1)
        self.whole, self.halved, self.quartered = branch(3, 0), branch(3, 1), branch(1, 2)

    def forward(self, features: Tensor, light: Tensor) -> Tensor:
        features = features * self.gate(light).sigmoid()
        scales = features, self.whole(features), self.halved(_pooled(features, 2)), self.quartered(_pooled(features, 4))
        return self.reduce(torch.cat([_cut_like(scale, features) for scale in scales], dim=1)).relu()
