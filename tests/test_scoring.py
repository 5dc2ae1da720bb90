import json

import pytest
from pictures import own_set, paired_folder, rainy, save, scene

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
