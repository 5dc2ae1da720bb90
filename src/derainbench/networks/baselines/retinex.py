"""What URetinex-Net and KinD share. Both split an image into reflectance and light, and brighten the light."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from derainbench.networks.baselines.layers import conv
from derainbench.networks.similarity import negative_ssim
from derainbench.ops.precision import at_least_float32

FIXED_RATIO = 5.0  # of the wanted light to the given one, in the authors' scripts that need no truth
SLOPE = 0.2
FLOOR = 1e-4  # under a divisor


def leaky_chain(*widths: int, size: int = 3) -> nn.Sequential:
    """Convolutions, each followed by a leaky ReLU."""
    pairs = ((conv(*ends, size), nn.LeakyReLU(SLOPE, inplace=True)) for ends in itertools.pairwise(widths))
    return nn.Sequential(*itertools.chain(*pairs))


def mean_ratio(dividend: Tensor, divisor: Tensor) -> Tensor:
    """One value for each image."""
    return (at_least_float32(dividend) / (at_least_float32(divisor) + FLOOR)).mean(dim=(1, 2, 3), keepdim=True)


def with_ratio(light: Tensor, ratio: Tensor | float) -> Tensor:
    return torch.cat([light, (torch.ones_like(light) * ratio).to(light.dtype)], dim=1)


def slopes(images: Tensor) -> list[Tensor]:
    """Down, then across."""
    return [images.diff(dim=axis).abs() for axis in (2, 3)]


def square_and_ssim_loss(found: Tensor, wanted: Tensor) -> Tensor:
    return mse_loss(found, wanted) + 1 + negative_ssim(found, wanted)
