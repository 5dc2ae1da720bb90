"""Padding by reflection, for images of any size."""

import numpy as np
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
    for axis, size, amounts in ((-2, height, (top, bottom)), (-1, width, (left, right))):
        positions = np.pad(np.arange(size), amounts, mode="symmetric" if repeat_edge else "reflect")
        images = images.index_select(axis, torch.from_numpy(positions).to(images.device))
    return images


def reflect_to_multiple(images: Tensor, multiple: int) -> Tensor:
    height, width = map(int, images.shape[-2:])
    return reflect(images, 0, -height % multiple, 0, -width % multiple)
