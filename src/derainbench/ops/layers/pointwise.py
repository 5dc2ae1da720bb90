"""A 1 x 1 convolution. MKL, which PyTorch would use, is slow on narrow matrices and on AMD processors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.simd.products import PANEL, PANEL_VECTORS, ROWS, add_products, load_sums, store_sums
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import (
    LANES,
    address,
    as_scalars,
    broadcast,
    load,
    load_some,
    scratch,
    store,
    store_some,
    zero_stack,
)

_CHUNK = 64  # pixels that meet one panel of weights before the next panel's turn
_CHUNK_VECTORS = _CHUNK * PANEL_VECTORS


class Pointwise(nn.Linear):
    def forward(self, maps: Tensor) -> Tensor:
        return pointwise(maps, self.weight, self.bias)


def pointwise(maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if runs_fused(maps, weight) and _suits_kernels(maps, weight):
        return _Pointwise.apply(maps.contiguous(), weight, bias)
    if maps.dtype.itemsize > weight.dtype.itemsize == 2:  # A model in half precision keeps its spectra in float32.
        weight, bias = weight.to(maps.dtype), None if bias is None else bias.to(maps.dtype)
    return functional.linear(maps, weight, bias)


def _suits_kernels(maps: Tensor, weight: Tensor) -> bool:
    return maps.shape[-1:] == weight.shape[1:] and maps.shape[:-1].numel() % ROWS == 0 and weight.shape[1] % ROWS == 0


class _Pointwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(maps, weight)
        return _product(maps, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), d_output = context.saved_tensors, d_output.contiguous()
        (outputs, inputs), (needs_maps, _, needs_bias) = weight.shape, context.needs_input_grad
        d_panels = weight.new_zeros(torch.get_num_threads(), -(-outputs // PANEL), inputs + 1, PANEL)
        _correlate(maps.view(-1, inputs), d_output.view(-1, outputs), d_panels)
        d_both = d_panels.sum(0).mT.flatten(0, 1)[:outputs]
        d_maps = _product(d_output, weight.T, None) if needs_maps else None
        return d_maps, d_both[:, :inputs], d_both[:, inputs] if needs_bias else None


def _product(maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    outputs, inputs = weight.shape
    bias = weight.new_zeros(outputs) if bias is None else bias
    if missing := -outputs % PANEL:
        weight, bias = functional.pad(weight, (0, 0, 0, missing)), functional.pad(bias, (0, missing))
    panels, output = weight.unflatten(0, (-1, PANEL)).mT.contiguous(), maps.new_empty(*maps.shape[:-1], outputs)
    _multiply(maps.view(-1, inputs), panels, bias, output.view(-1, outputs))
    return output


@kernel
def _multiply(
    part: int, parts: int, maps: np.ndarray, panels: np.ndarray, bias: np.ndarray, output: np.ndarray
) -> None:
    """`panels` is (output blocks, inputs, PANEL), and `bias` is padded to match."""
    (pixels, inputs), outputs, target = maps.shape, output.shape[1], address(output)
    rows = as_scalars(scratch(zero_stack(), 2))
    for chunk in share(-(-pixels // _CHUNK), part, parts):
        for c in range(0, outputs, PANEL):
            start = load_sums(address(bias), c, 0)
            for pixel in range(chunk * _CHUNK, min(pixels, (chunk + 1) * _CHUNK), ROWS):
                left, right = (address(maps), pixel * inputs, inputs, 1), (address(panels), c * inputs, PANEL)
                sums = add_products(start, left, right, inputs)
                if outputs - c >= PANEL:
                    store_sums(target, pixel * outputs + c, outputs, sums)
                else:
                    store_sums(rows, 0, PANEL, sums)
                    for row in range(ROWS):
                        for i in range(0, outputs - c, LANES):
                            store_some(
                                target, (pixel + row) * outputs + c + i, outputs - c - i, load(rows, row * PANEL + i)
                            )


@kernel
def _correlate(part: int, parts: int, maps: np.ndarray, d_output: np.ndarray, d_panels: np.ndarray) -> None:
    """Adds to this part's slab. Each panel has one more row, for the bias."""
    (pixels, inputs), outputs, given, d_w = maps.shape, d_output.shape[1], address(d_output), address(d_panels[part])
    gathered = as_scalars(scratch(broadcast(0.0), _CHUNK_VECTORS))
    for chunk in share(-(-pixels // _CHUNK), part, parts):
        first, count = chunk * _CHUNK, min(_CHUNK, pixels - chunk * _CHUNK)
        for c in range(0, outputs, PANEL):
            panel = c * (inputs + 1)
            for i in range(0, PANEL, LANES):
                total = broadcast(0.0)
                for p in range(count):
                    value = load_some(given, (first + p) * outputs + c + i, outputs - c - i)
                    store(gathered, p * PANEL + i, value)
                    total += value
                store(d_w, panel + inputs * PANEL + i, load(d_w, panel + inputs * PANEL + i) + total)
            for k in range(0, inputs, ROWS):
                to, left = panel + k * PANEL, (address(maps), first * inputs + k, 1, inputs)
                store_sums(d_w, to, PANEL, add_products(load_sums(d_w, to, PANEL), left, (gathered, 0, PANEL), count))
