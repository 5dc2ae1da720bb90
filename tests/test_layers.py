"""Each fused layer against PyTorch's own operators in float64."""

import copy
import os
import sys
from unittest.mock import patch

import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from derainbench.ops.fourier import inverse_real_fft
from derainbench.ops.layers.batch_norm import batch_norm
from derainbench.ops.layers.convolution import Conv3x3, conv3x3
from derainbench.ops.layers.depthwise import DepthwiseSilu
from derainbench.ops.layers.gating import gated_branches
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.layers.spectrum import amplitude_and_phase, from_amplitude_and_phase
from derainbench.ops.layers.transposing import transposed
from derainbench.ops.layers.wavelets import inverse_wavelet_packets, wavelet_packets
from derainbench.ops.padding import reflect

SIDES, CHANNELS, THREADS = st.integers(1, 37), st.integers(1, 40), st.integers(1, 3)
SHAPES = st.tuples(st.integers(1, 3), SIDES, SIDES, CHANNELS)
EVEN_SHAPES = st.tuples(st.integers(1, 2), *[st.integers(1, 24).map(lambda half: 2 * half)] * 2, CHANNELS)


@pytest.fixture(autouse=True, scope="module")
def own_kernels_on_every_processor():
    with patch("derainbench.ops.layers.pointwise._MKL_IS_FASTER", False):
        yield


def assert_close(found, expected, tolerance=2e-5):
    assert found.shape == expected.shape
    assert (found - expected).norm() <= tolerance * expected.norm() + 1e-5


def assert_agree(ours, oracle, *tensors, module=None, tolerance=2e-5):
    """Outputs and every gradient. Both functions take the module first."""
    results = []
    for function, dtype in ((ours, torch.float32), (oracle, torch.float64)):
        layer = copy.deepcopy(module or nn.Identity()).to(dtype)
        inputs = [tensor.to(dtype, copy=True).requires_grad_() for tensor in tensors]
        output = function(layer, *inputs)
        (output * torch.randn(output.shape, generator=torch.Generator().manual_seed(1))).sum().backward()
        results.append([output, *(t.grad for t in (*inputs, *layer.parameters())), *layer.buffers()])
    for found, expected in zip(*results, strict=True):
        assert_close(found.double(), expected.double(), tolerance)


def random_maps(shape, threads=1):
    torch.manual_seed(0)
    torch.set_num_threads(threads)
    return torch.randn(shape)


def with_random_parameters(module):
    for parameter in module.parameters():
        nn.init.normal_(parameter)
    return module


