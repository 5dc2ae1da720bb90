"""The scan in Triton: step projection, softplus, recurrence and direction order, fused.

One sequence is too little work for a GPU, so every chunk of steps gets its own program. A first pass finds
what each chunk adds to the state, `carry` turns that into each chunk's starting state, and a second pass
finishes. The backward pass does the same from the other end. No two programs write to one place, so results
repeat exactly. Tensors, all contiguous; a run is one sequence in one direction:

    signal, steps, d_output  (sequences, length, channels)
    coefficients             (sequences, length, directions, B and C and the low-rank step)
    weights                  (groups, directions, rows, channels); rows are A, the step projection, its bias and D
    orders                   (directions, length)
    starts, d_ends           (runs, chunks, states, channels)
    step_sums                (runs, chunks, channels)
    result, d_steps          (runs, length, channels)
    d_coefficients           (blocks, like coefficients)
    d_weights                (runs, chunks, rows, channels)
"""

from typing import TypeAlias

import triton
import triton.language as tl

SUMMARY, OUTPUT, GRADIENT_SUMMARY, GRADIENT = (tl.constexpr(mode) for mode in range(4))
Pointer: TypeAlias = tl.tensor
Tile: TypeAlias = tl.tensor
Integer: TypeAlias = tl.tensor  # Triton would give an `int` annotation a meaning of its own.


@triton.jit
def _then(
    gain: Tile, add: Tile, _: Tile, __: Tile, next_gain: Tile, next_add: Tile, short_gain: Tile, short_add: Tile
) -> tuple:
    """Joins two spans of h -> gain * h + add. Each also comes as it is without its last step."""
    return gain * next_gain, add * next_gain + next_add, gain * short_gain, add * short_gain + short_add


@triton.jit
def _before_each(gain: Tile, add: Tile, first: Tile, REVERSE: tl.constexpr) -> Tile:
    """The value that each row's step starts from. Undoing the step instead would lose digits."""
    zeros = tl.zeros_like(gain)
    _, _, short_gain, short_add = tl.associative_scan((gain, add, zeros + 1.0, zeros), 0, _then, reverse=REVERSE)
    return short_gain * first[None, :] + short_add


@triton.jit
def _row(values: Tile, index: Integer) -> Tile:
    return tl.sum(tl.where(tl.arange(0, values.shape[0])[:, None] == index, values, 0.0), 0)


@triton.jit
def _read(pointers: Pointer, exists: Tile) -> Tile:
    return tl.load(pointers, exists, other=0.0).to(tl.float32)


@triton.jit
def _softplus_and_slope(x: Tile) -> tuple:
    e = tl.exp(-tl.abs(x))
    log1p = tl.where(e < 0.03, e * (1.0 - e * (0.5 - e * (1.0 / 3.0 - e * 0.25))), tl.log(1.0 + e))
    return tl.where(x < 0.0, 0.0, x) + log1p, tl.where(x < 0.0, e, 1.0) / (1.0 + e)


