import json
import shutil

import numpy as np
import pytest
from pictures import own_set, paired_folder, rainy, save, scene
from PIL import Image
from shared_files import shared

from derainbench.metrics.fidelity import PROTOCOLS, fidelity


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_score_prints_only_json(cli, protocol):
    for number in (7, 10):
        save(f"out/Rain-{number}.PNG", rainy(scene(number)))
        save(f"truth/norain-{number:03}.bmp", scene(number))
    result = json.loads(cli("score", "out", "truth", "--json", "--protocol", protocol.upper()))
    wanted = [fidelity(rainy(scene(number)), scene(number), protocol) for number in (7, 10)]
    assert list(result) == ["protocol", "count", "mean", "images"]
    assert (result["protocol"], result["count"]) == (protocol, 2)
    assert result["images"][1] == pytest.approx({"name": "Rain-10.PNG", **wanted[1]})
    assert result["mean"]["psnr"] == pytest.approx((wanted[0]["psnr"] + wanted[1]["psnr"]) / 2)


def test_an_undefined_score_is_reported_and_left_out_of_the_mean(cli):
    paired_folder("set", [1])
    paired_folder("set", [2], width=8, height=8)
    result = json.loads(cli("score", "set/input", "set/target", "--json"))
    assert result["images"][1]["ssim"] is None
    assert result["mean"]["ssim"] == result["images"][0]["ssim"]


def test_the_truth_may_be_an_imported_set(cli):
    own_set("mine", "test", [1, 2])
    assert cli("score", "download/mine/input", "MINE") == cli("score", "download/mine/input", "download/mine/target")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: save(folder / "input/3.png", scene(3)), ["no ground truth", "3.png"]),
        (lambda folder: (folder / "input/2.png").unlink(), ["no image", "2.png"]),
        (lambda folder: save(folder / "target/2.jpg", scene(2)), ["ambiguous", "2.jpg"]),
        (lambda folder: save(folder / "input/2.png", scene(2, 47)), ["sizes differ", "2.png", "47 x 40"]),
        (lambda folder: (folder / "input/2.png").write_bytes(b"\x89PNG"), ["not an image", "2.png"]),
    ],
)
def test_score_and_import_name_the_bad_file(cli, tmp_path, spoil, words):
    spoil(paired_folder("set", [1, 2]))
    for command in (["score", "set/input", "set/target"], ["data", "import", "mine", "set", "--own"]):
        message = cli(*command, fails=True)
        assert all(word in message for word in words), message
    assert list(tmp_path.glob("data/*")) == []


def test_metrics_say_what_they_lack(cli):
    save("photo.png", scene(0))
    assert "data fetch biqi" in cli("score", "photo.png", fails=True)
    assert "needs the ground truth" in cli("score", "photo.png", "--metric", "psnr", fails=True)
    assert "unknown metric 'sharpest'" in cli("score", "photo.png", "--metric", "sharpest", fails=True)


def scores(cli, *arguments):
    return json.loads(cli("score", *arguments, "--json"))


@pytest.mark.parametrize("stray", ["1_streaks", "1 (1)", "1_derained (1)", "1_2", "1_rain", "1 copy", "old/1_derained"])
@pytest.mark.parametrize("truth", ["download/mine/target", "mine"])
def test_a_stray_file_is_never_averaged_in(cli, stray, truth):
    own_set("mine", "test", [1, 2])
    for name in ("1_derained", "2_derained", stray):
        save(f"out/{name}.png", scene(1))
    assert f"{stray}.png" in cli("score", "out", truth, fails=True)


@pytest.mark.parametrize("names", [["1_streaks", "2_derained", "3_derained"], ["1_x2", "1_x4", "2_x2", "3_x2"]])
def test_files_of_different_kinds_do_not_pass_as_one_set(cli, names):
    paired_folder("set", [1, 2, 3])
    for name in names:
        save(f"out/{name}.png", scene(1))
    assert f"{names[0]}.png" in cli("score", "out", "set/target", fails=True)


def test_numbered_images_may_share_a_truth(cli):
    paired_folder("set", [7, 8])
    for name in ("7_1", "7_3", "8_1"):
        save(f"out/{name}_derained.png", scene(int(name[0])))
    result = scores(cli, "out", "set/target")
    assert (result["count"], result["mean"]["psnr"]) == (3, np.inf)


def test_namesakes_in_subfolders_meet_their_own_truths(cli):
    for seed, name in enumerate(["1", "day/1", "night/1"]):
        save(f"set/target/{name}.png", scene(seed))
        save(f"set/input/{name}.png", rainy(scene(seed)))
        save(f"out/{name}.png", scene(seed))
    cli("data", "import", "mine", "set", "--own")
    for truth in ("set/target", "mine"):
        found = {image["name"]: image["psnr"] for image in scores(cli, "out", truth)["images"]}
        assert found == dict.fromkeys(["1.png", "day/1.png", "night/1.png"], np.inf)


def test_inputs_in_a_subfolder_of_the_truth_never_count_as_truth(cli):
    save("set/norain-001.png", scene(1))
    save("set/rainy/rain-001.png", rainy(scene(1)))
    shutil.copytree("set/rainy", "out")
    for results in ("set/rainy", "out"):
        assert scores(cli, results, "set")["mean"] == pytest.approx(fidelity(rainy(scene(1)), scene(1), "y"))


@pytest.mark.parametrize(("place", "part"), [("top left", np.s_[:32, :48]), ("centre", np.s_[4:36, 3:51])])
def test_results_cut_to_a_multiple_are_scored_on_request(cli, place, part):
    paired_folder("set", [1], width=54, height=40)
    save("out/1.png", result := rainy(scene(1, 54, 40))[part])
    assert cli("score", "out", "set/target", fails=True).endswith("--crop-truth")
    found = scores(cli, "out", "set/target", "--crop-truth")
    assert found["mean"] == pytest.approx(fidelity(result, scene(1, 54, 40)[part].copy(), "y"))
    assert found["truth_cropped"] == {"count": 1, "at": place}
    assert f"cropped at the {place}" in cli("score", "out", "set/target", "--crop-truth")


def test_other_sizes_are_not_taken_for_cuts(cli):
    paired_folder("set", [1], width=54, height=40)
    save("resized/1.png", Image.fromarray(scene(1, 54, 40)).resize((48, 32)))
    assert "look resized" in cli("score", "resized", "set/target", "--crop-truth", fails=True)
    save("odd/1.png", scene(1, 54, 40)[:31, :47])
    for options in ([], ["--crop-truth"]):
        message = cli("score", "odd", "set/target", *options, fails=True)
        assert "sizes differ" in message and "--crop-truth" not in message


def test_biqi_alone_names_no_protocol(cli):
    cli("data", "import", "biqi", shared("biqi"))
    save("photo.png", rainy(scene(0, 96, 96)))
    assert "protocol" not in cli("score", "photo.png")
    assert scores(cli, "photo.png")["protocol"] is None