def channels_first(function, maps):
    return function(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def call(layer, maps):
    return layer(maps)


def convolved(layer, maps):
    return channels_first(lambda x: functional.conv2d(x, layer.weight, layer.bias, 1, 1, 1, layer.groups), maps)


@given(SHAPES, CHANNELS, st.booleans(), THREADS)
def test_3x3_convolution(shape, outputs, bias, threads):
    maps = random_maps(shape, threads)
    layer = Conv3x3(shape[3], outputs, bias)
    assert_agree(call, convolved, maps, module=layer)
    with torch.no_grad():
        skip = torch.randn(*shape[:3], outputs)
        assert_close(conv3x3(maps, layer.weight, layer.bias, True, skip), convolved(layer, maps).relu() + skip)


def test_a_wrong_number_of_channels_never_reaches_a_kernel():
    for layer in (Conv3x3(4, 4), Pointwise(4, 4)):
        with pytest.raises(RuntimeError):
            layer(torch.ones(1, 4, 4, 5))


@given(SHAPES, CHANNELS, THREADS)
def test_1x1_convolution(shape, outputs, threads):
    maps = random_maps(shape := (shape[0], 8, shape[2], 8 * shape[3]), threads)
    assert_agree(call, lambda layer, x: x @ layer.weight.T + layer.bias, maps, module=Pointwise(shape[3], outputs))


@given(st.tuples(st.integers(1, 3), st.integers(1, 150), st.integers(1, 150)), THREADS)
def test_transposing(shape, threads):
    matrices = random_maps(shape, threads)
    assert transposed(matrices).is_contiguous()
    assert_agree(lambda _, x: transposed(x), lambda _, x: x.mT, matrices)


@given(SHAPES, THREADS)
def test_depthwise_convolution(shape, threads):
    maps = 5 * random_maps(shape, threads)
    assert_agree(call, lambda layer, x: functional.silu(convolved(layer, x)), maps, module=DepthwiseSilu(shape[3]))


@given(SHAPES.filter(lambda shape: shape[1] > 3), st.booleans(), THREADS)
def test_batch_norm_with_its_running_statistics(shape, rectified, threads):
    def oracle(layer, maps, skip):
        output = channels_first(layer, maps)
        return (output.relu() if rectified else output) + skip

    maps = random_maps(shape, threads) + 10
    norm = with_random_parameters(nn.BatchNorm2d(shape[3]))
    assert_agree(lambda layer, x, skip: batch_norm(x, layer, rectified, skip), oracle, maps, -maps, module=norm)


@given(SHAPES, st.booleans(), st.booleans(), THREADS)
def test_gated_branches(shape, band, fourier, threads):
    def ours(_, features, gate, spatial, *others):
        return gated_branches(features, gate, spatial, others[0] if band else None, others[-1] if fourier else None)

    def oracle(_, features, gate, spatial, *others):
        gate = gate * gate.sigmoid()
        return torch.cat([features + spatial * gate, *(x * gate for x in others[:band]), *others[band:]], dim=3)

    assert_agree(ours, oracle, *(10 * random_maps((3 + band + fourier, *shape), threads)))


@given(st.one_of(EVEN_SHAPES, SHAPES), THREADS)
def test_amplitude_and_phase(shape, threads):
    def ours(_, maps):
        amplitude, phase = amplitude_and_phase(maps)
        return torch.stack([amplitude, amplitude * phase.cos(), amplitude * phase.sin()])

    def oracle(_, maps):
        spectrum = torch.fft.rfft2(maps, dim=(1, 2))
        return torch.stack([spectrum.abs(), spectrum.real, spectrum.imag])

    assert_agree(ours, oracle, random_maps(shape, threads), tolerance=1e-4)


@given(st.one_of(EVEN_SHAPES, SHAPES), THREADS)
def test_back_from_any_amplitude_and_phase(shape, threads):
    def oracle(_, amplitude, phase):
        rows = torch.fft.ifft(amplitude * torch.exp(1j * phase), dim=1)
        return torch.fft.irfft(rows, shape[2], dim=2)

    amplitude, phase = 20 * random_maps((2, *shape[:2], shape[2] // 2 + 1, shape[3]), threads)
    assert_agree(lambda _, a, p: from_amplitude_and_phase(a, p, shape[2]), oracle, amplitude, phase)


@given(SIDES, SIDES)
def test_the_inverse_fft_is_handed_a_hermitian_spectrum_and_keeps_the_cpus_values(height, width):
    spectrum = torch.view_as_complex(random_maps((2, 3, height, width // 2 + 1, 2)))
    with patch("torch.fft.irfft", wraps=torch.fft.irfft) as library:
        found = inverse_real_fft(spectrum, (height, width))
    assert_close(found, torch.from_numpy(np.fft.irfft2(spectrum.numpy(), (height, width))))
    # Only the spectrum of real rows survives the way there and back.
    assert_close(torch.fft.rfft(found), library.call_args.args[0])


@given(SIDES, SIDES, st.lists(st.integers(0, 80), min_size=4, max_size=4), st.booleans())
def test_reflection_of_any_extent_matches_numpy(height, width, amounts, repeat_edge):
    images = random_maps((1, 1, height, width))
    expected = np.pad(images[0, 0], [amounts[:2], amounts[2:]], "symmetric" if repeat_edge else "reflect")
    assert np.array_equal(reflect(images, *amounts, repeat_edge)[0, 0], expected)


@pytest.mark.parametrize("shape", [(1, 8, 12, 3), (1, 5, 7, 3)])
def test_real_and_absent_frequencies_have_a_definite_phase_and_a_finite_gradient(shape):
    maps = (-torch.ones(shape) * torch.tensor([1.0, 0.0, -1.0])).requires_grad_()
    amplitude, phase = amplitude_and_phase(maps)
    assert phase[0, 0, 0].tolist() == pytest.approx([np.pi, 0, 0])
    assert not phase[..., 1].any()
    (amplitude + phase).sum().backward()
    assert maps.grad.isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(1, 4, 4, 1), (2, 12, 20, 19)])
def test_wavelet_packets_match_pywavelets_and_invert(shape, dtype):
    maps = random_maps(shape, threads=2).to(dtype)
    packets = pywt.WaveletPacket2D(maps.numpy(), "haar", maxlevel=2, axes=(1, 2))
    rows = [np.concatenate([band.data for band in row], axis=2) for row in packets.get_level(2, "freq")]
    assert_close(wavelet_packets(maps), torch.from_numpy(np.concatenate(rows, axis=1)), 1e-6)
    whole_numbers = (100 * maps).round()
    assert torch.equal(inverse_wavelet_packets(wavelet_packets(whole_numbers)), whole_numbers)
    assert torch.autograd.gradcheck(wavelet_packets, maps[:1, :4, :8, :2].double().requires_grad_())


def test_the_kernels_also_work_at_the_other_vector_width():
    from processes import run

    from derainbench.ops.simd.vectors import LANES

    files = [__file__.replace("test_layers", name) for name in ("test_layers", "test_scan", "test_residual_chain")]
    other = os.environ | {"DERAINBENCH_LANES": str(24 - LANES)}
    run(sys.executable, "-m", "pytest", "-x", "-k", "not other_vector_width and not pytorchs_rules", *files, env=other)
