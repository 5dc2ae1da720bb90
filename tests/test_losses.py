"""Each loss term against NumPy, SciPy or scikit-image, in float64."""

from typing import get_args

import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from torch import nn

from derainbench.methods.recipes import LossTerm
from derainbench.training.losses import batch_loss, image_loss

OUTPUT, NOISE = torch.rand(2, 3, 3, 16, 13, generator=torch.Generator().manual_seed(0))
# Errors that differ from patch to patch, since only then does a mean over patches differ from one over values.
TARGET = OUTPUT + (NOISE - 0.5) * torch.tensor([0.01, 0.2, 4]).view(3, 1, 1, 1)


def charbonnier(x, y):
    return np.hypot(x - y, 1e-3).mean()


def laplacian(images):
    taps = [0.05, 0.25, 0.4, 0.25, 0.05]
    kernel, coarse = np.outer(taps, taps)[None, None], np.zeros_like(images)
    coarse[..., ::2, ::2] = 4 * ndimage.convolve(images, kernel, mode="nearest")[..., ::2, ::2]
    return images - ndimage.convolve(coarse, kernel, mode="nearest")


def ssim(x, y):
    """scikit-image leaves out a border of 5, which here is the padding."""
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": 0}
    padded = np.pad([x, y], [(0, 0)] * 3 + [(5, 5)] * 2)
    return np.mean([structural_similarity(a, b, **options) for a, b in zip(*padded, strict=True)])


def eight_neighbours(images):
    return ndimage.correlate(images, np.array([[[[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]]]), mode="constant")


def phase(images):
    spectrum = np.fft.rfft2(images)
    return np.angle(np.where(abs(spectrum.imag) < 1e-9, spectrum.real + 0j, spectrum))


ORACLES = {
    "l1": lambda x, y: abs(x - y).mean(),
    "mse": lambda x, y: ((x - y) ** 2).mean(),
    "rmse": lambda x, y: np.mean([np.linalg.norm(d) / d.size**0.5 for d in x - y]),
    "psnr": lambda x, y: -np.mean([peak_signal_noise_ratio(b, a, data_range=1) for a, b in zip(x, y, strict=True)]),
    "smooth_l1": lambda x, y: np.where(abs(x - y) < 1, (x - y) ** 2 / 2, abs(x - y) - 0.5).mean(),
    "charbonnier": charbonnier,
    "edge": lambda x, y: charbonnier(laplacian(x), laplacian(y)),
    "laplacian": lambda x, y: charbonnier(eight_neighbours(x), eight_neighbours(y)),
    "ssim": lambda x, y: -ssim(x, y),
    "amplitude": lambda x, y: abs(abs(np.fft.rfft2(x)) - abs(np.fft.rfft2(y))).mean(),
    "phase": lambda x, y: abs(phase(x) - phase(y)).mean(),
}
TERMS = [term for term in get_args(LossTerm) if term != "own"]


def wanted(weights, output=OUTPUT):
    return sum(w * ORACLES[name](output.double().numpy(), TARGET.double().numpy()) for name, w in weights.items())


@pytest.mark.parametrize(
    "weights", [*({term: 2} for term in TERMS), {"l1": 1, "amplitude": 0.05, "phase": 0.1}], ids=str
)
def test_a_loss_matches_its_oracle(weights):
    # The floor under a patch's error moves the nearly perfect patch's PSNR by 0.005 dB.
    tolerance = 1e-4 if "psnr" in weights else 2e-5
    assert image_loss(weights, OUTPUT, TARGET).item() == pytest.approx(wanted(weights), rel=tolerance)


@pytest.mark.parametrize("term", TERMS)
def test_a_perfect_patch_has_a_finite_gradient(term):
    output = TARGET.clone().requires_grad_()
    image_loss({term: 1}, output, TARGET).backward()
    assert output.grad.isfinite().all()


class Stages(nn.Module):
    def forward(self, images):
        return [images, images / 2]

    def own_loss(self, images, target):
        return (images @ target.mT).mean()


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_own_counts_once_and_the_others_on_each_stage_all_in_float32(mixed_precision):
    own = (OUTPUT.double().numpy() @ TARGET.double().numpy().swapaxes(2, 3)).mean()
    others = {"l1": 0.5, "ssim": 2}
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed_precision):
        alone = batch_loss({"own": 3, "l1": 0}, Stages(), [OUTPUT], TARGET)
        combined = batch_loss({"own": 3, **others}, Stages(), [OUTPUT], TARGET)
    assert alone.item() == pytest.approx(3 * own, rel=1e-5)
    assert combined.item() == pytest.approx(3 * own + wanted(others) + wanted(others, OUTPUT / 2), rel=1e-5)
