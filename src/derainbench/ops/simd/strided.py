"""For kernels that meet values in another order in memory than they need."""

import numpy as np
from torch import Tensor

from derainbench.ops.simd.vectors import LANES, Pointer, floats_at, inlined, transpose_square

Strided = np.ndarray  # the address, and the strides of batch, channel, row and column


def strided(images: Tensor) -> Strided:
    """The caller keeps the images alive. Given an array, Numba would compile anew for each order of its axes."""
    return np.array([images.data_ptr(), *images.stride()], np.int64)


@inlined
def row_of(images: Strided, image: int, channel: int, row: int) -> tuple[Pointer, int, int]:
    """A pointer, the offset of the row's first pixel, and the stride to the next."""
    return floats_at(images[0]), image * images[1] + channel * images[2] + row * images[3], images[4]


@inlined
def transpose(source: tuple[Pointer, int, int], target: tuple[Pointer, int, int], rows: int, columns: int) -> None:
    """Each matrix is a pointer, an offset and the stride of its rows. The size is the source's."""
    (values, at, stride), (result, to, new_stride) = source, target
    for top in range(0, rows, LANES):
        for left in range(0, columns, LANES):
            if top + LANES <= rows and left + LANES <= columns:
                transpose_square(
                    values, at + top * stride + left, stride, result, to + left * new_stride + top, new_stride
                )
                continue
            for i in range(top, min(rows, top + LANES)):
                for j in range(left, min(columns, left + LANES)):
                    result[to + j * new_stride + i] = values[at + i * stride + j]
