"""Values from outside this project.

Each test takes its files from the checkout's data folder or, failing that, imports them from the folder of real data
beside the checkout.
"""

import hashlib
import json
import re
import statistics
from functools import cache, partial

import numpy as np
import pytest
import torch
from biqi_cases import picture_of
from processes import DERAINBENCH, run
from shared_files import shared

import derainbench
from derainbench.datasets.demo import bundled_photo
from derainbench.datasets.leaks import find_leaks
from derainbench.datasets.store import open_dataset
from derainbench.measure.spectrum_swap import swap_spectrum
from derainbench.methods.library import load_card
from derainbench.methods.pickles import read_pickled
from derainbench.methods.tiling import Restorer
from derainbench.methods.weights import load_method
from derainbench.metrics.biqi import biqi
from derainbench.metrics.fidelity import fidelity, psnr
from derainbench.ops.tensors import to_pixels, to_tensor
from derainbench.support.locations import PROJECT

DATA = PROJECT / "data"
SOURCES = {
    "rain100l": "data/Rain100L",
    "rain800": "data/Rain800",
    "test100": "data/Rain800",
    "lol-v1": "data/LOL-v1",
    "biqi": "biqi",
}
WEIGHTS = {
    "prenet": "PReNet/Rain100L/net_latest.pth",
    "derainnet": "DerainNet/model.data-00000-of-00001",
    "ddn": "DDN/model.data-00000-of-00001",
    "umrl": "UMRL/Net_JORDER.pth",
    "zero-dce": "Zero-DCE/Epoch99.pth",
    "fecnet": "FECNet/0_bestavg.pth",
}


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """A function that puts a name's files into this session's data folder, once, and returns the folder."""
    folder = tmp_path_factory.mktemp("real-data")

    @cache
    def provide(name):
        if (DATA / name).exists():
            (folder / name).symlink_to(DATA / name)
        else:
            source = shared(SOURCES[name])
            run("env", f"DERAINBENCH_DATA={folder}", *DERAINBENCH, "data", "import", name, source, "--no-track")
        return folder

    return provide


@pytest.fixture
def split_of(imported, monkeypatch):
    def opened(name, split="test"):
        monkeypatch.setenv("DERAINBENCH_DATA", str(imported(name)))
        return open_dataset(name).split(split)

    return opened


@pytest.fixture
def biqi_of(imported):
    return partial(biqi, models_folder=imported("biqi") / "biqi")


def released(method):
    own, card = DATA / "weights" / method / WEIGHTS[method].partition("/")[2], load_card(method)
    _, network = load_method(own if own.exists() else shared(f"weights/{WEIGHTS[method]}"), card)
    return Restorer(network, card.tiling, card.tiling.whole_pixels)


def assert_mean_scores(results, pairs, protocol, expected_psnr, expected_ssim=None):
    found = [fidelity(result, pair.read()[1], protocol) for result, pair in zip(results, pairs, strict=True)]
    assert statistics.fmean(scores["psnr"] for scores in found) == pytest.approx(expected_psnr, abs=0.002)
    if expected_ssim is not None:
        assert statistics.fmean(scores["ssim"] for scores in found) == pytest.approx(expected_ssim, abs=0.0002)


@pytest.mark.parametrize(
    ("protocol", "scores"), [("y", (26.901, 0.8384)), ("y-rounded", (26.898, 0.8382)), ("rgb", (25.521, 0.8247))]
)
def test_rain100ls_input(split_of, protocol, scores):
    pairs = split_of("rain100l").pairs
    assert_mean_scores((pair.read()[0] for pair in pairs), pairs, protocol, *scores)


def test_the_spectrum_swap(split_of):
    """The outside values are met by images cut to 480 x 320. Whole ones give 32.287 and 29.412."""
    found = []
    for pair in split_of("rain100l").pairs:
        rainy, clean = (image[:-1, :-1] for image in pair.read())
        found.append([psnr(swap_spectrum(clean, rainy), clean), psnr(swap_spectrum(rainy, clean), clean)])
    assert np.mean(found, axis=0).round(2).tolist() == [32.28, 29.42]


def test_the_spectrum_swap_of_a_whole_image_is_its_definition(split_of):
    rainy, clean = split_of("rain100l").pairs[0].read()
    amplitude, phase = np.abs(np.fft.fft2(clean, axes=(0, 1))), np.angle(np.fft.fft2(rainy, axes=(0, 1)))
    expected = np.fft.ifft2(amplitude * np.exp(1j * phase), axes=(0, 1)).real.clip(0, 255)
    np.testing.assert_allclose(swap_spectrum(clean, rainy), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("method", "score"), [("prenet", 38.06), ("derainnet", 28.93), ("ddn", 29.73), ("umrl", 36.15)]
)
def test_released_weights_on_the_first_image_of_rain100l(split_of, method, score):
    crop = np.s_[:320, :480] if method == "umrl" else np.s_[:]
    rainy, clean = (image[crop] for image in split_of("rain100l").pairs[0].read())
    assert psnr(released(method)(rainy), clean, "y") == pytest.approx(score, abs=0.01)


