"""The kernels inside someone else's process, and on a machine where little is writable."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from processes import run

from derainbench.support.locations import PACKAGE

FORKED = """
import importlib.util, multiprocessing, sys
import numba, torch
from network_cases import NAMES, load_card, small_network
from scan_oracle import mamba_inputs
from torch.utils.data import DataLoader
from derainbench.scan import selective_scan_fn

networks = [small_network(n).eval() for n in NAMES if all(map(importlib.util.find_spec, load_card(n).needs))]
images, sequences = torch.rand(1, 3, 19, 20), mamba_inputs(1, 20, 4, 50)

@torch.no_grad()
def results(_=None):
    return [selective_scan_fn(**sequences, delta_softplus=True), *(network(images) for network in networks)]

def in_a_worker():
    return next(iter(DataLoader([0], collate_fn=results, num_workers=1, multiprocessing_context="fork", timeout=600)))

before = in_a_worker()
torch.set_num_threads(2)
expected = results()
torch.testing.assert_close([before, in_a_worker()], [expected, expected], atol=1e-3, rtol=1e-3)
"""

SETTINGS = """
import multiprocessing, os, sys
import numba, torch
from derainbench.scan import selective_scan_fn

def settings():
    start_method = multiprocessing.get_start_method(allow_none=True)
    return torch.get_num_threads(), start_method, dict(os.environ), numba.config.CACHE_DIR

x = torch.ones(2, 2, 3)
for threads in (2, 1):
    torch.set_num_threads(threads)
    before = settings()
    selective_scan_fn(x, x, -torch.ones(2, 2), x, x)
    assert settings() == before
    assert numba.get_num_threads() == 3
assert "torch._dynamo" not in sys.modules, "importing the compiler takes a second"
"""

ONE_KERNEL = """
import torch
from numba.core import event
from derainbench.ops.layers.wavelets import wavelet_packets

with event.install_recorder("numba:compile") as compiled:
    assert wavelet_packets(torch.ones(1, 4, 4, 1)).flatten().tolist() == [4] + [0] * 15
print("compiled" if compiled.buffer else "loaded")
"""


def test_every_network_runs_in_a_forked_worker_before_and_after_the_parent_has_used_its_threads():
    search_path = os.pathsep.join([str(Path(__file__).parent), str(PACKAGE.parent)])
    run(sys.executable, "-c", FORKED, env=os.environ | {"PYTHONPATH": search_path, "NUMBA_NUM_THREADS": "2"})


def test_a_kernel_leaves_the_hosts_settings_alone():
    run(sys.executable, "-c", SETTINGS, env=os.environ | {"NUMBA_NUM_THREADS": "3"})


def as_bound_by_permissions():
    """Root ignores them, unless it gives that right up."""
    if os.getuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be bound by permissions")
    return ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"]


def test_a_read_only_installation_and_home_still_keep_kernels_and_rebuild_a_damaged_one(tmp_path):
    site, home, temporary = (tmp_path / name for name in ("site", "home", "temporary"))
    shutil.copytree(PACKAGE, site / "derainbench", ignore=shutil.ignore_patterns("__pycache__"))
    home.mkdir()
    temporary.mkdir()
    run("chmod", "-R", "a-w", site, home)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(temporary), "PYTHONPATH": str(site)}

    def one_kernel():
        return run(*as_bound_by_permissions(), sys.executable, "-c", ONE_KERNEL, env=environment).strip()

    assert one_kernel() == "compiled"
    [stored] = tmp_path.rglob("*.kernel")
    assert stored.is_relative_to(temporary)
    content = bytearray(stored.read_bytes())
    content[len(content) // 2] ^= 1
    stored.write_bytes(content)
    assert [one_kernel(), one_kernel()] == ["compiled", "loaded"]
    run("chmod", "-R", "u+w", site, home)
