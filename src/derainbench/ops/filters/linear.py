"""Convolution with a large kernel, in the frequency domain."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.ops.padding import on_any_batch, reflect
from derainbench.ops.precision import at_least_float32
from derainbench.ops.tensors import Box, widened

_TILE = 640  # with its margins; a larger transform leaves the cache


class KernelFilter(nn.Module):
    """Convolves with a symmetric kernel, divided by its sum. Borders are reflected."""

    def __init__(self, kernel: np.ndarray) -> None:
        super().__init__()
        self.kernel = kernel / kernel.sum()
        self.reach = len(kernel) // 2
        self._gains: dict[tuple[int, int, torch.dtype, torch.device], Tensor] = {}

    def forward(self, images: Tensor) -> Tensor:
        return on_any_batch(self._filter, images)

    def _filter(self, images: Tensor) -> Tensor:
        boxes = self._boxes(*map(int, images.shape[-2:]))
        if len(boxes) == 1:
            return self._filter_box(images, boxes[0])
        filtered = torch.empty_like(images, memory_format=torch.contiguous_format)
        for box in boxes:
            filtered[..., *box] = self._filter_box(images, box)
        return filtered

    def _boxes(self, height: int, width: int) -> list[Box]:
        side = fast_length(max(_TILE, 6 * self.reach)) - 2 * self.reach
        corners = itertools.product(range(0, height, side), range(0, width, side))
        return [(slice(top, min(height, top + side)), slice(left, min(width, left + side))) for top, left in corners]

    def _transform_size(self, box: Box) -> tuple[int, int]:
        rows, columns = (fast_length(span.stop - span.start + 2 * self.reach) for span in box)
        return rows, columns

    def _filter_box(self, images: Tensor, box: Box) -> Tensor:
        reach, (height, width) = self.reach, (span.stop - span.start for span in box)
        outer, inner = widened(box, reach, *map(int, images.shape[-2:]))
        region = at_least_float32(images[..., *outer])
        rows, columns = self._transform_size(box)
        top, left = (reach - span.start for span in inner)
        padded = reflect(region, top, rows - region.shape[-2] - top, left, columns - region.shape[-1] - left)
        spectrum = torch.fft.rfft2(padded)
        spectrum *= self._gain(rows, columns, spectrum.dtype, spectrum.device)
        filtered = torch.fft.irfft2(spectrum, s=(rows, columns))
        return filtered[..., reach : reach + height, reach : reach + width].to(images.dtype)

    def untraced_macs(self, height: int, width: int) -> float:
        """For each tile and each of three channels, two real FFTs and a product."""
        tiles = [math.prod(self._transform_size(box)) for box in self._boxes(height, width)]
        return sum(3 * points * (2.5 * math.log2(points) + 1) for points in tiles)

    def _gain(self, rows: int, columns: int, dtype: torch.dtype, device: torch.device) -> Tensor:
        if torch.compiler.is_compiling():  # Its tensors have no values, so they must not be kept.
            return self._response(rows, columns).to(device, dtype)
        if (key := (rows, columns, dtype, device)) not in self._gains:
            if sum(gain.numel() for gain in self._gains.values()) > 2**22:
                self._gains.clear()
            with torch.inference_mode(False):  # A tensor made during inference could not be used for training later.
                self._gains[key] = self._response(rows, columns).to(device, dtype)
        return self._gains[key]

    def _response(self, rows: int, columns: int) -> Tensor:
        offsets = np.arange(-self.reach, self.reach + 1.0)
        down = np.cos(2 * np.pi * np.outer(np.fft.fftfreq(rows), offsets))
        across = np.cos(2 * np.pi * np.outer(offsets, np.fft.rfftfreq(columns)))
        return torch.from_numpy(down @ self.kernel @ across)


def fast_length(size: int) -> int:
    """The next size at which FFTs are quick."""
    lengths = []
    for length in (1, 3, 5, 7, 9, 15):
        while length < size:
            length *= 2
        lengths.append(length)
    return min(lengths)
