import json
import os
import sys

import pytest
import torch
from processes import run

from derainbench.bench.contest import Contest, _watched, hold
from derainbench.bench.names import Benchmark
from derainbench.bench.runtimes import prepared
from derainbench.bench.suite import BENCHMARKS
from derainbench.support.errors import UserError


@pytest.mark.parametrize("name", ["scan-backward", "selective-scan-fn", "gsderainnet-training", "gs-filter", "score"])
def test_peers_agree_with_this_project(cli, name):
    report = json.loads(cli("bench", name, "--quick", "--json"))
    assert report["machine"]["threads"] == 1
    for result in report["results"]:
        ours, *peers = result["sides"]
        assert result["ratio"] == pytest.approx(min(peer["seconds"] for peer in peers) / ours["seconds"])


def test_the_runtimes_agree_to_float32s_rounding(cli):
    for result in json.loads(cli("bench", "gsderainnet", "--quick", "--json"))["results"]:
        assert {"OpenVINO", "ONNX Runtime"} < {side["name"] for side in result["sides"]}
    assert not [name for name in sys.modules if name.startswith("openvino_telemetry.")]


def test_signals_still_arrive_once_openvinos_models_are_gone():
    program = """
import signal, torch
from derainbench.bench.runtimes import _openvino
first, second = (_openvino(torch.nn.ReLU(), (torch.ones(1),)) for _ in range(2))
del first, second
signal.signal(signal.SIGINT, lambda *_: print("arrived"))
signal.raise_signal(signal.SIGINT)
"""
    assert "arrived" in run(sys.executable, "-c", program)


def test_telemetry_is_off_before_a_runtime_is_imported(tmp_path, monkeypatch):
    (tmp_path / "openvino_telemetry.py").write_text("raise RuntimeError('it would report')")
    (tmp_path / "openvino.py").write_text("import openvino_telemetry")
    (tmp_path / "onnxruntime.py").write_text("import os; raise ImportError(os.getenv('ORT_DISABLE_TELEMETRY'))")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    for name in ("openvino", "openvino_telemetry", "onnxruntime"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    peers, skipped = prepared(torch.nn.Identity(), (torch.ones(1),), with_compiler=False)
    assert not peers
    assert "openvino_telemetry halted" in skipped["OpenVINO"]
    assert skipped["ONNX Runtime"] == "1"


def test_no_ratio_is_given_for_outputs_that_differ():
    with pytest.raises(UserError, match="disagree"):
        hold(Contest("sums", lambda: [torch.ones(3)], {"peer": lambda: [torch.full((3,), 1.01)]}), 0.01)


def test_every_name_has_a_benchmark_and_a_wrong_one_gets_a_hint(cli):
    assert list(BENCHMARKS) == list(Benchmark)
    assert "Did you mean 'gs-filter'" in cli("bench", "gs-fitler", fails=True)


def test_cpu_work_on_a_machine_with_a_gpu_runs_once_and_reports_the_processs_memory(monkeypatch):
    for name in ("reset_peak_memory_stats", "synchronize", "memory_allocated", "max_memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda: 0)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    runs = []
    _, _, megabytes = _watched(lambda: runs.append(torch.ones(25_000_000)))
    assert len(runs) == 1
    assert megabytes is None or megabytes == pytest.approx(100, abs=10)
