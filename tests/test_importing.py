import math
import random
import shutil
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from commands import files_in
from hypothesis import given
from hypothesis import strategies as st
from pictures import own_set, paired_folder, rainy, save, scene

from derainbench.datasets import scenes
from derainbench.datasets.catalogue import SplitEntry, catalogue
from derainbench.datasets.editions import edition_label
from derainbench.datasets.importing.sets import import_dataset
from derainbench.datasets.naming import match_names
from derainbench.datasets.store import open_dataset
from derainbench.support.errors import UserError

# The set and split; then where pair n's input and truth lie, or its one file and which half is on the left.
LAYOUTS = [
    ("rain100l", "test", "Rain100L/rainy/rain-{n:03}.png", "Rain100L/norain-{n:03}.png"),
    ("rain100l", "test", "test/Rain100L/input/{n}.png", "test/Rain100L/target/{n}.png"),
    ("rain100h", "test", "rain-{n:03}.png", "norain-{n:03}.png"),
    ("raintrainl", "train", "RainTrainL/rain-{n}.png", "RainTrainL/norain-{n}.png"),
    ("raintrainh", "train", "a/b/RainTrainH/Rain-{n}.PNG", "a/b/RainTrainH/NoRain-{n}.PNG"),
    ("rain200l", "test", "test/rain/X2/norain-{n}x2.png", "test/norain/norain-{n}.png"),
    ("rain200h", "train", "train/rain/norain-{n}x2.png", "train/norain/norain-{n}.png"),
    ("rain12600", "train", "training/rainy_image/{n}_14.png", "training/ground_truth/{n}.png"),
    ("rain12600-part", "train", "Fu/rainy_image/{n}_2.png", "Fu/ground_truth/{n}.png"),
    ("rain200h-part", "train", "Rain200H/rain-{n}.png", "Rain200H/norain-{n}.png"),
    ("raintrainl", "train", "small/rain/norain-{n}.png", "small/norain/norain-{n}.png"),
    ("rain100l", "test", "Rain100L/inputcrop/{n}.png", "Rain100L/cleancrop/{n}.png"),
    ("rain1400", "test", "testing/rainy_image/90{n}_1.png", "testing/ground_truth/90{n}.png"),
    ("test2800", "test", "Test2800/input/80{n}_3.png", "Test2800/target/80{n}_3.png"),
    ("did-mdn", "train", "DID-MDN-training/Rain_Heavy/train2018new/{n}.png", "input"),
    ("test1200", "test", "DID-MDN-test/{n}.png", "input"),
    ("rain800", "train", "rain/training/{n}.png", "target"),
    ("test100", "test", "rain/test_syn/{n}.png", "target"),
    ("rain13k", "train", "train/Rain13K/input/{n}.png", "train/Rain13K/target/{n}.png"),
    ("practical15", "test", "Practical/{n}.png", None),
    ("real-rain", "test", "real_input/{n}.png", None),
    ("lol-v1", "train", "LOLdataset/our485/low/{n}.png", "LOLdataset/our485/high/{n}.png"),
    ("lol-v1", "test", "LOLdataset/eval15/low/{n}.png", "LOLdataset/eval15/high/{n}.png"),
    ("lol-v2-syn", "test", "Synthetic/Test/Low/r00da54f{n}t.png", "Synthetic/Test/Normal/r00da54f{n}t.png"),
    ("dense-haze", "train", "hazy/0{n}_hazy.png", "GT/0{n}_GT.png"),
    ("nh-haze", "test", "NH-HAZE/5{n}_hazy.png", "NH-HAZE/5{n}_GT.png"),
]


def test_every_set_has_a_fixture():
    assert {layout[0] for layout in LAYOUTS} == set(catalogue())


