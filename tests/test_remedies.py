"""Each command that a cell offers is run as it is printed, in a folder that is no checkout."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from pictures import load, paired_folder, rainy, save, scene
from processes import DERAINBENCH, run
from test_importing import LAYOUTS

from derainbench.datasets.importing.sets import import_dataset
from derainbench.datasets.obtaining import obtainable
from derainbench.datasets.store import open_dataset
from derainbench.plan.graph import Plan
from derainbench.support.errors import UserError


def offered(pattern, **config):
    """The arguments of each such command that the plan's empty cells name."""
    reasons = {cell.reason for cell in Plan(config).all_cells}
    commands = {command for reason in reasons for command in re.findall(rf"derainbench ({pattern}[^;]*)", reason)}
    return [shlex.split(command) for command in sorted(commands)]


def download(name, *options):
    """A folder as a user would have it."""
    folder, seeds = Path("downloads", name), [sum(name.encode()) * 10 + n for n in (1, 2, 3)]
    if "--own" in options:
        return paired_folder(folder, seeds) / ("input" if "--unpaired" in options else "")
    for _, _, first, second in (layout for layout in LAYOUTS if layout[0] == name):
        for n, clean in enumerate(map(scene, seeds), 1):
            degraded = clean // 4 if "lol" in name else rainy(clean)
            halves = {"input": [degraded, clean], "target": [clean, degraded]}.get(second, [degraded])
            save(folder / first.format(n=n), np.hstack(halves))
            if len(halves) == 1:
                save(folder / second.format(n=n), clean)
    if name == "lol-v2-syn":
        shutil.copytree(folder / "Synthetic/Test", folder / "Synthetic/Train", dirs_exist_ok=True)
        for path in (folder / "Synthetic/Train").rglob("*.png"):
            save(path, 255 - scene(sum(path.name.encode())) if path.parent.name == "Normal" else load(path) // 2)
    return folder


def with_path(command, path):
    return [path if word == "PATH" else word for word in command]


def test_each_import_supplies_its_set(cli):
    imported = []
    # Once a test set is here, its cells ask for their training set.
    while commands := offered("data import ", scale="cpu"):
        for command in commands:
            assert command not in imported
            cli(*with_path(command, download(*command[2:])))
            imported.append(command)
    assert {"forest", "real-world-120", "test1200", "did-mdn"} < {command[2] for command in imported}


def test_each_fetch_starts_the_right_download(cli, monkeypatch):
    def refuse(source, _folder):
        raise UserError(f"asked for {source.url}")

    for name in ("rain100l", "lol-v1"):
        import_dataset(
            name, paired_folder(f"{name}/test", range(3)) if name != "lol-v1" else download(name) / "LOLdataset/eval15"
        )
    commands = offered("data fetch", scale="cpu")
    for transport in ("_downloaded", "_checked_out"):
        monkeypatch.setattr(f"derainbench.datasets.importing.fetching.{transport}", refuse)
    for command in commands:
        assert f"asked for {obtainable()[command[2]].source.url}" in cli(*command, fails=True)
    assert {"raintrainl", "prenet", "biqi"} < {command[2] for command in commands}


def test_a_cost_that_the_scale_skips_is_planned_nowhere_and_has_its_command(cli):
    Path("quick.yaml").write_text("extends: cpu\nskip_cost: {rescan: too slow}")
    config = {"scale": "quick.yaml", "tables": "freqmamba_table1"}
    assert "rescan" not in Plan(config).costs.full_size and "prenet" in Plan(config).costs.full_size
    assert ["cost", "rescan"] in offered("cost", **config)
    assert "149,823" in cli("cost", "rescan", "--size", 8)


def test_result_images_fill_their_cells(cli):
    import_dataset("rain100l", paired_folder("download", range(3)))
    for pair in open_dataset("rain100l").split("test").pairs:
        save(f"outputs/{pair.name}.png", load(pair.target) + 1)
    config = {"scale": "cpu", "tables": "freqmamba_table1"}
    commands = offered("data import-results", **config)
    for command in commands:
        cli(*with_path(command, "outputs"))
    assert len(commands) > 5 and offered("data import-results", **config) == []


@pytest.mark.parametrize(
    ("config", "last_word", "job"),
    [
        ({"scale": "my scale.yaml", "methods": "gsderainnet"}, "methods=[]", "gsderainnet-patch-128_rain12600"),
        (
            {"scale": "cpu", "tables": "gsderainnet_table2", "methods": "derainnet,ddn"},
            "methods=derainnet",
            "derainnet_rain12600",
        ),
        ({"scale": "demo", "tables": "gsderainnet_table4"}, "cpu", "gsderainnet_rain12600"),
    ],
)
def test_each_run_plans_the_missing_training(config, last_word, job):
    import_dataset("rain12600", paired_folder("a", range(4)))
    import_dataset("rain1400", paired_folder("c", range(7, 10)))
    import_dataset("test100", paired_folder("b", range(4, 7)))
    Path("my scale.yaml").write_text("extends: cpu\ntables: gsderainnet_table4")
    [command] = [command for command in offered("reproduce", **config) if command[-1] == last_word]
    assert f"runs/{job}_seed0" in run(*DERAINBENCH, *command, "--dry-run")
