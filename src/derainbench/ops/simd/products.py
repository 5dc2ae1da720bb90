"""The innermost loop of a matrix product.

It works on ROWS x PANEL running sums, held in two stacks, which are enough to keep two multiply-add units busy.
With 16 lanes the second stack lies below the first. With 8 it lies beside it, so that each broadcast serves twice.
"""

from derainbench.ops.simd.vectors import LANES, STACK, Pointer, Vector, inlined, load, load_apart, spread, store_apart

PANEL = 16
PANEL_VECTORS = PANEL // LANES
ROWS = 2 * STACK // PANEL_VECTORS
_DOWN, _ACROSS = ROWS - STACK, PANEL - LANES
Sums = tuple[Vector, Vector]


@inlined
def load_sums(pointer: Pointer, at: int, stride: int) -> Sums:
    return load_apart(pointer, at, stride), load_apart(pointer, at + _DOWN * stride + _ACROSS, stride)


@inlined
def store_sums(pointer: Pointer, at: int, stride: int, sums: Sums) -> None:
    store_apart(pointer, at, stride, sums[0])
    store_apart(pointer, at + _DOWN * stride + _ACROSS, stride, sums[1])


@inlined
def add_products(sums: Sums, left: tuple[Pointer, int, int, int], right: tuple[Pointer, int, int], depth: int) -> Sums:
    """Adds the product of a ROWS x depth matrix and a depth x PANEL one.

    `left` is a pointer, an offset, and the strides of rows and of depth.
    `right` is a pointer, an offset and the stride of depth.
    """
    (first, second), (scalars, at, row_stride, step), (vectors, start, stride) = sums, left, right
    for k in range(depth):
        column, row = at + k * step, start + k * stride
        first += spread(scalars, column, row_stride) * load(vectors, row)
        second += spread(scalars, column + _DOWN * row_stride, row_stride) * load(vectors, row + _ACROSS)
    return first, second
