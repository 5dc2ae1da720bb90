"""The fused CPU scan: step projection, softplus, recurrence, direction order and sum, in one pass.

Channels fill a vector and four states fill a stack, which stays in registers for a chunk of steps.
The forward pass keeps the state at the start of each chunk; the backward pass recomputes the rest.

Arrays, all contiguous float32 unless noted:

    tasks         (tasks, 7) int64: sequence, direction range, block range, and which slab of the
                  per-channel and per-direction results the task alone writes to
    signal        (sequences, length, channels)
    steps         like signal, or empty
    coefficients  (sequences, length, directions, B and C and the low-rank step)
    weights       (groups, directions, blocks, rows, LANES); rows are A, the step projection, its bias and D
    orders        (directions, length) int32
    state         (sequences, directions, blocks, states, LANES)
    checkpoints   (sequences, directions, chunks, blocks, states, LANES), or empty
"""

import numpy as np

from derainbench.ops.simd.maths import LOG2_E, exp2, softplus_and_slope
from derainbench.ops.simd.threads import kernel
from derainbench.ops.simd.vectors import (
    LANES,
    STACK,
    Pointer,
    Vector,
    add_lane_sums,
    add_rows,
    address,
    broadcast,
    inlined,
    load,
    load_some,
    load_stack,
    prefetch,
    scratch,
    spread,
    store,
    store_some,
    zero_stack,
)

# The backward pass's working set for this many steps fits a 32 KB first-level cache.
CHUNK = 32
_CHUNK_AND_START = CHUNK + 1


@inlined
def _gather(
    rows: Pointer, stride: int, width: int, order: Pointer, start: int, count: int, ahead: int, into: Pointer
) -> None:
    """Copies a chunk's rows together. In place, a column of an image would share a few cache sets."""
    for t in range(count):
        source = order[start + t] * stride
        prefetch(rows, order[ahead + t] * stride)
        prefetch(rows, order[ahead + t] * stride + width - 1)
        for i in range(0, width, LANES):
            store(into, t * width + i, load_some(rows, source + i, width - i))


@inlined
def _raw_step(weights: Pointer, coefficients: Pointer, row: int, states: int, rank: int) -> Vector:
    total = load(weights, (states + rank) * LANES)
    for r in range(rank):
        total += load(weights, (states + r) * LANES) * coefficients[row + 2 * states + r]
    return total


@inlined
def _accumulate(pointer: Pointer, offset: int, count: int, value: Vector, is_first: bool) -> None:
    store_some(pointer, offset, count, value if is_first else value + load_some(pointer, offset, count))


