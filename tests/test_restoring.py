import resource
import struct
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import load, rainy, save, scene
from PIL import ExifTags, Image, ImageCms
from processes import DERAINBENCH, run
from torch.nn.functional import max_pool2d

import derainbench
from derainbench.datasets.demo import bundled_photo
from derainbench.methods.cards import Tiling
from derainbench.methods.library import CardLibrary, load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import psnr
from derainbench.ops.filters import FILTER_NAMES, LowPass, low_pass
from derainbench.ops.tensors import base_filter_of


@pytest.fixture
def restore(cli):
    card = load_card("gsderainnet", {"arguments": {"depth": 2}})
    tensors = derainbench.create("gsderainnet", depth=2).state_dict()
    write_tensors(Path("w.safetensors"), tensors, {"card": card.model_dump(mode="json")})
    return lambda source, output, **options: cli(
        "restore", source, "-o", output, "--weights", "w.safetensors", **options
    )


@given(st.integers(1, 260), st.integers(1, 260), st.integers(40, 100), st.sampled_from(["gs", "guided", "none"]))
def test_tiles_of_a_local_network_equal_the_whole(height, width, tile, filter_name):
    torch.manual_seed(0)
    network, photo = derainbench.create("gsderainnet", filter=filter_name, depth=6), rainy(scene(0, width, height))
    network.layers[-1].norm.weight.data.fill_(3)
    whole, tiled = (Restorer(network, Tiling(tile=side, margin=6, exact=True))(photo) for side in (999, tile))
    assert np.abs(whole.astype(int) - tiled).max() <= 1


def spread(function, impulse):
    """How many pixels away, across or down, one pixel in a black image changes the output."""
    reaches = []
    for shape in [(2, 401), (401, 2)]:
        black = torch.zeros(1, 3, *shape, dtype=torch.float64)
        marked = black.clone()
        marked[..., shape[0] // 2, shape[1] // 2] = impulse
        with torch.no_grad():
            changed = ~torch.isclose(function(marked), function(black), rtol=0, atol=1e-12)
        reaches.append(int((changed.nonzero()[:, 2 + shape.index(401)] - 200).abs().max()))
    return max(reaches)


@pytest.mark.parametrize("name", FILTER_NAMES)
def test_a_filter_sees_no_further_than_its_reach(name):
    assert 0 < spread(low_pass(name), 0.5) <= low_pass(name).reach


@pytest.mark.parametrize("name", [name for name in CardLibrary().names if load_card(name).tiling.exact])
def test_a_cards_margin_covers_all_that_its_network_sees(name):
    """The impulse is NaN, which no weight or ReLU can make too faint to see."""
    network = derainbench.create(name, width=2).double().eval()
    for part in network.modules():
        if isinstance(part, LowPass):  # Running sums and FFTs would carry a NaN everywhere.
            # A base filter has a margin of its own.
            reach = 0 if part is base_filter_of(network) else part.reach
            part.forward = partial(max_pool2d, kernel_size=2 * reach + 1, stride=1, padding=reach)
    margin = load_card(name).tiling.margin
    assert margin / 2 < spread(network, torch.nan) <= margin


@given(st.integers(1, 200), st.integers(1, 200), st.integers(8, 60), st.integers(1, 20))
def test_blended_tiles_cover_each_pixel_once(height, width, tile, margin):
    photo = scene(1, width, height)
    np.testing.assert_equal(Restorer(torch.nn.Identity(), Tiling(tile=tile, margin=margin))(photo), photo)


def test_tiles_that_disagree_leave_no_seam():
    class TileMean(torch.nn.Module):
        def forward(self, images):
            return images.mean().expand_as(images)

    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[None, :, None], (256, 256, 3))
    result = Restorer(TileMean(), Tiling(tile=64, margin=16))(ramp)[100, :, 0].astype(int)
    assert np.ptp(result) > 150 and np.abs(np.diff(result)).max() <= 5


def test_a_photo_keeps_its_alpha_and_profile_and_comes_out_upright(restore):
    upright = np.dstack([rainy(scene(0)), scene(1)[..., 0]])
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[0x0112] = 6
    save("in/Été 雨/turned.PNG", np.rot90(upright), icc_profile=profile, exif=exif)
    save("in/plain.png", upright[..., :3])
    restore("in", "out")
    with Image.open("out/Été 雨/turned.PNG") as result:
        np.testing.assert_equal(np.asarray(result), np.dstack([load("out/plain.png"), upright[..., 3]]))
        assert result.info["icc_profile"] == profile and result.getexif().get(0x0112, 1) == 1
    assert (load("out/plain.png") != upright[..., :3]).any()