@triton.jit
def scan_chunks(
    signal: Pointer,
    steps: Pointer,
    coefficients: Pointer,
    weights: Pointer,
    orders: Pointer,
    starts: Pointer,
    step_sums: Pointer,
    result: Pointer,
    d_output: Pointer,
    d_ends: Pointer,
    d_steps: Pointer,
    d_coefficients: Pointer,
    d_weights: Pointer,
    runs: Integer,
    groups: Integer,
    directions: Integer,
    length: Integer,
    channels: Integer,
    states: Integer,
    rank: Integer,
    MODE: tl.constexpr,
    HAS_STEPS: tl.constexpr,
    SOFTPLUS: tl.constexpr,
    CHUNK: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """`result` gets the output, or the signal's gradient."""
    program, blocks, chunks = tl.program_id(0).to(tl.int64), tl.cdiv(channels, BLOCK), tl.cdiv(length, CHUNK)
    block, piece = program % blocks, program // blocks
    run, t, c = piece // chunks, piece % chunks * CHUNK + tl.arange(0, CHUNK), block * BLOCK + tl.arange(0, BLOCK)
    sequence, direction, rows, width = run // directions, run % directions, states + rank + 2, 2 * states + rank
    is_step, is_channel = t < length, c < channels
    exists = is_step[:, None] & is_channel[None, :]
    position = tl.load(orders + direction * length + t, is_step, other=0).to(tl.int64)
    at = (sequence * length + position)[:, None] * channels + c[None, :]
    to = (run * length + position)[:, None] * channels + c[None, :]
    row = ((sequence * length + position) * directions + direction) * width
    w = weights + (sequence % groups * directions + direction) * rows * channels + c

    u = _read(signal + at, exists)
    dt = tl.zeros_like(u) + _read(w + (states + rank) * channels, is_channel)[None, :]
    if HAS_STEPS:
        dt += _read(steps + at, exists)
    for r in range(rank):
        low_rank = _read(coefficients + row + 2 * states + r, is_step)
        dt += low_rank[:, None] * _read(w + (states + r) * channels, is_channel)[None, :]
    slope = tl.zeros_like(u) + 1.0
    if SOFTPLUS:
        dt, slope = _softplus_and_slope(dt)
    dt = tl.where(exists, dt, 0.0)  # A step of zero leaves the state as it is.
    skip = _read(w + (states + rank + 1) * channels, is_channel)[None, :]
    y, d_y, d_drive, d_dt = skip * u, tl.zeros_like(u), tl.zeros_like(u), tl.zeros_like(u)
    if MODE >= GRADIENT_SUMMARY:
        d_y = _read(d_output + at, exists)
    d_row = d_coefficients + block * runs * length * width + row
    d_w, nothing = d_weights + piece * rows * channels + c, tl.zeros((BLOCK,), tl.float32)

    for n in range(states):
        a, state = _read(w + n * channels, is_channel)[None, :], (piece * states + n) * channels + c
        b = _read(coefficients + row + n, is_step)[:, None]
        out = _read(coefficients + row + states + n, is_step)[:, None]
        decay, added = tl.exp(dt * a), dt * u * b
        if MODE == SUMMARY:
            h = decay * _before_each(decay, added, nothing, False) + added
            tl.store(starts + state, _row(h, CHUNK - 1), is_channel)
        elif MODE == OUTPUT:
            y += (decay * _before_each(decay, added, _read(starts + state, is_channel), False) + added) * out
        elif MODE == GRADIENT_SUMMARY:
            d_h = d_y * out + _before_each(decay, decay * d_y * out, nothing, True)
            tl.store(d_ends + state, _row(decay * d_h, 0), is_channel)
        else:
            kept = decay * _before_each(decay, added, _read(starts + state, is_channel), False)
            d_h = d_y * out + _before_each(decay, decay * d_y * out, _read(d_ends + state, is_channel), True)
            tl.store(d_row + n, tl.sum(d_h * dt * u, 1), is_step)
            tl.store(d_row + states + n, tl.sum(d_y * (kept + added), 1), is_step)
            tl.store(d_w + n * channels, tl.sum(d_h * kept * dt, 0), is_channel)
            d_drive += d_h * b
            d_dt += d_h * kept * a

    if MODE == SUMMARY or MODE == GRADIENT_SUMMARY:  # noqa: SIM109 (Triton has no `in`)
        tl.store(step_sums + piece * channels + c, tl.sum(dt, 0), is_channel)
    elif MODE == OUTPUT:
        tl.store(result + to, y, exists)
    elif MODE == GRADIENT:
        d_dt = tl.where(exists, (d_dt + d_drive * u) * slope, 0.0)
        tl.store(result + to, d_drive * dt + d_y * skip, exists)
        if HAS_STEPS:
            tl.store(d_steps + to, d_dt, exists)
        tl.store(d_w + (states + rank) * channels, tl.sum(d_dt, 0), is_channel)
        tl.store(d_w + (states + rank + 1) * channels, tl.sum(d_y * u, 0), is_channel)
        for r in range(rank):
            low_rank = _read(coefficients + row + 2 * states + r, is_step)
            projection = _read(w + (states + r) * channels, is_channel)
            tl.store(d_w + (states + r) * channels, tl.sum(d_dt * low_rank[:, None], 0), is_channel)
            tl.store(d_row + 2 * states + r, tl.sum(d_dt * projection[None, :], 1), is_step)


@triton.jit
def carry(
    added: Pointer,
    step_sums: Pointer,
    weights: Pointer,
    first: Pointer,
    starts: Pointer,
    last: Pointer,
    weight_sets: Integer,
    chunks: Integer,
    channels: Integer,
    states: Integer,
    rows: Integer,
    REVERSE: tl.constexpr,
    CHUNK: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """From what each chunk adds, the state that each starts from. `first` and `last` are (runs, states, channels)."""
    program, blocks = tl.program_id(0).to(tl.int64), tl.cdiv(channels, BLOCK)
    c, run, n = program % blocks * BLOCK + tl.arange(0, BLOCK), program // blocks // states, program // blocks % states
    is_channel, state = c < channels, (run * states + n) * channels + c
    a = _read(weights + (run % weight_sets * rows + n) * channels + c, is_channel)
    h = _read(first + state, is_channel)
    for start in range(0, chunks, CHUNK):
        count = start + tl.arange(0, CHUNK)[:, None]
        exists = (count < chunks) & is_channel[None, :]
        piece = run * chunks + (chunks - 1 - count if REVERSE else count)
        at = (piece * states + n) * channels + c[None, :]
        decay = tl.exp(_read(step_sums + piece * channels + c[None, :], exists) * a[None, :])
        add = _read(added + at, exists)
        before = _before_each(decay, add, h, False)
        tl.store(starts + at, before, exists)
        h = _row(decay * before + add, CHUNK - 1)
    tl.store(last + state, h, is_channel)
