"""AECR-Net (Wu et al., CVPR 2021): a small autoencoder with shared attention and deformable layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import channel_gate, conv
from derainbench.networks.baselines.mirrored import MirroredConv
from derainbench.ops.precision import at_least_float32, without_autocast

_TAPS = 9


class AECRNet(nn.Module):
    """Sides must be multiples of 4."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.stem = nn.Sequential(WhiteningConv(), MirroredConv(3, width, 7), nn.ReLU())
        self.down = nn.ModuleList(nn.Sequential(conv(w, 2 * w, stride=2), nn.ReLU()) for w in (width, 2 * width))
        self.block, self.deformable = _AttentionBlock(4 * width), DeformableConv(4 * width)
        self.mixes = nn.ParameterList(torch.tensor([logit]) for logit in (-1.0, -0.6))
        self.up = nn.ModuleList(
            nn.Sequential(nn.ConvTranspose2d(2 * w, w, 3, 2, 1, output_padding=1), nn.ReLU())
            for w in (2 * width, width)
        )
        self.head = nn.Sequential(MirroredConv(width, 3, 7), nn.Tanh())

    def forward(self, images: Tensor) -> Tensor:
        features, skips = self.stem(images), []
        for down in self.down:
            skips.append(features := down(features))
        for _ in range(6):
            features = self.block(features)
        features = self.deformable(self.deformable(features))
        for up, mix in zip(self.up, self.mixes, strict=True):
            features = up(mix.sigmoid() * skips.pop() + (1 - mix.sigmoid()) * features)
        return self.head(features)


class _AttentionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        squeezed = max(1, width // 8)
        self.first, self.second, self.channel_gate = (
            conv(width, width),
            conv(width, width),
            channel_gate(width, squeezed),
        )
        self.pixel_gate = nn.Sequential(conv(width, squeezed, 1), nn.ReLU(), conv(squeezed, 1, 1), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        change = self.second(features + self.first(features).relu())
        change = change * self.channel_gate(change)
        return features + change * self.pixel_gate(change)


class DeformableConv(nn.Conv2d):
    """A 3 x 3 convolution that moves and weighs each tap, at each pixel (Zhu et al., 2019)."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3)
        self.steering = conv(width, 3 * _TAPS)  # a row and a column for each tap, and then each tap's weight
        for parameter in self.steering.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        height, width = map(int, features.shape[2:])
        shifts, logits = at_least_float32(self.steering(features)).split(2 * _TAPS, dim=1)
        taps, rows, columns = (torch.arange(size, device=features.device) for size in (_TAPS, height, width))
        rows = rows[:, None] + (taps // 3 - 1)[:, None, None] + shifts[:, 0::2]
        columns = columns + (taps % 3 - 1)[:, None, None] + shifts[:, 1::2]
        grid = torch.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], dim=4)
        samples = functional.grid_sample(at_least_float32(features), grid.flatten(1, 2), align_corners=False)
        samples = samples.unflatten(2, (_TAPS, height)) * logits.sigmoid()[:, None]
        return functional.conv2d(
            samples.flatten(1, 2).to(features.dtype), self.weight.flatten(1)[..., None, None], self.bias
        )


class WhiteningConv(nn.Conv2d):
    """A 3 x 3 convolution of colour patches, after removing their mean and correlations (Ye et al., 2020).

    Like batch norm, it trains with the batch's statistics and tests with their running averages.
    """

    mean: Tensor
    whitening: Tensor

    def __init__(self) -> None:
        super().__init__(3, 3, 3, padding=1)
        self.register_buffer("mean", torch.zeros(3 * _TAPS))
        self.register_buffer("whitening", torch.eye(3 * _TAPS))

    def forward(self, images: Tensor) -> Tensor:
        mean, whitening = at_least_float32(self.mean), at_least_float32(self.whitening)
        with without_autocast(images.device):
            if self.training and len(images):
                mean, whitening = _patch_statistics(at_least_float32(images.detach()))
                self.mean.lerp_(mean.to(self.mean.dtype), 0.1)
                self.whitening.lerp_(whitening.to(self.whitening.dtype), 0.1)
            weight = at_least_float32(self.weight).flatten(1) @ whitening
            bias = self.get_parameter("bias") - (weight * mean).sum(dim=1)
            output = functional.conv2d(at_least_float32(images), weight.view_as(self.weight), bias, padding=1)
        return output.to(images.dtype)


def _patch_statistics(images: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and the covariance's inverse square root as five Newton-Schulz steps leave it."""
    patches = functional.unfold(images, 3, padding=1, stride=3).transpose(0, 1).flatten(1)
    identity = torch.eye(len(patches), dtype=patches.dtype, device=patches.device)
    centred = patches - patches.mean(dim=1, keepdim=True)
    covariance = centred @ centred.T / patches.shape[1] + 1e-5 * identity
    root, inverse_root = covariance / covariance.norm(), identity
    for _ in range(5):
        step = (3 * identity - inverse_root @ root) / 2
        root, inverse_root = root @ step, step @ inverse_root
    return patches.mean(dim=1), inverse_root / covariance.norm().sqrt()
