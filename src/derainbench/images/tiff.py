"""TIFF files: which page is the picture, and its samples where they are deeper than 8 bits."""

import logging
import threading
from pathlib import Path

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from derainbench.images.deep import Mode, Samples
from derainbench.images.exif import upright
from derainbench.images.photo import white_level
from derainbench.support.errors import UserError

_COLOUR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def picture_pages(file: TiffFile) -> list[TiffPage]:
    """Without masks and thumbnails. Not every program marks a thumbnail, so a much smaller page counts as one."""
    pages = [page.aspage() for page in file.pages]
    if not pages:
        raise ValueError("it has no whole page")
    unmarked = [page for page in pages if not page.is_reduced and not page.is_mask] or pages
    largest = max(page.imagewidth * page.imagelength for page in unmarked)
    return [page for page in unmarked if 3 * page.imagewidth * page.imagelength >= largest]


def is_deep(page: TiffPage) -> bool:
    return bool(np.max(page.bitspersample) > 8)


def read_samples(page: TiffPage, path: Path) -> Samples:
    if (colours := _COLOUR_CHANNELS.get(page.photometric)) is None or colours > page.samplesperpixel:
        raise UserError(f"{path} has over 8 bits a sample, but is not in RGB, grey or CMYK; save it as RGB")
    planes, _, height, width, _ = page.shaped
    stored = np.moveaxis(_whole(page).reshape(planes, height, width, -1), 0, 2).reshape(height, width, -1)
    mode = _mode(page, colours)
    values = stored[..., : colours + 1] if mode in ("RGBA", "RGBa") else stored[..., :colours]
    if page.sampleformat == SAMPLEFORMAT.UINT and page.bitspersample < 32:
        white = 2**page.bitspersample - 1
    else:
        white = white_level(values, path)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        values[..., 0] = white - values[..., 0]
    if colours == 1:
        values = np.dstack([values[..., :1], values[..., :1], values])
    return Samples(upright(values, page.tags.valueof("Orientation")), white, mode)


def _whole(page: TiffPage) -> np.ndarray:
    """tifffile fills up a short strip with black, and only logs that."""
    if max(np.add(page.dataoffsets, page.databytecounts), default=0) > page.parent.filehandle.size:
        raise ValueError("it is cut short")
    logger, thread = logging.getLogger("tifffile"), threading.get_ident()

    def refuse_errors(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and record.thread == thread:
            raise ValueError("part of it is damaged")
        return True

    logger.addFilter(refuse_errors)
    try:
        return page.asarray(maxworkers=1)
    finally:
        logger.removeFilter(refuse_errors)


def _mode(page: TiffPage, colours: int) -> Mode:
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return "CMYK"
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    if page.samplesperpixel == colours or extra == EXTRASAMPLE.UNSPECIFIED:
        if colours == 1 and page.samplesperpixel > 2:
            raise ValueError(f"it has {page.samplesperpixel} channels, but does not say that they are RGB")
        return "RGB"
    return "RGBa" if extra == EXTRASAMPLE.ASSOCALPHA else "RGBA"
