import dataclasses

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scan_oracle import assert_same_results_and_gradients, check_operator, image_problem, mamba_inputs, recurrence

from derainbench.scan import ScanProblem, selective_scan, selective_scan_fn
from derainbench.scan.orders import band_orders, spatial_orders
from derainbench.scan.reference import reference_scan


def assert_matches_recurrence(tensors, softplus=True):
    assert_same_results_and_gradients(
        lambda **inputs: selective_scan_fn(**inputs, delta_softplus=softplus, return_last_state=True),
        lambda **inputs: recurrence(**inputs, delta_softplus=softplus),
        tensors,
    )


@settings(max_examples=30)
@given(st.integers(1, 3), st.integers(1, 50), st.integers(1, 19), st.integers(1, 101))
def test_any_size_matches_the_recurrence(batch, dim, states, length):
    tensors = mamba_inputs(batch, dim, states, length)
    extras = {"D": torch.randn(dim), "z": torch.randn(batch, dim, length), "delta_bias": torch.randn(dim)}
    assert_matches_recurrence(tensors | extras)


@pytest.mark.parametrize("shift", [-30, -14, -6, 0, 25, 90, 3000])
def test_very_small_and_very_large_steps(shift):
    tensors = mamba_inputs(2, 19, 5, 1025)
    tensors["delta"] += shift
    tensors["A"] /= max(1, shift / 25)  # Past e**-87, float32 itself has no decay to differentiate.
    assert_matches_recurrence(tensors)


def test_steps_without_softplus_and_growing_states():
    tensors = mamba_inputs(1, 7, 3, 65)
    tensors["delta"] *= 0.1
    assert_matches_recurrence(tensors, softplus=False)


SHAPES = [(2, 3, 33), (2, 1, 3, 33), (2, 2, 3, 33), (2, 3, 3, 33), (12, 3)]


@pytest.mark.parametrize("b_shape", SHAPES)
@pytest.mark.parametrize("c_shape", SHAPES)
def test_every_layout_of_b_and_c(b_shape, c_shape):
    assert_matches_recurrence(mamba_inputs(2, 12, 3, 33, b_shape, c_shape) | {"D": torch.randn(12)})


def test_float64_keeps_its_accuracy():
    tensors = mamba_inputs(1, 8, 4, 20)
    doubles = {name: tensor.double() for name, tensor in tensors.items()}
    expected, _ = recurrence(**doubles, delta_softplus=True)
    torch.testing.assert_close(selective_scan_fn(**doubles, delta_softplus=True), expected, rtol=0, atol=1e-10)


def test_nan_reaches_only_later_steps_of_its_channel():
    tensors = mamba_inputs(1, 3, 4, 40)
    tensors["delta"][0, 1, 35] = torch.nan
    expected = torch.zeros(1, 3, 40, dtype=torch.bool)
    expected[0, 1, 35:] = True
    assert torch.equal(selective_scan_fn(**tensors, delta_softplus=True).isnan(), expected)


@pytest.mark.parametrize("name", ["delta", "A", "B", "C"])
def test_a_wrong_shape_is_named(name):
    tensors = mamba_inputs(2, 4, 3, 9)
    tensors[name] = tensors[name][1:]
    with pytest.raises(ValueError, match=f"{name} has shape"):
        selective_scan_fn(**tensors)


@pytest.mark.parametrize("threads", [1, 2, 3, 8])
@pytest.mark.parametrize(
    ("shape", "orders"),
    [
        ((1, 37, 5, 3), spatial_orders(7, 11)),
        ((3, 16, 4, 1), band_orders(8, 12)),
        ((2, 3, 1, 2), spatial_orders(1, 1)),
    ],
)
def test_four_directions_match_the_reference_however_the_work_is_shared(shape, orders, threads):
    torch.set_num_threads(threads)
    assert_same_results_and_gradients(
        lambda **inputs: selective_scan(ScanProblem(**inputs, orders=orders)),
        lambda **inputs: reference_scan(ScanProblem(**inputs, orders=orders)),
        image_problem(*shape, orders),
    )


