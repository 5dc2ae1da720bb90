"""`check-gpu`, with the CPU as the device."""

import json
import multiprocessing
from collections import Counter
from pathlib import Path

import pytest
import torch
from network_cases import small_card

from derainbench.bench import gpu_check, gpu_parts
from derainbench.bench.gpu_check import Outcome, Part
from derainbench.bench.stand_ins import planned_runs
from derainbench.cli.gpu import check_gpu

PARTS = """
import os, time
from derainbench.bench.gpu_check import Finding

def passes(device, scale):
    yield Finding(f"{device} at {scale}")

def hangs(device, scale):
    yield Finding("half of it")
    time.sleep(60)

def raises(device, scale):
    raise RuntimeError("illegal address")

def dies(device, scale):
    os._exit(9)
"""


@pytest.mark.parametrize(
    ("names", "shown", "ending"),
    [
        (["hangs", "passes"], ["half of it", "out of time", "cuda at paper"], ("UNFINISHED", 3)),
        (["raises", "dies", "passes"], ["illegal address", "status 9", "cuda at paper"], ("FAILED", 1)),
    ],
)
def test_a_part_that_goes_wrong_spoils_the_verdict_but_not_the_others(names, shown, ending, monkeypatch, capsys):
    Path("parts.py").write_text(PARTS)
    monkeypatch.syspath_prepend(Path.cwd())
    parts = [Part(name, f"parts.{name}", 0.1 if name == "hangs" else 1) for name in names]
    monkeypatch.setattr(gpu_check, "DEVICE", Part("device", "parts.passes", 1))
    monkeypatch.setattr(gpu_check, "PARTS", parts)
    with pytest.raises(SystemExit) as stop:
        check_gpu(minutes=1)
    *_, after_the_device = (output := capsys.readouterr().out).split("\n", 2)
    assert all(text in after_the_device for text in shown)
    assert (output.splitlines()[-1].partition(":")[0], stop.value.code) == ending
    assert not multiprocessing.active_children()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_without_a_gpu_it_fails_at_once(cli):
    assert cli("check-gpu", fails=True) == "1"


def test_the_paper_scale_is_planned_without_data():
    with planned_runs("paper") as runs:
        sets = Counter(run.data.split.dataset for run in runs if run.card.name == "freqmamba")
        assert {"gsderainnet-sigma-60", "restormer"} <= {run.card.name for run in runs}
    rain = ["raintrainh", "raintrainl", "rain12600", "did-mdn"]
    assert sets == Counter([*rain, "lol-v1", "lol-v2-syn", "dense-haze", "nh-haze"])
    assert not list(Path().iterdir())


def test_a_tiny_scale_is_compared_and_timed():
    tiny = {"gsderainnet": {"arguments": {"depth": 2}, "recipe": {"patch": 16, "batch": 2}}}
    scale = {"tables": ["gsderainnet_table1"], "methods": ["gsderainnet"], "overrides": tiny, "seeds": [0, 1]}
    Path("tiny.yaml").write_text(json.dumps(scale))
    (agreement,) = gpu_parts.steps_against_cpu("cpu", "tiny.yaml")
    one, total = gpu_parts.training_times("cpu", "tiny.yaml")
    assert {agreement.outcome, one.outcome} == {Outcome.PASSED}
    assert "the gradient by" in agreement.text
    assert one.text.startswith("gsderainnet: 2 x") and total.text.startswith("2 trainings take about")


@pytest.mark.parametrize("factor", [1.2, float("nan")])
def test_a_wrong_gradient_on_the_device_is_found(factor, monkeypatch):
    usual, factors = gpu_parts._loss_and_gradient, iter([1, factor, 1])  # in float64, on the device, in float32

    def faulty(*given):
        loss, gradient = usual(*given)
        return loss, gradient * next(factors)

    monkeypatch.setattr(gpu_parts, "_loss_and_gradient", faulty)
    card = small_card("gsderainnet")
    assert gpu_parts.step_against_cpu(card, card.recipe, torch.device("cpu")).outcome is Outcome.FAILED
