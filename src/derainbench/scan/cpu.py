"""Lays a scan out for the Numba kernels, and shares it among the threads."""

import itertools
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from derainbench.ops.simd.threads import sum_parts
from derainbench.ops.simd.vectors import LANES, MOST_LANES, STACK
from derainbench.scan.cpu_kernels import CHUNK, scan_backward, scan_forward
from derainbench.scan.problem import KernelInputs


def checkpoint_shape(inputs: KernelInputs) -> tuple[int, ...]:
    """The same at either vector width, so that a compiled graph suits every processor."""
    sequences, directions, states, channels = inputs.state_shape
    room = (states + -states % STACK) * (channels + -channels % MOST_LANES)
    return sequences, directions, (inputs.signal.shape[1] + CHUNK - 1) // CHUNK, room


def forward(inputs: KernelInputs, keep_checkpoints: bool) -> tuple[Tensor, Tensor, Tensor]:
    signal, steps, coefficients, weights = _laid_out(inputs)
    (sequences, directions, states, channels), blocks = inputs.state_shape, weights.shape[2]
    tasks = _share_work(sequences, directions, blocks, torch.get_num_threads())
    state = signal.new_zeros(sequences, directions, blocks, states + -states % STACK, LANES)
    # Zeros, because the kernel leaves a block of padding unwritten.
    make = signal.new_zeros if blocks * LANES % MOST_LANES else signal.new_empty
    checkpoints = make(checkpoint_shape(inputs) if keep_checkpoints else (0,))
    output = signal.new_empty(_slabs(tasks)[0], *signal.shape)
    given = signal, steps, coefficients, weights, inputs.orders, inputs.softplus
    scan_forward(tasks, *given, state, _by_block(checkpoints, state), output, parts=len(tasks))
    return sum_parts(output), _from_blocks(state, channels)[:, :, :states].contiguous().detach(), checkpoints


def backward(inputs: KernelInputs, checkpoints: Tensor, d_output: Tensor, d_state: Tensor) -> tuple[Tensor, ...]:
    signal, steps, coefficients, weights = _laid_out(inputs)
    (sequences, directions, states, channels), blocks = inputs.state_shape, weights.shape[2]
    tasks = _share_work(sequences, directions, blocks, torch.get_num_threads())
    (slabs, coefficient_slabs), idle = _slabs(tasks), -states % STACK
    d_signal, d_steps = signal.new_empty(slabs, *signal.shape), steps.new_empty(slabs, *steps.shape)
    d_coefficients = coefficients.new_empty(coefficient_slabs, *coefficients.shape)
    d_weights = weights.new_zeros(sequences, *weights.shape[1:])
    d_state = _in_blocks(_with_idle_states(d_state, 2, [states], idle))
    given = signal, steps, coefficients, weights, inputs.orders, inputs.softplus, _by_block(checkpoints, d_state)
    scan_backward(tasks, *given, d_output, d_state, d_signal, d_steps, d_coefficients, d_weights, parts=len(tasks))
    d_weights = _from_blocks(d_weights.unflatten(0, (-1, len(weights))).sum(0), channels)
    return (
        sum_parts(d_signal),
        sum_parts(d_steps),
        _without_idle_states(sum_parts(d_coefficients), 3, [states, states], idle),
        _without_idle_states(d_weights, 2, [states], idle).contiguous(),
    )


def _laid_out(inputs: KernelInputs) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """In float32, with whole stacks of states, and with the weights in blocks of channels."""
    states, idle = inputs.states, -inputs.states % STACK
    coefficients = _with_idle_states(inputs.coefficients.float(), 3, [states, states], idle)
    weights = _in_blocks(_with_idle_states(inputs.weights, 2, [states], idle))
    return inputs.signal.float(), inputs.steps.float(), coefficients, weights


def _with_idle_states(values: Tensor, axis: int, runs: list[int], idle: int) -> Tensor:
    """The axis begins with runs of one value for each state. Each run gets zeros after it."""
    if not idle:
        return values
    *by_state, rest = values.split([*runs, values.shape[axis] - sum(runs)], axis)
    padding = (0, 0) * (values.dim() - 1 - axis) + (0, idle)
    return torch.cat([*(functional.pad(run, padding) for run in by_state), rest], axis)


def _without_idle_states(values: Tensor, axis: int, runs: list[int], idle: int) -> Tensor:
    if not idle:
        return values
    sizes = [size for run in runs for size in (run, idle)]
    return torch.cat(values.split([*sizes, values.shape[axis] - sum(sizes)], axis)[::2], axis)


def _in_blocks(rows: Tensor) -> Tensor:
    """(..., rows, channels) to a new tensor of (..., blocks, rows, LANES)."""
    return functional.pad(rows, (0, -rows.shape[3] % LANES)).unflatten(3, (-1, LANES)).transpose(2, 3).contiguous()


def _from_blocks(blocks: Tensor, channels: int) -> Tensor:
    return blocks.transpose(2, 3).flatten(3)[..., :channels]


def _by_block(checkpoints: Tensor, state: Tensor) -> Tensor:
    if checkpoints.numel() == 0:
        return checkpoints.view(0, 0, 0, 0, 0, 0)
    return checkpoints.unflatten(3, (-1, *state.shape[3:]))


def _slabs(tasks: np.ndarray) -> tuple[int, int]:
    return int(tasks[-1, 5]) + 1, int(tasks[-1, 6]) + 1


@lru_cache(maxsize=256)
def _share_work(sequences: int, directions: int, blocks: int, threads: int) -> np.ndarray:
    """One task per sequence, cut by direction and then by channels only if threads would stand idle.

    Tasks that add to the same values get separate slabs, summed afterwards, so results repeat exactly.
    """
    cuts = threads if sequences % threads and sequences < 4 * threads else 1
    direction_cuts = min(directions, cuts)
    block_cuts = min(blocks, -(-cuts // direction_cuts))

    def part(total: int, index: int, parts: int) -> tuple[int, int]:
        return total * index // parts, total * (index + 1) // parts

    grid = itertools.product(range(sequences), range(direction_cuts), range(block_cuts))
    return np.array(
        [(s, *part(directions, i, direction_cuts), *part(blocks, j, block_cuts), i, j) for s, i, j in grid],
        dtype=np.int64,
    )
