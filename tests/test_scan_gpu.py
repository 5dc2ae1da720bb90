"""The GPU back ends. Without a GPU, Triton's kernels run in its interpreter and are compiled ahead of time."""

import json
import os
import subprocess
import sys
from functools import partial
from unittest.mock import patch

import pytest
import torch
from scan_oracle import assert_same_results_and_gradients, check_operator, image_problem, mamba_inputs, recurrence

from derainbench.scan import ScanProblem, selective_scan_fn
from derainbench.scan.dispatch import back_end, gpu_back_end, scanning_with
from derainbench.scan.fused import fused_scan
from derainbench.scan.orders import band_orders, spatial_orders
from derainbench.scan.reference import reference_scan
from derainbench.scan.stacked import stacked_scan
from derainbench.support.errors import UserError

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def triton_scan(monkeypatch):
    pytest.importorskip("triton")
    from derainbench.scan import gpu

    if DEVICE == "cpu":
        monkeypatch.setattr(gpu, "_CARRIED_AT_ONCE", 256)  # The interpreter carries one value at a time.
        monkeypatch.setattr("derainbench.scan.fused._launcher", lambda signal: gpu)
    return fused_scan


def on_device(function, **options):
    return lambda **inputs: [t.cpu() for t in function(**{k: t.to(DEVICE) for k, t in inputs.items()}, **options)]


@pytest.mark.parametrize(
    ("shape", "orders"), [((1, 19, 2, 2), spatial_orders(5, 7)), ((2, 1, 1, 1), band_orders(4, 4))]
)
def test_triton_matches_the_reference_in_four_directions(triton_scan, shape, orders):
    assert_same_results_and_gradients(
        on_device(lambda **inputs: triton_scan(ScanProblem(**inputs, orders=orders))),
        lambda **inputs: reference_scan(ScanProblem(**inputs, orders=orders)),
        image_problem(*shape, orders),
    )


@pytest.mark.parametrize(("shift", "softplus"), [(-30, True), (-3, True), (3000, True), (0, False)])
def test_triton_matches_the_recurrence_with_groups_and_extreme_steps(triton_scan, shift, softplus):
    tensors = mamba_inputs(1, 6, 2, 19, (1, 2, 2, 19))
    tensors["delta"] = (tensors["delta"] + shift) * (1 if softplus else 0.1)
    tensors["A"] /= max(1, shift / 25)
    with scanning_with(triton_scan):
        ours = on_device(selective_scan_fn, delta_softplus=softplus, return_last_state=True)
        assert_same_results_and_gradients(ours, partial(recurrence, delta_softplus=softplus), tensors)


@pytest.mark.parametrize(("length", "many_chunks"), [(1, 1024), (275, 1024), (40, 2)])
def test_triton_carries_the_state_through_any_number_of_chunks(triton_scan, monkeypatch, length, many_chunks):
    monkeypatch.setattr("derainbench.scan.gpu._MANY_CHUNKS", many_chunks)
    tensors = mamba_inputs(1, 3, 1, length)
    tensors["A"] /= 100  # The first step still matters at the last.
    with scanning_with(triton_scan):
        ours = on_device(selective_scan_fn, delta_softplus=True, return_last_state=True)
        assert_same_results_and_gradients(ours, partial(recurrence, delta_softplus=True), tensors)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_triton_reads_half_precision_and_keeps_states_in_float32(triton_scan, dtype):
    orders = spatial_orders(2, 3)
    tensors = {name: tensor.to(DEVICE, dtype) for name, tensor in image_problem(1, 2, 2, 1, orders).items()}
    expected = reference_scan(ScanProblem(**{name: tensor.float() for name, tensor in tensors.items()}, orders=orders))
    torch.testing.assert_close(triton_scan(ScanProblem(**tensors, orders=orders)), expected, rtol=1e-4, atol=1e-5)


def test_the_operator_keeps_pytorchs_rules_on_triton(triton_scan):
    check_operator(channels=2, states=1, with_steps=False, device=DEVICE, dtype=torch.float32, side=(1, 5))


