from pathlib import Path

import pytest
import torch
from pictures import save, scene

from derainbench.datasets.demo import DEMO_SETS
from derainbench.methods.finding import find_weights, shipped_weights
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.support.errors import UserError


def run(folder, method, iterations, data="mine", **recorded):
    card = load_card(method, {"recipe": {"iterations": iterations, "patch": 64, "batch": 20}}).model_dump(mode="json")
    record = {"card": card | recorded, "data": {"name": data, "task": DEMO_SETS.get(data, "rain")}}
    write_tensors(path := Path(folder, "weights.safetensors"), {"unused": torch.zeros(1)}, record)
    return path


def touch(path, content=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)
    return Path(path)


def test_a_local_run_outranks_the_shipped_model_only_if_it_is_longer_and_on_real_data():
    card = load_card("gsderainnet")
    run("runs/short", "gsderainnet", 1)
    run("runs/demo", "gsderainnet", 10**7, "demo-rain")
    run("runs/variant", "gsderainnet-gaussian", 10**7)
    assert find_weights(card) == shipped_weights("gsderainnet")
    longer = run("results/cpu/runs/a", "gsderainnet", 10**6, name="second", longer_run_of="gsderainnet")
    assert find_weights(card) == longer


def test_a_demos_run_is_the_last_resort_and_must_be_for_the_task():
    rain, dark = run("runs/a", "mambair", 1, "demo-rain"), run("runs/b", "mambair", 2, "demo-dark")
    assert find_weights(load_card("mambair")) == rain
    assert find_weights(load_card("mambair"), "demo-dark") == dark


def test_foreign_and_damaged_runs_are_passed_over():
    touch("runs/1/run.json", '{"status": "COMPLETED"}')
    touch("runs/2/run.json", "{")
    touch("runs/2/weights.safetensors", "cut off")
    write_tensors(Path("runs/3/weights.safetensors"), {}, {})
    assert find_weights(load_card("gsderainnet")) == shipped_weights("gsderainnet")


def test_released_weights_come_first_and_are_those_for_the_test_set():
    card, trained = load_card("prenet"), run("runs/a", "prenet", 10**7)
    assert find_weights(card, "rain100l") == trained
    light, general = (touch(f"data/weights/prenet/{name}/net_latest.pth") for name in ("Rain100L", "Rain1400"))
    assert [find_weights(card, name) for name in ("rain100l", "test100", None)] == [light, general, general]
    assert find_weights(card, "rain100h") == trained


def test_a_file_that_the_users_card_names_must_exist():
    touch("cards/mine.yaml", "extends: prenet\nweights: [{file: mine.pth}]")
    card = load_card("cards/mine.yaml")
    run("runs/a", "cards/mine.yaml", 1)
    with pytest.raises(UserError, match=r"names the weights mine\.pth"):
        find_weights(card)
    assert touch("cards/mine.pth").resolve() == find_weights(card)


def test_the_default_of_restore_is_the_shipped_model_whatever_was_trained(cli):
    run("runs/a", "everyday", 10**7)
    cli("restore", save("a.png", scene(0)), "-o", "plain.png")
    cli("restore", "a.png", "-o", "shipped.png", "--weights", shipped_weights("everyday"))
    assert Path("plain.png").read_bytes() == Path("shipped.png").read_bytes()
