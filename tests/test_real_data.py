"""Values from outside this project. Each test needs its files imported into the checkout's data folder."""

import statistics

import numpy as np
import pytest

from derainbench.datasets.demo import bundled_photo
from derainbench.datasets.leaks import find_leaks
from derainbench.datasets.store import open_dataset
from derainbench.measure.no_reference import biqi
from derainbench.measure.subjects import Subject
from derainbench.methods.library import load_card
from derainbench.metrics.fidelity import fidelity
from derainbench.support.locations import PROJECT

DATA = PROJECT / "data"


@pytest.fixture(autouse=True)
def real_data(monkeypatch):
    monkeypatch.setenv("DERAINBENCH_DATA", str(DATA))


def imported(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not imported")
    return DATA / name


def split_of(name, split="test"):
    return open_dataset(imported(name).name).split(split)


def released(method, test_set):
    card = load_card(method)
    return Subject(method, "authors-weights", card, imported(f"weights/{card.weights_for(test_set).file}"))


def mean_scores(subject, pairs, protocol):
    produce = subject.producer(pairs)
    found = [fidelity(produce(pair, images[0]), images[1], protocol) for pair in pairs for images in [pair.read()]]
    return [statistics.fmean(scores[metric] for scores in found) for metric in ("psnr", "ssim")]


@pytest.mark.parametrize(
    ("protocol", "psnr", "ssim"), [("y", 26.901, 0.8384), ("y-rounded", 26.898, 0.8382), ("rgb", 25.521, 0.8247)]
)
def test_rain100ls_input(protocol, psnr, ssim):
    found = mean_scores(Subject("input"), split_of("rain100l").pairs, protocol)
    assert found == [pytest.approx(psnr, abs=0.002), pytest.approx(ssim, abs=0.0002)]


@pytest.mark.parametrize(("name", "psnr"), [("clean-amplitude", 32.28), ("clean-phase", 29.42)])
def test_the_spectrum_swap(name, psnr):
    assert mean_scores(Subject(name), split_of("rain100l").pairs, "y")[0] == pytest.approx(psnr, abs=0.01)


@pytest.mark.parametrize(("method", "psnr"), [("prenet", 38.06), ("derainnet", 28.93), ("ddn", 29.73), ("umrl", 36.15)])
def test_released_weights_on_the_first_image_of_rain100l(method, psnr):
    crop = np.s_[:320, :480] if method == "umrl" else np.s_[:]
    rainy, clean = (image[crop] for image in split_of("rain100l").pairs[0].read())
    assert fidelity(released(method, "rain100l").restorer(rainy), clean, "y")["psnr"] == pytest.approx(psnr, abs=0.01)


@pytest.mark.parametrize(("method", "psnr"), [("zero-dce", 14.861), ("fecnet", 23.444)])
def test_released_weights_on_lol(method, psnr):
    found = mean_scores(released(method, "lol-v1"), split_of("lol-v1").pairs, "rgb")
    assert found[0] == pytest.approx(psnr, abs=0.002)


def test_the_audit_finds_rain800s_leaks():
    leaks = [
        leak for name in ("rain100l", "test100") for leak in find_leaks(split_of("rain800", "train"), split_of(name))
    ]
    assert [int(leak.training_image) for leak in leaks] == [
        12,
        13,
        52,
        81,
        150,
        166,
        181,
        185,
        237,
        261,
        305,
        376,
        458,
        460,
    ]


@pytest.mark.parametrize(
    ("photo", "score"),
    [("astronaut", 22.0911), ("coffee", 7.3801), ("chelsea", 32.9029), ("camera", 14.3587), ("coins", 11.0111)],
)
def test_biqi_matches_its_authors_release(photo, score):
    imported("biqi")
    assert biqi(bundled_photo(f"{photo}.png")) == pytest.approx(score, abs=0.001)


def test_biqi_has_no_value_for_a_flat_or_tiny_image():
    imported("biqi")
    assert np.isnan([biqi(np.full((64, 64, 3), 9, np.uint8)), biqi(bundled_photo("coffee.png")[:9])]).all()
