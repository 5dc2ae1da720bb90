import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene
from skimage import color, metrics
from sklearn.svm import SVR

from derainbench.measure.spectrum_swap import swap_spectrum
from derainbench.metrics.fidelity import PROTOCOLS, fidelity, under_protocol
from derainbench.metrics.libsvm_model import LibsvmModel


def exactly_rounded_luma(pixels):
    return (2 * (pixels.astype(np.int64) @ [65481, 128553, 24966]) + 255_000) // 510_000 + 16.0


def scikit_image_scores(first, second, protocol):
    if protocol == "gt-mean":
        found, wanted = (color.rgb2yiq(image)[..., 0].mean() for image in (first, second))
        return scikit_image_scores(np.clip(first * (wanted / found), 0, 255), second, "rgb")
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
