"""3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), which needs a quarter of the multiplications.

Each 4 x 4 tile of output comes from 6 x 6 inputs. Both are transformed into 36 points, at each of which the
convolution is a small matrix product. Arrays, all contiguous float32:

    maps, output  (batch, H, W, channels)
    weights       (36, output blocks, input blocks x PANEL, PANEL), already transformed
    work          (parts, input blocks + output blocks, TILES, 36, PANEL)
"""

import numpy as np

from derainbench.ops.simd.maths import relu
from derainbench.ops.simd.products import PANEL, PANEL_VECTORS, ROWS, add_products, load_sums, store_sums
from derainbench.ops.simd.threads import kernel, share
from derainbench.ops.simd.vectors import (
    LANES,
    Pointer,
    address,
    as_vectors,
    broadcast,
    inlined,
    load,
    load_some,
    scratch,
    store,
    store_some,
    zero_stack,
)

POINTS = 36
TILES = 16  # transformed at once
_TILE, _BLOCK = POINTS * PANEL, TILES * POINTS * PANEL
_ROW_OF_POINTS = 6 * PANEL_VECTORS

_ONE_AXIS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
WEIGHT_TRANSFORM = np.kron(_ONE_AXIS, _ONE_AXIS).astype(np.float32)


@inlined
def _input_points(d: Pointer, at: int, step: int, into: Pointer, to: int, stride: int) -> None:
    d0, d1, d2, d3, d4, d5 = d[at], d[at + step], d[at + 2 * step], d[at + 3 * step], d[at + 4 * step], d[at + 5 * step]
    even, odd, near_even, near_odd = d4 - 4.0 * d2, d3 - 4.0 * d1, d4 - d2, d3 - d1
    into[to] = 4.0 * d0 + (d4 - 5.0 * d2)
    into[to + stride] = even + odd
    into[to + 2 * stride] = even - odd
    into[to + 3 * stride] = near_even + 2.0 * near_odd
    into[to + 4 * stride] = near_even - 2.0 * near_odd
    into[to + 5 * stride] = 4.0 * d1 + (d5 - 5.0 * d3)


@inlined
def _gradient_points(d: Pointer, at: int, step: int, into: Pointer, to: int, stride: int) -> None:
    """The transpose of `_outputs`."""
    d0, d1, d2, d3 = d[at], d[at + step], d[at + 2 * step], d[at + 3 * step]
    even, odd, far_even, far_odd = d0 + d2, d1 + d3, d0 + 4.0 * d2, d1 + 4.0 * d3
    into[to] = d0
    into[to + stride] = even + odd
    into[to + 2 * stride] = even - odd
    into[to + 3 * stride] = far_even + 2.0 * far_odd
    into[to + 4 * stride] = far_even - 2.0 * far_odd
    into[to + 5 * stride] = d3


@inlined
def _outputs(m: Pointer, at: int, step: int, into: Pointer, to: int, stride: int) -> None:
    even, odd = m[at + step] + m[at + 2 * step], m[at + step] - m[at + 2 * step]
    far_even, far_odd = m[at + 3 * step] + m[at + 4 * step], m[at + 3 * step] - m[at + 4 * step]
    into[to], into[to + stride] = m[at] + even + far_even, odd + 2.0 * far_odd
    into[to + 2 * stride], into[to + 3 * stride] = even + 4.0 * far_even, odd + 8.0 * far_odd + m[at + 5 * step]


