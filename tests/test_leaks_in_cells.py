"""What a cell trains on and is scored on, when a training set shares scenes with a test set."""

import json
import shutil
from pathlib import Path

import pytest
from jobs import run_jobs
from pictures import own_set, paired_folder

from derainbench.datasets.importing.sets import import_dataset
from derainbench.plan.graph import Plan
from derainbench.support.tidy import read_csv

CONFIG = {
    "scale": "cpu",
    "results": "results",
    "tables": "gsderainnet_table2",
    "methods": "gsderainnet",
    "method_seeds": {"gsderainnet": 0},
    "timing_seconds": 0.001,
    "overrides": {"gsderainnet": {"arguments": {"depth": 2}, "recipe": {"iterations": 2, "patch": 16}}},
}
# By scene: 9001 is also in the paper's test set, and 9002 and 9003 are in a further one.
TRAINING, OWN_TEST, FURTHER_TEST = range(9001, 9009), [9001, 9020, 9021], [9002, 9003, 9030, 9031, 9032]


@pytest.fixture(autouse=True)
def papers_sets():
    import_dataset("rain12600", paired_folder("a", TRAINING))
    import_dataset("rain1400", paired_folder("b", OWN_TEST))


def import_further():
    import_dataset("test100", paired_folder("c", FURTHER_TEST))


def trainings(**changes):
    return {job.name: job.spec.data.left_out for job in Plan(CONFIG | changes).jobs if job.rule == "train"}


def scored(**changes):
    """By method and set, the images; and the notes of the trained cells."""
    run_jobs(CONFIG | changes, publish=["cells"])
    images = {}
    for row in read_csv(Path("results/scores.csv")):
        images.setdefault((row["method"], row["dataset"]), set()).add(int(row["image"]))
    return images, {
        row["dataset"]: row["note"] for row in read_csv(Path("results/cells.csv")) if row["origin"] == "trained"
    }


def test_a_further_test_set_costs_no_training_image_and_loses_its_leaks_in_every_row():
    before = trainings()
    import_further()
    assert trainings() == before and list(before.values()) == [["9001"]]
    images, notes = scored()
    assert images == {
        (method, name): expected
        for method in ("input", "gsderainnet")
        for name, expected in (("rain1400", set(OWN_TEST)), ("test100-unseen", {9030, 9031, 9032}))
    }
    assert "2 of 5 test images show scenes of Rain12600 and are not scored" in notes["Test100"]


def test_each_of_a_papers_columns_loses_only_its_own_leaks():
    import_dataset("test2800", paired_folder("d", [9005, 9006, 9040]))
    assert sorted(trainings().values()) == [["9001"], ["9005", "9006"]]


def test_kept_leaks_are_scored_and_marked():
    import_further()
    images, notes = scored(keep_leaks=True)
    assert images["gsderainnet", "test100"] == set(FURTHER_TEST)
    assert "LEAKY: 1 test images" in notes["Rain1400"] and "LEAKY: 2 test images" in notes["Test100"]


def test_weights_trained_here_are_not_scored_on_their_training_scenes(cli):
    run_jobs(CONFIG, publish=[])
    import_further()
    [weights] = Path("results").glob("runs/*/weights.safetensors")
    result = json.loads(cli("evaluate", "gsderainnet", "--data", "test100", "--weights", weights, "--json"))
    assert (result["count"], result["left_out"]) == (3, ["9002", "9003"])

    Path("models").mkdir()
    shutil.copy(weights, "models/kept.safetensors")
    Path("models/kept.yaml").write_text("extends: gsderainnet\nweights: [{file: kept.safetensors}]")
    assert scored(methods="kept", prefer=["authors-weights"])[0]["kept", "test100-unseen"] == {9030, 9031, 9032}


def test_method_seeds_replace_the_scales():
    seeds = [
        job.spec.seed for job in Plan(CONFIG | {"method_seeds": {"gsderainnet": [4, 5]}}).jobs if job.rule == "train"
    ]
    assert seeds == [4, 5]


def test_a_table_of_held_out_scenes_never_scores_what_a_card_with_its_own_validation_trains_on():
    own_set("mine", "test", [9050, 9051])
    overrides = {"gsderainnet": CONFIG["overrides"]["gsderainnet"] | {"validation": "mine"}}
    plan = Plan(CONFIG | {"tables": "gsderainnet_s_sweep", "overrides": overrides})
    [job] = [job for job in plan.jobs if job.rule == "evaluate"]
    assert job.images.pairs and set(job.images.pairs).isdisjoint(job.training.spec.data.training)


def test_a_further_run_alone_keeps_its_leaks_and_trains_only_on_its_sets():
    further = {"of": "gsderainnet", "joins_tables": True, "changes": {"recipe": {"iterations": 3}}}
    runs = {"whole": further | {"keep_leaks": True}, "elsewhere": further | {"trained_on": "rain800"}}
    config = CONFIG | {"further_runs": runs, "methods": "gsderainnet,whole,elsewhere"}
    specs = {job.spec.card.name: job.spec for job in Plan(config).jobs if job.rule == "train"}
    assert {name: (run.data.left_out, run.recipe.iterations) for name, run in specs.items()} == {
        "gsderainnet": (["9001"], [2]),
        "whole": ([], [3]),
    }
    assert specs["whole"].data.validation == specs["gsderainnet"].data.validation
    run_jobs(config, publish=["cells"])
    notes = {row["method"]: row["note"] for row in read_csv(Path("results/cells.csv")) if row["origin"] == "trained"}
    assert "LEAKY: 1 test images" in notes["whole"] and "LEAKY" not in notes["gsderainnet"]


def test_a_stand_in_serves_only_its_own_absent_set_and_loses_every_test_scene():
    import_further()
    import_dataset("rain100h", paired_folder("d", [9060, 9061]))
    import_dataset("test2800", paired_folder("e", [9070, 9071]))
    import_dataset("rain200h-part", paired_folder("f", [9002, 9060, 9080, 9081, 9082]))
    plan = Plan(CONFIG | {"tables": "freqmamba_table1", "methods": "prenet", "further_tests": {"rain": []}})
    trained = {cell.dataset: cell.measurement for cell in plan.all_cells if cell.measurement and cell.metric == "psnr"}
    assert {name: way.trained_on for name, way in trained.items()} == {
        "Rain100H": "rain200h-part",
        "Test2800": "rain12600",
    }
    assert trained["Rain100H"].trainings[0].spec.data.left_out == ["9002", "9060"]
