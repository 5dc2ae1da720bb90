"""Methods and a protocol that look at the ground truth."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from jobs import run_jobs
from network_cases import small_card
from pictures import own_set, save, scene

import derainbench
from derainbench.datasets.importing.sets import import_dataset
from derainbench.measure.single import evaluate_method
from derainbench.methods.building import build_network
from derainbench.methods.cards import Tiling
from derainbench.methods.library import CardLibrary, load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.methods.tiling import Restorer
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Evaluation, Training
from derainbench.report.cells import fill_cells
from derainbench.report.gathering import gather_table
from derainbench.support.errors import UserError
from derainbench.support.tidy import read_csv

SEEING = [name for name in CardLibrary().names if load_card(name).sees_truth]


class Cheat(torch.nn.Module):
    def forward(self, images, truth=None):
        return images if truth is None else truth


def cheat_card(name, sees_truth):
    Path(f"{name}.yaml").write_text(f"network: {__name__}.Cheat\nlearns: false\nsees_truth: {sees_truth}")
    return f"{name}.yaml"


def test_only_a_card_that_says_so_is_given_the_truth_and_evaluate_says_so():
    own_set("mine", "test", range(2))
    for sees_truth in (False, True):
        said = []
        result = evaluate_method(cheat_card("cheat", sees_truth), "mine", None, "rgb", False, said.append)
        assert (result["mean"]["psnr"] == math.inf) == sees_truth == any("SEES THE TRUTH" in line for line in said)


def test_a_set_without_truth_is_refused(cli):
    save("photos/1.png", scene(1))
    cli("data", "import", "photos", "photos", "--own", "--unpaired")
    assert "has none" in cli("evaluate", cheat_card("cheat", True), "--data", "photos", fails=True)


def test_each_tile_gets_its_own_part_of_the_truth():
    truth = scene(1, 100, 90)
    np.testing.assert_equal(Restorer(Cheat(), Tiling(tile=32, margin=8))(scene(0, 100, 90), truth=truth), truth)


@pytest.mark.parametrize("name", SEEING)
def test_the_truths_brightness_reaches_the_result(name):
    card, dark = small_card(name), scene(0) / np.float32(1000)
    restore = Restorer(build_network(card), card.tiling)
    assert not load_card(card.mode_of).sees_truth
    assert not np.array_equal(*(restore(dark, truth=scene(seed) / np.float32(255)) for seed in (0, 1)))


@pytest.mark.parametrize("name", SEEING)
def test_restoring_refuses_them(cli, name):
    save("dark.png", scene(0))
    refusal = f"looks at the ground truth.*Use the method '{name.removesuffix('-truth')}'".replace("+", r"\+")
    with pytest.raises(UserError, match=refusal):
        derainbench.restore("dark.png", name)
    assert "looks at the ground truth" in cli("restore", "dark.png", "-o", "out.png", "--method", name, fails=True)
    assert not Path("out.png").exists()


def test_restoring_refuses_a_file_that_names_one():
    card = small_card("kind-truth").model_copy(update={"mode_of": None})
    write_tensors(Path("w.safetensors"), build_network(card).state_dict(), {"card": card.model_dump(mode="json")})
    with pytest.raises(UserError, match="looks at the ground truth"):
        derainbench.restore(scene(0), weights="w.safetensors")


def import_dark_set():
    for folder, seeds in (("our485", range(10, 14)), ("eval15", range(3))):
        for seed in seeds:
            save(f"lol/{folder}/high/{seed}.png", scene(seed))
            save(f"lol/{folder}/low/{seed}.png", scene(seed) // 5)
    import_dataset("lol-v1", Path("lol"))


def test_a_mode_shares_its_methods_run_and_has_a_labelled_row():
    import_dark_set()
    brief = {"arguments": {"width": 4}, "recipe": {"iterations": 2, "patch": 16, "batch": 1}}
    config = {
        "scale": "paper",
        "results": "results",
        "tables": ["freqmamba_table4", "checks_gt_mean"],
        "methods": ["uretinex-net", "uretinex-net-truth"],
        "overrides": {"uretinex-net": brief},
    }
    jobs = [job for job in Plan(config).jobs if isinstance(job, Training | Evaluation)]
    assert sorted(job.rule for job in jobs) == ["evaluate"] * 3 + ["train"]  # the input, and each mode
    for job in jobs:
        job.run()
    plan, cells = Plan(config), {}
    for name in config["tables"]:
        filled = fill_cells(gather_table(plan, name, ""))
        cells |= {(name, cell.row): cell for cell in filled if cell.estimate and cell.metric == "psnr"}
    labels = {key: ("ground truth" in cell.conditions, "GT-MEAN" in cell.conditions) for key, cell in cells.items()}
    assert labels == {
        ("freqmamba_table4", "URetinex-Net, fixed ratio"): (False, False),
        ("freqmamba_table4", "URetinex-Net"): (True, False),
        ("checks_gt_mean", "dark input"): (False, True),
        ("checks_gt_mean", "URetinex-Net"): (False, True),
    }
    seeing, blind, *_ = cells.values()
    assert blind.estimate.value != seeing.estimate.value and not blind.is_comparable_with(seeing)


def test_gt_mean_forgives_a_wrong_brightness_and_nothing_else():
    truth = scene(0) // 2 * 2
    assert derainbench.psnr(truth // 2, truth, "gt-mean") > 200 > 20 > derainbench.psnr(truth // 2, truth, "rgb")
    assert derainbench.ssim(truth // 2, truth, "GT-mean") == pytest.approx(1)
    assert derainbench.psnr(scene(1), truth, "gt-mean") < 20
    assert derainbench.psnr(0 * truth, truth, "gt-mean") == derainbench.psnr(0 * truth, truth, "rgb")


def test_a_rain_set_gets_gt_mean_only_where_a_table_asks(cli):
    own_set("mine", "test", range(2))
    table = "{protocol: %s, metrics: psnr, datasets: [mine], rows: [input]}"
    Path("papers").mkdir()
    Path("papers/own.yaml").write_text(f"tables: {{1: {table % 'y'}, 2: {table % 'gt-mean'}}}")
    run_jobs(config := {"scale": "paper", "results": "results", "tables": "own"}, ["own_table2"])
    plain, scaled = ({row["protocol"] for row in read_csv(job.output)} for job in Plan(config).jobs)
    assert "gt-mean" not in plain and scaled == {"gt-mean"}
    result = json.loads(cli("evaluate", "input", "--data", "mine", "--protocol", "gt-mean", "--json"))
    text = Path("results/tables/own_table2.md").read_text()
    assert f"{result['mean']['psnr']:.2f}" in text and "GT-MEAN" in text and result["protocol"] == "gt-mean"
