"""A 1 x 1 convolution. MKL, which PyTorch would use, is slow on AMD processors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.simd.products import PANEL, PANEL_VECTORS, ROWS, add_products, load_sums, store_sums
from derainbench.ops.simd.strided import transpose
from derainbench.ops.simd.threads import kernel, runs_fused, share, sum_parts
from derainbench.ops.simd.vectors import (
    LANES,
    address,
    as_scalars,
    broadcast,
    load,
    load_some,
    prefetch,
    prefetch_run,
    scratch,
    store,
    store_some,
    zero_stack,
)
from derainbench.support.machine import processor_name

_CHUNK = 64  # pixels that meet one panel of weights before the next panel's turn
_CHUNK_VECTORS = _CHUNK * PANEL_VECTORS
# On Intel processors with AVX-512, MKL is about 1.4 times as fast as these kernels, on narrow matrices too.
_MKL_IS_FASTER = LANES == 16 and "Intel" in processor_name()
_NOTHING = torch.empty(0, dtype=torch.float32, device="cpu")


class Pointwise(nn.Linear):
    def forward(self, maps: Tensor) -> Tensor:
        return pointwise(maps, self.weight, self.bias)


def pointwise(maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not _MKL_IS_FASTER and runs_fused(maps, weight) and _suits_kernels(maps, weight):
        return _Pointwise.apply(maps.contiguous(), weight.contiguous(), bias)
    if maps.dtype.itemsize > weight.dtype.itemsize == 2:  # A model in half precision keeps its spectra in float32.
        weight, bias = weight.to(maps.dtype), None if bias is None else bias.to(maps.dtype)
    return functional.linear(maps, weight, bias)


def _suits_kernels(maps: Tensor, weight: Tensor) -> bool:
    return maps.shape[-1:] == weight.shape[1:] and maps.shape[:-1].numel() % ROWS == 0 and weight.shape[1] % ROWS == 0


class _Pointwise(torch.autograd.Function):
    """The kernels rearrange the weights themselves. In PyTorch, that would take longer than a small product."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(maps, weight)
        return _product(maps, weight, False, _NOTHING if bias is None else bias.contiguous())

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), d_output, parts = context.saved_tensors, d_output.contiguous(), torch.get_num_threads()
        (outputs, inputs), (needs_maps, _, needs_bias) = weight.shape, context.needs_input_grad
        d_weight, d_bias = weight.new_empty(parts, outputs, inputs), weight.new_empty(parts, outputs)
        _correlate(_matrix(maps), _matrix(d_output), _panels(outputs, inputs + 1), d_weight, d_bias)
        d_maps = _product(d_output, weight, True, _NOTHING) if needs_maps else None
        return d_maps, sum_parts(d_weight), sum_parts(d_bias) if needs_bias else None


def _matrix(maps: Tensor) -> np.ndarray:
    return maps.numpy(force=True).reshape(-1, maps.shape[-1])


def _panels(outputs: int, rows: int) -> Tensor:
    return torch.empty(torch.get_num_threads(), -(-outputs // PANEL), rows, PANEL, dtype=torch.float32, device="cpu")


def _product(maps: Tensor, weight: Tensor, backwards: bool, bias: Tensor) -> Tensor:
    outputs, inputs = weight.shape[::-1] if backwards else weight.shape
    output = maps.new_empty(*maps.shape[:-1], outputs)
    _multiply(_matrix(maps), weight, backwards, bias, _panels(outputs, inputs + 1), _matrix(output))
    return output


@kernel
def _multiply(
    part: int,
    parts: int,
    maps: np.ndarray,
    weight: np.ndarray,
    backwards: bool,
    bias: np.ndarray,
    work: np.ndarray,
    output: np.ndarray,
) -> None:
    """By the weight's transpose or, `backwards`, by the weight. Each panel of `work` has one more row, for the bias."""
    (pixels, inputs), outputs, target = maps.shape, output.shape[1], address(output)
    source, panels, rows = address(maps), address(work[part]), as_scalars(scratch(zero_stack(), 2))
    for c in range(0, outputs, PANEL):
        panel = c * (inputs + 1)
        for i in range(0, PANEL, LANES):
            store(panels, panel + inputs * PANEL + i, load_some(address(bias), c + i, bias.size - c - i))
            if backwards or outputs - c < PANEL:
                for k in range(inputs):
                    lanes = outputs - c - i if backwards else 0
                    store(panels, panel + k * PANEL + i, load_some(address(weight), k * outputs + c + i, lanes))
        if not backwards:
            transpose((address(weight), c * inputs, inputs), (panels, panel, PANEL), min(PANEL, outputs - c), inputs)

    read_step, write_step = (ROWS * inputs - 1) // work.shape[1] + 1, ROWS * PANEL
    for chunk in share(-(-pixels // _CHUNK), part, parts):
        read, write = (chunk + 1) * _CHUNK * inputs, (chunk + 1) * _CHUNK * outputs
        for c in range(0, outputs, PANEL):
            panel = c * (inputs + 1)
            start = load_sums(panels, panel + inputs * PANEL, 0)
            for pixel in range(chunk * _CHUNK, min(pixels, (chunk + 1) * _CHUNK), ROWS):
                prefetch_run(source, read, read_step)
                prefetch_run(target, write, write_step)
                read, write = read + read_step, write + write_step
                sums = add_products(start, (source, pixel * inputs, inputs, 1), (panels, panel, PANEL), inputs)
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
def _correlate(
    part: int,
    parts: int,
    maps: np.ndarray,
    d_output: np.ndarray,
    work: np.ndarray,
    d_weight: np.ndarray,
    d_bias: np.ndarray,
) -> None:
    """Fills this part's slab of each gradient."""
    (pixels, inputs), outputs, given, d_w = maps.shape, d_output.shape[1], address(d_output), address(work[part])
    source, gathered = address(maps), as_scalars(scratch(broadcast(0.0), _CHUNK_VECTORS))
    for at in range(0, work[part].size, LANES):
        store(d_w, at, broadcast(0.0))
    read_step = (ROWS * _CHUNK - 1) // work.shape[1] + 1
    for chunk in share(-(-pixels // _CHUNK), part, parts):
        first, count, read = chunk * _CHUNK, min(_CHUNK, pixels - chunk * _CHUNK), (chunk + 1) * _CHUNK * inputs
        for c in range(0, outputs, PANEL):
            panel = c * (inputs + 1)
            for i in range(0, PANEL, LANES):
                total = broadcast(0.0)
                for p in range(first, first + count):
                    prefetch(given, (p + _CHUNK) * outputs + c)
                    value = load_some(given, p * outputs + c + i, outputs - c - i)
                    store(gathered, (p - first) * PANEL + i, value)
                    total += value
                store(d_w, panel + inputs * PANEL + i, load(d_w, panel + inputs * PANEL + i) + total)
            for k in range(0, inputs, ROWS):
                prefetch_run(source, read, read_step)
                to, left, read = panel + k * PANEL, (source, first * inputs + k, 1, inputs), read + read_step
                store_sums(d_w, to, PANEL, add_products(load_sums(d_w, to, PANEL), left, (gathered, 0, PANEL), count))

    for c in range(0, outputs, PANEL):
        panel, count = c * (inputs + 1), min(PANEL, outputs - c)
        transpose((d_w, panel, PANEL), (address(d_weight[part]), c * inputs, inputs), inputs, count)
        for i in range(count):
            d_bias[part, c + i] = d_w[panel + inputs * PANEL + i]
