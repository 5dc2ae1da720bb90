"""Image files as upright RGB arrays."""

from derainbench.images.names import image_files, is_image_name, is_writable_name
from derainbench.images.photo import Photo, check_same_size
from derainbench.images.reading import read_image, read_photo
from derainbench.images.writing import encode_photo, holds_16_bits, write_image

__all__ = [
    "Photo",
    "check_same_size",
    "encode_photo",
    "holds_16_bits",
    "image_files",
    "is_image_name",
    "is_writable_name",
    "read_image",
    "read_photo",
    "write_image",
]
