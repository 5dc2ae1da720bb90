"""A real 2-D FFT that keeps channels last, with the polar conversions fused in.

A library FFT wants each channel contiguous, which costs a transposed copy each way. Here neighbouring
channels share a vector instead. Arrays, all contiguous:

    maps                     (batch, H, W, channels), H and W even
    the halves of a spectrum (batch, H, W // 2 + 1, channels): real and imaginary, or amplitude and phase
    work                     (parts, 2 x length, 2, LANES): one line of complex vectors, and room for a butterfly
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from derainbench.ops.simd.maths import atan2, cos_and_sin
from derainbench.ops.simd.threads import kernel, share
from derainbench.ops.simd.vectors import (
    LANES,
    Pointer,
    Vector,
    address,
    as_vectors,
    broadcast,
    inlined,
    load_some,
    prefetch,
    sqrt,
    store_some,
    where_less,
)

# Below this amplitude a frequency counts as absent: its phase is 0 and it has no gradient.
ABSENT = 1e-6
TO_POLAR, FROM_POLAR_GRADIENT, FROM_POLAR, TO_POLAR_GRADIENT = range(4)  # the last two transform inversely


class Schedule(NamedTuple):
    radices: np.ndarray
    twiddles: np.ndarray  # real and imaginary parts of exp(-2 pi i k / length)
    places: np.ndarray  # where in the line each frequency ends up


@lru_cache(maxsize=64)
def schedule(length: int) -> Schedule:
    radices, rest, places, frequencies = [], length, np.zeros(length, np.int64), np.arange(length)
    while rest > 1:
        radices.append(next(radix for radix in (4, *range(2, rest + 1)) if rest % radix == 0))
        rest //= radices[-1]
        frequencies, digits = np.divmod(frequencies, radices[-1])
        places += digits * rest
    twiddles = np.exp(-2j * np.pi * np.arange(length) / length).astype(np.complex64).view(np.float32)
    return Schedule(np.array(radices, np.int64), twiddles, places)


@inlined
def _put_turned(line: Pointer, place: int, real: Vector, imaginary: Vector, twiddles: Pointer, k: int) -> None:
    cos, sin = twiddles[2 * k], twiddles[2 * k + 1]
    line[2 * place], line[2 * place + 1] = real * cos - imaginary * sin, real * sin + imaginary * cos


@inlined
def _transform(line: Pointer, length: int, radices: np.ndarray, twiddles: Pointer) -> None:
    """In place, by decimation in frequency. Swapping real and imaginary before and after inverts it."""
    span = length
    for radix in radices:
        repeats, step = length // span, span // radix
        for start in range(0, length, span):
            for j in range(step):
                at = start + j
                if radix == 4:
                    a, b, c, d = 2 * at, 2 * (at + step), 2 * (at + 2 * step), 2 * (at + 3 * step)
                    even_x, even_y = line[a] + line[c], line[a + 1] + line[c + 1]
                    odd_x, odd_y = line[b] + line[d], line[b + 1] + line[d + 1]
                    gap_x, gap_y = line[a] - line[c], line[a + 1] - line[c + 1]
                    turn_x, turn_y = line[b + 1] - line[d + 1], line[d] - line[b]
                    line[a], line[a + 1] = even_x + odd_x, even_y + odd_y
                    _put_turned(line, at + step, gap_x + turn_x, gap_y + turn_y, twiddles, j * repeats)
                    _put_turned(line, at + 2 * step, even_x - odd_x, even_y - odd_y, twiddles, 2 * j * repeats)
                    _put_turned(line, at + 3 * step, gap_x - turn_x, gap_y - turn_y, twiddles, 3 * j * repeats)
                else:
                    _any_butterfly(line, length, at, step, radix, repeats, j, twiddles)
        span = step


@inlined
def _any_butterfly(
    line: Pointer, length: int, at: int, step: int, radix: int, repeats: int, j: int, twiddles: Pointer
) -> None:
    for r in range(radix):
        line[2 * (length + r)], line[2 * (length + r) + 1] = line[2 * (at + r * step)], line[2 * (at + r * step) + 1]
    for q in range(radix):
        real, imaginary, k = line[2 * length], line[2 * length + 1], 0
        for r in range(1, radix):
            k += q * step * repeats
            k -= length if k >= length else 0
            x, y = line[2 * (length + r)], line[2 * (length + r) + 1]
            real += x * twiddles[2 * k] - y * twiddles[2 * k + 1]
            imaginary += x * twiddles[2 * k + 1] + y * twiddles[2 * k]
        _put_turned(line, at + q * step, real, imaginary, twiddles, q * j * repeats)


@kernel
def along_rows(
    part: int,
    parts: int,
    inverse: bool,
    maps: np.ndarray,
    real: np.ndarray,
    imaginary: np.ndarray,
    edge_gain: float,
    inner_gain: float,
    radices: np.ndarray,
    twiddles: np.ndarray,
    places: np.ndarray,
    work: np.ndarray,
) -> None:
    """Two real rows pass as one complex line. The first and last frequency get `edge_gain`, the others `inner_gain`."""
    batch, height, width, channels = maps.shape
    pixels, x, y, line = address(maps), address(real), address(imaginary), as_vectors(address(work[part]))
    half, zero = width // 2 + 1, broadcast(0.0)
    next_row, next_half = width * channels, half * channels
    for pair in share(batch * height // 2, part, parts):
        for c in range(0, channels, LANES):
            lanes, row, bins = channels - c, 2 * pair * next_row + c, 2 * pair * next_half + c
            if inverse:
                for k in range(half):
                    at, is_edge = bins + k * channels, k == 0 or k == half - 1
                    gain = np.float32(edge_gain if is_edge else inner_gain)
                    x0, x1 = load_some(x, at, lanes) * gain, load_some(x, at + next_half, lanes) * gain
                    y0, y1 = zero, zero
                    if not is_edge:
                        y0, y1 = load_some(y, at, lanes) * gain, load_some(y, at + next_half, lanes) * gain
                        line[2 * (width - k)], line[2 * (width - k) + 1] = x1 - y0, x0 + y1
                    line[2 * k], line[2 * k + 1] = y0 + x1, x0 - y1
            else:
                for i in range(width):
                    at = row + i * channels
                    line[2 * i], line[2 * i + 1] = load_some(pixels, at, lanes), load_some(pixels, at + next_row, lanes)
            _transform(line, width, radices, address(twiddles))
            if inverse:
                for i in range(width):
                    store_some(pixels, row + i * channels, lanes, line[2 * places[i] + 1])
                    store_some(pixels, row + i * channels + next_row, lanes, line[2 * places[i]])
            else:
                for k in range(half):
                    at, here, mirror = bins + k * channels, 2 * places[k], 2 * places[-k]
                    gain = np.float32((edge_gain if k == 0 or k == half - 1 else inner_gain) / 2)
                    store_some(x, at, lanes, (line[here] + line[mirror]) * gain)
                    store_some(y, at, lanes, (line[here + 1] - line[mirror + 1]) * gain)
                    store_some(x, at + next_half, lanes, (line[here + 1] + line[mirror + 1]) * gain)
                    store_some(y, at + next_half, lanes, (line[mirror] - line[here]) * gain)


@inlined
def _polar(real: Vector, imaginary: Vector) -> tuple[Vector, Vector]:
    amplitude = sqrt(real * real + imaginary * imaginary)
    return where_less(amplitude, ABSENT, ABSENT, amplitude), where_less(amplitude, ABSENT, 0.0, atan2(imaginary, real))


@kernel
def along_columns(
    part: int,
    parts: int,
    mode: int,
    first: np.ndarray,
    second: np.ndarray,
    amplitudes: np.ndarray,
    phases: np.ndarray,
    new_first: np.ndarray,
    new_second: np.ndarray,
    radices: np.ndarray,
    twiddles: np.ndarray,
    places: np.ndarray,
    work: np.ndarray,
) -> None:
    """Transforms two halves, in place if wanted. The gradient modes also read the forward pass's polar values."""
    batch, height, half, channels = first.shape
    line, stride, radii, angles = as_vectors(address(work[part])), half * channels, address(amplitudes), address(phases)
    for column in share(batch * half, part, parts):
        image, k = divmod(column, half)
        for c in range(0, channels, LANES):
            lanes, top = channels - c, image * height * stride + k * channels + c
            for i in range(height):
                at = top + i * stride
                a, b = load_some(address(first), at, lanes), load_some(address(second), at, lanes)
                if mode == FROM_POLAR:
                    cos, sin = cos_and_sin(b)
                    a, b = a * sin, a * cos
                elif mode == TO_POLAR_GRADIENT:
                    amplitude, (cos, sin) = load_some(radii, at, lanes), cos_and_sin(load_some(angles, at, lanes))
                    a, b = where_less(ABSENT, amplitude, a, 0.0), where_less(ABSENT, amplitude, b / amplitude, 0.0)
                    a, b = a * sin + b * cos, a * cos - b * sin
                line[2 * i], line[2 * i + 1] = a, b
            _transform(line, height, radices, address(twiddles))
            for i in range(height):
                at, a, b = top + i * stride, line[2 * places[i]], line[2 * places[i] + 1]
                prefetch(address(first), at + LANES)
                prefetch(address(second), at + LANES)
                if mode == TO_POLAR:
                    is_real = (k == 0 or k == half - 1) and (i == 0 or 2 * i == height)
                    a, b = _polar(a, broadcast(0.0) if is_real else b)
                elif mode == FROM_POLAR_GRADIENT:
                    amplitude, (cos, sin) = load_some(radii, at, lanes), cos_and_sin(load_some(angles, at, lanes))
                    a, b = a * cos + b * sin, (b * cos - a * sin) * amplitude
                else:
                    a, b = b, a
                store_some(address(new_first), at, lanes, a)
                store_some(address(new_second), at, lanes, b)