COMPILE = """
import json, sys, torch
from derainbench.bench.instructions import image_inputs, launches
inputs = image_inputs(1, *map(int, sys.argv[3:]), getattr(torch, sys.argv[2]))
if sys.argv[2] == "float16":  # as `selective_scan_fn` calls it
    inputs = inputs._replace(steps=inputs.signal, softplus=False)
print(json.dumps([vars(launch) for launch in launches(inputs, int(sys.argv[1]))]))
"""


def compiled(*arguments):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": "triton"}
    return json.loads(subprocess.check_output([sys.executable, "-c", COMPILE, *map(str, arguments)], env=environment))


def test_the_kernels_take_under_a_hundred_instructions_an_update_on_an_h100():
    launches, updates = compiled(90, "bfloat16", 128, 96, 8), 4 * 128**2 * 96 * 8
    assert sum(launch["threads"] * sum(launch["executed"].values()) for launch in launches) < 100 * updates
    assert not any(launch["spilled_bytes"] for launch in launches)
    # The count follows the loops: a pass needs an exponential for each update, and one for each softplus.
    for launch in (launches[0], launches[2], launches[3]):
        assert launch["threads"] * launch["executed"]["MUFU.EX2"] == updates + updates // 8
        assert launch["threads"] >= 132 * 2048  # all that an H100 can hold at once


def test_the_kernels_compile_for_an_a100_at_odd_sizes():
    assert [launch["spilled_bytes"] for launch in compiled(80, "float16", 7, 5, 1)] == [0] * 6


def test_stacking_for_mamba_ssm_matches_the_reference():
    def mamba_ssm_stand_in(*tensors, return_last_state, **options):
        return recurrence(*tensors, **options)

    orders = spatial_orders(3, 5)
    assert_same_results_and_gradients(
        lambda **inputs: stacked_scan(mamba_ssm_stand_in, ScanProblem(**inputs, orders=orders)),
        lambda **inputs: reference_scan(ScanProblem(**inputs, orders=orders)),
        image_problem(2, 5, 3, 2, orders) | {"steps": torch.randn(2, 15, 5)},
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise OSError('undefined symbol')", "undefined symbol"),
        ("def selective_scan_fn(*given, **options): selective_scan_cuda.fwd()", "'selective_scan_cuda' is not defined"),
        ("def selective_scan_fn(u, delta, A, *given, **options): return u, A", "its result is wrong"),
    ],
)
def test_a_broken_mamba_ssm_is_found_by_one_call_and_only_when_chosen(tmp_path, monkeypatch, source, cause):
    (tmp_path / "mamba_ssm/ops").mkdir(parents=True)
    (tmp_path / "mamba_ssm/__init__.py").touch()
    (tmp_path / "mamba_ssm/ops/selective_scan_interface.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    device = torch.device(DEVICE)
    with patch.dict(sys.modules):
        for name in [name for name in sys.modules if name.startswith("mamba_ssm")]:
            del sys.modules[name]
        monkeypatch.setenv("DERAINBENCH_GPU_SCAN", "mamba-ssm")
        with pytest.raises(UserError, match=f"'mamba-ssm' does not work on {DEVICE}: .*{cause}"):
            gpu_back_end(device)
    for remedy in ("numba", "reference"):
        monkeypatch.setenv("DERAINBENCH_GPU_SCAN", remedy)
        assert gpu_back_end(device).__name__ == f"{remedy}_scan"


def test_triton_is_probed_without_moving_the_random_state(triton_scan, monkeypatch):
    def no_compiler(*given):
        raise RuntimeError("Failed to find C compiler")

    back_end.cache_clear()
    with monkeypatch.context() as broken, pytest.raises(UserError, match=r"'triton' does not work.*C compiler"):
        broken.setattr("derainbench.scan.gpu.forward", no_compiler)
        gpu_back_end(torch.device(DEVICE))
    before = torch.get_rng_state()
    assert gpu_back_end(torch.device(DEVICE)) is triton_scan
    assert torch.equal(torch.get_rng_state(), before)
