"""Which files are images."""

from pathlib import Path, PurePath

from derainbench.support.errors import UserError

SUFFIXES = frozenset(
    ".apng .avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .pnm .ppm .tga .tif .tiff .webp".split()  # noqa: SIM905
)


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


def is_writable_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES - {".heic", ".heif"}
