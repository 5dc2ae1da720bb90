"""SSIM as a loss, for recipes and for the networks that have a loss of their own."""

import torch
from torch import Tensor
from torch.nn import functional


def gaussian_taps(sigma: float, radius: int, like: Tensor) -> Tensor:
    offsets = torch.arange(-radius, radius + 1, device=like.device).to(torch.promote_types(like.dtype, torch.float32))
    return torch.softmax(-(offsets**2) / (2 * sigma**2), dim=0)


def blur(images: Tensor, taps: Tensor, padding: str) -> Tensor:
    radius, channels = len(taps) // 2, images.shape[1]
    blurred = functional.pad(images, (radius,) * 4, mode=padding)
    for shape in ((-1, 1), (1, -1)):
        blurred = functional.conv2d(blurred, taps.to(images).view(shape).repeat(channels, 1, 1, 1), groups=channels)
    return blurred


def negative_ssim(output: Tensor, target: Tensor) -> Tensor:
    """With zero padding, as in PReNet's training. Scores use `metrics.fidelity`."""
    moments = torch.cat([output, target, output * target, output**2 + target**2], dim=1)
    x, y, xy, squares = blur(moments, gaussian_taps(1.5, 5, target), "constant").chunk(4, dim=1)
    luminance = (2 * x * y + 1e-4) / (x * x + y * y + 1e-4)
    return -(luminance * (2 * (xy - x * y) + 9e-4) / (squares - x * x - y * y + 9e-4)).mean()