@inlined
def _corner(tile: int, height: int, width: int) -> tuple[int, int, int]:
    """The tile's first row and column, and the number of that pixel in the batch."""
    line, column = divmod(np.uint32(tile), np.uint32((width + 3) // 4))
    image, row = divmod(line, np.uint32((height + 3) // 4))
    top, left = 4 * np.int64(row), 4 * np.int64(column)
    return top, left, (np.int64(image) * height + top) * width + left  # type: ignore[return-value]


@inlined
def _to_points(maps: np.ndarray, first: int, count: int, border: int, work: Pointer, start: int) -> None:
    """Transforms tiles of input (`border` 1) or of the output's gradient (`border` 0)."""
    _, height, width, channels = maps.shape
    source, side, zero = address(maps), 4 + 2 * border, broadcast(0.0)
    pixels, halfway = scratch(zero, POINTS), scratch(zero, POINTS)
    for t in range(count):
        top, left, pixel = _corner(first + t, height, width)
        top, left, pixel = top - border, left - border, pixel - border * (width + 1)
        inside = top >= 0 and left >= 0 and top + side <= height and left + side <= width
        for channel in range(0, channels, LANES):
            at, lanes = pixel * channels + channel, channels - channel
            if inside and lanes >= LANES:
                for i in range(side):
                    for j in range(side):
                        pixels[6 * i + j] = load(source, at + (i * width + j) * channels)
            else:
                for i in range(side):
                    for j in range(side):
                        exists = 0 <= top + i < height and 0 <= left + j < width
                        pixels[6 * i + j] = (
                            load_some(source, at + (i * width + j) * channels, lanes) if exists else zero
                        )
            to = (start + channel // PANEL * _BLOCK + t * _TILE + channel % PANEL) // LANES
            for i in range(side):
                if border:
                    _input_points(pixels, 6 * i, 1, halfway, 6 * i, 1)
                else:
                    _gradient_points(pixels, 6 * i, 1, halfway, 6 * i, 1)
            for j in range(6):
                if border:
                    _input_points(halfway, j, 6, as_vectors(work), to + j * PANEL_VECTORS, _ROW_OF_POINTS)
                else:
                    _gradient_points(halfway, j, 6, as_vectors(work), to + j * PANEL_VECTORS, _ROW_OF_POINTS)


@inlined
def _tile_count(maps: np.ndarray) -> int:
    return len(maps) * ((maps.shape[1] + 3) // 4) * ((maps.shape[2] + 3) // 4)


@kernel
def convolve(
    part: int,
    parts: int,
    maps: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    rectified: bool,
    skip: np.ndarray,
    work: np.ndarray,
    output: np.ndarray,
) -> None:
    """output = ReLU(convolution + bias) + skip. `skip` may be empty."""
    _, height, width, outputs = output.shape
    inputs, (_, blocks, depth, _) = maps.shape[3], weights.shape
    points, w, target, added = address(work[part]), address(weights), address(output), address(skip)
    products, tiles, zero = depth // PANEL * _BLOCK, _tile_count(maps), broadcast(0.0)
    halfway, pixels = scratch(zero, 24), scratch(zero, 16)
    for group in share((tiles + TILES - 1) // TILES, part, parts):
        first, count = group * TILES, min(TILES, tiles - group * TILES)
        _to_points(maps, first, count, 1, points, 0)
        for block in range(blocks):
            for point in range(POINTS):
                for t in range(0, count, ROWS):
                    sums, at = (zero_stack(), zero_stack()), t * _TILE + point * PANEL
                    for channel in range(0, inputs, PANEL):
                        inputs_at = points, at + channel // PANEL * _BLOCK, _TILE, 1
                        weights_at = w, ((point * blocks + block) * depth + channel) * PANEL, PANEL
                        sums = add_products(sums, inputs_at, weights_at, min(PANEL, inputs - channel))
                    store_sums(points, products + at, _TILE, sums)

            for t in range(count):
                top, left, pixel = _corner(first + t, height, width)
                for channel in range(block * PANEL, min(outputs, (block + 1) * PANEL), LANES):
                    lanes, start = outputs - channel, (products + t * _TILE + channel % PANEL) // LANES
                    offset = load_some(address(bias), channel, lanes)
                    for j in range(6):
                        _outputs(as_vectors(points), start + j * PANEL_VECTORS, _ROW_OF_POINTS, halfway, j, 6)
                    for i in range(4):
                        _outputs(halfway, 6 * i, 1, pixels, 4 * i, 1)
                    for i in range(min(4, height - top)):
                        for j in range(min(4, width - left)):
                            at, value = (pixel + i * width + j) * outputs + channel, pixels[4 * i + j] + offset
                            if rectified:
                                value = relu(value)
                            if skip.size:
                                value += load_some(added, at, lanes)
                            store_some(target, at, lanes, value)


@kernel
def correlate(
    part: int,
    parts: int,
    maps: np.ndarray,
    d_output: np.ndarray,
    work: np.ndarray,
    d_weights: np.ndarray,
    d_bias: np.ndarray,
) -> None:
    """Adds the gradients of the transformed weights and of the bias to this part's slab of each."""
    _, _, blocks, depth, _ = d_weights.shape
    points, d_w, d_b = address(work[part]), address(d_weights[part]), address(d_bias[part])
    gradients, tiles = depth // PANEL * _BLOCK, _tile_count(maps)
    for group in share((tiles + TILES - 1) // TILES, part, parts):
        first, count = group * TILES, min(TILES, tiles - group * TILES)
        _to_points(maps, first, count, 1, points, 0)
        _to_points(d_output, first, count, 0, points, gradients)
        for block in range(blocks):
            for i in range(0, PANEL, LANES):
                total = load(d_b, block * PANEL + i)
                for t in range(count):  # Point (1, 1) is the tile's sum.
                    total += load(points, gradients + block * _BLOCK + t * _TILE + 7 * PANEL + i)
                store(d_b, block * PANEL + i, total)
            for point in range(POINTS):
                for c in range(0, maps.shape[3], ROWS):
                    to = ((point * blocks + block) * depth + c) * PANEL
                    inputs_at = points, c // PANEL * _BLOCK + point * PANEL + c % PANEL, 1, _TILE
                    gradients_at = points, gradients + block * _BLOCK + point * PANEL, _TILE
                    store_sums(d_w, to, PANEL, add_products(load_sums(d_w, to, PANEL), inputs_at, gradients_at, count))
