"""In a new environment outside the checkout, on a path with a space and an accent."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest
from pictures import rainy, save
from processes import run, write_tiny_scale

from derainbench.datasets.demo import bundled_photo
from derainbench.support.locations import PROJECT
from derainbench.support.tidy import read_csv

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def awkward_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "mes données").mkdir()
    monkeypatch.chdir(folder)


def installed_from(source):
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/python", "-m", "pip", "install", "--constraint", PROJECT / "constraints.txt", source)
    [packages] = Path("env").glob("lib/*/site-packages")
    (packages / "mamba_ssm.py").write_text("raise OSError('undefined symbol')")
    return os.path.abspath("env/bin/derainbench")  # noqa: PTH100


def check_restore_and_score(command):
    save("clean.png", clean := bundled_photo("coffee.png"))
    run(command, "restore", save("pluie d'été.png", rainy(clean)), "-o", "out.png")
    before, after = (
        json.loads(run(command, "score", n, "clean.png", "--json")) for n in ("pluie d'été.png", "out.png")
    )
    assert after["mean"]["psnr"] > before["mean"]["psnr"] + 2


def test_a_wheel_runs_the_whole_demo():
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", PROJECT)
    command = installed_from(next(Path("dist").glob("*.whl")))
    check_restore_and_score(command)
    run(command, "reproduce", "-o", "mes résultats")
    rows = [row for row in read_csv(Path("mes résultats/means.csv")) if row["dataset"] == "demo-rain"]
    psnr = {row["method"]: float(row["mean"]) for row in rows if (row["protocol"], row["metric"]) == ("y", "psnr")}
    assert min(psnr["freqmamba"], psnr["gsderainnet"]) > psnr["input"] + 2
    assert "Nothing to be done" in run(command, "reproduce", "-o", "mes résultats")


def test_the_remedy_for_a_missing_package_works_and_leaves_torch_alone():
    command = installed_from(PROJECT)
    before = run("env/bin/pip", "freeze").splitlines()
    for method in ("nafnet", "mprnet"):
        remedy = run(command, "cost", method, "--size", 8, fails=True).rpartition("Run: ")[2]
        run(*shlex.split(f"env/bin/{remedy}"))
        assert "parameters" in run(command, "cost", method, "--size", 8)
    assert set(before) < set(run("env/bin/pip", "freeze").splitlines())


def test_a_git_url_runs_the_workflow():
    command = installed_from(f"git+{PROJECT.as_uri()}")
    check_restore_and_score(command)
    write_tiny_scale()
    run(command, "reproduce", "--scale", "tiny.yaml")
    assert Path("results/tiny/report.html").exists()
