"""Files as people have them give the pixels of a clean 8-bit RGB PNG."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from pictures import load, save, scene
from PIL import Image, ImageCms

from derainbench.images import image_files, read_image, read_photo
from derainbench.support.errors import UserError

PIXELS = scene(0)
GREY = PIXELS[..., 0]
FEW_COLOURS = PIXELS // 64 * 64


def deep(name, pixels):
    assert cv2.imwrite(name, pixels.astype(np.uint16) * 257)
    return Path(name)


def turned(name, orientation, stored, **options):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return save(name, np.ascontiguousarray(stored), exif=tags, **options)


KINDS = {
    "bmp": (lambda: save("a.BMP", PIXELS), PIXELS),
    "tiff": (lambda: save("a.tiff", PIXELS, compression="tiff_lzw"), PIXELS),
    "webp": (lambda: save("a.webp", PIXELS, lossless=True), PIXELS),
    "ppm": (lambda: save("a.ppm", PIXELS), PIXELS),
    "wrong suffix": (lambda: save("a.jpg", PIXELS, format="png"), PIXELS),
    "16-bit png": (lambda: deep("a.png", PIXELS[..., ::-1]), PIXELS),
    "16-bit tiff": (lambda: deep("a.tif", PIXELS[..., ::-1]), PIXELS),
    "16-bit grey png": (lambda: deep("a.png", GREY), GREY),
    "16-bit grey tiff": (lambda: deep("a.tif", GREY), GREY),
    "16-bit pgm": (lambda: deep("a.pgm", GREY), GREY),
    "float tiff": (lambda: save("a.tif", GREY.astype(np.float32) / 255), GREY),
    "grey": (lambda: save("a.png", GREY), GREY),
    "grey and alpha": (lambda: save("a.png", np.dstack([GREY, GREY])), GREY),
    "alpha": (lambda: save("a.png", np.dstack([PIXELS, GREY])), PIXELS),
    "one bit": (lambda: save("a.png", GREY > 100), (GREY > 100) * 255),
    "palette": (lambda: save("a.png", Image.fromarray(FEW_COLOURS).quantize(256)), FEW_COLOURS),
    "gif": (lambda: save("a.gif", FEW_COLOURS), FEW_COLOURS),
    "cmyk": (lambda: save("a.tif", Image.fromarray(PIXELS).convert("CMYK")), PIXELS),
    "turned png": (lambda: turned("a.png", 6, np.rot90(PIXELS)), PIXELS),
    "turned tiff": (lambda: turned("a.tif", 8, np.rot90(PIXELS, -1)), PIXELS),
    "mirrored webp": (lambda: turned("a.webp", 2, PIXELS[:, ::-1], lossless=True), PIXELS),
    "other scripts": (lambda: save("雨 дождь é/写真.PNG", PIXELS), PIXELS),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_reads_and_scores_as_the_clean_file(kind, cli):
    make, expected = KINDS[kind]
    expected = np.dstack([expected] * 3).astype(np.uint8) if expected.ndim == 2 else expected
    assert np.array_equal(read_image(path := make()), expected)
    assert '"mean": {"psnr": 1e999, "ssim": 1.0}' in cli("score", path, save("clean.png", expected), "--json")


@pytest.mark.parametrize("name", ["a.jpg", "a.avif"])
def test_a_lossy_photo_is_turned_upright(name):
    found = read_image(turned(name, 6, np.rot90(PIXELS), quality=100, subsampling="4:4:4"))
    assert np.abs(found.astype(int) - PIXELS).mean() < 2


def test_alpha_and_the_colour_profile_are_kept_apart():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo = read_photo(save("a.png", np.dstack([PIXELS, GREY]), icc_profile=profile))
    assert np.array_equal(photo.alpha, GREY)
    assert photo.colour_profile == profile


def test_stray_files_are_not_images():
    wanted = save("set/a.PNG", PIXELS)
    for name in ("._a.png", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX/a.png", "@eaDir/a.png"):
        Path("set", name).parent.mkdir(exist_ok=True)
        Path("set", name).write_bytes(b"\0\5\26\7")
    assert image_files(Path("set"), recursive=True) == [wanted]


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.bmp", "a.tif"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_cut_off_file_is_named(name, share):
    content = save(name, scene(0, 200, 200)).read_bytes()
    Path(name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=name):
        read_image(Path(name))


def test_an_animation_is_refused():
    save("a.gif", FEW_COLOURS, save_all=True, append_images=[Image.fromarray(255 - FEW_COLOURS)])
    with pytest.raises(UserError, match="several frames"):
        read_image(Path("a.gif"))


def test_the_pixel_limit_is_judged_from_the_header_alone():
    content = bytearray(save("a.png", PIXELS).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("huge.png").write_bytes(content)
    assert load("a.png").shape == PIXELS.shape
    with pytest.raises(UserError, match=r"huge\.png has 60000 x 60000 pixels; the limit is 250 megapixels"):
        read_image(Path("huge.png"))
