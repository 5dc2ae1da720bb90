"""Swaps the last two axes in memory. PyTorch copies a batch of matrices one value at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from derainbench.ops.simd.strided import transpose
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import address

_BLOCK = 64


def transposed(matrices: Tensor) -> Tensor:
    """`matrices.mT.contiguous()`, for three axes."""
    if runs_fused(matrices) and not matrices.mT.is_contiguous():
        return _Transposed.apply(matrices.contiguous())
    return matrices.mT.contiguous()


class _Transposed(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrices: Tensor) -> Tensor:
        _transpose(matrices, result := matrices.new_empty(matrices.mT.shape))
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return transposed(gradient)


@kernel
def _transpose(part: int, parts: int, matrices: np.ndarray, result: np.ndarray) -> None:
    count, rows, columns = matrices.shape
    down, across = -(-rows // _BLOCK), -(-columns // _BLOCK)
    for block in share(count * down * across, part, parts):
        start, top, left = (
            block // (down * across) * rows * columns,
            block // across % down * _BLOCK,
            block % across * _BLOCK,
        )
        source = address(matrices), start + top * columns + left, columns
        target = address(result), start + left * rows + top, rows
        transpose(source, target, min(_BLOCK, rows - top), min(_BLOCK, columns - left))
