import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import erf

from derainbench.ops.filter_taps import gaussian_kernel, gs_kernel, gs_taps, matching_gaussian_sigma, response
from derainbench.ops.filters import BilateralFilter, GuidedFilter, low_pass

FREQUENCIES = np.linspace(0, np.pi, 4001)


def filtered(low_pass_filter, plane):
    return low_pass_filter(torch.from_numpy(plane).float()[None, None])[0, 0].numpy()


@pytest.mark.parametrize(("sigma", "s"), [(10, 8), (10, 32), (30, 16), (60, 64)])
def test_the_1d_response_is_equation_2(sigma, s):
    upper, lower = (erf(sigma / np.sqrt(2) * (FREQUENCIES + side * 2 * np.pi / s)) for side in (1, -1))
    measured = np.abs(np.fft.rfft(gs_taps(sigma, s), 8000))
    assert np.abs(measured - (upper - lower) / 2).max() < 2e-3  # The taps stop at three sigma.


@pytest.mark.parametrize(
    ("s", "total", "peak"), [(8, 2.586, 2.05), (16, 5.520, 1.41), (32, 12.993, 1), (64, 14.398, 1)]
)
def test_the_printed_kernel_has_its_known_sum_and_overshoot(s, total, peak):
    gains = response(gs_kernel(10, s), FREQUENCIES)
    assert gains[0] == pytest.approx(total, abs=5e-4)
    assert gains.max() / gains[0] == pytest.approx(peak, abs=5e-3)


@pytest.mark.parametrize(("sigma", "peak"), [(30, 2.50), (60, 3.52)])
def test_the_overshoot_grows_with_sigma(sigma, peak):
    gains = response(gs_kernel(sigma, 16), FREQUENCIES)
    assert gains.max() / gains[0] == pytest.approx(peak, abs=5e-3)


@given(st.integers(1, 90), st.integers(1, 90))
def test_the_gs_filter_is_a_convolution_with_reflected_borders(height, width):
    plane, kernel = np.random.default_rng(0).random((height, width)), gs_kernel(4, 12)
    expected = ndimage.convolve(np.pad(plane, 12, "reflect"), kernel / kernel.sum())[12:-12, 12:-12]
    np.testing.assert_allclose(filtered(low_pass("gs", 4, 12), plane), expected, atol=2e-6)


def test_a_large_image_is_filtered_without_seams():
    plane = np.random.default_rng(0).random((700, 1100))
    expected = ndimage.gaussian_filter(
        plane, sigma := matching_gaussian_sigma(10, 32), mode="mirror", radius=int(np.ceil(4 * sigma))
    )
    np.testing.assert_allclose(filtered(low_pass("gaussian"), plane), expected, atol=2e-6)


def test_the_gaussian_has_the_gs_filters_half_power_frequency():
    kernels = gs_kernel(10, 32), gaussian_kernel(matching_gaussian_sigma(10, 32))
    first, second = (np.argmax(response(k / k.sum(), FREQUENCIES) ** 2 < 0.5) for k in kernels)
    assert abs(first - second) <= 1


def test_the_guided_filter_is_a_mean_of_local_ridge_regressions():
    from sklearn.linear_model import Ridge

    plane, radius, epsilon = np.random.default_rng(0).random((7, 9)), 2, 0.05
    predictions, counts = np.zeros_like(plane), np.zeros_like(plane)
    for y, x in np.ndindex(plane.shape):
        window = np.s_[max(0, y - radius) : y + radius + 1, max(0, x - radius) : x + radius + 1]
        values = plane[window].reshape(-1, 1)
        model = Ridge(epsilon * len(values)).fit(values, values.ravel())
        predictions[window] += model.predict(values).reshape(plane[window].shape)
        counts[window] += 1
    np.testing.assert_allclose(filtered(GuidedFilter(radius, epsilon), plane), predictions / counts, atol=1e-5)


def test_the_bilateral_filter_matches_its_definition_under_scipy():
    y, x = np.mgrid[-15:16, -15:16]
    disc = x**2 + y**2 <= 15**2
    near = np.exp(-(x**2 + y**2)[disc] / (2 * 5.0**2))

    def one_pixel(values):
        return np.average(values, weights=near * np.exp(-((values - values[len(values) // 2]) ** 2) / (2 * 0.3**2)))

    plane = np.random.default_rng(0).random((33, 40))
    expected = ndimage.generic_filter(plane, one_pixel, footprint=disc, mode="mirror")
    np.testing.assert_allclose(filtered(BilateralFilter(), plane), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["guided", "bilateral"])
@pytest.mark.parametrize("size", [(40, 33), (1, 5)])
def test_other_devices_get_the_same_filter_as_the_cpu(name, size):
    images, low_pass_filter = torch.rand(2, 3, *size, generator=torch.Generator().manual_seed(0)), low_pass(name)
    torch.testing.assert_close(low_pass_filter.filter_tensor(images), low_pass_filter(images), atol=1e-4, rtol=0)
