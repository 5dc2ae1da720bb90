"""Encodes images, with as little loss as each format allows."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from derainbench.images.photo import Photo
from derainbench.support.errors import UserError
from derainbench.support.files import write_atomically

_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 97, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"lossless": True, "exact": True},
    "AVIF": {"quality": 97, "subsampling": "4:4:4"},
}
_EXIF_MARK = b"Exif\0\0"


def write_image(path: Path, pixels: np.ndarray) -> None:
    """Only for a path that is ours by its name. For any other, give `encode_photo`'s bytes to a `Ledger`."""
    write_atomically(path, encode_photo(path, Photo(pixels)))


def holds_16_bits(path: Path) -> bool:
    return _format(path) in ("PNG", "TIFF", "PPM")


def encode_photo(path: Path, photo: Photo) -> bytes:
    """In the format that the suffix names."""
    file_format = _format(path)
    if photo.pixels.dtype == np.uint16:
        return _deep_tiff(photo) if file_format == "TIFF" else _deep_png_or_ppm(photo, file_format)
    options = _OPTIONS.get(file_format, {}) | {"icc_profile": photo.colour_profile, "exif": photo.exif or b""}
    encoded = io.BytesIO()
    try:
        Image.fromarray(photo.channels).save(encoded, file_format, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot write {path}: {error}; use .png") from error
    return encoded.getvalue()


def _format(path: Path) -> str:
    return Image.registered_extensions()[path.suffix.lower()]


def _deep_png_or_ppm(photo: Photo, file_format: str) -> bytes:
    import cv2

    if file_format == "PPM":
        return cv2.imencode(".ppm", photo.pixels[..., ::-1])[1].tobytes()
    exif = photo.exif.removeprefix(_EXIF_MARK) if photo.exif else None
    offered = {cv2.IMAGE_METADATA_EXIF: exif, cv2.IMAGE_METADATA_ICCP: photo.colour_profile}
    metadata = {kind: np.frombuffer(content, np.uint8) for kind, content in offered.items() if content}
    channels = cv2.cvtColor(photo.channels, cv2.COLOR_RGB2BGR if photo.alpha is None else cv2.COLOR_RGBA2BGRA)
    return cv2.imencodeWithMetadata(".png", channels, list(metadata), list(metadata.values()))[1].tobytes()


def _deep_tiff(photo: Photo) -> bytes:
    """Pillow writes no 16-bit colour and tifffile no EXIF. But EXIF is a TIFF directory, which pixels can follow."""
    channels, tag, directory = photo.channels, ExifTags.Base, Image.Exif()
    height, width, count = channels.shape
    directory.load(photo.exif or b"")
    directory.endian = directory.endian or "<"
    directory.update(
        {
            tag.ImageWidth: width,
            tag.ImageLength: height,
            tag.BitsPerSample: (16,) * count,
            tag.SamplesPerPixel: count,
            tag.Compression: 1,  # none
            tag.PhotometricInterpretation: 2,  # RGB
            tag.RowsPerStrip: height,
            tag.StripOffsets: 0,  # Pillow counts it from the directory's end.
            tag.StripByteCounts: channels.nbytes,
        }
    )
    if photo.alpha is not None:
        directory[tag.ExtraSamples] = 2  # alpha that the colours are not multiplied by
    if photo.colour_profile:
        directory[tag.InterColorProfile] = photo.colour_profile
    return directory.tobytes().removeprefix(_EXIF_MARK) + channels.astype(f"{directory.endian}u2", copy=False).tobytes()
