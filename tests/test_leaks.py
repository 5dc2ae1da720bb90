from pathlib import Path

import numpy as np
import pytest
from pictures import load, own_set, paired_folder, rainy, save
from PIL import Image

from derainbench.datasets.demo import DEMO_SETS, bundled_photo
from derainbench.datasets.importing.sets import OwnSet, import_dataset
from derainbench.datasets.leaks import find_leaks
from derainbench.datasets.selection import select
from derainbench.datasets.store import open_dataset
from derainbench.support.tidy import read_csv

LEAKED = {"recoded": "coffee", "resized": "chelsea", "mirrored": "astronaut"}


@pytest.fixture
def splits():
    def add(folder, name, clean):
        save(f"{folder}/target/{name}.png", clean)
        save(f"{folder}/input/{name}.png", rainy(clean))

    photos = {name: bundled_photo(f"{name}.png") for name in (*LEAKED.values(), "camera")}
    for name, photo in photos.items():
        add("test", name, photo)
    add("train", "recoded", load(save("small.jpg", photos["coffee"], quality=25)))
    add("train", "resized", np.asarray(Image.fromarray(photos["chelsea"]).resize((160, 160))))
    add("train", "mirrored", np.ascontiguousarray(photos["astronaut"][:, ::-1]))
    for name in ("coins", "moon", "ihc"):
        add("train", name, bundled_photo(f"{name}.png"))
    paired_folder("train", range(4))
    return [import_dataset(f"my-{name}", Path(name), OwnSet(name)).split(name) for name in ("train", "test")]


def test_the_audit_finds_disguised_scenes_and_no_others(cli, splits):
    assert "3 training images show a test scene" in cli("data", "audit")
    assert {row["training_image"]: row["test_image"] for row in read_csv(Path("results/audit/leaks.csv"))} == LEAKED
    assert load("results/audit/leaks_my-train_my-test_1.png").std() > 20


def test_training_leaves_leaks_out_unless_asked(splits):
    default, leaky = (select(splits[0], ["my-test"], keep) for keep in (False, True))
    assert default.left_out == sorted(LEAKED)
    assert {pair.name for pair in leaky.training} - {pair.name for pair in default.training} == set(LEAKED)
    assert leaky.validation == default.validation and not {pair.name for pair in leaky.validation} & set(LEAKED)


def test_validation_holds_out_whole_scenes():
    chosen = select(open_dataset("demo-rain").split("train"), [])
    training, validation = ({pair.target for pair in pairs} for pairs in (chosen.training, chosen.validation))
    assert validation and not training & validation


@pytest.mark.parametrize("name", DEMO_SETS)
def test_the_demo_sets_have_no_leaks(name):
    assert find_leaks(*map(open_dataset(name).split, ("train", "test"))) == []


def test_a_set_that_is_all_leaks_is_refused(cli):
    own_set("a", "train", [1, 2])
    own_set("b", "test", [1, 2])
    assert "show test scenes are left out" in cli("train", "gsderainnet", "--data", "a", fails=True)
