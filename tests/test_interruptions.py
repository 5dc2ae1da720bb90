"""Training is killed, and the same command must finish with the weights of an unbroken run."""

import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from processes import (
    DERAINBENCH,
    SNAKEMAKE,
    kill_with_children,
    logged_iteration,
    run,
    start,
    wait_until,
    write_tiny_scale,
)

from derainbench.methods.tensor_files import read_tensors
from derainbench.support.locations import PROJECT

# A long tail, so that the run cannot end between a poll and a kill.
RECIPE = {"iterations": [40, 90], "patch": [32, 64], "batch": 2}
RECIPE |= {"ema": 0.9, "keep": "best"}  # more state to lose
TRAIN = [*DERAINBENCH, "train", "gsderainnet", "--data", "demo-rain", "--threads", "1", "--scale", "tiny.yaml"]
COMMANDS = {
    "train": [*TRAIN, "--checkpoint-seconds", "0"],
    "snakemake": [*SNAKEMAKE, "gsderainnet_table4", "--config", "scale=tiny.yaml"],
    "dvc": [sys.executable, "-m", "dvc", "repro"],
}
LOG = "**/runs/*/log.csv"


@pytest.fixture(autouse=True)
def project(monkeypatch):
    write_tiny_scale(RECIPE, checkpoint_seconds=0)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def matches_an_unbroken_run(cli):
    [finished] = Path().glob("**/runs/*/weights.safetensors")
    cli(*TRAIN[len(DERAINBENCH) :], "-o", "unbroken")
    return finished.read_bytes() == Path("unbroken/weights.safetensors").read_bytes()


def prepare_dvc():
    for name in ("workflow", "profiles"):
        shutil.copytree(PROJECT / name, name)
    shutil.copy(PROJECT / "Snakefile", ".")
    Path("dvc.yaml").write_text((PROJECT / "dvc.yaml").read_text().replace("scale=${scale}", "scale=${scale}.yaml"))
    Path("params.yaml").write_text("scale: tiny")
    run(sys.executable, "-m", "dvc", "init", "--no-scm", env=os.environ | {"DVC_NO_ANALYTICS": "1"})
    shutil.copy(PROJECT / ".dvc" / "config", ".dvc/config.local")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("interface", "kills"), [("train", 3), ("snakemake", 2), *(slow(name, 20) for name in COMMANDS)]
)
def test_kills(cli, interface, kills):
    if interface == "dvc":
        prepare_dvc()
    chance = random.Random(interface)
    change_of_patch = 40
    for number, moment in enumerate(sorted([change_of_patch, *chance.sample(range(1, 90), kills - 1)])):
        process, reached = start(*COMMANDS[interface]), logged_iteration(LOG)
        wait_until(lambda: logged_iteration(LOG) >= max(moment, reached + 1), process)  # noqa: B023
        if number % 2:
            wait_until(lambda: any(Path().glob("**/runs/*/.*.partial")), process)  # a file is being written
        elif moment != change_of_patch:
            time.sleep(chance.uniform(0, 0.01))
        kill_with_children(process)
        assert not any(Path().glob("**/runs/*/run.json"))
    run(*COMMANDS[interface])
    assert matches_an_unbroken_run(cli)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("interface", ["train", "snakemake"])
def test_ctrl_c_and_sigterm_save_first(cli, interface, number):
    write_tiny_scale(RECIPE, checkpoint_seconds=600)
    process = start(*(TRAIN if interface == "train" else COMMANDS[interface]))
    wait_until(lambda: logged_iteration(LOG) >= 10, process)
    os.killpg(process.pid, number)
    assert process.wait(60) != 0
    [checkpoint] = Path().glob("**/runs/*/checkpoint.safetensors")
    assert 10 <= read_tensors(checkpoint)[1]["progress"]["iteration"] < 130
    cli(*TRAIN[len(DERAINBENCH) :], "-o", checkpoint.parent)
    assert matches_an_unbroken_run(cli)
