import json
import shutil
import sys
from pathlib import Path

import pytest
from jobs import run_jobs
from pictures import paired_folder
from processes import measured, run, write_tiny_scale

from derainbench.datasets.store import open_dataset
from derainbench.support.locations import PROJECT

DVC = [sys.executable, "-m", "dvc"]


def clone(folder):
    """What a fresh clone holds for DVC."""
    Path(folder, ".dvc").mkdir(parents=True)
    Path(folder, "workflow").mkdir()
    for name in (
        ".dvc/config",
        ".dvcignore",
        ".gitignore",
        "data.dvc",
        "dvc.yaml",
        "params.yaml",
        "workflow/dvc-curves.json",
    ):
        shutil.copy(PROJECT / name, Path(folder, name))
    run("git", "init", folder)
    return folder


def test_an_import_is_pinned_and_reaches_a_second_clone(cli, tmp_path, monkeypatch):
    remote = ["remote", "add", "--local", "--default", "store", tmp_path / "store"]
    monkeypatch.chdir(clone("first"))
    cli("data", "import", "mine", paired_folder("download", [1, 2]), "--own")
    digest, pin = open_dataset("mine").split("test").digest, Path("data.dvc").read_text()
    assert pin != (PROJECT / "data.dvc").read_text()
    run(*DVC, *remote)
    run(*DVC, "push")

    monkeypatch.chdir(clone(tmp_path / "second"))
    Path("data.dvc").write_text(pin)
    run(*DVC, *remote)
    run(*DVC, "pull")
    assert open_dataset("mine").split("test").digest == digest


def test_repro_needs_no_data_and_leaves_the_pin_alone(monkeypatch):
    monkeypatch.chdir(clone("clone"))
    Path(".venv/bin").mkdir(parents=True)
    (snakemake := Path(".venv/bin/snakemake")).write_text(
        '#!/bin/sh\nmkdir -p results/demo\necho "$@" >>results/demo/calls'
    )
    snakemake.chmod(0o755)
    run(*DVC, "repro")
    paired_folder("data/other", [1])
    run(*DVC, "repro")
    assert Path("results/demo/calls").read_text() == "--cores 8 all --config scale=demo\n" * 2
    assert Path("data.dvc").read_text() == (PROJECT / "data.dvc").read_text()


def test_metrics_and_plots_give_the_scores_and_curves(monkeypatch):
    def score_with(**recipe):
        write_tiny_scale(recipe, results="results/demo")
        run_jobs({"scale": "tiny.yaml"}, publish=["cells"])
        return float(measured("results/demo")["gsderainnet", "4", "patch 64", "demo-rain", "psnr"])

    def printed(*command):
        return json.loads(run(*DVC, *command, "--json"))

    monkeypatch.chdir(clone("clone"))
    before = score_with(iterations=4)
    assert "gsderainnet.demo-rain.psnr_rgb" in run(*DVC, "metrics", "show")
    run("git", "add", ".")
    run("git", "add", "--force", "results/demo/metrics.json", "results/demo/curves.csv")
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--message", "scores")
    after = score_with(iterations=8)
    change = printed("metrics", "diff")["results/demo/metrics.json"]["gsderainnet.demo-rain.psnr_rgb"]
    assert [change["old"], change["new"]] == pytest.approx([before, after], abs=1e-4) and change["diff"]
    [plot] = printed("plots", "show")["data"]["results/demo/curves.csv"]
    assert max(int(point["iteration"]) for point in plot["content"]["data"]["values"]) == 8