def test_a_bad_file_is_reported_and_the_others_are_restored(restore):
    whole = save("in/b.jpg", scene(0)).read_bytes()
    Path("in/a.jpg").write_bytes(whole[: len(whole) * 3 // 4])
    assert "a.jpg" in restore("in", "out", fails=True)
    assert [path.name for path in Path("out").iterdir()] == ["b.jpg"]


def test_an_input_is_never_overwritten(restore):
    before = save("in/a.png", scene(0)).read_bytes()
    Path("link").symlink_to("in")
    for source, output in [("in", "in"), ("in", "link"), ("in/a.png", "in"), ("in/a.png", "link/a.png")]:
        assert "would be overwritten" in restore(source, output, fails=True)
    assert Path("in/a.png").read_bytes() == before


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("source", "output", "other"),
    [
        ("a", "a/day2", "a/day2/2.png"),
        ("a", "a/day2", "a/day2/another.png"),
        ("a", "target", "target/2.png"),
        ("a/2.png", "target/2.png", "target/2.png"),
        ("a", "target/2.png", "target/2.png"),
    ],
)
def test_no_work_begins_if_an_output_would_land_on_the_users_file(restore, source, output, other):
    for seed, path in enumerate(["a/1.png", "a/2.png", other]):
        save(path, scene(seed))
    before = contents(".")
    assert other in restore(source, output, fails=True)
    assert contents(".") == before


def test_its_own_results_are_replaced_and_are_not_inputs(restore, cli):
    save("a/1.png", rainy(scene(0)))
    restore("a", "a/out")
    first = load("a/out/1.png")
    cli("restore", "a", "-o", "a/out")
    restore("a", "a/again")
    assert (load("a/out/1.png") != first).any() and (load("a/again/1.png") == first).all()
    assert sorted(map(str, contents("a"))) == ["a/1.png", "a/again/1.png", "a/out/1.png"]
    restore("a/out", "twice")
    assert list(contents("twice")) == [Path("twice/1.png")]


def test_a_result_that_was_edited_is_kept_until_it_is_moved(restore):
    restore(save("a.png", scene(0)), "b.png")
    edited = save("b.png", scene(1)).read_bytes()
    assert "Move or delete it" in restore("a.png", "b.png", fails=True)
    assert Path("b.png").rename("edited.png").read_bytes() == edited
    restore("a.png", "b.png")


def test_no_two_inputs_share_an_output_on_any_file_system(restore):
    names = ["a.heic", "a.heic.png", "a.heic-2.png", "B.png", "b.PNG", "\u00e9.png", "e\u0301.png"]
    for width, name in enumerate(names, 20):
        save(Path("in", name), scene(0, width), format="png")
    restore("in", "out")
    restore("in", "out")
    assert {path.name: load(path).shape[1] for path in contents("out")} == {
        "a.heic-3.png": 20,
        "a.heic.png": 21,
        "a.heic-2.png": 22,
        "B.png": 23,
        "b-2.PNG": 24,
        "\u00e9-2.png": 25,
        "e\u0301.png": 26,
    }


def camera_exif():
    exif, tag = Image.Exif(), ExifTags.Base
    exif.update({tag.Orientation: 6, tag.Model: "Camera"})
    exif[ExifTags.IFD.Exif] = {tag.DateTimeOriginal: "2020:01:02 03:04:05", tag.ExifImageWidth: 40}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    return exif.tobytes()


@pytest.mark.parametrize(
    ("source", "output", "deep"),
    [
        *((f"a.{kind}", f"b.{kind}", False) for kind in ("jpg", "png", "tif", "webp", "avif")),
        *(("a.jpg", "b.tif", False), ("a.tif", "b.jpg", False)),
        *(("a.png", "b.png", True), ("a.png", "b.tif", True), ("a.tif", "b.png", True), ("a.tif", "b.jpg", True)),
    ],
)
def test_exif_is_kept_with_the_orientation_reset(restore, source, output, deep):
    stored = np.rot90(scene(0)[..., 0] * np.uint16(257) if deep else scene(0))
    restore(save(source, stored, exif=camera_exif()), output)
    with Image.open(output) as result:
        exif, tag = result.getexif(), ExifTags.Base
        camera = exif.get_ifd(ExifTags.IFD.Exif)
        assert (result.size, exif.get(tag.Orientation, 1), exif[tag.Model]) == ((48, 40), 1, "Camera")
        assert (camera[tag.DateTimeOriginal], camera[tag.ExifImageWidth]) == ("2020:01:02 03:04:05", 48)
        assert exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] == (51, 30, 0)
        assert np.abs(np.asarray(result)[..., 0] - scene(0)[..., 0].astype(int)).mean() < 20


