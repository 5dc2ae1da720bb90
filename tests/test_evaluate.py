import json
from pathlib import Path

import pytest
from pictures import load, own_set, save
from shared_files import shared

from derainbench.methods.library import load_card


def test_it_gives_the_json_of_restoring_and_then_scoring(cli):
    own_set("mine", "test", range(3))
    cli("restore", "download/mine/input", "-o", "restored")
    found, wanted = (
        json.loads(cli(*command, "--protocol", "rgb", "--json"))
        for command in (["evaluate", "everyday", "--data", "mine"], ["score", "restored", "download/mine/target"])
    )
    assert list(found) == list(wanted) and (found["protocol"], found["count"]) == ("rgb", 3)
    assert found["mean"] == pytest.approx(wanted["mean"])
    assert not Path("runs").exists() and not Path("results").exists()


def test_a_method_without_a_network_says_how_to_score_its_images(cli):
    for pair in own_set("mine", "test", range(3)).pairs:
        save(f"outputs/{pair.name}.png", load(pair.target) + 1)
    remedy = cli("evaluate", "spair", "--data", "mine", fails=True).partition("run: derainbench ")[2]
    cli(*remedy.replace("PATH", "outputs").split())
    result = json.loads(cli("evaluate", "spair", "--data", "mine", "--protocol", "rgb", "--json"))
    assert result["mean"]["psnr"] == pytest.approx(48.1308, abs=1e-4)  # one grey level off


def test_it_never_runs_untrained_weights(cli):
    assert "no trained weights" in cli("evaluate", "rescan", "--data", "demo-rain", fails=True)


@pytest.mark.parametrize(
    ("test_set", "file"),
    [("rain100l", "JORDER"), ("rain100h", "JORDER"), ("test100", "Rain800"), ("test1200", "DIDMDN")],
)
def test_umrl_has_the_weights_for_each_test_set(test_set, file):
    assert load_card("umrl").weights_for(test_set).file == f"umrl/Net_{file}.pth"


def test_the_input_of_rain100l(cli):
    cli("data", "import", "rain100l", shared("data/Rain100L"))
    assert "26.901  0.8384" in cli("evaluate", "input", "--data", "rain100l")
