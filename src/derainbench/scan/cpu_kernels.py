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
    as_scalars,
    broadcast,
    inlined,
    load,
    load_some,
    load_stack,
    prefetch,
    prefetch_run,
    scratch,
    spread,
    store,
    store_some,
    zero_stack,
)

CHUNK = 32  # steps; few enough for the first-level cache
_GROUP = 4  # blocks whose gradients are added lane by lane, before the slow sum across the lanes
_GROUP_STEPS = _GROUP * CHUNK

Visit = tuple[Pointer, int, int, int]  # the order; the chunk's start and length; channels
Rows = tuple[Pointer, int, int, int]  # a chunk's coefficients; its length; their width; states


@inlined
def _gather(rows: Pointer, stride: int, width: int, visit: Visit, into: Pointer) -> None:
    """Copies a chunk's rows together. In place, a column of an image would share a few cache sets."""
    order, start, count, _ = visit
    for t in range(count):
        source = order[start + t] * stride
        for i in range(0, width, LANES):
            store(into, t * width + i, load_some(rows, source + i, width - i))


@inlined
def _fetch(values: Pointer, visit: Visit, channel: int, into: Pointer, to: int) -> None:
    """One block's values at each step of a chunk."""
    order, start, count, channels = visit
    for t in range(count):
        into[to + t] = load_some(values, order[start + t] * channels + channel, channels - channel)


@inlined
def _step_sizes(w: Pointer, rows: Rows, given: Pointer, softplus: bool, step: Pointer, slope: Pointer, to: int) -> None:
    """And their slopes. A stack of steps goes at once, because each is one long chain of operations."""
    chunk, count, width, states = rows
    rank = width - 2 * states
    for t in range(0, count, STACK):
        dt = load_stack(as_scalars(given), t * LANES) + load(w, (states + rank) * LANES)
        for r in range(rank):
            dt += load(w, (states + r) * LANES) * spread(chunk, t * width + 2 * states + r, width)
        dt, gain = softplus_and_slope(dt) if softplus else (dt, zero_stack() + 1.0)
        store(as_scalars(step), (to + t) * LANES, dt)
        store(as_scalars(slope), (to + t) * LANES, gain)


@inlined
def _values_ahead(arrays: tuple[Pointer, ...], offset: int) -> None:
    """Called amid the arithmetic, which hides the wait. In a burst, the requests would queue up and stall."""
    for array in arrays:
        prefetch(array, offset)


