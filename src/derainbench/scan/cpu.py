"""The Numba kernels as a PyTorch operator with autograd."""

import itertools
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.simd.vectors import LANES, STACK
from derainbench.scan.cpu_kernels import CHUNK, scan_backward, scan_forward
from derainbench.scan.problem import ScanProblem


def numba_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """Like `reference_scan`, computed in float32 on the CPU."""
    device, channels = problem.signal.device, problem.signal.shape[2]
    coefficients = problem.coefficients
    if missing := -problem.states % STACK:
        B, C, low_rank_step = problem.split_coefficients()
        padded = [functional.pad(part, (0, missing)) for part in (B, C)]
        coefficients = torch.cat([*padded, low_rank_step], dim=-1)
    rows, states = problem.weight_rows(missing), int(problem.states + missing)
    weights = functional.pad(rows, (0, -channels % LANES)).unflatten(3, (-1, LANES)).transpose(2, 3)
    steps = torch.empty(1, 0, 0) if problem.steps is None else problem.steps

    tensors = [t.to("cpu", torch.float32).contiguous() for t in (problem.signal, steps, coefficients, weights)]
    keep_checkpoints = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    orders = problem.orders.to("cpu", torch.int32).contiguous()
    output, state = SelectiveScan.apply(*tensors, orders, states, problem.softplus, keep_checkpoints)
    last_state = state.transpose(2, 3).flatten(3)[:, :, : problem.states, :channels]
    return output.to(device), last_state.to(device)


class SelectiveScan(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        signal: Tensor,
        steps: Tensor,
        coefficients: Tensor,
        weights: Tensor,
        orders: Tensor,
        states: int,
        softplus: bool,
        keep_checkpoints: bool,
    ) -> tuple[Tensor, Tensor]:
        inputs = signal, steps, coefficients, weights, orders
        sequences, length, _ = map(int, signal.shape)
        _, directions, blocks, _, _ = map(int, weights.shape)
        tasks = _share_work(sequences, directions, blocks, torch.get_num_threads())
        chunks = -(-length // CHUNK) if keep_checkpoints else 0
        state = signal.new_zeros(sequences, directions, blocks, states, LANES)
        checkpoints = signal.new_empty(sequences, directions, chunks, blocks, states, LANES)
        output = signal.new_empty(_slabs(tasks)[0], *signal.shape)
        scan_forward(tasks, *inputs, softplus, state, checkpoints, output, parts=len(tasks))
        context.save_for_backward(*inputs, checkpoints)
        context.softplus = softplus
        return _sum_slabs(output), state

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor, d_state: Tensor) -> tuple[Tensor | None, ...]:
        *inputs, checkpoints = context.saved_tensors
        signal, steps, coefficients, weights, _ = inputs
        sequences, directions, blocks, _, _ = d_state.shape
        tasks = _share_work(sequences, directions, blocks, torch.get_num_threads())
        slabs, coefficient_slabs = _slabs(tasks)
        d_signal, d_steps = signal.new_empty(slabs, *signal.shape), steps.new_empty(slabs, *steps.shape)
        d_coefficients = coefficients.new_empty(coefficient_slabs, *coefficients.shape)
        d_weights = weights.new_zeros(sequences, *weights.shape[1:])
        given = d_output.contiguous(), d_state.clone(memory_format=torch.contiguous_format)
        gradients = *given, d_signal, d_steps, d_coefficients, d_weights
        scan_backward(tasks, *inputs, context.softplus, checkpoints, *gradients, parts=len(tasks))
        d_weights = d_weights.unflatten(0, (-1, len(weights))).sum(0)
        return *map(_sum_slabs, (d_signal, d_steps, d_coefficients)), d_weights, None, None, None, None


def _sum_slabs(slabs: Tensor) -> Tensor:
    # detach(): autograd forbids writing in place to a view that a custom function returns.
    return slabs[0].detach() if len(slabs) == 1 else _added(slabs)


def _added(slabs: Tensor) -> Tensor:
    return sum(slabs[2:], slabs[0] + slabs[1])  # Twice as fast as sum(0).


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
