"""Small training runs, and ways to interrupt them."""

from pathlib import Path

import pytest
import torch
from pictures import own_set

from derainbench.datasets.selection import select
from derainbench.datasets.store import is_available, open_dataset
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import read_tensors
from derainbench.training.loop import train
from derainbench.training.runs import Run
from derainbench.training.steps import Learner

RECIPE = {"iterations": [4, 4], "patch": [16, 32], "batch": [2, 1]}
_TINY_UNET = {"width": 8, "blocks": [1, 0, 0, 1, 0, 0, 1]}
SMALL = {"gsderainnet": {"depth": 4}, "freqmamba": _TINY_UNET, "freqmamba-released": _TINY_UNET}
RUN = Path("run")


def small_set():
    return open_dataset("own").split("train") if is_available("own") else own_set("own", "train", range(4))


def small_run(name="gsderainnet", seed=0, keys=(), **recipe):
    card = load_card(name, {"arguments": SMALL.get(name, {}), "recipe": RECIPE | recipe} | dict(keys))
    return Run(card, select(small_set(), []), seed)


def _crash(_):
    raise InterruptedError


def train_until(run, stop, mishap=_crash, error=InterruptedError):
    """Trains with a checkpoint at each step, and calls `mishap` before the given one."""

    def step(learner, iteration, sampler, usual=Learner.step):
        if iteration == stop:
            mishap(learner)
        return usual(learner, iteration, sampler)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(error) as caught:
        patch.setattr(Learner, "step", step)
        train(run, RUN, checkpoint_seconds=0)
    return str(caught.value)


def saved_iteration():
    return read_tensors(RUN / "checkpoint.safetensors")[1]["progress"]["iteration"]


def finishes_as_if_unbroken(run):
    return train(run, RUN).read_bytes() == train(run, Path("unbroken")).read_bytes()


def same_tensors(first, second):
    ours, theirs = (read_tensors(Path(path))[0] for path in (first, second))
    return ours.keys() == theirs.keys() and all(torch.equal(ours[name], theirs[name]) for name in ours)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}
