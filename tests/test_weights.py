import argparse
import collections
import hashlib
import json
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import derainbench
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import read_tensors, write_tensors
from derainbench.methods.weights import load_method
from derainbench.support.errors import UserError


@pytest.fixture
def state():
    return derainbench.create("prenet").state_dict()


def load_as_prenet(content, zipped=True):
    torch.save(content, "w.pth", _use_new_zipfile_serialization=zipped)
    return load_method(Path("w.pth"), load_card("prenet"))[1].state_dict()


def prefixed(prefix, state):
    return {prefix + name: tensor for name, tensor in state.items()}


def other(state):
    return {name: tensor + 1 for name, tensor in state.items()}


def test_weights_that_would_be_slow_denormals_load_as_zero_and_no_others_change(state):
    name = next(iter(state))
    state[name].view(-1)[:5] = torch.tensor([1e-42, -1e-39, 1e-33, 1e-25, -1e-12])
    loaded = load_as_prenet(state)
    state[name].view(-1)[:3] = 0
    torch.testing.assert_close(loaded, state, rtol=0, atol=0)


@pytest.mark.parametrize("keys", [[], ["params"], ["model_state_dict"], ["anything", "net"]])
@pytest.mark.parametrize("prefix", ["", "module.", "net._orig_mod.", "generator_"])
def test_tensors_are_found_under_any_key_and_prefix(state, keys, prefix):
    content = prefixed(prefix, state)
    for key in keys:
        content = {key: content, "epoch": 3, "best": torch.tensor(30.0)}
    torch.testing.assert_close(load_as_prenet(content), state)


class Settings(dict):
    def __init__(self):
        super().__init__(items=3)
        self.items_seen = 1


@pytest.mark.parametrize("zipped", [True, False])
def test_what_training_scripts_save_beside_the_network_is_passed_over(state, zipped, caplog):
    optimiser = torch.optim.Adam([parameter := torch.nn.Parameter(torch.ones(3))])
    parameter.sum().backward()
    optimiser.step()
    beside = {
        "optimizer": optimiser.state_dict(),
        "discriminator": torch.nn.Conv2d(3, 1, 3).state_dict(),
        "numbers": [np.float64(31.2), np.arange(3), np.random.RandomState(0).get_state(), np.random.default_rng(0)],
        "settings": [argparse.Namespace(out=Path("runs"), items=2), types.SimpleNamespace(rate=0.1), Settings()],
        "history": collections.defaultdict(list, psnr=[np.float32(3)]),
    }
    torch.save(beside | {"net": prefixed("module.", state)}, "w.pth", _use_new_zipfile_serialization=zipped)
    allowed = torch.serialization.get_safe_globals()
    torch.testing.assert_close(load_method(Path("w.pth"), load_card("prenet"))[1].state_dict(), state)
    assert "w.pth: using the tensors under 'net/module.'" in caplog.text
    assert set(torch.serialization.get_safe_globals()) == set(allowed)


@pytest.mark.parametrize(
    "layout",
    [
        lambda wanted, rest: {"params": rest, "params_ema": wanted},
        lambda wanted, rest: {"schema": rest, "netEMA": wanted},
        lambda wanted, rest: {"ema": prefixed("online_model.", rest) | prefixed("ema_model.", wanted)},
        lambda wanted, rest: {"state_dict": prefixed("net.", wanted) | {"loss.vgg.weight": torch.ones(1)}},
        lambda wanted, rest: wanted | {"optimizer.0.step": torch.ones(1), "conv.total_ops": torch.ones(1)},
        lambda wanted, rest: {"last": wanted, "best": {name: tensor.clone() for name, tensor in wanted.items()}},
        lambda wanted, rest: [wanted, {"epoch": 3}],
    ],
)
def test_the_entry_that_is_meant_is_chosen(state, layout):
    torch.testing.assert_close(load_as_prenet(layout(state, other(state))), state)


@pytest.mark.parametrize(("wanted", "beside"), [("average.", "network."), ("network.", "best.")])
def test_a_checkpoint_from_here_gives_its_average_or_else_its_network(state, wanted, beside):
    record = {"card": load_card("prenet").model_dump(mode="json"), "progress": {}}
    write_tensors(Path("w.safetensors"), prefixed(wanted, state) | prefixed(beside, other(state)), record)
    torch.testing.assert_close(load_method(Path("w.safetensors"))[1].state_dict(), state)


def test_two_different_networks_that_fit_are_named(state):
    with pytest.raises(UserError, match="all fit PReNet: 'G_A', 'G_B'"):
        load_as_prenet({"G_A": state, "G_B": other(state)})