@pytest.mark.parametrize("packing", ["folder", "zip", "gztar"])
@pytest.mark.parametrize(("name", "split", "first", "second"), LAYOUTS)
def test_each_layout_gives_the_right_pairs(name, split, first, second, packing):
    pairs = [(scene(n) // 4 if "lol" in name else scene(n) + 30, scene(n)) for n in (1, 2, 3)]
    for n, (degraded, clean) in enumerate(pairs, 1):
        halves = {"input": [degraded, clean], "target": [clean, degraded]}.get(second, [degraded])
        path = save(f"download/{first.format(n=n)}", np.hstack(halves))
        if second and second.lower().endswith(".png"):
            save(f"download/{second.format(n=n)}", clean)
    for stray in (".DS_Store", "Thumbs.db", f"._{path.name}"):
        (path.parent / stray).write_bytes(b"\0")
    before = files_in("download")
    source = "download" if packing == "folder" else shutil.make_archive("my copy", packing, "download")

    imported = import_dataset(name.upper(), Path(source)).split(split)

    for pair, (degraded, clean) in zip(imported.pairs, pairs, strict=True):
        np.testing.assert_equal(pair.read(), (degraded, clean if second else None))
    assert edition_label(imported).startswith("partial: 3 of")
    assert files_in("download") == before


def test_many_rainy_images_share_one_truth_and_one_scene():
    for n in (1, 11):
        save(f"d/training/ground_truth/{n}.png", scene(n))
        for k in (1, 11):
            save(f"d/training/rainy_image/{n}_{k}.png", rainy(scene(n), k))
    split = import_dataset("rain12600", Path("d")).split("train")
    assert {pair.name: pair.target.stem for pair in split.pairs} == {
        "1_1": "1",
        "1_11": "1",
        "11_1": "11",
        "11_11": "11",
    }
    assert len(set(split.scenes.values())) == 2


@given(
    st.sets(st.integers(0, 2000), min_size=1, max_size=30),
    st.sampled_from(["{}", "rain-{}", "RAIN_{:04}", "{}_derained", "{}_3", "{}x2"]),
    st.sampled_from(["{}", "norain-{}", "norain-{:03}", "{}_GT"]),
    st.sampled_from(["", "дождь ", "雨_", "Été-"]),
    st.integers(),
)
def test_pairing_follows_names_in_any_order(numbers, image_name, truth_name, prefix, seed):
    wanted = {
        Path(f"a/{prefix}{image_name.format(n)}.jpg"): Path(f"b/{prefix}{truth_name.format(n)}.png") for n in numbers
    }
    truths = random.Random(seed).sample(list(wanted.values()), len(wanted))
    assert dict(match_names(list(wanted), truths)) == wanted
    with pytest.raises(UserError, match="no ground truth"):
        match_names(list(wanted), truths[1:])


def test_swapped_halves_are_refused():
    for n in range(3):
        save(f"training/{n}.png", np.hstack([rainy(scene(n)), scene(n)]))
    with pytest.raises(UserError, match="swapped"):
        import_dataset("rain800", Path("training"))


def test_truths_that_are_copies_are_refused_unless_they_are_few(cli):
    shutil.copytree(paired_folder("set", range(4)) / "target", "copies/input")
    shutil.copytree("set/target", "copies/target")
    assert "copy of the input, as in copies/input/0.png" in cli("data", "import", "a", "copies", "--own", fails=True)
    shutil.copy("set/target/0.png", "set/input")
    assert "4 pairs" in cli("data", "import", "a", "set", "--own")


def test_a_pinned_copy_is_known_under_other_file_names(monkeypatch):
    pin = import_dataset("rain100l", paired_folder("first", [1, 2])).split("test").content_digest
    entry = catalogue()["rain100l"].splits
    monkeypatch.setitem(entry, "test", SplitEntry(count=2, layouts=entry["test"].layouts, content_digest=pin))
    for n in (1, 2):
        save(f"second/rain-{n:03}.png", rainy(scene(n), n))
        save(f"second/norain-{n:03}.png", scene(n))
    before = files_in("data")
    import_dataset("rain100l", Path("second"))
    assert files_in("data") == before
    assert edition_label(import_dataset("rain100l", Path("second"), replace=True).split("test")) == ""
    save("second/rain-001.png", rainy(scene(1), 7))
    assert "not the pinned" in edition_label(import_dataset("rain100l", Path("second"), replace=True).split("test"))


def test_an_import_does_not_compare_every_image_with_every_other(cli, monkeypatch):
    monkeypatch.setattr(scenes, "shared_scenes", lambda *_: pytest.fail("this takes quadratic time"))
    assert "3 pairs" in cli("data", "import", "mine", paired_folder("set", [71, 72, 73]), "--own")


def test_scenes_are_found_across_blocks(monkeypatch):
    monkeypatch.setattr(scenes, "_BLOCK", 3)
    pictures = [np.rot90(scene(n % 5, 64, 64), n // 5) for n in range(15)]
    assert scenes.scene_numbers(np.array([scenes.thumbnail(p) for p in pictures])) == [0, 1, 2, 3, 4] * 3


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 1}', b"\xff\0PK", None])
def test_a_damaged_cache_is_rebuilt(cli, monkeypatch, damage):
    monkeypatch.setenv("DERAINBENCH_CACHE", "cache")
    monkeypatch.setattr("derainbench.support.digests.time", SimpleNamespace(time=lambda: math.inf))  # Files look old.
    own_set("a", "train", [1, 2, 3])
    own_set("b", "test", [3, 4])

    def facts():
        splits = open_dataset("a").split("train"), open_dataset("demo-rain").split("test")
        return cli("data", "audit"), cli("data", "list"), [(split.digest, split.scenes) for split in splits]

    before, stored = facts(), files_in("cache")
    assert {path.parts[1] for path in stored} >= {"surveys", "scenes", "leaks", "demo", "files"}
    for path, content in stored.items():
        path.write_bytes(content[: len(content) // 2] if damage is None else damage)
    assert facts() == before


def test_rain200l_does_not_pass_as_rain100l():
    with pytest.raises(UserError, match=r"200 test images, not 100\. Rain200L"):
        import_dataset("rain100l", paired_folder("d", range(200), width=12, height=12))


def test_a_whole_set_with_another_input_score_is_refused():
    for n in range(100):
        save(f"d/input/{n}.png", scene(n, 12, 12) + 50)
        save(f"d/target/{n}.png", scene(n, 12, 12))
    with pytest.raises(UserError, match="PSNR of its inputs is off"):
        import_dataset("rain100l", Path("d"))


def test_a_cropped_edition_is_labelled():
    split = import_dataset("rain100l", paired_folder("d", [1], width=480, height=320)).split("test")
    assert "different edition: images of 480 x 320" in edition_label(split)


def test_an_import_replaces_other_files_only_when_asked(cli):
    first = own_set("mine", "test", [1, 2]).digest
    cli("data", "import", "mine", "download/mine", "--own")
    assert "--replace" in cli("data", "import", "mine", paired_folder("other", [3]), "--own", fails=True)
    assert open_dataset("mine").split("test").digest == first
    cli("data", "import", "mine", "other", "--own", "--replace")
    assert [pair.name for pair in open_dataset("mine").split("test").pairs] == ["3"]


def test_changes_after_an_import_show(cli):
    first = own_set("mine", "test", [1, 2]).digest
    save("data/mine/test/input/1.png", scene(1))
    assert open_dataset("mine").split("test").digest != first
    Path("data/mine/test/input/2.png").unlink()
    assert "missing file: data/mine/test/input/2.png" in cli("data", "list")


def test_own_sets_may_be_unpaired_or_side_by_side(cli):
    save("wide/a.png", np.hstack([rainy(scene(0)), scene(0)]))
    assert "1 photos" in cli("data", "import", "photos", "wide", "--unpaired")
    cli("data", "import", "pairs", "wide", "--left", "input")
    np.testing.assert_equal(open_dataset("pairs").split("test").pairs[0].read(), (rainy(scene(0)), scene(0)))


def test_a_mistyped_name_gets_a_hint(cli):
    assert "Did you mean 'rain800'" in cli("data", "import", "rain80", paired_folder("d", [1]), fails=True)


def test_an_archive_cannot_write_outside_its_target(cli, tmp_path):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../../../../escaped.png", "x")
    with tarfile.open("a.tar", "w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("link/escaped.png"))
    for name in ("a.zip", "a.tar"):
        assert name in cli("data", "import", "rain100l", name, fails=True)
    assert list(tmp_path.rglob("escaped.png")) == []


def test_a_download_that_was_cut_short_is_named(cli):
    archive = Path(shutil.make_archive("cut", "zip", paired_folder("d", [1, 2])))
    archive.write_bytes(archive.read_bytes()[:-300])
    assert "cut.zip" in cli("data", "import", "rain100l", archive, fails=True)
