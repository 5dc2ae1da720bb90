"""Folders as people really keep them."""

import shutil

import numpy as np
import pytest
from commands import remedy
from pictures import paired_folder, rainy, save, scene

from derainbench.datasets.importing.sets import OwnSet, SetRequest, import_request
from derainbench.datasets.store import open_dataset

SEEDS = 1, 2, 3
AWKWARD = "my {set} [1]'s"


def lay_out(inputs, truths, root="set", degrade=rainy):
    for n in SEEDS:
        save(f"{root}/{inputs.format(n=n)}.png", degrade(scene(n)))
        save(f"{root}/{truths.format(n=n)}.png", scene(n))


def darkened(clean):
    return clean // 4


def assert_holds_the_pairs(name, split="test", degrade=rainy):
    found = [pair.read() for pair in open_dataset(name).split(split).pairs]
    np.testing.assert_equal(found, [(degrade(scene(n)), scene(n)) for n in SEEDS])


@pytest.mark.parametrize(
    ("inputs", "truths", "split"),
    [
        ("inputcrop/{n}", "cleancrop/{n}", "test"),
        ("data/{n}_rain", "gt/{n}_clean", "test"),
        ("input_val/{n}", "label_val/{n}", "test"),
        ("input_train/{n}", "label_train/{n}", "train"),
        ("Low/{n}", "Normal/{n}", "test"),
        ("rain/Rainy Images/{n}_1", "rain/Ground-Truth/{n}", "test"),
        ("train/Rain13K/input/{n}", "train/Rain13K/target/{n}", "train"),
        ("input/train/{n}", "target/train/{n}", "train"),
        ("input/day{n}/a", "target/day{n}/a", "test"),
        ("rain/X2/norain-{n}x2", "norain/norain-{n}", "test"),
        ("rainy/rain-{n}", "norain-{n}", "test"),
        ("rain/rain-{n}", "rain/norain-{n}", "test"),
        ("{n}", "{n}_gt", "test"),
        ("scene{n}/rain", "scene{n}/gt", "test"),
        ("scene{n}/rain_001", "scene{n}/clean", "test"),
        ("scene{n}/input/0", "scene{n}/gt/0", "test"),
        ("input/{n}/001", "gt/{n}", "test"),
    ],
)
def test_ordinary_layouts_need_no_options(cli, inputs, truths, split):
    lay_out(inputs, truths, AWKWARD)
    cli("data", "import", "mine", AWKWARD, "--own")
    assert_holds_the_pairs("mine", split)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("arguments", [["mine", "--own"], ["mine", "--split", "train"], ["rain100l"]])
@pytest.mark.parametrize(("inputs", "truths"), [("A", "B"), ("z/wet", "a/dry"), ("rainy", "originals")])
def test_a_refusal_gives_a_command_that_works(cli, inputs, truths, arguments, packed):
    lay_out(inputs + "/{n}", truths + "/{n}", AWKWARD)
    source = shutil.make_archive(AWKWARD, "zip", AWKWARD) if packed else AWKWARD
    message = cli("data", "import", *arguments, source, fails=True)
    assert f"3 in {source}/{inputs}" in message
    cli(*remedy(message))
    assert_holds_the_pairs(arguments[0], "train" if "train" in arguments else "test")


def test_pointing_at_the_inputs_alone_leads_to_their_truths(cli):
    lay_out("input/{n}", "target/{n}")
    cli(*remedy(cli("data", "import", "mine", "set/input", "--own", fails=True)))
    assert_holds_the_pairs("mine")


def test_a_single_folder_is_recognised_as_pairs_or_as_photos(cli):
    for n, name in zip(SEEDS, ["clear_sky", "street", "sub/street"], strict=True):
        save(f"wide/{n}.png", np.hstack([darkened(scene(n)), scene(n)]))
        save(f"photos/{name}.png", scene(n))
    cli(*remedy(cli("data", "import", "pairs", "wide", "--task", "dark", fails=True)))
    assert_holds_the_pairs("pairs", degrade=darkened)
    assert "3 photos" in cli(*remedy(cli("data", "import", "photos", "photos", "--own", fails=True)))


def test_lol_without_a_split_folder(cli):
    lay_out("low/{n}", "normal/{n}", degrade=darkened)
    cli(*remedy(cli("data", "import", "lol-v1", "set", fails=True)))
    for n in range(16):
        save(f"more/low/{n}.png", darkened(scene(n)))
        save(f"more/normal/{n}.png", scene(n))
    assert "train: 16 pairs" in cli("data", "import", "lol-v1", "more")
    assert_holds_the_pairs("lol-v1", degrade=darkened)


def test_a_published_set_is_picked_out_of_several(cli):
    lay_out("Rain100L/inputcrop/{n}", "Rain100L/cleancrop/{n}")
    lay_out("Rain100H/inputcrop/{n}", "Rain100H/cleancrop/{n}", degrade=lambda clean: clean + 30)
    cli("data", "import", "rain100l", "set")
    assert_holds_the_pairs("rain100l")


def test_validation_images_may_be_trained_on(cli):
    lay_out("input_val/{n}", "label_val/{n}")
    cli("data", "import", "mine", "set", "--split", "train")
    assert_holds_the_pairs("mine", "train")


def test_a_training_folder_does_not_pass_as_a_published_test_set(cli):
    lay_out("training/rainy_image/{n}_1", "training/ground_truth/{n}")
    assert "has no train images" in cli("data", "import", "rain1400", "set", fails=True)


def test_splits_imported_one_by_one_equal_those_imported_together(cli, tmp_path):
    for split, seeds in (("test", [1]), ("train", [2, 3])):
        folder = paired_folder(f"set/{split}", seeds)
        cli("data", "import", "apart", "--input", folder / "input", "--target", tmp_path / folder / "target", "--own")
    cli("data", "import", "together", "set", "--own")
    assert (tmp_path / "data/apart/manifest.json").read_text() == (tmp_path / "data/together/manifest.json").read_text()


@pytest.mark.parametrize("other", ["val", "extra"])
def test_images_that_are_left_out_are_named(other):
    source, notes = paired_folder("set/test", [1]).parent, []
    paired_folder(f"set/{other}", [2, 3])
    assert len(import_request(SetRequest("mine", source, own=OwnSet()), notes.append).split("test").pairs) == 1
    assert notes == [f"left out these images: 2 in set/{other}/input, 2 in set/{other}/target"]
