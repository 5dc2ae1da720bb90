import resource
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import load, rainy, save, scene
from PIL import Image, ImageCms
from processes import DERAINBENCH, run

import derainbench
from derainbench.datasets.demo import bundled_photo
from derainbench.methods.cards import Tiling
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import psnr


@pytest.fixture
def restore(cli):
    card = load_card("gsderainnet", {"arguments": {"depth": 2}})
    tensors = derainbench.create("gsderainnet", depth=2).state_dict()
    write_tensors(Path("w.safetensors"), tensors, {"card": card.model_dump(mode="json")})
    return lambda source, output, **options: cli(
        "restore", source, "-o", output, "--weights", "w.safetensors", **options
    )


@given(st.integers(1, 260), st.integers(1, 260), st.integers(40, 100), st.sampled_from(["gs", "guided", "none"]))
def test_tiles_of_a_local_network_equal_the_whole(height, width, tile, low_pass):
    torch.manual_seed(0)
    network, photo = derainbench.create("gsderainnet", filter=low_pass, depth=6), rainy(scene(0, width, height))
    network.layers[-1].norm.weight.data.fill_(3)
    whole, tiled = (Restorer(network, Tiling(tile=side, margin=6, exact=True))(photo) for side in (999, tile))
    assert np.abs(whole.astype(int) - tiled).max() <= 1


@pytest.mark.parametrize("name", ["gsderainnet", "derainnet", "dualcnn", "prenet", "zero-dce"])
def test_a_cards_margin_covers_all_that_its_network_sees(name):
    torch.manual_seed(0)
    card, photo = load_card(name), rainy(scene(0, 900, 8))
    network = derainbench.create(name, width=16)
    tiled = Restorer(network, card.tiling)
    object.__setattr__(tiled, "boxes", lambda h, w: [(slice(0, h), slice(x, x + 150)) for x in range(0, w, 150)])
    assert card.tiling.exact
    assert np.abs(Restorer(network, Tiling())(photo).astype(int) - tiled(photo)).max() <= 1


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
