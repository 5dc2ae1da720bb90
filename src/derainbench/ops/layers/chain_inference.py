"""GSDerainNet's inference as one kernel, which carries four rows at a time through all the layers.

Layer by layer, every feature map of a photo would go out to memory and come back. Here each layer runs one row behind
the layer before it, so two windows of a few dozen rows hold all the maps: one the even layers', one the odd layers'.
A layer overwrites only rows that the layer before it has finished reading, and those are its skip connection.
"""

import itertools
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from derainbench.ops.layers.convolution import in_whole_panels, transformed_layers
from derainbench.ops.layers.winograd import POINTS, TILE, TILES, input_to_points, multiply_point, points_to_output
from derainbench.ops.simd.products import PANEL
from derainbench.ops.simd.strided import Strided, row_of, strided
from derainbench.ops.simd.threads import kernel, share
from derainbench.ops.simd.vectors import LANES, Pointer, address, as_scalars, broadcast, inlined, load, scratch, store

_WIDEST_STRIP = 400
_LOWEST_STRIP = 64
_SPARE_ROWS = 48  # A window is this much higher than it must be, so that it seldom has to move down.


def chain_inference(images: Tensor, base: Tensor | None, layers: Any) -> Tensor:
    (batch, _, height, width), threads, depth = images.shape, torch.get_num_threads(), len(layers)
    strips = _strips(batch, height, width, threads)
    parts, columns = min(threads, len(strips)), int(np.ptp(strips[:, 3:], axis=1).max()) + 2 * depth + 8
    windows = images.new_empty(parts, 2, depth + 6 + _SPARE_ROWS, columns, PANEL)
    points = images.new_empty(parts, TILES, TILE)
    base = images.new_zeros(()).expand_as(images) if base is None else base
    output = torch.empty_like(images)
    given = strided(images), strided(base), height, width, *_folded(layers)
    _carry(strips, *given, windows, points, strided(output), parts=parts)
    return output


def _strips(batch: int, height: int, width: int, threads: int) -> np.ndarray:
    """Image, top, bottom, left and right of each. They are cut across only to give each thread as many."""
    across = -(-width // _WIDEST_STRIP)
    down = min(threads // math.gcd(threads, batch * across), -(-height // _LOWEST_STRIP))
    rows, columns = (
        [*itertools.pairwise(size * i // count for i in range(count + 1))]
        for size, count in ((height, down), (width, across))
    )
    return np.array([(image, *y, *x) for image, y, x in itertools.product(range(batch), rows, columns)], np.int64)


def _folded(layers: Any) -> tuple[Tensor, Tensor]:
    """The weights and biases of all layers, with their normalisation folded in, and PANEL channels each."""

    def joined(tensors: Any) -> Tensor:
        return torch.cat([t if t.numel() == PANEL else functional.pad(t, (0, PANEL - len(t))) for t in tensors])

    pairs = [(layer.conv, layer.norm) for layer in layers]
    vectors = [(conv.bias, norm.weight, norm.bias, norm.running_mean, norm.running_var) for conv, norm in pairs]
    bias, gain, shift, mean, variance = map(joined, zip(*vectors, strict=True))
    gain = gain * torch.rsqrt(variance + gain.new_tensor([norm.eps for _, norm in pairs]).repeat_interleave(PANEL))
    weights = torch.stack([in_whole_panels(conv.weight) for conv, _ in pairs]) * gain.view(-1, PANEL, 1, 1, 1)
    return transformed_layers(weights), (bias - mean) * gain + shift


@inlined
def _clear(memory: Pointer, start: int, stop: int) -> None:
    for at in range(start, stop, LANES):
        store(memory, at, broadcast(0.0))


@kernel
def _carry(
    part: int,
    parts: int,
    strips: np.ndarray,
    images: Strided,
    base: Strided,
    height: int,
    width: int,
    weights: np.ndarray,
    biases: np.ndarray,
    windows: np.ndarray,
    work: np.ndarray,
    output: Strided,
) -> None:
    """Around a strip, each layer computes a margin of one pixel for each layer after it."""
    depth, (_, _, rows, columns, _) = len(weights), windows.shape
    maps, points, line = address(windows[part]), address(work[part]), columns * PANEL
    odd, kept, nothing = rows * line, depth + 2, as_scalars(scratch(broadcast(0.0), 1))
    _clear(nothing, 0, LANES)
    _clear(points, 0, TILES * TILE)
    for strip in share(len(strips), part, parts):
        image, top, bottom, left, right = strips[strip]
        start, first_column = max(0, top - depth), max(0, left - depth)
        first_row = start - kept  # of the windows
        _clear(maps, 0, kept * line)
        _clear(maps, odd, odd + kept * line)
        for front in range(start, bottom + depth, 4):
            if front + 4 > first_row + rows:
                for window in (0, odd):
                    for at in range(window, window + kept * line, LANES):
                        store(maps, at, load(maps, at + (front - kept - first_row) * line))
                first_row = front - kept
            origin = -first_row * line + (1 - first_column) * PANEL  # where the image's first pixel would be
            for window in (0, odd):
                _clear(maps, window + (front - first_row) * line, window + (front + 4 - first_row) * line)
            for y in range(front, min(front + 4, height)):
                for c in range(3):
                    (whole, at, step), (low, low_at, low_step) = row_of(images, image, c, y), row_of(base, image, c, y)
                    for x in range(first_column, min(width, right + depth)):
                        maps[odd + origin + y * line + x * PANEL + c] = (
                            whole[at + x * step] - low[low_at + x * low_step]
                        )

            for layer in range(depth):
                row, margin = front - 1 - layer, depth - 1 - layer
                if row + 4 <= max(0, top - margin) or row >= min(height, bottom + margin):
                    continue
                source, target = origin + row * line + (1 - layer % 2) * odd, origin + row * line + layer % 2 * odd
                begin, end = max(0, left - margin), min(width, right + margin)
                floor, skips = 0 if margin else -np.inf, layer > 0 and layer % 2 == 0
                for x in range(begin, end, 4 * TILES):
                    count = min(TILES, (end - x + 3) // 4)
                    for t in range(count):
                        for c in range(0, PANEL, LANES):
                            pixels = maps, source - line + (x + 4 * t - 1) * PANEL + c, line, PANEL
                            input_to_points(pixels, points, t * TILE + c)
                    for point in range(POINTS):
                        of_point = (layer * POINTS + point) * PANEL * PANEL
                        multiply_point(points, point, count, PANEL, address(weights), of_point, 0)
                    for t in range(count):
                        for c in range(0, PANEL, LANES):
                            pixels = maps, target + (x + 4 * t) * PANEL + c, line, PANEL
                            bias, skip = (
                                load(address(biases), layer * PANEL + c),
                                pixels if skips else (nothing, 0, 0, 0),
                            )
                            points_to_output(points, t * TILE + c, bias, floor, skip, pixels)
                for i in range(4):  # Where tiles overhang the image, the next layer must find its zero padding.
                    outside = end if 0 <= row + i < height else begin
                    _clear(maps, target + i * line + outside * PANEL, target + i * line + (end + 3) * PANEL)

            for y in range(max(top, front - depth), min(bottom, front - depth + 4)):
                for c in range(3):
                    (whole, at, step), (result, to, new_step) = row_of(images, image, c, y), row_of(output, image, c, y)
                    for x in range(left, right):
                        result[to + x * new_step] = whole[at + x * step] + maps[odd + origin + y * line + x * PANEL + c]
