"""Launches the Triton kernels. They read any float type and compute in float32."""

from typing import Any

import torch
from torch import Tensor

from derainbench.scan import gpu_kernels as kernels
from derainbench.scan.problem import KernelInputs

CHUNK, BLOCK = 32, 32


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


class _Grid:
    """One program for each chunk of steps and block of channels."""

    def __init__(self, inputs: KernelInputs) -> None:
        self.signal, steps, self.coefficients, self.weights, self.orders, self.states, self.softplus = inputs
        self.steps = steps if steps.numel() else None
        self.sequences, self.length, self.channels = self.signal.shape
        self.groups, self.directions, self.rows, _ = self.weights.shape
        self.runs = self.sequences * self.directions
        self.chunks, self.blocks = -(-self.length // CHUNK), -(-self.channels // BLOCK)

    def new(self, *middle: int) -> Tensor:
        return self.weights.new_empty(self.sequences, self.directions, *middle, self.channels)

    def scan(self, mode: Any, **buffers: Tensor | None) -> None:
        names = "starts", "step_sums", "result", "d_output", "d_ends", "d_steps", "d_coefficients", "d_weights"
        given = self.signal, self.steps, self.coefficients, self.weights, self.orders, *map(buffers.get, names)
        with torch.cuda.device_of(self.signal):
            kernels.scan_chunks[(self.runs * self.chunks * self.blocks,)](
                *(self.weights if tensor is None else tensor for tensor in given),  # An absent one is never touched.
                *(self.runs, self.groups, self.directions, self.length, self.channels),
                *(self.states, self.rows - self.states - 2, mode.value, self.steps is not None, self.softplus),
                *(CHUNK, BLOCK),
            )

    def carry(self, added: Tensor, step_sums: Tensor, first: Tensor, reverse: bool) -> tuple[Tensor, Tensor]:
        starts, last = torch.empty_like(added), torch.empty_like(first)
        with torch.cuda.device_of(self.signal):
            kernels.carry[(self.runs * self.states * self.blocks,)](
                *(added, step_sums, self.weights, first, starts, last),
                *(self.groups * self.directions, self.chunks, self.channels, self.states, self.rows),
                *(reverse, CHUNK, BLOCK),
            )
        return starts, last