@pytest.mark.slow
@torch.no_grad()
def test_prenet_on_all_of_rain100l(split_of):
    """Truncated, as its authors save images, it meets their published 37.48 / 0.979."""
    pairs, network = split_of("rain100l").pairs, released("prenet").network
    outputs = [network(to_tensor(pair.read()[0])) for pair in pairs]
    for truncate, protocol, *scores in [
        (False, "y", 37.647, 0.9795),
        (False, "y-rounded", 37.608, 0.9791),
        (False, "rgb", 36.261, 0.9765),
        (True, "y", 37.480, 0.9792),
    ]:
        assert_mean_scores((to_pixels(output, truncate) for output in outputs), pairs, protocol, *scores)


@pytest.mark.parametrize(("method", "score"), [("zero-dce", 14.861), ("fecnet", 23.444)])
def test_released_weights_on_lol(split_of, method, score):
    pairs, restore = split_of("lol-v1").pairs, released(method)
    assert_mean_scores((restore(pair.read()[0]) for pair in pairs), pairs, "rgb", score)


def griddehazenet_key(key):
    """This project's name for a tensor of the authors' file."""
    for pattern, name in {
        r"^module\.": "",
        r"^coefficient": "attention",
        r"^conv_in": "entry.0",
        r"^rdb_in": "entry.1",
        r"^rdb_out": "exit.0",
        r"^conv_out": "exit.1",
        r"^rdb_module\.(\d)_(\d)": lambda m: f"along.{5 * int(m[1]) + int(m[2])}",
        r"^downsample_module\.(\d)_(\d)\.conv(\d)": lambda m: f"down.{3 * int(m[1]) + int(m[2])}.{2 * int(m[3]) - 2}",
        r"^upsample_module\.(\d)_(\d)": lambda m: f"up.{3 * int(m[1]) + int(m[2]) - 3}",
        r"residual_dense_layers\.(\d)\.conv": r"layers.\1",
        r"conv_1x1": "fuse",
        r"\.deconv\.": ".enlarge.",
        r"\.conv\.": ".narrow.",
    }.items():
        key = re.sub(pattern, name, key)
    return key


@pytest.mark.parametrize(("arguments", "score"), [({}, 25.445), ({"signed_input": False}, 12.657)])
def test_griddehazenets_outdoor_weights_need_a_signed_input(split_of, arguments, score):
    stored = read_pickled(shared("weights/GridDehazeNet/outdoor_haze_best_3_6"))
    tensors = {griddehazenet_key(key): tensor for key, tensor in stored.items()}
    network = derainbench.create("griddehazenet", **arguments)
    network.load_state_dict(tensors | {"attention": tensors["attention"][..., None, None]})
    _, clean = split_of("rain100l").pairs[0].read()
    hazy = np.round(0.6 * clean + 0.36 * 255).astype(np.uint8)
    restored = Restorer(network, load_card("griddehazenet").tiling, whole_pixels=clean.size)(hazy)
    assert psnr(restored, clean, "rgb") == pytest.approx(score, abs=0.002)


def test_the_audit_finds_rain800s_leaks(split_of):
    train = split_of("rain800", "train")
    leaks = {
        name: [int(leak.training_image) for leak in find_leaks(train, split_of(name))]
        for name in ("rain100l", "test100")
    }
    assert leaks == {"rain100l": [12, 13, 52, 81, 150, 166, 181, 185, 237, 261, 305, 376, 458], "test100": [460]}


@pytest.mark.parametrize(
    ("photo", "score"),
    [("astronaut", 22.0911), ("coffee", 7.3801), ("chelsea", 32.9029), ("camera", 14.3587), ("coins", 11.0111)],
)
def test_biqi_matches_its_authors_release(biqi_of, photo, score):
    assert biqi_of(bundled_photo(f"{photo}.png")) == pytest.approx(score, abs=0.001)


def test_biqi_matches_its_authors_release_under_every_kind_of_distortion(biqi_of):
    found, expected = {}, {}
    for case in json.loads(shared("biqi/reference.json").read_bytes())["cases"]:
        pixels = picture_of(case)
        if hashlib.sha256(pixels.tobytes()).hexdigest() != case["sha256"]:
            assert case["source_is_jpeg"], case["name"]  # Only there may another decoder give other pixels.
            continue
        found[case["name"]], expected[case["name"]] = (
            biqi_of(np.broadcast_to(pixels, (*pixels.shape[:2], 3))),
            case["score"],
        )
    assert len(found) >= 20
    assert found == pytest.approx(expected, abs=0.001)


def test_biqi_has_no_value_for_a_flat_or_tiny_image(biqi_of):
    assert np.isnan([biqi_of(np.full((64, 64, 3), 9, np.uint8)), biqi_of(bundled_photo("coffee.png")[:9])]).all()
