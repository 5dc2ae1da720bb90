import shutil
import sys
from pathlib import Path

from pictures import paired_folder
from processes import run

from derainbench.datasets.store import open_dataset
from derainbench.support.locations import PROJECT

DVC = [sys.executable, "-m", "dvc"]


def clone(folder):
    """What a fresh clone holds for DVC."""
    Path(folder, ".dvc").mkdir(parents=True)
    for name in (".dvc/config", ".dvcignore", ".gitignore", "data.dvc", "dvc.yaml", "params.yaml"):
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
