"""The scan in Triton: step projection, softplus, recurrence and direction order, fused.

One sequence is too little work for a GPU, so it is cut into chunks of steps. A first pass finds what each chunk
adds to the state, `carry` turns that into each chunk's starting state, and a second pass finishes. The backward pass
does the same from the other end. No two threads write to one place, so results repeat exactly.

Each thread has one channel of one chunk. It keeps the chunk's steps in registers, as tuples, and walks them in order
with one state after another. So the registers that it needs do not grow with the number of states. The lanes of a
block of channels each read one step's coefficients, and share them.

Tensors, all contiguous; a run is one sequence in one direction:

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
_HALVINGS = tl.constexpr(4)
CHUNK = tl.constexpr(2**_HALVINGS.value)  # steps; also the channels of a block, which `_summed` relies on
LANES = tl.constexpr(32)  # the threads of a program: one warp, which has one block of channels in two chunks
_LOG2_E = tl.constexpr(1.4426950408889634)
# A least-squares fit of log(1 + x) / x on [0, 1], from the highest power down. Triton's logarithm costs twice as much.
_LOG1P = tl.constexpr(
    (
        0.00521865712,
        -0.0294768042,
        0.0782400231,
        -0.136715715,
        0.191148776,
        -0.248472891,
        0.333201115,
        -0.499995962,
        1.0,
    )
)

Pointer: TypeAlias = tl.tensor
Tile: TypeAlias = tl.tensor
Integer: TypeAlias = tl.tensor  # Triton would give an `int` annotation a meaning of its own.
Steps: TypeAlias = tl.tuple  # a value in each lane, for each step of a chunk


@triton.jit
def _read(pointers: Pointer) -> Tile:
    return tl.load(pointers).to(tl.float32)


@triton.jit
def _read_steps(first: Pointer, positions: Steps, CHANNELS: tl.constexpr) -> Steps:
    values: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        values += (_read(first + positions[t].to(tl.int64) * CHANNELS),)
    return values


@triton.jit
def _write_steps(first: Pointer, positions: Steps, CHANNELS: tl.constexpr, values: Steps, count: Tile) -> None:
    for t in tl.static_range(CHUNK):
        tl.store(first + positions[t].to(tl.int64) * CHANNELS, values[t], t < count)


@triton.jit
def _zero_from(count: Tile, values: Steps) -> Steps:
    kept: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        kept += (tl.where(t < count, values[t], 0.0),)
    return kept


@triton.jit
def _products(left: Steps, right: Steps) -> Steps:
    values: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        values += (left[t] * right[t],)
    return values


@triton.jit
def _plus_products(values: Steps, left: Steps, right: Steps) -> Steps:
    sums: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        sums += (values[t] + left[t] * right[t],)
    return sums


@triton.jit
def _each_step(value: Tile) -> Steps:
    values: tl.tuple = ()
    for _ in tl.static_range(CHUNK):
        values += (value,)
    return values


@triton.jit
def _total(values: Steps) -> Tile:
    total = values[0]
    for t in tl.static_range(1, CHUNK):
        total += values[t]
    return total


@triton.jit
def _shared(value: Tile) -> Steps:
    """Gives all of a block's lanes, for step t, the value of its lane t."""
    values: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        values += (tl.gather(value, tl.arange(0, LANES) // CHUNK * CHUNK + t, 0),)
    return values


@triton.jit
def _summed(values: Steps) -> Tile:
    """Over a block's channels. Its lane t gets the sum for step t, at about one exchange between lanes a step."""
    lane = tl.arange(0, LANES)
    for level in tl.static_range(_HALVINGS):
        is_odd = (lane >> level) & 1 == 1
        halved: tl.tuple = ()
        for t in tl.static_range(0, CHUNK >> level, 2):
            mine, theirs = tl.where(is_odd, values[t + 1], values[t]), tl.where(is_odd, values[t], values[t + 1])
            halved += (mine + tl.gather(theirs, lane ^ (1 << level), 0),)
        values = halved
    return values[0]


@triton.jit
def _softplus(values: Steps) -> Steps:
    results: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        e = tl.exp2(tl.abs(values[t]) * -_LOG2_E)
        ratio = _LOG1P[0] * e + _LOG1P[1]
        for power in tl.static_range(2, 9):
            ratio = ratio * e + _LOG1P[power]
        results += (tl.maximum(values[t], 0.0) + ratio * e,)
    return results


@triton.jit
def _softplus_slopes(results: Steps) -> Steps:
    """1 - exp(-result), with a series where that would lose digits."""
    slopes: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        x = results[t]
        slopes += (tl.where(x < 0.1, x * (1.0 + x * (x * (1 / 6 - x * (1 / 24)) - 0.5)), 1.0 - tl.exp2(x * -_LOG2_E)),)
    return slopes


@triton.jit
def _decays(dt: Steps, a: Tile) -> Steps:
    values: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        values += (tl.exp2(dt[t] * (a * _LOG2_E)),)
    return values


@triton.jit
def _walk(h: Tile, decays: Steps, drive: Steps, b: Steps) -> tuple:
    """After each step: the state, and the part of it that was there before. Subtracting would lose digits."""
    states: tl.tuple = ()
    kept: tl.tuple = ()
    for t in tl.static_range(CHUNK):
        kept += (decays[t] * h,)
        h = kept[t] + drive[t] * b[t]
        states += (h,)
    return states, kept


@triton.jit
def _walk_back(d_h: Tile, decays: Steps, d_y: Steps, c: Steps) -> tuple:
    """The gradient of the state after each step, and of the one before the first."""
    d_states: tl.tuple = ()
    for t in tl.static_range(CHUNK - 1, -1, -1):
        d_h += d_y[t] * c[t]
        d_states = (d_h,) + d_states  # noqa: RUF005 (Triton has no unpacking)
        d_h *= decays[t]
    return d_states, d_h


@triton.jit(do_not_specialize=["runs", "groups", "length"])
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
    length: Integer,
    DIRECTIONS: tl.constexpr,
    CHANNELS: tl.constexpr,
    STATES: tl.constexpr,
    RANK: tl.constexpr,
    MODE: tl.constexpr,
    HAS_STEPS: tl.constexpr,
    SOFTPLUS: tl.constexpr,
) -> None:
    """`result` gets the output, or the signal's gradient."""
    ROWS: tl.constexpr = STATES + RANK + 2
    WIDTH: tl.constexpr = 2 * STATES + RANK
    BLOCKS: tl.constexpr = (CHANNELS + CHUNK - 1) // CHUNK
    lane, spans, chunks = tl.arange(0, LANES), tl.cdiv(length, LANES), tl.cdiv(length, CHUNK)
    block, span = tl.program_id(0) % BLOCKS, tl.program_id(0) // BLOCKS
    run, step, channel = span // spans, span % spans * LANES + lane, block * CHUNK + lane % CHUNK
    sequence, direction, chunk = run // DIRECTIONS, run % DIRECTIONS, step // CHUNK
    # A lane past the end reads what the last one does, so that no read needs a mask. It has no steps to count.
    count = tl.where(channel < CHANNELS, length - chunk * CHUNK, 0)
    exists, channel = count > 0, tl.minimum(channel, CHANNELS - 1)
    piece = run.to(tl.int64) * chunks + tl.minimum(chunk, chunks - 1)
    order = orders + direction.to(tl.int64) * length + tl.minimum(step, length - 1)
    position = tl.load(order)
    positions = _shared(position)
    first = sequence.to(tl.int64) * length
    source, target = first * CHANNELS + channel, run.to(tl.int64) * length * CHANNELS + channel
    row, state = ((first + position) * DIRECTIONS + direction) * WIDTH, piece * STATES * CHANNELS + channel
    w = weights + (sequence % groups * DIRECTIONS + direction).to(tl.int64) * ROWS * CHANNELS + channel

    zero, dt = tl.zeros((LANES,), tl.float32), _each_step(_read(w + (ROWS - 2) * CHANNELS))
    if HAS_STEPS:
        dt = _plus_products(dt, _each_step(zero + 1.0), _read_steps(steps + source, positions, CHANNELS))
    for r in range(RANK):
        low_rank = _shared(_read(coefficients + row + 2 * STATES + r))
        dt = _plus_products(dt, low_rank, _each_step(_read(w + (STATES + r) * CHANNELS)))
    if SOFTPLUS:
        dt = _softplus(dt)
    dt = _zero_from(count, dt)  # A step of zero leaves the state as it is.
    if MODE != GRADIENT_SUMMARY:
        u = _read_steps(signal + source, positions, CHANNELS)
        drive = _products(dt, u)
    if MODE >= GRADIENT_SUMMARY:
        d_y = _zero_from(count, _read_steps(d_output + source, positions, CHANNELS))

    if MODE == SUMMARY:
        tl.store(step_sums + piece * CHANNELS + channel, _total(dt), exists)
        for n in range(STATES):
            b = _shared(_read(coefficients + row + n))
            h, _ = _walk(zero, _decays(dt, _read(w + n * CHANNELS)), drive, b)
            tl.store(starts + state + n * CHANNELS, h[CHUNK - 1], exists)
    elif MODE == OUTPUT:
        y = _products(u, _each_step(_read(w + (ROWS - 1) * CHANNELS)))
        for n in range(STATES):
            b = _shared(_read(coefficients + row + n))
            h, _ = _walk(_read(starts + state + n * CHANNELS), _decays(dt, _read(w + n * CHANNELS)), drive, b)
            y = _plus_products(y, h, _shared(_read(coefficients + row + STATES + n)))
        _write_steps(result + target, positions, CHANNELS, y, count)
    elif MODE == GRADIENT_SUMMARY:
        tl.store(step_sums + piece * CHANNELS + channel, _total(dt), exists)
        for n in range(STATES):
            c = _shared(_read(coefficients + row + STATES + n))
            _, d_start = _walk_back(zero, _decays(dt, _read(w + n * CHANNELS)), d_y, c)
            tl.store(d_ends + state + n * CHANNELS, d_start, exists)
    else:
        d_w, is_step = d_weights + piece * ROWS * CHANNELS + channel, step < length
        d_row = d_coefficients + block.to(tl.int64) * runs * length * WIDTH + row
        tl.store(d_w + (ROWS - 1) * CHANNELS, _total(_products(d_y, u)), exists)
        d_drive, d_dt = _each_step(zero), _each_step(zero)
        for n in range(STATES):
            a = _read(w + n * CHANNELS)
            decays, b = _decays(dt, a), _shared(_read(coefficients + row + n))
            h, kept = _walk(_read(starts + state + n * CHANNELS), decays, drive, b)
            tl.store(d_row + STATES + n, _summed(_products(d_y, h)), is_step)
            c = _shared(_read(coefficients + row + STATES + n))
            d_h, _ = _walk_back(tl.load(d_ends + state + n * CHANNELS, exists, other=0.0), decays, d_y, c)
            tl.store(d_row + n, _summed(_products(d_h, drive)), is_step)
            d_exponent = _products(d_h, kept)
            tl.store(d_w + n * CHANNELS, _total(_products(d_exponent, dt)), exists)
            d_drive, d_dt = _plus_products(d_drive, d_h, b), _plus_products(d_dt, d_exponent, _each_step(a))
        # Read again, since keeping them through the loop would spill registers.
        positions = _shared(tl.load(order))
        u = _read_steps(signal + source, positions, CHANNELS)
        d_skipped = _products(d_y, _each_step(_read(w + (ROWS - 1) * CHANNELS)))
        _write_steps(result + target, positions, CHANNELS, _plus_products(d_skipped, d_drive, dt), count)
        d_dt = _plus_products(d_dt, d_drive, u)
        # Both are zero past the end.
        d_dt = _products(d_dt, _softplus_slopes(dt)) if SOFTPLUS else _zero_from(count, d_dt)
        if HAS_STEPS:
            _write_steps(d_steps + target, positions, CHANNELS, d_dt, count)
        tl.store(d_w + (ROWS - 2) * CHANNELS, _total(d_dt), exists)
        for r in range(RANK):
            low_rank = _shared(_read(coefficients + row + 2 * STATES + r))
            tl.store(d_w + (STATES + r) * CHANNELS, _total(_products(d_dt, low_rank)), exists)
            projection = _each_step(_read(w + (STATES + r) * CHANNELS))
            tl.store(d_row + 2 * STATES + r, _summed(_products(d_dt, projection)), is_step)


@triton.jit
def _then(gain: Tile, add: Tile, next_gain: Tile, next_add: Tile) -> tuple:
    """Joins two spans of h -> gain * h + add."""
    return gain * next_gain, add * next_gain + next_add


@triton.jit(do_not_specialize=["weight_sets", "chunks"])
def carry(
    added: Pointer,
    step_sums: Pointer,
    weights: Pointer,
    first: Pointer,
    starts: Pointer,
    last: Pointer,
    weight_sets: Integer,
    chunks: Integer,
    CHANNELS: tl.constexpr,
    STATES: tl.constexpr,
    ROWS: tl.constexpr,
    REVERSE: tl.constexpr,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """From what each chunk adds, the state that each starts from. `first` and `last` are (runs, states, channels).

    A program takes `COLUMNS` of a run's states and channels, `SPAN` chunks at a time.
    """
    SIZE: tl.constexpr = STATES * CHANNELS
    BLOCKS: tl.constexpr = (SIZE + COLUMNS - 1) // COLUMNS
    ONWARD: tl.constexpr = -1 if REVERSE else 1
    run, column = tl.program_id(0) // BLOCKS, tl.program_id(0) % BLOCKS * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    is_column, state = column < SIZE, run.to(tl.int64) * SIZE + column
    a = tl.load(weights + (run % weight_sets).to(tl.int64) * ROWS * CHANNELS + column, is_column) * _LOG2_E
    h, row = tl.load(first + state, is_column), tl.arange(0, SPAN)[:, None]
    piece = run.to(tl.int64) * chunks + (chunks - 1 if REVERSE else 0)
    tl.store(starts + piece * SIZE + column, h, is_column)
    for done in range(0, chunks, SPAN):
        exists, at = (row < chunks - done) & is_column, piece * SIZE + (ONWARD * row * SIZE + column)
        sums = tl.load(step_sums + piece * CHANNELS + (ONWARD * row * CHANNELS + column % CHANNELS), exists, other=0.0)
        gain, add = tl.associative_scan((tl.exp2(sums * a), tl.load(added + at, exists, other=0.0)), 0, _then)
        ends = gain * h + add
        tl.store(starts + at + ONWARD * SIZE, ends, (row + 1 < chunks - done) & is_column)
        h = tl.sum(tl.where(row == SPAN - 1, ends, 0.0), 0, keep_dims=True)
        piece += ONWARD * SPAN
    tl.store(last + state, h, is_column)
