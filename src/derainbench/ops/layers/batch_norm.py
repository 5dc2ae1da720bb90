"""Batch normalisation in training, with the ReLU and the skip connection that follow it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from derainbench.ops.simd.maths import relu
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import LANES, address, broadcast, load_some, store_some, where_less

# Pixels summed in float32 before the sums move to float64.
_RUN = 256
_NOTHING = torch.empty(0, 0, 0, 0)


def batch_norm(maps: Tensor, norm: nn.BatchNorm2d, rectified: bool, skip: Tensor | None) -> Tensor:
    """Normalises by the batch's statistics and updates the running ones; then ReLU; then adds `skip`."""
    if runs_fused(maps, norm.weight) and maps.shape[3:] == norm.weight.shape:
        skip = _NOTHING if skip is None else skip.expand_as(maps).contiguous()
        return _BatchNorm.apply(maps.contiguous(), norm.weight, norm.bias, skip, norm, rectified)
    output = norm(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    output = output.relu() if rectified else output
    return output if skip is None else output + skip


class _BatchNorm(torch.autograd.Function):
    """The kernels take five values for each channel: centre, gain, bias, and two terms of the gradient."""

    @staticmethod
    def forward(
        context: Any, maps: Tensor, weight: Tensor, bias: Tensor, skip: Tensor, norm: Any, rectified: bool
    ) -> Tensor:
        terms, count = np.zeros((5, maps.shape[3]), np.float32), maps.shape[:3].numel()
        # Moments about a value of the batch lose no digits when the mean is far from zero.
        terms[0] = maps[0, maps.shape[1] // 2, maps.shape[2] // 2].numpy()
        shift, squares = _means(maps, _NOTHING, terms, False)
        variance = np.maximum(squares - shift**2, 0)
        scale = 1 / np.sqrt(variance + norm.eps)
        terms[:3] = terms[0] + shift, weight.detach().numpy() * scale, bias.detach().numpy()
        for running, value in ((norm.running_mean, terms[0]), (norm.running_var, variance * count / (count - 1))):
            running.lerp_(torch.from_numpy(value).float(), norm.momentum)
        norm.num_batches_tracked += 1
        _apply(maps, _NOTHING, terms, rectified, skip, output := torch.empty_like(maps))
        context.save_for_backward(maps)
        context.constants = terms, scale, rectified
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps,), (terms, scale, rectified), d_output = context.saved_tensors, context.constants, d_output.contiguous()
        mean, covariance = _means(maps, d_output, terms, rectified)
        terms[3:] = mean, covariance * scale**2
        _apply(maps, d_output, terms, rectified, _NOTHING, d_maps := torch.empty_like(maps))
        d_weight, d_bias = torch.from_numpy(np.stack([covariance * scale, mean]) * maps.shape[:3].numel()).float()
        return d_maps, d_weight, d_bias, d_output if context.needs_input_grad[3] else None, None, None


def _means(maps: Tensor, d_output: Tensor, terms: np.ndarray, rectified: bool) -> np.ndarray:
    count = maps.shape[:3].numel()
    sums = np.empty((-(-count // _RUN), 2, maps.shape[3]), np.float32)
    _sum_runs(maps, d_output, terms, rectified, sums)
    return np.asarray(sums.sum(axis=0, dtype=np.float64) / count)


@kernel
def _sum_runs(
    part: int, parts: int, maps: np.ndarray, d_output: np.ndarray, terms: np.ndarray, rectified: bool, sums: np.ndarray
) -> None:
    """Sums of g and of g times the centred maps, where g is the gradient before ReLU, or else the centred maps."""
    channels, x, d_y, t = maps.shape[3], address(maps), address(d_output), address(terms)
    for run in share(len(sums), part, parts):
        for c in range(0, channels, LANES):
            lanes, first, second = channels - c, broadcast(0.0), broadcast(0.0)
            centre, gain = load_some(t, c, lanes), load_some(t, channels + c, lanes)
            bias = load_some(t, 2 * channels + c, lanes)
            for at in range(run * _RUN * channels + c, min(maps.size, (run + 1) * _RUN * channels), channels):
                g = centred = load_some(x, at, lanes) - centre
                if d_output.size:
                    g = load_some(d_y, at, lanes)
                    if rectified:
                        g = where_less(0.0, centred * gain + bias, g, 0.0)
                first, second = first + g, second + g * centred
            store_some(address(sums), 2 * run * channels + c, lanes, first)
            store_some(address(sums), (2 * run + 1) * channels + c, lanes, second)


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
