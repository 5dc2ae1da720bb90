"""Reads image files. It registers no Pillow plugin, and keeps to the host's limit on pixels."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError

from derainbench.images.deep import Samples, decode_deep, stored_white
from derainbench.images.exif import lasting_exif, upright
from derainbench.images.photo import Photo, photo_of, rgb_profile
from derainbench.support.errors import UserError

MAX_PIXELS = 250_000_000
_DECODING_ERRORS = (
    *(OSError, SyntaxError, ValueError, EOFError),  # of Pillow
    *(RuntimeError, struct.error, LookupError, TypeError, ArithmeticError),  # of a TIFF's codec or directory
)


def read_image(path: Path) -> np.ndarray:
    """Upright, as height x width x RGB with 8 bits."""
    return _read(path, keep_depth=False, keep_exif=False).pixels


def read_photo(path: Path, keep_depth: bool = False) -> Photo:
    """With `keep_depth`, a PNG, TIFF or PPM file of more than 8 bits gives 16."""
    return _read(path, keep_depth, keep_exif=True)


def _read(path: Path, keep_depth: bool, keep_exif: bool) -> Photo:
    with _naming_errors(path):
        with path.open("rb") as file:
            is_tiff = file.read(4) in TiffImagePlugin.PREFIXES
        if is_tiff:
            return _read_tiff(path, keep_depth, keep_exif)
        with _open(path) as image:
            _check_pixels(path, *image.size)
            if image.format not in ("MPO", "HEIF"):  # Their further frames are previews and depth maps.
                _check_frames(path, getattr(image, "n_frames", 1))
            if keep_depth and (white := stored_white(image)) > 255:
                values, mode = decode_deep(path)
                orientation = image.getexif().get(ExifTags.Base.Orientation)
                photo = Samples(upright(values, orientation), white, mode).photo(keep_depth, path)
                photo = replace(photo, colour_profile=rgb_profile(image.info.get("icc_profile")))
            else:
                ImageOps.exif_transpose(image, in_place=True)
                photo = photo_of(image, path)
            return replace(photo, exif=lasting_exif(image.getexif(), photo.pixels, path)) if keep_exif else photo


def _open(path: Path) -> ImageFile.ImageFile:
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        import pi_heif

        if not pi_heif.is_supported(path):
            raise
        return pi_heif.HeifImageFile(path)


def _read_tiff(path: Path, keep_depth: bool, keep_exif: bool) -> Photo:
    from tifffile import TiffFile

    from derainbench.images.tiff import is_deep, picture_pages, read_samples

    with TiffFile(path) as file:
        pages = picture_pages(file)
        _check_frames(path, sum(page.imagedepth for page in pages))
        page = pages[0]
        _check_pixels(path, page.imagewidth, page.imagelength)
        if is_deep(page):
            photo = read_samples(page, path).photo(keep_depth, path)
            photo = replace(photo, colour_profile=rgb_profile(page.iccprofile))
        else:  # Pillow knows the palettes, the fax codes and the colour spaces, and turns the page upright.
            # Given a name, it would map the file into memory, which garbles a page that lies on its side.
            with path.open("rb") as stream, Image.open(stream) as image:
                image.seek(page.index)
                image.load()
                photo = photo_of(image, path)
    if not keep_exif:
        return photo
    exif = Image.Exif()
    exif.bigtiff, exif.endian = file.is_bigtiff, file.byteorder
    with path.open("rb") as stream:
        exif.load_from_fp(stream, page.offset)
        return replace(photo, exif=lasting_exif(exif, photo.pixels, path))


def _check_frames(path: Path, count: int) -> None:
    if count > 1:
        raise UserError(f"{path} holds several frames; save the one you want as its own file")


def _check_pixels(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(f"{path} has {width} x {height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels")
    # Pillow's own rule, for the files that it does not open itself.
    if Image.MAX_IMAGE_PIXELS is not None and width * height > 2 * Image.MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise UserError(f"{path} is not an image, or not in a format that can be read") from error
    except Image.DecompressionBombError as error:
        remedy = "If you trust the file, set PIL.Image.MAX_IMAGE_PIXELS = None"
        raise UserError(f"{path} has more pixels than Pillow's limit in this program allows. {remedy}") from error
    except _DECODING_ERRORS as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