@kernel
def scan_forward(
    part: int,
    parts: int,
    tasks: np.ndarray,
    signal: np.ndarray,
    steps: np.ndarray,
    coefficients: np.ndarray,
    weights: np.ndarray,
    orders: np.ndarray,
    softplus: bool,
    state: np.ndarray,
    checkpoints: np.ndarray,
    output: np.ndarray,
) -> None:
    sequence, first_direction, end_direction, first_block, end_block, slab, _ = tasks[part]
    _, length, channels = signal.shape
    _, _, directions, width = coefficients.shape
    states = state.shape[3]
    rank = width - 2 * states
    zero = broadcast(0.0)
    step, drive, y = scratch(zero, CHUNK), scratch(zero, CHUNK), scratch(zero, CHUNK)
    gathered = np.empty(CHUNK * width + LANES, np.float32)
    signal_at, output_at = address(signal[sequence]), address(output[slab, sequence])
    steps_at = address(steps[sequence % len(steps)])

    for direction in range(first_direction, end_direction):
        order, rows = address(orders[direction]), address(coefficients[sequence, 0, direction])
        for start in range(0, length, CHUNK):
            count = min(CHUNK, length - start)
            ahead = min(start + CHUNK, length - count)
            chunk = address(gathered)
            _gather(rows, directions * width, width, order, start, count, ahead, chunk)
            for block in range(first_block, end_block):
                channel = block * LANES
                lanes = channels - channel
                w = address(weights[sequence % len(weights), direction, block])
                carried = address(state[sequence, direction, block])
                skip = load(w, (states + rank + 1) * LANES)
                for t in range(count):
                    here, later = order[start + t] * channels + channel, order[ahead + t] * channels + channel
                    prefetch(signal_at, later)
                    prefetch(output_at, later)
                    dt = _raw_step(w, chunk, t * width, states, rank)
                    if steps.size:
                        dt += load_some(steps_at, here, lanes)
                    if softplus:
                        dt = softplus_and_slope(dt)[0]
                    u = load_some(signal_at, here, lanes)
                    step[t], drive[t], y[t] = dt, dt * u, skip * u

                for n in range(0, states, STACK):
                    h = load_stack(carried, n * LANES)
                    if checkpoints.size:
                        store(address(checkpoints[sequence, direction, start // CHUNK, block]), n * LANES, h)
                    rate = load_stack(w, n * LANES) * LOG2_E
                    for t in range(count):
                        h = exp2(step[t] * rate) * h + drive[t] * spread(chunk, t * width + n, 1)
                        y[t] = add_rows(y[t], h * spread(chunk, t * width + states + n, 1))
                    store(carried, n * LANES, h)

                for t in range(count):
                    here = order[start + t] * channels + channel
                    _accumulate(output_at, here, lanes, y[t], direction == first_direction)


@kernel
def scan_backward(
    part: int,
    parts: int,
    tasks: np.ndarray,
    signal: np.ndarray,
    steps: np.ndarray,
    coefficients: np.ndarray,
    weights: np.ndarray,
    orders: np.ndarray,
    softplus: bool,
    checkpoints: np.ndarray,
    d_output: np.ndarray,
    d_state: np.ndarray,
    d_signal: np.ndarray,
    d_steps: np.ndarray,
    d_coefficients: np.ndarray,
    d_weights: np.ndarray,
) -> None:
    sequence, first_direction, end_direction, first_block, end_block, slab, coefficient_slab = tasks[part]
    _, length, channels = signal.shape
    _, _, directions, width = coefficients.shape
    states = d_state.shape[3]
    rank = width - 2 * states
    zero = broadcast(0.0)
    u, step, slope = scratch(zero, CHUNK), scratch(zero, CHUNK), scratch(zero, CHUNK)
    d_y, d_drive, d_step = scratch(zero, CHUNK), scratch(zero, CHUNK), scratch(zero, CHUNK)
    decays, history = scratch(zero_stack(), CHUNK), scratch(zero_stack(), _CHUNK_AND_START)
    gathered = np.empty((2, CHUNK * width + LANES), np.float32)
    signal_at, d_output_at = address(signal[sequence]), address(d_output[sequence])
    steps_at, d_steps_at = (address(steps[sequence % len(steps)]), address(d_steps[slab, sequence % len(steps)]))
    d_signal_at = address(d_signal[slab, sequence])

    for direction in range(first_direction, end_direction):
        is_first = direction == first_direction
        order, rows = address(orders[direction]), address(coefficients[sequence, 0, direction])
        d_rows = address(d_coefficients[coefficient_slab, sequence, 0, direction])
        for start in range((length - 1) // CHUNK * CHUNK, -1, -CHUNK):
            count = min(CHUNK, length - start)
            ahead = max(start - CHUNK, 0)
            chunk, d_chunk = address(gathered[0]), address(gathered[1])
            _gather(rows, directions * width, width, order, start, count, ahead, chunk)
            for i in range(0, count * width, LANES):
                store(d_chunk, i, zero)

            for block in range(first_block, end_block):
                channel = block * LANES
                lanes = channels - channel
                w = address(weights[sequence % len(weights), direction, block])
                d_w = address(d_weights[sequence, direction, block])
                carried = address(d_state[sequence, direction, block])
                checkpoint = address(checkpoints[sequence, direction, start // CHUNK, block])
                for t in range(count):
                    here, later = order[start + t] * channels + channel, order[ahead + t] * channels + channel
                    prefetch(signal_at, later)
                    prefetch(d_output_at, later)
                    prefetch(d_signal_at, later)
                    dt = _raw_step(w, chunk, t * width, states, rank)
                    if steps.size:
                        dt += load_some(steps_at, here, lanes)
                    step[t], slope[t] = softplus_and_slope(dt) if softplus else (dt, broadcast(1.0))
                    u[t], d_y[t] = load_some(signal_at, here, lanes), load_some(d_output_at, here, lanes)
                    d_drive[t], d_step[t] = zero, zero

                for n in range(0, states, STACK):
                    a = load_stack(w, n * LANES)
                    rate = a * LOG2_E
                    h = load_stack(checkpoint, n * LANES)
                    history[0] = h
                    for t in range(count):
                        decay = exp2(step[t] * rate)
                        h = decay * h + step[t] * u[t] * spread(chunk, t * width + n, 1)
                        decays[t], history[t + 1] = decay, h

                    d_h, d_a = load_stack(carried, n * LANES), zero_stack()
                    for t in range(count - 1, -1, -1):
                        b, c = t * width + n, t * width + states + n
                        d_h += d_y[t] * spread(chunk, c, 1)
                        add_lane_sums(d_chunk, c, d_y[t] * history[t + 1])
                        add_lane_sums(d_chunk, b, d_h * (step[t] * u[t]))
                        d_drive[t] = add_rows(d_drive[t], d_h * spread(chunk, b, 1))
                        d_h *= decays[t]
                        d_exponent = d_h * history[t]
                        d_step[t] = add_rows(d_step[t], d_exponent * a)
                        d_a += d_exponent * step[t]
                    store(carried, n * LANES, d_h)
                    store(d_w, n * LANES, load_stack(d_w, n * LANES) + d_a)

                bias_row, skip_row = (states + rank) * LANES, (states + rank + 1) * LANES
                skip, d_bias, d_skip = load(w, skip_row), zero, zero
                for t in range(count):
                    here = order[start + t] * channels + channel
                    d_step[t] = (d_step[t] + d_drive[t] * u[t]) * slope[t]
                    d_bias += d_step[t]
                    d_skip += d_y[t] * u[t]
                    _accumulate(d_signal_at, here, lanes, d_drive[t] * step[t] + d_y[t] * skip, is_first)
                    if steps.size:
                        _accumulate(d_steps_at, here, lanes, d_step[t], is_first)
                store(d_w, bias_row, load(d_w, bias_row) + d_bias)
                store(d_w, skip_row, load(d_w, skip_row) + d_skip)

                for r in range(rank):
                    row = (states + r) * LANES
                    projection, d_projection = load(w, row), zero
                    for t in range(count):
                        low_rank = t * width + 2 * states + r
                        d_projection += d_step[t] * chunk[low_rank]
                        add_lane_sums(d_chunk, low_rank, d_step[t] * projection)
                    store(d_w, row, load(d_w, row) + d_projection)

            for t in range(count):
                target = order[start + t] * directions * width
                prefetch(d_rows, order[ahead + t] * directions * width)
                for i in range(0, width, LANES):
                    store_some(d_rows, target + i, width - i, load(d_chunk, t * width + i))
