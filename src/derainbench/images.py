"""Image files as upright 8-bit RGB arrays."""

import io
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from derainbench.support.errors import UserError
from derainbench.support.files import write_atomically

MAX_PIXELS = 250_000_000

pi_heif.register_heif_opener()

SUFFIXES = frozenset(
    ".apng .avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # height x width x RGB, uint8
    alpha: np.ndarray | None = None
    colour_profile: bytes | None = None


def is_image_name(path: PurePath) -> bool:
    """False for other files, and for the hidden copies and thumbnails that operating systems leave."""
    hidden = any(part.startswith(".") or part in ("__MACOSX", "@eaDir") for part in path.parts)
    return path.suffix.lower() in SUFFIXES and not hidden


def image_files(folder: Path, recursive: bool = False) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    found = []
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            # A link to a parent would never end.
            if recursive and not folder.resolve().is_relative_to(path.resolve()):
                found += image_files(path, recursive)
        else:
            found.append(path)
    return [path for path in found if is_image_name(path.relative_to(folder))]


def read_photo(path: Path) -> Photo:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
                raise UserError(f"{path} has {image.width} x {image.height} pixels; {limit}")
            if image.format not in ("MPO", "HEIF") and getattr(image, "n_frames", 1) > 1:
                raise UserError(f"{path} holds several frames; save the one you want as its own file")
            ImageOps.exif_transpose(image, in_place=True)
            return _as_photo(image, path)
    except UnidentifiedImageError as error:
        raise UserError(f"{path} is not an image, or not in a format that can be read") from error
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _as_photo(image: Image.Image, path: Path) -> Photo:
    if image.mode.startswith(("I", "F")):
        # Pillow's convert() would clip these deep grey modes instead of scaling them.
        values, top = np.asarray(image), 1 if image.mode == "F" else 65535
        if not 0 <= values.min() <= values.max() <= top:
            raise UserError(f"{path} has values outside 0 to {top}, so its white level is unknown")
        image = Image.fromarray((np.rint(values * 255) if top == 1 else values >> 8).astype(np.uint8))
    # A grey or CMYK profile does not describe the RGB pixels that come out.
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P", "PA") else None
    if image.has_transparency_data:
        channels = np.asarray(image.convert("RGBA"))
        return Photo(np.ascontiguousarray(channels[..., :3]), channels[..., 3], profile)
    return Photo(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), None, profile)


def read_image(path: Path) -> np.ndarray:
    return read_photo(path).pixels


def is_writable_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES - {".heic", ".heif"}


def write_photo(path: Path, photo: Photo) -> None:
    file_format = Image.registered_extensions()[path.suffix.lower()]
    pixels = photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha])
    options: Any = {
        "JPEG": {"quality": 97, "subsampling": 0},
        "PNG": {"compress_level": 1},
        "WEBP": {"lossless": True, "exact": True},
        "AVIF": {"quality": 97, "subsampling": "4:4:4"},
    }.get(file_format, {})
    encoded = io.BytesIO()
    try:
        Image.fromarray(pixels).save(encoded, file_format, icc_profile=photo.colour_profile, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot write {path}: {error}; use .png") from error
    write_atomically(path, encoded.getvalue())


def write_image(path: Path, pixels: np.ndarray) -> None:
    write_photo(path, Photo(pixels))


def check_same_size(first: np.ndarray, second: np.ndarray, first_name: object, second_name: object) -> None:
    if first.shape != second.shape:
        sizes = [f"{image.shape[1]} x {image.shape[0]}" for image in (first, second)]
        raise UserError(f"sizes differ: {first_name} is {sizes[0]} but {second_name} is {sizes[1]}")
