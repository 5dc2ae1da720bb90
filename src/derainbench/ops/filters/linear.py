"""Convolution with a large kernel, in the frequency domain."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.ops.padding import reflect
from derainbench.ops.tensors import Box, widened

_TILE = 640  # with its margins; a larger transform leaves the cache


class KernelFilter(nn.Module):
    """Convolves with a symmetric kernel, divided by its sum. Borders are reflected."""

    def __init__(self, kernel: np.ndarray) -> None:
        super().__init__()
        self.kernel = kernel / kernel.sum()
        self.reach = len(kernel) // 2
        self._gains: dict[tuple[int, int, torch.dtype], Tensor] = {}

    def forward(self, images: Tensor) -> Tensor:
        height, width = map(int, images.shape[-2:])
        side = fast_length(max(_TILE, 6 * self.reach)) - 2 * self.reach
        if height <= side and width <= side:
            return self._filter_box(images, (slice(0, height), slice(0, width)))
        filtered = torch.empty_like(images, memory_format=torch.contiguous_format)
        for top, left in itertools.product(range(0, height, side), range(0, width, side)):
            box = slice(top, min(height, top + side)), slice(left, min(width, left + side))
            filtered[..., *box] = self._filter_box(images, box)
        return filtered

    def _filter_box(self, images: Tensor, box: Box) -> Tensor:
        reach, (height, width) = self.reach, (span.stop - span.start for span in box)
        outer, inner = widened(box, reach, *map(int, images.shape[-2:]))
        region = images[..., *outer].to(torch.promote_types(images.dtype, torch.float32))
        rows, columns = fast_length(height + 2 * reach), fast_length(width + 2 * reach)
        top, left = (reach - span.start for span in inner)
        padded = reflect(region, top, rows - region.shape[-2] - top, left, columns - region.shape[-1] - left)
        spectrum = torch.fft.rfft2(padded)
        spectrum *= self._gain(rows, columns, spectrum.dtype).to(spectrum.device)
        filtered = torch.fft.irfft2(spectrum, s=(rows, columns))
        return filtered[..., reach : reach + height, reach : reach + width].to(images.dtype)

    def untraced_macs(self, height: int, width: int) -> float:
        """Two real FFTs and a product, for three channels."""
        points = fast_length(height + 2 * self.reach) * fast_length(width + 2 * self.reach)
        return 3 * points * (2.5 * math.log2(points) + 1)

    @torch.inference_mode(False)
    def _gain(self, rows: int, columns: int, dtype: torch.dtype) -> Tensor:
        if (rows, columns, dtype) not in self._gains:
            if sum(gain.numel() for gain in self._gains.values()) > 2**22:
                self._gains.clear()
            offsets = np.arange(-self.reach, self.reach + 1)
            down = np.cos(2 * np.pi * np.outer(np.fft.fftfreq(rows), offsets))
            across = np.cos(2 * np.pi * np.outer(offsets, np.fft.rfftfreq(columns)))
            self._gains[rows, columns, dtype] = torch.from_numpy(down @ self.kernel @ across).to(dtype)
        return self._gains[rows, columns, dtype]


def fast_length(size: int) -> int:
    """The next size at which FFTs are quick."""
    return min(odd << max(0, (-(-size // odd) - 1).bit_length()) for odd in (1, 3, 5, 7, 9, 15))
