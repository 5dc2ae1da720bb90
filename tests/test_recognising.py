"""Checkpoints that spandrel recognises, used with no card."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from network_cases import small_card, small_network
from pictures import load, own_set, save, scene
from processes import run

import derainbench
from derainbench.methods.library import load_card
from derainbench.ops.tensors import to_pixels, to_tensor

pytestmark = pytest.mark.skipif(bool(load_card("spandrel").missing_package), reason="needs spandrel")


def evaluate(cli, method, file, *options, fails=False):
    return cli("evaluate", method, "--data", "own", "--weights", file, *options, fails=fails)


@pytest.mark.parametrize("name", ["nafnet", "restormer", "mprnet"])
def test_a_checkpoint_gives_what_its_own_network_gives(cli, name):
    network, other = small_network(name).eval(), small_network(name)
    for parameter in other.parameters():
        parameter.data += 0.1
    average = {f"module.{key}": tensor for key, tensor in network.state_dict().items()}
    torch.save({"params": other.state_dict(), "params_ema": average, "best": np.float64(30)}, "model.pth")
    cli(
        "restore",
        save("in.png", pixels := scene(0, 43, 37)),
        "-o",
        "out.png",
        "--method",
        "spandrel",
        "--weights",
        "model.pth",
    )
    with torch.no_grad():
        expected = to_pixels(network(to_tensor(pixels)))
    assert abs(load("out.png").astype(int) - expected).max() <= 1
    assert np.array_equal(derainbench.restore(pixels, "spandrel", "model.pth"), load("out.png"))


def test_the_scores_are_those_that_a_card_gives(cli):
    own_set("own", "test", range(2))
    safetensors.torch.save_file(small_network("nafnet").state_dict(), "model.safetensors")
    Path("mine.yaml").write_text(json.dumps({"extends": "nafnet", "arguments": small_card("nafnet").arguments}))
    with_card, without = (
        json.loads(evaluate(cli, m, "model.safetensors", "--json")) for m in ("mine.yaml", "spandrel")
    )
    assert without["mean"] == with_card["mean"]


class Harmful:
    def __reduce__(self):
        return os.mkdir, ("harm",)


def test_other_files_are_refused_with_the_cause(cli):
    own_set("own", "test", range(2))
    state = small_network("nafnet").state_dict()
    from spandrel.architectures.Compact import Compact

    for content, cause in [
        (small_network("msbdn").state_dict(), "no architecture that spandrel recognises"),
        (Compact(num_feat=4, num_conv=1, upscale=2).state_dict(), "at scale 2"),
        (small_network("nafnet", img_channel=1).state_dict(), "from 1 channels to 1"),
        ({key: tensor for key, tensor in state.items() if key != "intro.bias"}, "intro.bias"),
        (state | {"intro.bias": state["intro.bias"] / 0}, "not finite"),
        ({"params": state, "hook": Harmful()}, "could run code"),
    ]:
        torch.save(content, "model.pth")
        message = evaluate(cli, "spandrel", "model.pth", fails=True)
        assert "model.pth" in message and cause in message
    assert not Path("harm").exists()
    assert "--weights FILE" in cli("evaluate", "spandrel", "--data", "own", fails=True)
    assert "--weights FILE" in cli(
        "restore", save("in.png", scene(0)), "-o", "o.png", "--method", "spandrel", fails=True
    )


HOST = """
import sys, derainbench
derainbench.create("nafnet", width=4, enc_blk_nums=[], dec_blk_nums=[])
assert not [name for name in sys.modules if name.startswith("torchvision")]
from spandrel.architectures.RestoreFormer import tv_normalize
assert tv_normalize(2) == 4
"""


def test_torchvision_is_imported_only_when_the_host_uses_it():
    Path("torchvision/transforms").mkdir(parents=True)
    Path("torchvision/__init__.py").touch()
    Path("torchvision/transforms/functional.py").write_text("def normalize(value): return 2 * value")
    run(sys.executable, "-c", HOST)
