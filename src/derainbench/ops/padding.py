"""Padding that lets an operator take images and batches of any size."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def reflect(images: Tensor, top: int, bottom: int, left: int, right: int, repeat_edge: bool = False) -> Tensor:
    """Pads the last two axes. Unlike torch's own mode, the padding may exceed the image."""
    height, width = map(int, images.shape[-2:])
    if not (top or bottom or left or right):
        return images
    if not repeat_edge and max(top, bottom) < height and max(left, right) < width:
        return functional.pad(images, (left, right, top, bottom), mode="reflect")
    for axis, size, before, after in ((-2, height, top, bottom), (-1, width, left, right)):
        period = 2 * size if repeat_edge else max(1, 2 * size - 2)
        positions = torch.arange(-before, size + after, device=images.device) % period
        mirrored = period - 1 - positions if repeat_edge else period - positions
        images = images.index_select(axis, torch.minimum(positions, mirrored))
    return images


def reflect_to_multiple(images: Tensor, multiple: int) -> Tensor:
    height, width = map(int, images.shape[-2:])
    return reflect(images, 0, -height % multiple, 0, -width % multiple)


def on_any_batch(function: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
    """For FFTs, instance normalisation and pixel shuffles, which mishandle an empty batch."""
    if batch.shape[0]:
        return function(batch)
    return function(torch.cat([batch, batch.new_zeros(1, *batch.shape[1:])]))[:0]
