import os
from pathlib import Path

import pytest
import safetensors.torch
import torch

import derainbench
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.methods.weights import load_method
from derainbench.support.errors import UserError


@pytest.fixture
def state():
    return derainbench.create("prenet").state_dict()


def load_as_prenet(content):
    torch.save(content, "w.pth")
    return load_method(Path("w.pth"), load_card("prenet"))[1].state_dict()


@pytest.mark.parametrize("wrapper", [None, "params", "params_ema", "state_dict"])
@pytest.mark.parametrize("prefix", ["", "module."])
def test_the_usual_wrappers_load(state, wrapper, prefix):
    content = {prefix + name: tensor for name, tensor in state.items()}
    torch.testing.assert_close(load_as_prenet({wrapper: content, "epoch": 3} if wrapper else content), state)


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


def test_a_pickle_is_never_executed():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("executed",)

    with pytest.raises(UserError, match="could run code"):
        load_as_prenet({"params": MakesAFolder()})
    assert not Path("executed").exists()


def test_a_file_cannot_choose_the_code_that_runs(state):
    card = load_card("prenet").model_dump(mode="json") | {"network": "os.mkdir", "arguments": {"path": "executed"}}
    write_tensors(Path("w.safetensors"), state, {"card": card})
    with pytest.raises(UserError):
        load_method(Path("w.safetensors"))
    assert not Path("executed").exists()


@pytest.mark.parametrize("name", ["w.pth", "w.safetensors", "model.data-00000-of-00001"])
@pytest.mark.parametrize("content", [b"", b"<html>Sign in to download</html>"])
def test_a_failed_download_is_named(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(UserError, match=name):
        load_method(Path(name), load_card("ddn"))