@inlined
def _row_ahead(rows: Pointer, row: int, width: int) -> None:
    prefetch_run(rows, row * width, width + 2 * LANES)  # A masked load waits even for the lanes that it leaves out.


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
    zero = broadcast(0.0)
    given, step, unused = scratch(zero, CHUNK), scratch(zero, CHUNK), scratch(zero, CHUNK)
    drive, y = scratch(zero, CHUNK), scratch(zero, CHUNK)
    for t in range(CHUNK):
        given[t] = zero
    gathered = np.zeros(CHUNK * width + LANES, np.float32)
    signal_at, output_at = address(signal[sequence]), address(output[slab, sequence])
    steps_at = address(steps[sequence % len(steps)])

    for direction in range(first_direction, end_direction):
        order, rows = address(orders[direction]), address(coefficients[sequence, 0, direction])
        for start in range(0, length, CHUNK):
            count = min(CHUNK, length - start)
            ahead = min(start + CHUNK, length - count)
            chunk = address(gathered)
            visit = order, start, count, channels
            _gather(rows, directions * width, width, visit, chunk)
            for block in range(first_block, end_block):
                channel = block * LANES
                lanes = channels - channel
                w = address(weights[sequence % len(weights), direction, block])
                carried = address(state[sequence, direction, block])
                skip = load(w, (width - states + 1) * LANES)
                _fetch(signal_at, visit, channel, drive, 0)
                if steps.size:
                    _fetch(steps_at, visit, channel, given, 0)
                _step_sizes(w, (chunk, count, width, states), given, softplus, step, unused, 0)
                for t in range(count):
                    drive[t], y[t] = step[t] * drive[t], skip * drive[t]

                for n in range(0, states, STACK):
                    h = load_stack(carried, n * LANES)
                    if checkpoints.size:
                        checkpoint = address(checkpoints[sequence, direction, start // CHUNK, block])
                        store(checkpoint, n * LANES, h)
                        prefetch_run(checkpoint, (checkpoints.shape[3] * states + n) * LANES, STACK * LANES)
                    rate = load_stack(w, n * LANES) * LOG2_E
                    for t in range(count):
                        if n == 0:
                            later = order[ahead + t]
                            _values_ahead((signal_at, output_at), later * channels + channel)
                            if steps.size:
                                prefetch(steps_at, later * channels + channel)
                            if block == first_block:
                                _row_ahead(rows, later * directions, width)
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
    u, step, slope = scratch(zero, _GROUP_STEPS), scratch(zero, _GROUP_STEPS), scratch(zero, _GROUP_STEPS)
    d_y, d_drive, d_step = scratch(zero, _GROUP_STEPS), scratch(zero, _GROUP_STEPS), scratch(zero, _GROUP_STEPS)
    given, decays, decayed = scratch(zero, CHUNK), scratch(zero_stack(), CHUNK), scratch(zero_stack(), CHUNK)
    d_b, d_c = scratch(zero_stack(), CHUNK), scratch(zero_stack(), CHUNK)
    projections = scratch(zero_stack(), _GROUP)
    for t in range(CHUNK):
        given[t], d_b[t], d_c[t] = zero, zero_stack(), zero_stack()
    gathered = np.zeros((2, CHUNK * width + LANES), np.float32)
    block_size, block_states = weights.shape[3] * LANES, states * LANES
    chunk_states = checkpoints.shape[3] * block_states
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
            visit = order, start, count, channels
            _gather(rows, directions * width, width, visit, chunk)
            for i in range(0, count * width, LANES):
                store(d_chunk, i, zero)

            for first in range(first_block, end_block, _GROUP):
                blocks = min(_GROUP, end_block - first)
                w = address(weights[sequence % len(weights), direction, first])
                d_w, carried = (
                    address(d_weights[sequence, direction, first]),
                    address(d_state[sequence, direction, first]),
                )
                checkpoint = address(checkpoints[sequence, direction, start // CHUNK, first])
                for block in range(blocks):
                    channel, at = (first + block) * LANES, block * CHUNK
                    _fetch(signal_at, visit, channel, u, at)
                    _fetch(d_output_at, visit, channel, d_y, at)
                    if steps.size:
                        _fetch(steps_at, visit, channel, given, 0)
                    of_block = address(weights[sequence % len(weights), direction, first + block])
                    _step_sizes(of_block, (chunk, count, width, states), given, softplus, step, slope, at)
                    for t in range(at, at + CHUNK):
                        d_drive[t], d_step[t] = zero, zero

                for n in range(0, states, STACK):
                    for block in range(blocks):
                        at, row, held = block * CHUNK, block * block_size + n * LANES, block * block_states + n * LANES
                        a, h = load_stack(w, row), load_stack(checkpoint, held)
                        rate = a * LOG2_E
                        prefetch_run(checkpoint, held - chunk_states, STACK * LANES)
                        for t in range(count):
                            if n == 0:
                                later = order[ahead + t] * channels + (first + block) * LANES
                                _values_ahead((signal_at, d_output_at, d_signal_at), later)
                                if steps.size:
                                    _values_ahead((steps_at, d_steps_at), later)
                            decay = exp2(step[at + t] * rate)
                            h *= decay
                            decays[t], decayed[t] = decay, h
                            h += step[at + t] * u[at + t] * spread(chunk, t * width + n, 1)
                            d_c[t] += d_y[at + t] * h

                        d_h, d_a = load_stack(carried, held), zero_stack()
                        for t in range(count - 1, -1, -1):
                            if n == 0 and first + block == first_block:
                                _row_ahead(rows, order[ahead + t] * directions, width)
                                _row_ahead(d_rows, order[ahead + t] * directions, width)
                            d_h += d_y[at + t] * spread(chunk, t * width + states + n, 1)
                            d_b[t] += d_h * (step[at + t] * u[at + t])
                            d_drive[at + t] = add_rows(d_drive[at + t], d_h * spread(chunk, t * width + n, 1))
                            d_exponent = d_h * decayed[t]
                            d_step[at + t] = add_rows(d_step[at + t], d_exponent * a)
                            d_a += d_exponent * step[at + t]
                            d_h *= decays[t]
                        store(carried, held, d_h)
                        store(d_w, row, load_stack(d_w, row) + d_a)
                    for t in range(count):
                        add_lane_sums(d_chunk, t * width + n, d_b[t])
                        add_lane_sums(d_chunk, t * width + states + n, d_c[t])
                        d_b[t], d_c[t] = zero_stack(), zero_stack()

                for block in range(blocks):
                    channel, at = (first + block) * LANES, block * CHUNK
                    bias_row, lanes = block * block_size + (states + rank) * LANES, channels - channel
                    skip, d_bias, d_skip = load(w, bias_row + LANES), zero, zero
                    for t in range(count):
                        i, here = at + t, order[start + t] * channels + channel
                        d_step[i] = (d_step[i] + d_drive[i] * u[i]) * slope[i]
                        d_bias += d_step[i]
                        d_skip += d_y[i] * u[i]
                        _accumulate(d_signal_at, here, lanes, d_drive[i] * step[i] + d_y[i] * skip, is_first)
                        if steps.size:
                            _accumulate(d_steps_at, here, lanes, d_step[i], is_first)
                    store(d_w, bias_row, load(d_w, bias_row) + d_bias)
                    store(d_w, bias_row + LANES, load(d_w, bias_row + LANES) + d_skip)
                    for r in range(rank):
                        row, d_projection = block * block_size + (states + r) * LANES, zero_stack()
                        for t in range(0, count, STACK):
                            low_rank = spread(chunk, t * width + 2 * states + r, width)
                            d_projection += load_stack(as_scalars(d_step), (at + t) * LANES) * low_rank
                        store(d_w, row, add_rows(load(d_w, row), d_projection))

                for r in range(0, rank, STACK):
                    for block in range(blocks):
                        for i in range(STACK):  # Rows past the rank are zeros, which add nothing to the next step's.
                            row = load(w, block * block_size + (states + r + i) * LANES) if r + i < rank else zero
                            store(as_scalars(projections), (block * STACK + i) * LANES, row)
                    for t in range(count):
                        total = zero_stack()
                        for block in range(blocks):
                            total += d_step[block * CHUNK + t] * projections[block]
                        add_lane_sums(d_chunk, t * width + 2 * states + r, total)

            for t in range(count):
                target = order[start + t] * directions * width
                for i in range(0, width, LANES):
                    store_some(d_rows, target + i, width - i, load(d_chunk, t * width + i))
