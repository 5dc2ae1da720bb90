"""Batch normalisation in training, with the ReLU and the skip connection that follow it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from derainbench.ops.simd.maths import relu
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import (
    LANES,
    address,
    as_scalars,
    broadcast,
    load_some,
    prefetch,
    scratch,
    store_some,
    where_less,
)

# Pixels summed in float32 before the sums move to float64.
_RUN = 256
_AHEAD = 2048  # values; the processor's own guesses stop at the end of each page
_NOTHING = torch.empty(0, 0, 0, 0)


def batch_norm(maps: Tensor, norm: nn.BatchNorm2d, rectified: bool, skip: Tensor | None) -> Tensor:
    """Normalises by the batch's statistics and updates the running ones; then ReLU; then adds `skip`."""
    if runs_fused(maps, norm.weight) and maps.shape[3:] == norm.weight.shape:
        skip = _NOTHING if skip is None else skip.expand_as(maps).contiguous()
        return _BatchNorm.apply(maps.contiguous(), norm.weight, norm.bias, skip, norm, rectified)
    output = norm(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    output = output.relu() if rectified else output
    return output if skip is None else output + skip


class Statistics(NamedTuple):
    terms: np.ndarray  # what the kernels take for each channel: centre, gain, bias, and two terms of the gradient
    scale: np.ndarray
    rectified: bool


def normalise(maps: Tensor, norm: Any, rectified: bool, skip: Tensor) -> tuple[Tensor, Statistics]:
    """The forward pass, outside autograd. `skip` may be empty."""
    terms, (batch, height, width, _) = np.zeros((5, maps.shape[3]), np.float32), maps.shape
    # Moments about a value of the batch lose no digits when the mean is far from zero.
    terms[0] = maps.numpy(force=True)[0, height // 2, width // 2]
    shift, squares = _means(maps, _NOTHING, terms, False)
    variance, count = np.maximum(squares - shift**2, 0), batch * height * width
    scale = 1 / np.sqrt(variance + norm.eps)
    terms[:3] = terms[0] + shift, norm.weight.numpy(force=True) * scale, norm.bias.numpy(force=True)
    for buffer, value in ((norm.running_mean, terms[0]), (norm.running_var, variance * count / (count - 1))):
        running = buffer.numpy()
        running += norm.momentum * (value - running)
    norm.num_batches_tracked.numpy()[...] += 1
    _apply(maps, _NOTHING, terms, rectified, skip, output := torch.empty_like(maps))
    return output, Statistics(terms, scale, rectified)


def normalise_backward(maps: Tensor, statistics: Statistics, d_output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the maps, of the weight and of the bias."""
    (terms, scale, rectified), count = statistics, maps.shape[:3].numel()
    mean, covariance = _means(maps, d_output, terms, rectified)
    terms[3:] = mean, covariance * scale**2
    _apply(maps, d_output, terms, rectified, _NOTHING, d_maps := torch.empty_like(maps))
    d_weight, d_bias = (torch.from_numpy((value * count).astype(np.float32)) for value in (covariance * scale, mean))
    return d_maps, d_weight, d_bias


class _BatchNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, maps: Tensor, weight: Tensor, bias: Tensor, skip: Tensor, norm: Any, rectified: bool
    ) -> Tensor:
        output, context.statistics = normalise(maps, norm, rectified, skip)
        context.save_for_backward(maps)
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        gradients = normalise_backward(context.saved_tensors[0], context.statistics, d_output.contiguous())
        return *gradients, d_output if context.needs_input_grad[3] else None, None, None


def _means(maps: Tensor, d_output: Tensor, terms: np.ndarray, rectified: bool) -> np.ndarray:
    sums = np.zeros((torch.get_num_threads(), 2, maps.shape[3]))
    _sum_runs(maps, d_output, terms, rectified, sums)
    return np.asarray(sums.sum(axis=0) / maps.shape[:3].numel())


@kernel
def _sum_runs(
    part: int, parts: int, maps: np.ndarray, d_output: np.ndarray, terms: np.ndarray, rectified: bool, sums: np.ndarray
) -> None:
    """Sums of g and of g times the centred maps, where g is the gradient before ReLU, or else the centred maps."""
    channels, x, d_y, t = maps.shape[3], address(maps), address(d_output), address(terms)
    found = scratch(broadcast(0.0), 2)
    for run in share(-(-maps.size // (_RUN * channels)), part, parts):
        for c in range(0, channels, LANES):
            lanes, first, second = channels - c, broadcast(0.0), broadcast(0.0)
            centre, gain = load_some(t, c, lanes), load_some(t, channels + c, lanes)
            bias = load_some(t, 2 * channels + c, lanes)
            for at in range(run * _RUN * channels + c, min(maps.size, (run + 1) * _RUN * channels), channels):
                prefetch(x, at + _AHEAD)
                g = centred = load_some(x, at, lanes) - centre
                if d_output.size:
                    g = load_some(d_y, at, lanes)
                    if rectified:
                        g = where_less(0.0, centred * gain + bias, g, 0.0)
                first, second = first + g, second + g * centred
            found[0], found[1] = first, second
            for i in range(min(lanes, LANES)):
                sums[part, 0, c + i] += as_scalars(found)[i]
                sums[part, 1, c + i] += as_scalars(found)[LANES + i]


@kernel
def _apply(
    part: int,
    parts: int,
    maps: np.ndarray,
    d_output: np.ndarray,
    terms: np.ndarray,
    rectified: bool,
    skip: np.ndarray,
    result: np.ndarray,
) -> None:
    """The output or, given `d_output`, the gradient of the maps."""
    channels, x, d_y, t = maps.shape[3], address(maps), address(d_output), address(terms)
    added, target = address(skip), address(result)
    for run in share(-(-maps.size // (_RUN * channels)), part, parts):
        for c in range(0, channels, LANES):
            lanes = channels - c
            centre, gain = load_some(t, c, lanes), load_some(t, channels + c, lanes)
            bias, mean = load_some(t, 2 * channels + c, lanes), load_some(t, 3 * channels + c, lanes)
            slope = load_some(t, 4 * channels + c, lanes)
            for at in range(run * _RUN * channels + c, min(maps.size, (run + 1) * _RUN * channels), channels):
                prefetch(target, at + _AHEAD)
                centred = load_some(x, at, lanes) - centre
                value = centred * gain + bias
                if d_output.size:
                    g = load_some(d_y, at, lanes)
                    value = ((where_less(0.0, value, g, 0.0) if rectified else g) - mean - centred * slope) * gain
                elif rectified:
                    value = relu(value)
                if skip.size:
                    value += load_some(added, at, lanes)
                store_some(target, at, lanes, value)
