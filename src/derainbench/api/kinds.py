"""The kinds of image that the Python interface takes, to and from H x W x 3 arrays. Imports no torch."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageOps

from derainbench.images import Photo, read_photo
from derainbench.images.exif import lasting_exif
from derainbench.images.photo import photo_of, to_8_bits, white_level
from derainbench.support.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor

type AnyImage = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor


@dataclass(frozen=True)
class Unpacked:
    batch: np.ndarray  # N x H x W x 3, as uint8 or as floats
    pack: Callable[[np.ndarray], Any]  # from such a batch to the kind that was given

    def saved(self) -> list[np.ndarray]:
        """The 8-bit images that would be saved."""
        return [pixels if pixels.dtype == np.uint8 else to_8_bits(pixels, 1) for pixels in self.batch]


def unpack(image: AnyImage, name: str) -> Unpacked:
    if isinstance(image, str | os.PathLike):
        return _from_photo(read_photo(Path(image)))
    if isinstance(image, Image.Image):
        turned = ImageOps.exif_transpose(image)
        photo = photo_of(turned, name)
        return _from_photo(replace(photo, exif=lasting_exif(turned.getexif(), photo.pixels, name)))
    if isinstance(image, np.ndarray):
        return _from_array(image, name)
    if "torch" in sys.modules and isinstance(image, sys.modules["torch"].Tensor):
        return _from_tensor(image, name)
    raise UserError(f"{name} must be a path, a PIL image, a NumPy array or a tensor, not {type(image).__name__}")


def _from_photo(photo: Photo) -> Unpacked:
    def pack(batch: np.ndarray) -> Image.Image:
        image = Image.fromarray(replace(photo, pixels=batch[0]).channels)
        metadata = {"icc_profile": photo.colour_profile, "exif": photo.exif}
        image.info.update({key: content for key, content in metadata.items() if content})
        return image

    return Unpacked(photo.pixels[None], pack)


def _from_array(array: np.ndarray, name: str) -> Unpacked:
    if array.ndim not in (3, 4) or array.shape[-1] != 3:
        raise UserError(f"{name} has the shape {array.shape}, but an array must be H x W x 3 or N x H x W x 3")
    if array.ndim == 4:
        return Unpacked(_checked(array, name), lambda batch: batch)
    return Unpacked(_checked(array[None], name), lambda batch: batch[0])


def _from_tensor(tensor: Tensor, name: str) -> Unpacked:
    import torch

    def pack(batch: np.ndarray) -> Tensor:
        return torch.from_numpy(batch).movedim(-1, 1).reshape(tensor.shape).contiguous().to(tensor.device, tensor.dtype)

    if tensor.dim() not in (3, 4) or tensor.shape[-3] != 3:
        raise UserError(f"{name} has the shape {tuple(tensor.shape)}, but a tensor must be 3 x H x W or N x 3 x H x W")
    values = tensor.float() if tensor.dtype == torch.bfloat16 else tensor  # NumPy lacks that type.
    batch = values if values.dim() == 4 else values[None]
    return Unpacked(_checked(batch.movedim(1, -1).numpy(force=True), name), pack)


def _checked(batch: np.ndarray, name: str) -> np.ndarray:
    if batch.dtype != np.uint8 and batch.dtype.kind != "f":
        raise UserError(f"{name} has the type {batch.dtype}, but it must be uint8, or floats in [0, 1]")
    if 0 in batch.shape[1:]:
        raise UserError(f"{name} has no pixels")
    for pixels in batch:
        white_level(pixels, name)  # It refuses floats on another scale.
    return batch
