"""SNR-Aware (Xu et al., CVPR 2022): convolutions where the signal is strong, and attention where noise drowns it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.pixels import luma
from derainbench.ops.padding import on_any_batch, reflect
from derainbench.ops.precision import at_least_float32

_PATCH, _HEADS = 4, 8


class SNRAware(nn.Module):
    """Sides must be multiples of 16."""

    def __init__(self, width: int = 64, layers: int = 6) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            [_leaky(conv(3, width)), *(_leaky(conv(width, width, stride=2)) for _ in range(2))]
        )
        self.before, self.after = _Residual(width), _Residual(width)
        self.short_range = nn.Sequential(*(_Residual(width) for _ in range(layers)))
        self.long_range = nn.ModuleList(_AttentionLayer(width * _PATCH**2) for _ in range(layers))
        self.decoder = nn.ModuleList(_leaky(conv(2 * width, 4 * width), nn.PixelShuffle(2)) for _ in range(2))
        self.decoder.append(_leaky(conv(2 * width, width)))
        self.head = conv(width, 3)

    def forward(self, images: Tensor) -> Tensor:
        return on_any_batch(lambda batch: self.guided(batch, signal_to_noise(batch).to(batch.dtype)), images)

    def guided(self, images: Tensor, strength: Tensor) -> Tensor:
        """`strength` is a map in [0, 1] of the images' size."""
        features, skips = images, []
        for layer in self.encoder:
            skips.append(features := layer(features))
        features, strength = self.before(features), strength[..., ::4, ::4]

        patches, trusted = functional.pixel_unshuffle(features, _PATCH), functional.avg_pool2d(strength, _PATCH) > 0.5
        tokens = patches.flatten(2).mT
        for layer in self.long_range:
            tokens = layer(tokens, trusted.flatten(2)[:, None])
        far = functional.pixel_shuffle(tokens.mT.unflatten(2, patches.shape[2:]), _PATCH)

        features = self.after(far * (1 - strength) + self.short_range(features) * strength)
        for layer in self.decoder:
            features = layer(torch.cat([features, skips.pop()], dim=1))
        return images + self.head(features)


def signal_to_noise(images: Tensor) -> Tensor:
    """The blurred luma over what the blur removed, as a share of its largest value in each image."""
    grey = luma(at_least_float32(images))
    signal = functional.avg_pool2d(reflect(grey, 2, 2, 2, 2), 5, stride=1)
    ratio = signal / ((grey - signal).abs() + 1e-4)
    return (ratio / (ratio.amax(dim=(2, 3), keepdim=True) + 1e-4)).clamp(0, 1)


def _leaky(*layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(*layers, nn.LeakyReLU(0.1))


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        first, second = conv(width, width), conv(width, width)
        super().__init__(first, nn.ReLU(), second)
        for layer in (first, second):  # as released: a tenth of He's values
            nn.init.kaiming_normal_(layer.weight).data.mul_(0.1)
            nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class _AttentionLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, 1e-6)
        self.projections = nn.ModuleList(nn.Linear(width, width // 2, bias=False) for _ in range(3))
        self.merge = nn.Linear(width // 2, width, bias=False)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width, 1e-6), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, trusted: Tensor) -> Tensor:
        """Attends to the trusted tokens or, where there are none, to all alike."""
        normal, any_trusted = self.norm(tokens), trusted.amax(dim=3, keepdim=True)
        query, key, value = (layer(normal).unflatten(2, (_HEADS, -1)).transpose(1, 2) for layer in self.projections)
        mixed = functional.scaled_dot_product_attention(query * any_trusted, key, value, trusted == any_trusted)
        tokens = tokens + self.merge(mixed.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(tokens)
