"""3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), which needs a quarter of the multiplications.

Each 4 x 4 tile of output comes from 6 x 6 inputs. Both are transformed into 36 points, at each of which the
convolution is a small matrix product. Arrays, all contiguous float32:

    maps, output  (batch, H, W, channels)
    weights       (36, output blocks, input blocks x PANEL, PANEL), already transformed
    work          (parts, input blocks + 1, TILES, 36, PANEL)
"""

import numpy as np

from derainbench.ops.simd.products import PANEL, ROWS, add_products, load_sums, store_sums
from derainbench.ops.simd.threads import kernel, share
from derainbench.ops.simd.vectors import (
    LANES,
    Pointer,
    Vector,
    add_rows,
    address,
    as_scalars,
    broadcast,
    inlined,
    load,
    load_apart,
    load_some,
    prefetch_run,
    scratch,
    store,
    store_some,
    where_less,
    zero_stack,
)

POINTS = 36
TILES = 16  # transformed at once
TILE, _BLOCK = POINTS * PANEL, TILES * POINTS * PANEL

_ONE_AXIS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
WEIGHT_TRANSFORM = np.kron(_ONE_AXIS, _ONE_AXIS).astype(np.float32)


# A tile in memory: a pointer, the offset of its first pixel, and the strides down and across.
Grid = tuple[Pointer, int, int, int]
Line = tuple[Vector, ...]


@inlined
def _column(grid: Grid, j: int) -> Line:
    source, at, down, across = grid
    at += j * across
    return load(source, at), load(source, at + down), load(source, at + 2 * down), load(source, at + 3 * down)


@inlined
def _long_column(grid: Grid, j: int) -> Line:
    source, at, down, across = grid
    at += j * across
    return _column(grid, j) + (load(source, at + 4 * down), load(source, at + 5 * down))  # noqa: RUF005


@inlined
def _store_row(points: Pointer, at: int, row: Line) -> None:
    for j in range(6):
        store(points, at + j * PANEL, row[j])


@inlined
def _input_line(d: Line) -> Line:
    even, odd, near_even, near_odd = d[4] - 4.0 * d[2], d[3] - 4.0 * d[1], d[4] - d[2], d[3] - d[1]
    first, last = near_even + 4.0 * (d[0] - d[2]), (d[5] - d[3]) - 4.0 * near_odd
    return first, even + odd, even - odd, near_even + 2.0 * near_odd, near_even - 2.0 * near_odd, last


@inlined
def _output_line(m: Line) -> Line:
    even, odd, far_even, far_odd = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return m[0] + even + far_even, odd + 2.0 * far_odd, even + 4.0 * far_even, odd + 8.0 * far_odd + m[5]


@inlined
def _partner_line(d: Line) -> Line:
    """The transpose of `_output_line`."""
    even, odd, far_even, far_odd = d[0] + d[2], d[1] + d[3], d[0] + 4.0 * d[2], d[1] + 4.0 * d[3]
    return d[0], even + odd, even - odd, far_even + 2.0 * far_odd, far_even - 2.0 * far_odd, d[3]


@inlined
def input_to_points(pixels: Grid, points: Pointer, to: int) -> None:
    """One vector of channels of 6 x 6 pixels."""
    a, b = _input_line(_long_column(pixels, 0)), _input_line(_long_column(pixels, 1))
    c, d = _input_line(_long_column(pixels, 2)), _input_line(_long_column(pixels, 3))
    e, f = _input_line(_long_column(pixels, 4)), _input_line(_long_column(pixels, 5))
    for i in range(6):
        _store_row(points, to + 6 * i * PANEL, _input_line((a[i], b[i], c[i], d[i], e[i], f[i])))


@inlined
def _partner_to_points(pixels: Grid, points: Pointer, to: int) -> None:
    a, b = _partner_line(_column(pixels, 0)), _partner_line(_column(pixels, 1))
    c, d = _partner_line(_column(pixels, 2)), _partner_line(_column(pixels, 3))
    for i in range(6):
        _store_row(points, to + 6 * i * PANEL, _partner_line((a[i], b[i], c[i], d[i])))


