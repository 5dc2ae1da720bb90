"""An image in memory, and the way between depths."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from derainbench.support.errors import UserError

# A network's output overshoots [0, 1] a little. Floats on another scale, such as [-1, 1] or [0, 255], go further.
_OVERSHOOT = 0.5
_PROFILE_SPACE = slice(16, 20)  # where an ICC header names its colour space


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # height x width x RGB; uint8, or uint16 where that was asked for
    alpha: np.ndarray | None = None  # of the same type
    colour_profile: bytes | None = None
    exif: bytes | None = None

    @property
    def channels(self) -> np.ndarray:
        return self.pixels if self.alpha is None else np.dstack([self.pixels, self.alpha])


def photo_of(image: Image.Image, name: object) -> Photo:
    """With 8 bits, and turned as it is."""
    if image.mode.startswith(("I", "F")):
        # Pillow's convert() would clip these deep grey modes instead of scaling them.
        values = np.asarray(image)
        image = Image.fromarray(to_8_bits(values, white_level(values, name)))
    profile = rgb_profile(image.info.get("icc_profile"))
    if image.has_transparency_data:
        channels = np.asarray(image.convert("RGBA"))
        return Photo(np.ascontiguousarray(channels[..., :3]), channels[..., 3], profile)
    return Photo(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), None, profile)


def rgb_profile(profile: bytes | None) -> bytes | None:
    """A grey or CMYK profile does not describe the RGB pixels that come out."""
    return profile if profile and profile[_PROFILE_SPACE] == b"RGB " else None


def white_level(values: np.ndarray, name: object) -> int:
    """The value that means white: 1 for floats, and the largest value of 8 or 16 unsigned bits."""
    if values.dtype.kind == "u" and values.itemsize <= 2:
        return int(np.iinfo(values.dtype).max)
    lowest, highest = values.min(), values.max()
    if values.dtype.kind == "f":
        if not -_OVERSHOOT <= lowest <= highest <= 1 + _OVERSHOOT:
            raise UserError(f"{name} has floats from {lowest:.4g} to {highest:.4g}, but they must lie in [0, 1]")
        return 1
    if values.dtype.kind in "iu" and lowest >= 0:
        # Programs store 8-bit and 16-bit values in wider types unscaled.
        if highest <= 65535:
            return 255 if highest <= 255 else 65535
        if highest > (full := int(np.iinfo(values.dtype).max)) >> 4:
            return full
    raise UserError(f"{name} has values from {lowest} to {highest}, so its white level is unknown")


def to_8_bits(values: np.ndarray, white: int) -> np.ndarray:
    """Floats are rounded. Deeper integers keep their top bits, as Pillow does with 16-bit files."""
    if values.dtype.kind == "f":
        return _rescaled(values, white, np.uint8)
    return (values >> (white.bit_length() - 8)).astype(np.uint8)


def to_16_bits(values: np.ndarray, white: int) -> np.ndarray:
    return values.astype(np.uint16, copy=False) if white == 65535 else _rescaled(values, white, np.uint16)


def _rescaled(values: np.ndarray, white: int, depth: type[np.unsignedinteger]) -> np.ndarray:
    top = np.iinfo(depth).max
    scaled = np.multiply(values, top / white, dtype=np.result_type(values.dtype, np.float32))
    return scaled.clip(0, top, out=scaled).round(out=scaled).astype(depth)


def check_same_size(first: np.ndarray, second: np.ndarray, first_name: object, second_name: object) -> None:
    if first.shape != second.shape:
        sizes = [f"{image.shape[1]} x {image.shape[0]}" for image in (first, second)]
        raise UserError(f"sizes differ: {first_name} is {sizes[0]} but {second_name} is {sizes[1]}")
