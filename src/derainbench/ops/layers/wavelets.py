"""Two-level Haar wavelet packets, with the 16 bands tiled 4 x 4."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from derainbench.ops.constants import kept
from derainbench.ops.precision import without_autocast
from derainbench.ops.pricing import priced
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import LANES, Vector, address, broadcast, inlined, load_some, scratch, store_some

# Two Haar levels on four samples, ordered by frequency (PyWavelets' "freq" order: aa, ad, dd, da).
_PACKETS_1D = ((1, 1, 1, 1), (1, 1, -1, -1), (1, -1, -1, 1), (1, -1, 1, -1))


def wavelet_packets(maps: Tensor) -> Tensor:
    """(batch, H, W, channels) to the same shape. Frequency rises from the top left along each axis."""
    return _either_way(maps, inverse=False)


def inverse_wavelet_packets(tiled: Tensor) -> Tensor:
    return _either_way(tiled, inverse=True)


def _either_way(maps: Tensor, inverse: bool) -> Tensor:
    _, height, width, _ = maps.shape
    if height % 4 or width % 4:
        raise ValueError(f"wavelet packets need sides that are multiples of 4, not {height} x {width}")
    with priced("wavelet", lambda: 2 * maps.numel()):
        return _as_product(maps, inverse) if torch.compiler.is_compiling() else HaarPackets.apply(maps, inverse)


@kept
def _matrix(device: torch.device, dtype: torch.dtype) -> Tensor:
    """It is symmetric and orthonormal, so it serves both ways."""
    one_axis = torch.tensor(_PACKETS_1D, device=device, dtype=dtype) / 2
    return torch.kron(one_axis, one_axis)


def _as_product(maps: Tensor, inverse: bool) -> Tensor:
    batch, height, width, channels = maps.shape
    rows, columns = height // 4, width // 4
    if inverse:
        sixteen = maps.reshape(batch, 4, rows, 4, columns, channels).permute(1, 3, 0, 2, 4, 5)
    else:
        sixteen = maps.reshape(batch, rows, 4, columns, 4, channels).permute(2, 4, 0, 1, 3, 5)
    with without_autocast(maps.device):
        mixed = (_matrix(maps.device, maps.dtype) @ sixteen.flatten(2).flatten(0, 1)).view(sixteen.shape)
    placed = mixed.permute(2, 3, 0, 4, 1, 5) if inverse else mixed.permute(2, 0, 3, 1, 4, 5)
    return placed.reshape(maps.shape)


class HaarPackets(torch.autograd.Function):
    """The transform is orthonormal, so its gradient is its inverse and nothing need be kept."""

    @staticmethod
    def forward(context: Any, maps: Tensor, inverse: bool) -> Tensor:
        context.inverse = inverse
        if not runs_fused(maps):
            return _as_product(maps, inverse).detach()  # Autograd forbids writing in place to a view from here.
        _transform(maps.contiguous(), inverse, result := maps.new_empty(maps.shape))
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return HaarPackets.apply(gradient, not context.inverse), None


@inlined
def _packets(a: Vector, b: Vector, c: Vector, d: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """The product with `_PACKETS_1D`."""
    return (a + b) + (c + d), (a + b) - (c + d), (a - b) - (c - d), (a - b) + (c - d)


@kernel
def _transform(part: int, parts: int, maps: np.ndarray, inverse: bool, result: np.ndarray) -> None:
    batch, height, width, channels = maps.shape
    source, target, line, half = address(maps), address(result), width * channels, scratch(broadcast(0.0), 16)
    for cells in share(batch * height // 4, part, parts):
        image, y = divmod(cells, height // 4)
        for x in range(width // 4):
            # Where the first of the 16 values lies, and the strides down and across to the others.
            in_cell = 4 * cells * line + 4 * x * channels, line, channels
            in_bands = (image * height + y) * line + x * channels, height // 4 * line, width // 4 * channels
            (start, down, across), (to, new_down, new_across) = (in_bands, in_cell) if inverse else (in_cell, in_bands)
            for c in range(0, channels, LANES):
                lanes = channels - c
                for i in range(4):
                    at = start + i * down + c
                    half[i], half[4 + i], half[8 + i], half[12 + i] = _packets(
                        load_some(source, at, lanes),
                        load_some(source, at + across, lanes),
                        load_some(source, at + 2 * across, lanes),
                        load_some(source, at + 3 * across, lanes),
                    )
                for j in range(4):
                    column = _packets(half[4 * j], half[4 * j + 1], half[4 * j + 2], half[4 * j + 3])
                    for i in range(4):
                        store_some(target, to + i * new_down + j * new_across + c, lanes, column[i] * 0.25)
