"""The guided and bilateral filters."""

import math
from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from derainbench.ops.padding import reflect
from derainbench.ops.precision import at_least_float32


class _PlaneFilter(nn.Module):
    """Filters each channel of each image on its own. No gradient passes through it."""

    def filter_plane(self, plane: np.ndarray) -> np.ndarray:
        """With OpenCV, which is the faster on a CPU."""
        raise NotImplementedError

    def filter_tensor(self, images: Tensor) -> Tensor:
        """The same in plain PyTorch, for other devices and for compilers."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        if not images.is_cpu or torch.compiler.is_compiling():
            return self.filter_tensor(at_least_float32(images.detach())).to(images.dtype)
        planes = images.detach().float().contiguous().numpy()
        filtered = np.empty_like(planes)
        for index in np.ndindex(planes.shape[:-2]):
            filtered[index] = self.filter_plane(planes[index])
        return torch.from_numpy(filtered).to(images)


class GuidedFilter(_PlaneFilter):
    """Each channel guides itself, as in DDN."""

    def __init__(self, radius: int = 15, epsilon: float = 1.0) -> None:
        super().__init__()
        self.radius, self.epsilon, self.reach = radius, epsilon, 2 * radius

    def filter_plane(self, plane: np.ndarray) -> np.ndarray:
        def inside(size: int) -> np.ndarray:
            positions = np.arange(size, dtype=plane.dtype)
            return np.minimum(positions, self.radius) + np.minimum(positions[::-1], self.radius) + 1

        def window_mean(values: np.ndarray) -> np.ndarray:
            return cv2.boxFilter(values, -1, window, normalize=False, borderType=cv2.BORDER_CONSTANT) * weight

        window, weight = (2 * self.radius + 1,) * 2, np.outer(*(1 / inside(size) for size in plane.shape))
        return _guided(plane, plane, self.epsilon, window_mean)

    def filter_tensor(self, images: Tensor) -> Tensor:
        return jointly_guided(images, images, self.radius, self.epsilon)

    def untraced_macs(self, height: int, width: int) -> float:
        """Four running sums in two directions, and the arithmetic between them."""
        return 3 * height * width * 16


def jointly_guided(guide: Tensor, planes: Tensor, radius: int, epsilon: float) -> Tensor:
    """The guided filter with a separate guide, on any device and with gradients."""

    def window_mean(values: Tensor) -> Tensor:
        for size, padding in (((2 * radius + 1, 1), (radius, 0)), ((1, 2 * radius + 1), (0, radius))):
            values = nn.functional.avg_pool2d(values, size, 1, padding, count_include_pad=False)
        return values

    # Half precision would lose the variance, which is a difference of near values.
    return _guided(at_least_float32(guide), at_least_float32(planes), epsilon, window_mean).to(planes.dtype)


def _guided[Values: (np.ndarray, Tensor)](
    guide: Values, plane: Values, epsilon: float, window_mean: Callable[[Values], Values]
) -> Values:
    """He, Sun and Tang's filter. Windows at the border average the pixels inside the image."""
    guide_mean = window_mean(guide)
    variance = window_mean(guide * guide) - guide_mean * guide_mean
    mean, covariance = guide_mean, variance
    if plane is not guide:
        mean = window_mean(plane)
        covariance = window_mean(guide * plane) - guide_mean * mean
    slope = covariance / (variance + epsilon)
    return window_mean(slope) * guide + window_mean(mean - slope * guide_mean)


class BilateralFilter(_PlaneFilter):
    """A round window with reflected borders. `sigma_range` is on the 0 to 1 scale."""

    def __init__(self, radius: int = 15, sigma_space: float = 5.0, sigma_range: float = 0.3) -> None:
        super().__init__()
        self.reach, self.sigma_space, self.sigma_range = radius, sigma_space, sigma_range

    def filter_plane(self, plane: np.ndarray) -> np.ndarray:
        return cv2.bilateralFilter(plane, 2 * self.reach + 1, self.sigma_range, self.sigma_space)

    def filter_tensor(self, images: Tensor) -> Tensor:
        reach, (height, width) = self.reach, images.shape[-2:]
        padded = reflect(images, reach, reach, reach, reach)
        total, weights = torch.zeros_like(images), torch.zeros_like(images)
        for down in range(-reach, reach + 1):  # One row of the window at a time.
            half = math.isqrt(reach**2 - down**2)
            across = torch.arange(-half, half + 1, device=images.device, dtype=images.dtype)
            strip = padded[..., reach + down : reach + down + height, reach - half : reach + half + width]
            values = strip.unfold(-1, 2 * half + 1, 1)
            distance = (across**2 + down**2) / self.sigma_space**2
            weight = torch.exp(-(distance + (values - images[..., None]) ** 2 / self.sigma_range**2) / 2)
            total, weights = total + (weight * values).sum(-1), weights + weight.sum(-1)
        return total / weights

    def untraced_macs(self, height: int, width: int) -> float:
        """For each tap: its weight, the weighted sum and the sum of weights."""
        return 3 * height * width * 3 * np.pi * self.reach**2
