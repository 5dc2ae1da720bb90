"""Files as people have them give the pixels of a clean 8-bit RGB PNG."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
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


def tiff(values, photometric="rgb", **options):
    tifffile.imwrite("a.tif", values, photometric=photometric, **options)
    return Path("a.tif")


def with_thumbnail(values, first, **marks):
    pages = [(values, {}), (values[::4, ::4], marks)]
    with tifffile.TiffWriter("a.tif") as file:
        for page, options in reversed(pages) if first else pages:
            file.write(page, photometric="rgb", **options)
    return Path("a.tif")


DEEP, DEEP_GREY = PIXELS.astype(np.uint16) * 257, GREY.astype(np.uint16) * 257
INKS = np.dstack([65535 - DEEP, 0 * DEEP_GREY])

KINDS = {
    "planar tiff": (lambda: tiff(PIXELS.transpose(2, 0, 1), planarconfig="separate"), PIXELS),
    "planar 16-bit tiff": (lambda: tiff(DEEP.transpose(2, 0, 1), planarconfig="separate", compression="lzw"), PIXELS),
    "tiled big-endian bigtiff": (lambda: tiff(DEEP, tile=(16, 16), byteorder=">", bigtiff=True), PIXELS),
    "12-bit tiff": (lambda: tiff(DEEP >> 4, bitspersample=12), PIXELS),
    "16-bit tiff with alpha": (lambda: tiff(np.dstack([DEEP, DEEP_GREY]), extrasamples=["unassalpha"]), PIXELS),
    "16-bit cmyk": (lambda: tiff(INKS, "separated"), PIXELS),
    "white is zero": (lambda: tiff(255 - GREY, "miniswhite"), GREY),
    "16-bit white is zero": (lambda: tiff(65535 - DEEP_GREY, "miniswhite"), GREY),
    "float white is zero": (lambda: tiff(1 - GREY / np.float32(255), "miniswhite"), GREY),
    "32-bit grey": (lambda: tiff(GREY.astype(np.uint32) * 0x01010101, "minisblack"), GREY),
    "8 bits in 32": (lambda: save("a.tif", GREY.astype(np.int32)), GREY),
    "16 bits in 32": (lambda: save("a.tif", DEEP_GREY.astype(np.int32)), GREY),
    "float rgb": (lambda: tiff(PIXELS / np.float32(255)), PIXELS),
    "half float rgb": (lambda: tiff((PIXELS / 255).astype(np.float16)), PIXELS),
    "double rgb": (lambda: tiff(PIXELS / 255, compression="zlib"), PIXELS),
    "thumbnail": (lambda: with_thumbnail(PIXELS, first=False, subfiletype=1), PIXELS),
    "unmarked thumbnail first": (lambda: with_thumbnail(PIXELS, first=True), PIXELS),
    "16-bit thumbnail first": (lambda: with_thumbnail(DEEP, first=True, subfiletype=1), PIXELS),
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
    "turned grey tiff": (lambda: turned("a.tif", 6, np.rot90(GREY)), GREY),
    "turned tiff with alpha": (lambda: turned("a.tif", 6, np.rot90(np.dstack([PIXELS, GREY]))), PIXELS),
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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_16_bit_file_is_turned_as_pillow_turns_an_8_bit_one(orientation):
    wanted = read_image(turned("a.png", orientation, PIXELS))
    assert np.array_equal(read_image(tiff(DEEP, extratags=[(0x0112, "H", 1, orientation)])), wanted)
    deep_grey = read_photo(turned("b.png", orientation, DEEP_GREY), keep_depth=True).pixels
    assert np.array_equal(deep_grey[..., 1], wanted[..., 0].astype(int) * 257)


@pytest.mark.parametrize("extra", [[], ["unassalpha"], ["assocalpha"], ["unspecified"]])
def test_a_16_bit_tiff_that_pillow_reads_gives_pillows_pixels(extra):
    values = np.sort(np.random.default_rng(0).integers(0, 65536, (9, 7, 3 + len(extra)), np.uint16), axis=2)
    path = tiff(values, extrasamples=extra)
    assert np.array_equal(read_image(path), load(path)[..., :3])
    assert np.median(np.abs(read_photo(path, keep_depth=True).pixels / 257 - load(path)[..., :3])) < 1


def test_a_ppm_of_10_bits_is_scaled_to_16():
    Path("a.ppm").write_bytes(b"P6 1 1 1023 " + struct.pack(">3H", 0, 341, 1023))
    assert read_photo(Path("a.ppm"), keep_depth=True).pixels.tolist() == [[[0, 21845, 65535]]]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tiff(np.stack([PIXELS, PIXELS])), "several frames"),
        (lambda: tiff(PIXELS.astype(np.float32)), r"must lie in \[0, 1\]"),
        (lambda: tiff(np.full((4, 4, 3), np.nan, np.float32)), r"must lie in \[0, 1\]"),
        (lambda: tiff(DEEP_GREY.astype(np.uint32) << 4, "minisblack"), "white level is unknown"),
        (lambda: tiff(DEEP, "cielab"), "not in RGB, grey or CMYK"),
    ],
)
def test_a_tiff_without_one_clear_picture_is_refused(make, cause):
    with pytest.raises(UserError, match=cause):
        read_image(make())


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("share", [0.0001, 0.001, 0.6])
def test_a_cut_off_16_bit_tiff_is_named(compression, share):
    content = tiff(scene(0, 200, 200) * np.uint16(257), compression=compression).read_bytes()
    Path("a.tif").write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=r"a\.tif"):
        read_image(Path("a.tif"))


def test_a_16_bit_tiff_whose_strip_ends_early_is_named():
    path = tiff(scene(0, 200, 200) * np.uint16(257), compression="lzw", rowsperstrip=200)
    with tifffile.TiffFile(path, mode="r+b") as file:
        counts = file.pages[0].tags["StripByteCounts"]
        counts.overwrite(counts.value[0] // 2)
    with pytest.raises(UserError, match=r"a\.tif: part of it is damaged"):
        read_image(path)


@pytest.mark.parametrize("make", [lambda: save("a.png", PIXELS), lambda: tiff(DEEP)])
def test_the_hosts_limit_on_pixels_holds(make, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(UserError, match=r"set PIL\.Image\.MAX_IMAGE_PIXELS = None"):
        read_image(path := make())
    Image.MAX_IMAGE_PIXELS = None
    assert np.array_equal(read_image(path), PIXELS)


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


def test_the_pixel_limit_is_judged_from_the_header_alone(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    content = bytearray(save("a.png", PIXELS).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("huge.png").write_bytes(content)
    assert load("a.png").shape == PIXELS.shape
    with pytest.raises(UserError, match=r"huge\.png has 60000 x 60000 pixels; the limit is 250 megapixels"):
        read_image(Path("huge.png"))