@inlined
def points_to_output(points: Pointer, start: int, bias: Vector, floor: float, skip: Grid, output: Grid) -> None:
    """output = max(the 4 x 4 pixels + bias, floor) + skip"""
    grid, (added, at, down, across), (target, to, new_down, new_across) = (
        (points, start, 6 * PANEL, PANEL),
        skip,
        output,
    )
    a, b = _output_line(_long_column(grid, 0)), _output_line(_long_column(grid, 1))
    c, d = _output_line(_long_column(grid, 2)), _output_line(_long_column(grid, 3))
    e, f = _output_line(_long_column(grid, 4)), _output_line(_long_column(grid, 5))
    for i in range(4):
        row = _output_line((a[i], b[i] + bias, c[i], d[i], e[i], f[i]))  # Point 1 reaches every output once.
        for j in range(4):
            value = where_less(row[j], floor, floor, row[j]) + load(added, at + i * down + j * across)
            store(target, to + i * new_down + j * new_across, value)


@inlined
def _inner_sum(pixels: Grid) -> Vector:
    (source, at, down, across), total = pixels, zero_stack()
    for i in range(1, 5):
        total += load_apart(source, at + i * down + across, across)
    return add_rows(broadcast(0.0), total)


@inlined
def _corner(tile: int, height: int, width: int) -> tuple[int, int, int]:
    """The tile's first row and column, and the number of that pixel in the batch."""
    line, column = divmod(np.uint32(tile), np.uint32((width + 3) // 4))
    image, row = divmod(line, np.uint32((height + 3) // 4))
    top, left = 4 * np.int64(row), 4 * np.int64(column)
    return top, left, (np.int64(image) * height + top) * width + left  # type: ignore[return-value]


@inlined
def _tile_of(maps: np.ndarray, corner: tuple[int, int, int], border: int, channel: int, spare: Pointer) -> Grid:
    """Where the tile lies or, if part of it is missing, a copy in `spare` that is filled up with zeros."""
    (_, height, width, channels), (top, left, pixel), side = maps.shape, corner, 4 + 2 * border
    top, left, at = top - border, left - border, (pixel - border * (width + 1)) * channels + channel
    if top >= 0 and left >= 0 and top + side <= height and left + side <= width and channel + LANES <= channels:
        return address(maps), at, width * channels, channels
    for i in range(POINTS):
        store(spare, i * LANES, broadcast(0.0))
    for i in range(max(0, -top), min(side, height - top)):
        for j in range(max(0, -left), min(side, width - left)):
            value = load_some(address(maps), at + (i * width + j) * channels, channels - channel)
            store(spare, (6 * i + j) * LANES, value)
    return spare, 0, 6 * LANES, LANES


@inlined
def multiply_point(points: Pointer, point: int, count: int, inputs: int, w: Pointer, start: int, to: int) -> None:
    """Gives one block of outputs, which may overwrite the inputs."""
    for t in range(0, count, ROWS):
        sums, at = (zero_stack(), zero_stack()), t * TILE + point * PANEL
        for channel in range(0, inputs, PANEL):
            left, right = (points, at + channel // PANEL * _BLOCK, TILE, 1), (w, start + channel * PANEL, PANEL)
            if inputs - channel >= PANEL:  # A constant depth is unrolled.
                sums = add_products(sums, left, right, PANEL)
            else:
                sums = add_products(sums, left, right, inputs - channel)
        store_sums(points, to + at, TILE, sums)


@inlined
def _fetch_ahead(maps: np.ndarray, pixel: int, point: int) -> None:
    """One point's share of as many pixels as a group of tiles has."""
    run = (16 * TILES * maps.shape[3] + POINTS - 1) // POINTS
    prefetch_run(address(maps), pixel * maps.shape[3] + point * run, run)


@kernel
def convolve(
    part: int,
    parts: int,
    maps: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    rectified: bool,
    skip: np.ndarray,
    partner: np.ndarray,
    work: np.ndarray,
    output: np.ndarray,
    d_weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """output = ReLU(convolution + bias) + skip. `skip` may be empty.

    A backward pass convolves the gradient, and gives its forward pass's input as `partner`. The gradient's points then
    serve twice: their products with the partner's are added to this part's `d_weights`, and its pixels to `sums`.
    """
    (batch, height, width, outputs), inputs, (_, blocks, depth, _) = output.shape, maps.shape[3], weights.shape
    points, target, zero = address(work[part]), address(output), broadcast(0.0)
    d_w, totals = address(d_weights[part % len(d_weights)]), address(sums[part % len(sums)])
    tiles, second = batch * ((height + 3) // 4) * ((width + 3) // 4), depth // PANEL * _BLOCK
    spare, nothing, floor = as_scalars(scratch(zero, POINTS)), as_scalars(scratch(zero, 1)), 0 if rectified else -np.inf
    store(nothing, 0, zero)
    for group in share((tiles + TILES - 1) // TILES, part, parts):
        first, count = group * TILES, min(TILES, tiles - group * TILES)
        _, left, pixel = _corner(first, height, width)
        ahead = pixel + 3 * left + 4 * width  # These tiles' share of the next row of tiles starts here.
        for t in range(count):
            corner = _corner(first + t, height, width)
            for channel in range(0, inputs, LANES):
                pixels = _tile_of(maps, corner, 1, channel, spare)
                input_to_points(pixels, points, channel // PANEL * _BLOCK + t * TILE + channel % PANEL)
                if partner.size:
                    store(totals, channel, load(totals, channel) + _inner_sum(pixels))

        for block in range(blocks):
            channels = range(block * PANEL, min(outputs, (block + 1) * PANEL), LANES)
            for t in range(count if partner.size else 0):
                corner = _corner(first + t, height, width)
                for channel in channels:
                    pixels = _tile_of(partner, corner, 0, channel, spare)
                    _partner_to_points(pixels, points, second + t * TILE + channel % PANEL)

            products = 0 if block == blocks - 1 else second  # The fewer places, the more stays in the cache.
            for point in range(POINTS):
                start = (point * blocks + block) * depth * PANEL
                if block == 0:
                    _fetch_ahead(maps, ahead + width, point)
                    _fetch_ahead(output, ahead, point)
                    _fetch_ahead(partner, ahead, point)
                    _fetch_ahead(skip, ahead, point)
                for c in range(0, inputs if partner.size else 0, ROWS):
                    ours, theirs = c // PANEL * _BLOCK + point * PANEL + c % PANEL, second + point * PANEL
                    so_far = load_sums(d_w, start + c * PANEL, PANEL)
                    so_far = add_products(so_far, (points, ours, 1, TILE), (points, theirs, TILE), count)
                    store_sums(d_w, start + c * PANEL, PANEL, so_far)
                multiply_point(points, point, count, inputs, address(weights), start, products)

            for t in range(count):
                top, left, pixel = corner = _corner(first + t, height, width)
                for channel in channels:
                    lanes, at = outputs - channel, pixel * outputs + channel
                    whole = top + 4 <= height and left + 4 <= width and lanes >= LANES
                    added = _tile_of(skip, corner, 0, channel, spare) if skip.size else (nothing, 0, 0, 0)
                    into = (target, at, width * outputs, outputs) if whole else (spare, 0, 6 * LANES, LANES)
                    offset = load_some(address(bias), channel, bias.size - channel)
                    points_to_output(points, products + t * TILE + channel % PANEL, offset, floor, added, into)
                    if not whole:
                        for i in range(min(4, height - top)):
                            for j in range(min(4, width - left)):
                                value = load(spare, (6 * i + j) * LANES)
                                store_some(target, at + (i * width + j) * outputs, lanes, value)
