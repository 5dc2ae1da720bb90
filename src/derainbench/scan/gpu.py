"""Launches the Triton kernels. They read any float type and compute in float32."""

from typing import Any

import torch
from torch import Tensor

from derainbench.scan import gpu_kernels as kernels
from derainbench.scan.problem import KernelInputs

CHUNK, LANES = kernels.CHUNK.value, kernels.LANES.value
COMPILER_OPTIONS = {"enable_fp_fusion": True}  # Triton 3.10 no longer joins a product and a sum unasked.
_CARRIED_AT_ONCE = 2048  # values in one program
_MANY_CHUNKS = 1024


def checkpoint_shape(inputs: KernelInputs) -> tuple[int, ...]:
    sequences, directions, states, channels = inputs.state_shape
    return sequences, directions, (inputs.signal.shape[1] + CHUNK - 1) // CHUNK, states, channels


def forward(inputs: KernelInputs, keep_checkpoints: bool) -> tuple[Tensor, Tensor, Tensor]:
    grid = _Grid(inputs)
    added, step_sums = grid.new(grid.chunks, grid.states), grid.new(grid.chunks)
    grid.scan(kernels.SUMMARY, starts=added, step_sums=step_sums)
    starts, last_state = grid.carry(added, step_sums, grid.new(grid.states).zero_(), reverse=False)
    grid.scan(kernels.OUTPUT, starts=starts, result=(output := grid.new(grid.length)))
    return output.sum(1), last_state, starts if keep_checkpoints else starts.new_empty(0)


def backward(inputs: KernelInputs, starts: Tensor, d_output: Tensor, d_state: Tensor) -> tuple[Tensor, ...]:
    grid = _Grid(inputs)
    added, step_sums = torch.empty_like(starts), grid.new(grid.chunks)
    grid.scan(kernels.GRADIENT_SUMMARY, d_output=d_output, d_ends=added, step_sums=step_sums)
    d_ends, _ = grid.carry(added, step_sums, d_state, reverse=True)
    d_signal, d_weights = grid.new(grid.length), grid.new(grid.chunks, grid.rows)
    d_steps = None if grid.steps is None else grid.new(grid.length)
    d_coefficients = starts.new_empty(grid.blocks, *grid.coefficients.shape)
    gradients = {"result": d_signal, "d_steps": d_steps, "d_coefficients": d_coefficients, "d_weights": d_weights}
    grid.scan(kernels.GRADIENT, starts=starts, d_output=d_output, d_ends=d_ends, **gradients)
    d_weights = d_weights.sum(2).unflatten(0, (-1, grid.groups)).sum(0)
    d_steps = starts.new_empty(inputs.steps.shape) if d_steps is None else d_steps.sum(1)
    return d_signal.sum(1), d_steps, d_coefficients.sum(0), d_weights


def launch(kernel: Any, programs: int, *arguments: Any, warps: int) -> None:
    with torch.cuda.device_of(arguments[0]):
        kernel[(programs,)](*arguments, num_warps=warps, **COMPILER_OPTIONS)


class _Grid:
    """One thread for each chunk of steps and channel."""

    def __init__(self, inputs: KernelInputs) -> None:
        self.signal, steps, self.coefficients, self.weights, self.orders, self.states, self.softplus = inputs
        self.steps = steps if steps.numel() else None
        self.sequences, self.length, self.channels = self.signal.shape
        self.groups, self.directions, self.rows, _ = self.weights.shape
        self.runs = self.sequences * self.directions
        self.chunks, self.blocks = -(-self.length // CHUNK), -(-self.channels // CHUNK)

    def new(self, *middle: int) -> Tensor:
        return self.weights.new_empty(self.sequences, self.directions, *middle, self.channels)

    def scan(self, mode: Any, **buffers: Tensor | None) -> None:
        names = "starts", "step_sums", "result", "d_output", "d_ends", "d_steps", "d_coefficients", "d_weights"
        given = self.signal, self.steps, self.coefficients, self.weights, self.orders, *map(buffers.get, names)
        launch(
            kernels.scan_chunks,
            self.runs * -(-self.length // LANES) * self.blocks,
            *(self.weights if tensor is None else tensor for tensor in given),  # An absent one is never touched.
            *(self.runs, self.groups, self.length, self.directions, self.channels, self.states),
            *(self.rows - self.states - 2, mode.value, self.steps is not None, self.softplus),
            warps=1,
        )

    def carry(self, added: Tensor, step_sums: Tensor, first: Tensor, reverse: bool) -> tuple[Tensor, Tensor]:
        starts, last = torch.empty_like(added), torch.empty_like(first)
        # A long sequence needs many narrow programs, which each take few turns.
        span = 256 if self.chunks >= _MANY_CHUNKS else 16
        columns = _CARRIED_AT_ONCE // span
        launch(
            kernels.carry,
            self.runs * -(-self.states * self.channels // columns),
            *(added, step_sums, self.weights, first, starts, last, self.groups * self.directions, self.chunks),
            *(self.channels, self.states, self.rows, reverse, span, columns),
            warps=4,
        )
        return starts, last