def test_a_plain_safetensors_file_needs_its_method_named(state):
    safetensors.torch.save_file(state, "w.safetensors")
    torch.testing.assert_close(load_method(Path("w.safetensors"), load_card("prenet"))[1].state_dict(), state)
    with pytest.raises(UserError, match="pass --method"):
        load_method(Path("w.safetensors"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda state: dict(list(state.items())[1:]), "1 missing"),
        (lambda state: state | {"extra": torch.zeros(1)}, "1 unexpected"),
        (lambda state: state | {"conv.0.bias": torch.zeros(4)}, "1 of another shape"),
        (lambda state: state | {"conv.0.bias": torch.full((3,), torch.nan)}, "1 not finite"),
        (lambda _: derainbench.create("zero-dce").state_dict(), "does not fit PReNet"),
        (lambda _: [1, 2], "no state dict"),
    ],
)
def test_anything_short_of_the_whole_network_is_refused_briefly(state, spoil, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        load_as_prenet(spoil(state))
    assert len(str(refusal.value)) < 300


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(
    "call",
    [Calls(os.mkdir, "executed"), Calls(exec, "open('executed', 'w')"), Calls(subprocess.call, ["touch", "executed"])],
)
@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_that_asks_to_run_code_is_refused(state, call, zipped):
    with pytest.raises(UserError, match="could run code"):
        load_as_prenet({"params": state, "hook": call}, zipped)
    assert not Path("executed").exists()


@pytest.mark.parametrize("zipped", [True, False])
def test_nothing_that_a_pickle_names_is_called_or_imported(state, monkeypatch, zipped):
    Path("their_code.py").write_text("open('executed', 'w').close()\ndef hook(): open('executed', 'w').close()")
    monkeypatch.syspath_prepend(".")
    hooks = [Calls(__import__("their_code").hook), Calls(np.savetxt, "executed", [1])]
    torch.save({"params": state, "hooks": hooks}, "w.pth", _use_new_zipfile_serialization=zipped)
    del sys.modules["their_code"]
    Path("executed").unlink()
    torch.testing.assert_close(load_method(Path("w.pth"), load_card("prenet"))[1].state_dict(), state)
    assert not Path("executed").exists()


@pytest.mark.parametrize("name", ["mine", "beside.yaml"])
def test_a_file_cannot_choose_the_code_that_runs(state, name):
    Path("beside.yaml").write_text("network: os.mkdir\narguments: {path: executed}")
    card = {"name": name, "network": "os.mkdir", "arguments": {"path": "executed"}}
    write_tensors(Path("w.safetensors"), state, {"card": card})
    with pytest.raises(UserError, match="has no card here"):
        load_method(Path("w.safetensors"))
    assert not Path("executed").exists()


def saved(method, arguments, /, **recorded):
    """The tensors of a new network, in w.safetensors under a record with these changes."""
    card = load_card(method, {"arguments": arguments})
    tensors = derainbench.create(method, **arguments).state_dict()
    write_tensors(Path("w.safetensors"), tensors, {"card": card.model_dump(mode="json") | recorded})
    return tensors


@pytest.mark.parametrize(
    "recorded",
    [
        {"network": "an.old.module.GSDerainNet"},
        {"network": "an.old.module.OldName"},
        {"name": "a-card-that-is-gone"},
        {"name": "prenet"},  # a method whose card now names another network
        {"arguments": {"depth": 2, "dropped_since": 1}},
    ],
)
def test_weights_outlast_a_change_of_names(recorded):
    tensors = saved("gsderainnet", {"depth": 2}, **recorded)
    torch.testing.assert_close(load_method(Path("w.safetensors"))[1].state_dict(), tensors)


def test_another_network_that_fits_is_accepted_and_one_that_does_not_is_refused(caplog):
    tensors = saved("gsderainnet", {"depth": 2})
    card, network = load_method(Path("w.safetensors"), load_card("ddn"))
    torch.testing.assert_close(network.state_dict(), tensors)
    assert card.arguments["filter"] == "gs" and "was trained as 'gsderainnet'" in caplog.text
    with pytest.raises(UserError, match="does not fit PReNet"):
        load_method(Path("w.safetensors"), load_card("prenet"))


def as_version_1(tensors, **card):
    """Written as the first release wrote it."""
    text = json.dumps({"format": 1, "card": card})
    checksum = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        checksum.update(name.encode() + tensors[name].numpy().tobytes())
    plain = {name: tensor.contiguous() for name, tensor in tensors.items()}
    safetensors.torch.save_file(plain, "w.safetensors", {"derainbench": f"{checksum.hexdigest()} {text}"})
    return Path("w.safetensors")


@pytest.mark.parametrize(
    ("method", "name", "recorded", "meant"),
    [
        ("griddehazenet", "griddehazenet", {}, {"signed_input": False}),
        ("gsderainnet", "gsderainnet-longer", {"depth": 2}, {"depth": 2}),
        ("freqmamba", "freqmamba", {"width": 4, "blocks": [1] * 7, "prior": "no"}, {"width": 4, "blocks": [1] * 7}),
    ],
)
def test_version_1_weights_compute_what_they_did(method, name, recorded, meant):
    then, images = derainbench.create(method, **meant).eval(), torch.rand(1, 3, 16, 16)
    path = as_version_1(then.state_dict(), name=name, network=load_card(method).network, arguments=recorded)
    card, now = load_method(path)
    with torch.no_grad():
        torch.testing.assert_close(now(images), then(images))
    assert card.name == method


def test_a_record_that_was_read_is_written_back_to_the_same_bytes():
    saved("gsderainnet", {"depth": 2})
    tensors, record = read_tensors(Path("w.safetensors"))
    write_tensors(Path("again.safetensors"), tensors, record)
    assert (record["format"], record["architecture"]) == (2, "GSDerainNet")
    assert Path("again.safetensors").read_bytes() == Path("w.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["w.pth", "w.safetensors", "model.data-00000-of-00001"])
@pytest.mark.parametrize("content", [b"", b"<html>Sign in to download</html>"])
def test_a_failed_download_is_named(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(UserError, match=name):
        load_method(Path(name), load_card("ddn"))


def test_a_size_multiple_that_was_set_for_one_training_travels_with_its_weights(state):
    write_tensors(Path("w.safetensors"), state, {"card": load_card("prenet", {"multiple": 8}).model_dump(mode="json")})
    assert load_method(Path("w.safetensors"))[0].multiple == 8