def test_the_reference_is_four_reordered_recurrences():
    orders = spatial_orders(3, 5)
    tensors = {name: tensor.double() for name, tensor in image_problem(2, 6, 3, 2, orders).items()}
    problem = ScanProblem(**tensors, orders=orders)
    expected = torch.zeros_like(problem.signal)
    for k, order in enumerate(orders.long()):
        B, C, low_rank = problem.coefficients[:, order, k].split([3, 3, 2], -1)
        delta = low_rank @ problem.step_weight[0, k]
        options = {"D": problem.D[0, k], "delta_bias": problem.step_bias[0, k], "delta_softplus": True}
        y, _ = recurrence(problem.signal[:, order].mT, delta.mT, problem.A[0, k].T, B.mT, C.mT, **options)
        expected[:, order] += y.mT
    torch.testing.assert_close(reference_scan(problem)[0], expected)
    with pytest.raises(ValueError, match="orders has shape"):
        dataclasses.replace(problem, orders=orders[:, 1:])


def test_the_backward_pass_keeps_a_small_share_of_the_states():
    tensors = {name: tensor.requires_grad_() for name, tensor in mamba_inputs(1, 64, 64, 512).items()}
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t.numel()) or t, lambda t: t):
        selective_scan_fn(**tensors, delta_softplus=True)
    assert 0 < sum(saved) < 64 * 64 * 512 / 8


def test_band_orders_finish_each_band_and_quadrant_before_the_next():
    band_of_pixel = torch.arange(16).view(4, 4).repeat_interleave(2, 0).repeat_interleave(3, 1).flatten()
    by_rows, by_columns, *backwards = band_orders(8, 12).long()
    rows_first = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]
    assert band_of_pixel[by_rows].unique_consecutive().tolist() == rows_first
    assert band_of_pixel[by_columns].unique_consecutive().tolist() == [b % 4 * 4 + b // 4 for b in rows_first]
    assert by_rows[:6].tolist() == [0, 1, 2, 12, 13, 14]
    assert by_columns[:6].tolist() == [0, 12, 1, 13, 2, 14]
    assert torch.equal(torch.stack(backwards).flip(1), torch.stack([by_rows, by_columns]))


@pytest.mark.parametrize(
    ("channels", "states", "with_steps", "dtype"),
    [(16, 4, False, torch.float32), (5, 3, True, torch.float32), (20, 8, True, torch.bfloat16)],
)
def test_the_operator_keeps_pytorchs_rules(channels, states, with_steps, dtype):
    check_operator(channels, states, with_steps, "cpu", dtype)


@pytest.mark.parametrize(("batch", "length"), [(0, 5), (2, 0)])
@pytest.mark.parametrize("fixed_b", [False, True])
def test_an_empty_batch_or_sequence(batch, length, fixed_b):
    tensors = mamba_inputs(batch, 4, 3, length, b_shape=(4, 3) if fixed_b else None)
    output, state = selective_scan_fn(**{k: t.requires_grad_() for k, t in tensors.items()}, return_last_state=True)
    assert (output.shape, state.shape) == ((batch, 4, length), (batch, 4, 3))
    assert not state.any()
    output.sum().backward()
    assert tensors["u"].grad.shape == output.shape


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("autocast", [False, True])
def test_half_precision_only_rounds_the_result(dtype, autocast):
    halves = {name: tensor.to(dtype) for name, tensor in mamba_inputs(1, 8, 4, 200).items()}
    expected, _ = recurrence(**{name: tensor.double() for name, tensor in halves.items()}, delta_softplus=True)
    with torch.autocast("cpu", dtype, enabled=autocast):
        torch.testing.assert_close(selective_scan_fn(**halves, delta_softplus=True), expected.to(dtype))
