"""A photo's orientation, and the EXIF that still holds once it is upright."""

import logging
import struct

import numpy as np
from PIL import ExifTags, Image

_Tag, _Directory = ExifTags.Base, ExifTags.IFD
# The first directory's other tags say how the pixels are stored. The second directory is the thumbnail.
_DESCRIPTIONS = (
    *(_Tag.Make, _Tag.Model, _Tag.Software, _Tag.HostComputer, _Tag.DateTime, _Tag.Artist, _Tag.Copyright),
    *(_Tag.DocumentName, _Tag.ImageDescription, _Tag.Rating, _Tag.RatingPercent),
    *(_Tag.XResolution, _Tag.YResolution, _Tag.ResolutionUnit),
    *(_Tag.XPTitle, _Tag.XPComment, _Tag.XPAuthor, _Tag.XPKeywords, _Tag.XPSubject),
)


def upright(values: np.ndarray, orientation: object) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    return np.ascontiguousarray(values)


def lasting_exif(exif: Image.Exif, pixels: np.ndarray, name: object) -> bytes | None:
    """For the upright `pixels`. None if there is nothing to keep."""
    kept = Image.Exif()
    kept.endian = exif.endian  # A maker's notes are copied as bytes, in the order that they have.
    try:
        kept.update({tag: exif[tag] for tag in _DESCRIPTIONS if tag in exif})
        if place := exif.get_ifd(_Directory.GPSInfo):
            kept[_Directory.GPSInfo] = dict(place)
        if camera := dict(exif.get_ifd(_Directory.Exif)):
            if _Directory.Interop in camera:
                camera[_Directory.Interop] = exif.get_ifd(_Directory.Interop)
            if _Tag.ExifImageWidth in camera:
                camera[_Tag.ExifImageHeight], camera[_Tag.ExifImageWidth] = pixels.shape[:2]
            kept[_Directory.Exif] = camera
        if not kept:
            return None
        kept[_Tag.Orientation] = 1
        return kept.tobytes()
    except struct.error, TypeError, ValueError, KeyError, AttributeError, OSError, SyntaxError:
        logging.getLogger(__name__).warning("%s: its EXIF is damaged, and is left out", name)
        return None
