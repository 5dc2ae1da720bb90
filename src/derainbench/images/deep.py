"""Samples of more than 8 bits, which Pillow cuts short or misreads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile

from derainbench.images.photo import Photo, photo_of, to_8_bits, to_16_bits

Mode = Literal["RGB", "RGBA", "RGBa", "CMYK"]  # as Pillow names them; in RGBa, colours are multiplied by alpha


@dataclass(frozen=True)
class Samples:
    values: np.ndarray  # height x width x channels, upright
    white: int
    mode: Mode

    def photo(self, keep_depth: bool, name: object) -> Photo:
        if not keep_depth or self.mode == "CMYK" or self.white == 255:
            size = self.values.shape[1], self.values.shape[0]
            image = Image.frombytes(self.mode, size, to_8_bits(self.values, self.white).tobytes())
            return photo_of(image, name)
        values = to_16_bits(self.values, self.white)
        if self.mode == "RGB":
            return Photo(values)
        pixels, alpha = np.ascontiguousarray(values[..., :3]), values[..., 3]
        if self.mode == "RGBa":
            pixels = to_16_bits(pixels / alpha.clip(min=1)[..., None].astype(np.float32), 1)
        return Photo(pixels, alpha)


def stored_white(image: ImageFile) -> int:
    """The white level of a PNG or PPM file that Pillow has opened and not yet loaded. 255 for other formats."""
    if image.format not in ("PNG", "PPM") or image.mode in ("1", "F"):
        return 255
    arguments = image.tile[0].args  # the raw mode, and for PPM any unusual maximum
    if isinstance(arguments, tuple) and arguments[-1] > 255:
        return int(arguments[-1])
    return 65535 if ";16" in str(arguments) else 255


def decode_deep(path: Path) -> tuple[np.ndarray, Mode]:
    """A PNG or PPM file as it is stored."""
    import cv2

    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("its 16-bit samples are damaged")
    if values.ndim == 2:
        return np.dstack([values] * 3), "RGB"
    return (values[..., [2, 1, 0, 3]], "RGBA") if values.shape[2] == 4 else (values[..., ::-1], "RGB")
