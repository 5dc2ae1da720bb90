import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import own_set, paired_folder, rainy, save, scene
from skimage import color, metrics
from sklearn.svm import SVR

from derainbench.measure.spectrum_swap import swap_spectrum
from derainbench.metrics.fidelity import PROTOCOLS, fidelity, under_protocol
from derainbench.metrics.libsvm_model import LibsvmModel


def exactly_rounded_luma(pixels):
    return (2 * (pixels.astype(np.int64) @ [65481, 128553, 24966]) + 255_000) // 510_000 + 16.0


def scikit_image_scores(first, second, protocol):
    convert = {"y": lambda x: color.rgb2ycbcr(x)[..., 0], "y-rounded": exactly_rounded_luma, "rgb": np.float64}
    x, y = convert[protocol](first), convert[protocol](second)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2 if x.ndim == 3 else None}
    return {
        "psnr": metrics.peak_signal_noise_ratio(x, y, data_range=255),
        "ssim": metrics.structural_similarity(x, y, data_range=255, **options),
    }


@given(st.integers(11, 130), st.sampled_from([11, 37, 900]), st.sampled_from(list(PROTOCOLS)), st.integers(0, 99))
def test_scores_match_scikit_image(height, width, protocol, seed):
    clean = scene(seed, width, height)
    noisy = (clean + np.random.default_rng(seed).integers(0, 40, clean.shape)).astype(np.uint8)
    assert fidelity(noisy, clean, protocol) == pytest.approx(scikit_image_scores(noisy, clean, protocol), abs=1e-9)


def test_a_luma_of_exactly_one_half_rounds_up_as_in_matlab():
    colour = 22, 206, 0
    assert Fraction(65481 * 22 + 128553 * 206, 255_000) == Fraction(219, 2)
    assert under_protocol(np.array([[colour]], np.uint8), "y-rounded") == 126


def test_equal_and_tiny_images():
    assert fidelity(scene(0), scene(0), "y") == {"psnr": math.inf, "ssim": pytest.approx(1)}
    assert math.isnan(fidelity(scene(0, 10, 30), scene(1, 10, 30), "y")["ssim"])


def test_swapping_the_phase_of_a_shifted_copy_shifts_the_image():
    shifted = np.roll(scene(0), (3, 5), (0, 1))
    np.testing.assert_allclose(swap_spectrum(scene(0), shifted), shifted, atol=1e-6)


def test_a_libsvm_text_model_predicts_as_the_model_that_it_was_saved_from(tmp_path):
    points = np.random.default_rng(0).uniform(-1, 1, (30, 3))
    fitted = SVR(gamma=0.7).fit(points, points[:, 0] * points[:, 1])
    lines = [
        f"{weight} " + " ".join(f"{i}:{value}" for i, value in enumerate(vector, 1))
        for weight, vector in zip(fitted.dual_coef_[0], fitted.support_vectors_, strict=True)
    ]
    head = f"svm_type epsilon_svr\ngamma 0.7\nnr_class 2\ntotal_sv {len(lines)}\nrho {-fitted.intercept_[0]}\nSV"
    (tmp_path / "model").write_text("\n".join([head, *lines]))
    (tmp_path / "range").write_text("x\n-1 1\n1 0 10\n2 0 10\n3 0 10\n")
    predicted = LibsvmModel(tmp_path / "model", tmp_path / "range").predict(np.array([2.0, 5.0, 9.0]))
    assert predicted == pytest.approx(fitted.predict([[-0.6, 0, 0.8]])[0])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_score_prints_only_json(cli, protocol):
    for number in (7, 10):
        save(f"out/Rain-{number}.PNG", rainy(scene(number)))
        save(f"truth/norain-{number:03}.bmp", scene(number))
    result = json.loads(cli("score", "out", "truth", "--json", "--protocol", protocol.upper()))
    wanted = [scikit_image_scores(rainy(scene(number)), scene(number), protocol) for number in (7, 10)]
    assert list(result) == ["protocol", "count", "mean", "images"]
    assert (result["protocol"], result["count"]) == (protocol, 2)
    assert result["images"][1] == pytest.approx({"name": "Rain-10.PNG", **wanted[1]})
    assert result["mean"]["psnr"] == pytest.approx((wanted[0]["psnr"] + wanted[1]["psnr"]) / 2)


def test_an_undefined_score_is_reported_and_left_out_of_the_mean(cli):
    paired_folder("set", [1])
    paired_folder("set", [2], width=8, height=8)
    result = json.loads(cli("score", "set/input", "set/target", "--json"))
    assert result["images"][1]["ssim"] is None
    assert result["mean"]["ssim"] == result["images"][0]["ssim"]


def test_the_truth_may_be_an_imported_set(cli):
    own_set("mine", "test", [1, 2])
    assert cli("score", "download/mine/input", "MINE") == cli("score", "download/mine/input", "download/mine/target")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: save(folder / "input/3.png", scene(3)), ["no ground truth", "3.png"]),
        (lambda folder: (folder / "input/2.png").unlink(), ["no image", "2.png"]),
        (lambda folder: save(folder / "target/2.jpg", scene(2)), ["ambiguous", "2.jpg"]),
        (lambda folder: save(folder / "input/2.png", scene(2, 47)), ["sizes differ", "2.png", "47 x 40"]),
        (lambda folder: (folder / "input/2.png").write_bytes(b"\x89PNG"), ["not an image", "2.png"]),
    ],
)
def test_score_and_import_name_the_bad_file(cli, tmp_path, spoil, words):
    spoil(paired_folder("set", [1, 2]))
    for command in (["score", "set/input", "set/target"], ["data", "import", "mine", "set", "--own"]):
        message = cli(*command, fails=True)
        assert all(word in message for word in words), message
    assert list(tmp_path.glob("data/*")) == []


def test_metrics_say_what_they_lack(cli):
    save("photo.png", scene(0))
    assert "data fetch biqi" in cli("score", "photo.png", fails=True)
    assert "needs the ground truth" in cli("score", "photo.png", "--metric", "psnr", fails=True)
    assert "unknown metric 'sharpest'" in cli("score", "photo.png", "--metric", "sharpest", fails=True)