def test_the_rainy_thumbnail_is_dropped(restore):
    thumbnail = save("small.jpg", scene(0, 8, 8)).read_bytes()
    model = struct.pack("<HHHI4sI", 1, ExifTags.Base.Model, 2, 4, b"Cam", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x0201, 4, 1, 56, 0x0202, 4, 1, len(thumbnail), 0)
    source = save("a.jpg", scene(0), exif=b"Exif\0\0II*\0\x08\0\0\0" + model + second + thumbnail)
    restore(source, "b.jpg")
    with Image.open(source) as before, Image.open("b.jpg") as after:
        assert before.getexif().get_ifd(ExifTags.IFD.IFD1) and not after.getexif().get_ifd(ExifTags.IFD.IFD1)
        assert after.getexif()[ExifTags.Base.Model] == "Cam" and thumbnail not in Path("b.jpg").read_bytes()


@pytest.mark.parametrize(
    ("source", "output"), [("a.tif", "b.tif"), ("a.tif", "b.png"), ("a.png", "b.tif"), ("a.ppm", "b.ppm")]
)
def test_a_16_bit_file_is_restored_at_that_depth(restore, source, output):
    deep = np.random.default_rng(0).integers(0, 65536, (20, 24, 3 if source == "a.ppm" else 4), np.uint16)
    order = [2, 1, 0, 3][: deep.shape[2]]
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tifffile.imwrite("a.tif", deep, photometric="rgb", iccprofile=profile)
    if source != "a.tif":
        cv2.imwrite(source, deep[..., order])
    restore(source, output)
    result = tifffile.imread(output) if output == "b.tif" else cv2.imread(output, cv2.IMREAD_UNCHANGED)[..., order]
    with torch.no_grad():
        wanted = derainbench.load(weights="w.safetensors")(
            torch.tensor(deep[None, ..., :3] / 65535).float().movedim(3, 1)
        )
    assert np.abs(result[..., :3] - wanted[0].movedim(0, 2).clamp(0, 1).numpy() * 65535).max() < 1
    assert np.array_equal(result[..., 3:], deep[..., 3:])
    with Image.open(output) as image:
        assert image.info.get("icc_profile") == (profile if source == "a.tif" else None)


def test_untrained_weights_never_run(cli):
    assert "no trained weights" in cli(
        "restore", save("a.png", scene(0)), "-o", "b.png", "--method", "rescan", fails=True
    )
    assert not Path("b.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "gigabytes"), [("gsderainnet", 2), ("freqmamba", 4)])
def test_a_twelve_megapixel_photo_fits_under_a_memory_cap(name, gigabytes):
    record = {"card": load_card(name).model_dump(mode="json")}
    write_tensors(Path("w.safetensors"), derainbench.create(name).state_dict(), record)
    command = ["restore", save("in.jpg", scene(0, 4000, 3000)), "-o", "out.jpg", "--weights", "w.safetensors"]
    run(*DERAINBENCH, *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (gigabytes * 10**9,) * 2))
    assert load("out.jpg").shape == (3000, 4000, 3)


def test_running_out_of_memory_is_one_line(restore, monkeypatch):
    monkeypatch.setattr(Restorer, "__call__", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "error: out of memory" in restore(save("a.png", scene(0)), "b.png", fails=True)


def test_the_default_model_removes_rain_and_leaves_a_dry_photo_alone(cli):
    save("in/dry.png", clean := bundled_photo("chelsea.png"))
    save("in/wet.png", wet := rainy(clean))
    cli("restore", "in", "-o", "out")
    assert psnr(load("out/wet.png"), clean) > psnr(wet, clean) + 3
    assert psnr(load("out/dry.png"), clean) > 35
