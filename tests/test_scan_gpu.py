"""The GPU back ends. Without a GPU, Triton's kernels run in its interpreter and are compiled ahead of time."""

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
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"


@pytest.fixture
def triton_scan(monkeypatch):
    pytest.importorskip("triton")
    from derainbench.scan import gpu

    if DEVICE == "cpu":  # The interpreter scans one value at a time. Small tiles also reach every edge.
        monkeypatch.setattr(gpu, "CHUNK", 4)
        monkeypatch.setattr(gpu, "BLOCK", 2)
        monkeypatch.setattr("derainbench.scan.fused._launcher", lambda signal: gpu)
    return fused_scan


def on_device(function, **options):
    return lambda **inputs: [t.cpu() for t in function(**{k: t.to(DEVICE) for k, t in inputs.items()}, **options)]


@pytest.mark.parametrize(("shape", "orders"), [((1, 3, 2, 2), spatial_orders(3, 7)), ((2, 1, 1, 1), band_orders(4, 4))])
def test_triton_matches_the_reference_in_four_directions(triton_scan, shape, orders):
    assert_same_results_and_gradients(
        on_device(lambda **inputs: triton_scan(ScanProblem(**inputs, orders=orders))),
        lambda **inputs: reference_scan(ScanProblem(**inputs, orders=orders)),
        image_problem(*shape, orders),
    )


@pytest.mark.parametrize(("shift", "softplus"), [(-30, True), (-3, True), (3000, True), (0, False)])
def test_triton_matches_the_recurrence_with_groups_and_extreme_steps(triton_scan, shift, softplus):
    tensors = mamba_inputs(2, 6, 2, 9, (2, 2, 2, 9))
    tensors["delta"] = (tensors["delta"] + shift) * (1 if softplus else 0.1)
    tensors["A"] /= max(1, shift / 25)
    with scanning_with(triton_scan):
        ours = on_device(selective_scan_fn, delta_softplus=softplus, return_last_state=True)
        assert_same_results_and_gradients(ours, partial(recurrence, delta_softplus=softplus), tensors)


def test_triton_reads_half_precision_and_keeps_states_in_float32(triton_scan):
    orders = spatial_orders(2, 3)
    tensors = {name: tensor.half().to(DEVICE) for name, tensor in image_problem(1, 2, 2, 1, orders).items()}
    expected = reference_scan(ScanProblem(**{name: tensor.float() for name, tensor in tensors.items()}, orders=orders))
    torch.testing.assert_close(triton_scan(ScanProblem(**tensors, orders=orders)), expected, rtol=1e-4, atol=1e-5)


def test_the_operator_keeps_pytorchs_rules_on_triton(triton_scan):
    check_operator(channels=2, states=1, with_steps=False, device=DEVICE, dtype=torch.float32, side=(1, 5))


COMPILE = """
import itertools, sys, triton
from triton.backends.compiler import GPUTarget
from derainbench.scan import gpu, gpu_kernels

def build(kernel, floats="*fp32", **constants):
    constants |= {"CHUNK": gpu.CHUNK, "BLOCK": gpu.BLOCK}
    sizes = "runs groups directions length channels states rank weight_sets chunks rows".split()
    kinds = {"orders": "*i32", "signal": floats, "coefficients": floats} | dict.fromkeys(sizes, "i32")
    signature = {name: "constexpr" if name.isupper() else kinds.get(name, "*fp32") for name in kernel.arg_names}
    source = triton.compiler.ASTSource(kernel, signature | dict.fromkeys(constants, "constexpr"), constants)
    print(triton.compile(source, GPUTarget("cuda", int(sys.argv[1]), 32)).asm["cubin"][:4])

for mode in range(4):
    build(gpu_kernels.scan_chunks, "*bf16", MODE=mode, HAS_STEPS=False, SOFTPLUS=True)
    # Triton turns an argument that is 1 into a constant.
    build(gpu_kernels.scan_chunks, MODE=mode, HAS_STEPS=True, SOFTPLUS=False, groups=1, directions=1, states=1, rank=1)
build(gpu_kernels.carry, REVERSE=False)
build(gpu_kernels.carry, REVERSE=True, chunks=1, weight_sets=1)
"""


@pytest.mark.parametrize("architecture", ["80", "90"])
def test_the_kernels_compile_for_a100_and_h100(architecture, tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    built = subprocess.check_output([sys.executable, "-c", COMPILE, architecture], env=environment, text=True)
    assert built.count("ELF") == 10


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
