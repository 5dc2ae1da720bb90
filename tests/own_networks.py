"""Networks as users write them."""

import random

import numpy as np
from torch import nn


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.Tanh(), nn.Conv2d(4, 3, 1))

    def forward(self, images):
        return images - self.body(images)


class Chancy(Plain):
    def forward(self, images):
        if self.training:
            images = nn.functional.dropout(images, 0.1) + 0.01 * (random.random() + np.random.rand())
        return super().forward(images)


class Blocks(nn.Module):
    """Needs sides that are multiples of `side`."""

    def __init__(self, side=8):
        super().__init__()
        self.down, self.up = nn.Conv2d(3, 4, side, side), nn.ConvTranspose2d(4, 3, side, side)

    def forward(self, images):
        output = images - self.up(self.down(images))
        return [output, output / 2] if self.training else output

    def own_loss(self, images, target):
        return (self.up(self.down(images)) - target).abs().mean()


class Switches(Plain):
    def __init__(self, typed: bool = True, optional: bool | None = None, bare=True, unset=None, word="on", **rest):
        super().__init__()
        self.given = {"typed": typed, "optional": optional, "bare": bare, "unset": unset, "word": word, **rest}
