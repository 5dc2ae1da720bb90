"""IR-SDE (Luo et al., ICML 2023): a process that decays from the clean image to the rainy one, run backwards."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv
from derainbench.ops.constants import kept
from derainbench.ops.padding import reflect_to_multiple
from derainbench.ops.precision import at_least_float32

_NOISE = 10 / 255  # the deviation at which the process settles
_LEFT_AT_END = 0.005  # of the difference between the clean image and the rainy one
_HEADS, _HEAD_WIDTH = 4, 32


class IRSDE(nn.Module):
    """A state is held as its difference from the rainy image. Every image gets the same draws, made from `seed`."""

    def __init__(self, width: int = 64, depth: int = 4, sampling_steps: int = 100, seed: int = 0) -> None:
        super().__init__()
        if width < 4 or width % 2 or depth < 1 or sampling_steps < 1:
            raise ValueError("width must be even and 4 or more, and depth and sampling_steps 1 or more")
        self.predictor = NoisePredictor(width, depth)
        self.sampling_steps, self.seed = sampling_steps, seed

    def forward(self, images: Tensor) -> Tensor:
        generator = None if images.is_meta else torch.Generator(images.device).manual_seed(self.seed)

        def noise() -> Tensor:
            return _NOISE * torch.randn(images.shape[1:], generator=generator, device=images.device)

        state, (rates, _) = noise().expand_as(images), _schedule(self.sampling_steps, images.device)
        for time in torch.arange(self.sampling_steps, 0, -1, device=images.device).split(1):
            state = self._mean_of_previous(state, images, time) + (2 * rates[time]).sqrt() * noise()
        return (images + state).to(images.dtype)

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        """How far a reverse step lands from the likeliest previous state, given the clean image."""
        time = torch.randint(1, self.sampling_steps + 1, images.shape[:1], device=images.device)
        _, shares = _schedule(self.sampling_steps, images.device)
        left, left_before, start = shares[time], shares[time - 1], target - images
        state = left * start + _NOISE * (1 - left**2).sqrt() * torch.randn_like(start)
        decay = left / left_before
        likeliest = (decay * (1 - left_before**2) * state + left_before * (1 - decay**2) * start) / (1 - left**2)
        return functional.l1_loss(self._mean_of_previous(state, images, time), likeliest)

    def _mean_of_previous(self, state: Tensor, images: Tensor, time: Tensor) -> Tensor:
        rate, left = _schedule(self.sampling_steps, images.device)[:, time]
        score = -self.predictor(state.to(images.dtype), images, time) / (_NOISE * (1 - left**2).sqrt())
        return state + rate * (state + 2 * _NOISE**2 * score)


@kept
def _schedule(steps: int, device: torch.device) -> Tensor:
    """Two rows by time, shaped to scale a batch: the paper's theta times dt, and the share of the start still left."""
    cosines = np.cos((np.arange(steps + 2) / (steps + 2) + 0.008) / 1.008 * np.pi / 2)
    thetas = np.append(0, 1 - (cosines[2:] / cosines[0]) ** 2)
    rates = thetas * -np.log(_LEFT_AT_END) / thetas.sum()
    return torch.from_numpy(np.stack([rates, np.exp(-rates.cumsum())])).to(device, torch.float32)[..., None, None, None]


class NoisePredictor(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        widths, clock = [width * 2**level for level in range(depth)], 4 * width
        self.frequencies, self.multiple = width // 2, 2**depth
        self.clock = nn.Sequential(nn.Linear(width, clock), nn.GELU(), nn.Linear(clock, clock), nn.SiLU())
        self.stem = conv(6, width, 7, bias=False)
        self.encoder = nn.ModuleList(_level(w, w, clock) for w in widths)
        self.down = nn.ModuleList(nn.Conv2d(w, 2 * w, 4, 2, 1) for w in widths[:-1])
        self.down.append(conv(widths[-1], bottom := 2 * widths[-1], bias=False))
        self.middle = _level(bottom, bottom, clock)
        self.decoder = nn.ModuleList(_level(3 * w, 2 * w, clock) for w in reversed(widths))
        self.up = nn.ModuleList(nn.Sequential(nn.Upsample(scale_factor=2), conv(2 * w, w)) for w in widths[:0:-1])
        self.up.append(conv(2 * width, width, bias=False))
        self.last, self.head = _Block(2 * width, width, clock), conv(width, 3)

    def forward(self, state: Tensor, images: Tensor, time: Tensor) -> Tensor:
        angles = time[:, None] * 10_000 ** -torch.linspace(0, 1, self.frequencies, device=time.device)
        clock = self.clock(torch.cat([angles.sin(), angles.cos()], dim=1).to(images.dtype))
        features = self.stem(reflect_to_multiple(torch.cat([state, images], dim=1), self.multiple))
        skips = [features]

        def with_skip(features: Tensor) -> Tensor:
            return torch.cat([features, skips.pop()], dim=1)

        for level, down in zip(self.encoder, self.down, strict=True):
            first, second, attention = level.children()
            skips.append(first(features, clock))
            skips.append(attention(second(skips[-1], clock)))
            features = down(skips[-1])
        first, second, attention = self.middle
        features = second(attention(first(features, clock)), clock)
        for level, up in zip(self.decoder, self.up, strict=True):
            first, second, attention = level.children()
            features = up(attention(second(with_skip(first(with_skip(features), clock)), clock)))
        return self.head(self.last(with_skip(features), clock))[..., : images.shape[2], : images.shape[3]]


def _level(inputs: int, outputs: int, clock: int) -> nn.ModuleList:
    return nn.ModuleList([_Block(inputs, outputs, clock), _Block(inputs, outputs, clock), _Attention(outputs)])


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, clock: int) -> None:
        super().__init__()
        self.modulation = nn.Linear(clock, 2 * outputs)
        self.first = conv(inputs, outputs, bias=False)
        self.rest = nn.Sequential(nn.SiLU(), conv(outputs, outputs, bias=False), nn.SiLU())
        self.skip = nn.Identity() if inputs == outputs else conv(inputs, outputs, 1, bias=False)

    def forward(self, features: Tensor, clock: Tensor) -> Tensor:
        scale, shift = self.modulation(clock)[..., None, None].chunk(2, dim=1)
        return self.rest(self.first(features) * (1 + scale) + shift) + self.skip(features)


class _Attention(nn.Module):
    """Linear in the number of pixels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = _HEADS * _HEAD_WIDTH
        self.split = nn.Sequential(nn.LayerNorm(width, bias=False), nn.Linear(width, 3 * inner, bias=False))
        self.merge = nn.Sequential(nn.Linear(inner, width), nn.LayerNorm(width, bias=False))

    def forward(self, features: Tensor) -> Tensor:
        pixels = features.flatten(2).mT
        query, key, value = self.split(pixels).unflatten(2, (3, _HEADS, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        summary = at_least_float32(key.softmax(2).mT @ value) / (pixels.shape[1] * _HEAD_WIDTH**0.5)
        mixed = (query.softmax(3) @ summary.to(query.dtype)).transpose(1, 2).flatten(2)
        return features + self.merge(mixed).mT.unflatten(2, features.shape[2:])
