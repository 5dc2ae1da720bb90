import os
import resource
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import own_set, scene
from torch import nn

from derainbench.datasets.selection import select
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import read_tensors
from derainbench.ops.filters import low_pass
from derainbench.ops.tensors import to_tensor
from derainbench.support.errors import UserError
from derainbench.support.files import exclusive
from derainbench.support.tidy import read_csv
from derainbench.training.batches import DecodedPairs, PatchSampler
from derainbench.training.loop import train
from derainbench.training.losses import image_loss
from derainbench.training.runs import Run
from derainbench.training.schedule import step_at
from derainbench.training.steps import Learner

RECIPE = {"iterations": [4, 4], "patch": [16, 32], "batch": [2, 1]}
SMALL = {"gsderainnet": {"depth": 4}, "freqmamba": {"width": 8, "blocks": [1, 0, 0, 1, 0, 0, 1]}}
RUN = Path("run")


def small_run(name="gsderainnet", seed=0, **recipe):
    card = load_card(name, {"arguments": SMALL[name], "recipe": RECIPE | recipe})
    return Run(card, select(own_set("own", "train", range(4)), []), seed)


@pytest.fixture
def train_until(monkeypatch):
    """Trains with a checkpoint at each step, and calls `mishap` before the given one."""

    def crash(_):
        raise InterruptedError

    def interrupted(run, stop, mishap=crash, error=InterruptedError):
        def step(learner, iteration, sampler, usual=Learner.step):
            if iteration == stop:
                mishap(learner)
            return usual(learner, iteration, sampler)

        with monkeypatch.context() as patch, pytest.raises(error) as caught:
            patch.setattr(Learner, "step", step)
            train(run, RUN, checkpoint_seconds=0)
        return str(caught.value)

    return interrupted


def saved_iteration():
    return read_tensors(RUN / "checkpoint.safetensors")[1]["progress"]["iteration"]


def finishes_as_if_unbroken(run):
    return train(run, RUN).read_bytes() == train(run, Path("unbroken")).read_bytes()


@pytest.mark.parametrize("name", SMALL)
def test_resuming_is_exact_and_the_seed_matters(train_until, name):
    run = small_run(name)
    for stop in (1, 4, 7):
        train_until(run, stop)
        assert saved_iteration() == stop
    assert finishes_as_if_unbroken(run)
    assert [row["patch"] for row in read_csv(RUN / "log.csv")] == ["16"] * 4 + ["32"] * 4
    ours, other = (
        read_tensors(path)[0] for path in (RUN / "weights.safetensors", train(small_run(name, 1), Path("b")))
    )
    assert not all(map(torch.equal, ours.values(), other.values()))


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(train_until):
    def poison(learner):
        next(learner.network.parameters()).data.fill_(torch.nan)

    assert "not finite at iteration 4" in train_until(small_run(), 3, poison, UserError)
    assert saved_iteration() == 3
    assert not (RUN / "weights.safetensors").exists() and not (RUN / "run.json").exists()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-50], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda _: b""]
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(train_until, damage, caplog):
    train_until(run := small_run(), 5)
    (path := RUN / "checkpoint.safetensors").write_bytes(damage(path.read_bytes()))
    assert finishes_as_if_unbroken(run)
    assert "checkpoint.safetensors is damaged" in caplog.text


def test_with_no_whole_checkpoint_it_refuses_to_start_over(train_until):
    train_until(run := small_run(), 5)
    for path in RUN.glob("checkpoint*"):
        path.write_text("x")
    with pytest.raises(UserError, match="no earlier checkpoint"):
        train(run, RUN)


@pytest.mark.parametrize("full_from", ["the start", "a later step"])
def test_a_full_disk_loses_nothing(train_until, full_from):
    def fill(_=None):
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    train_until(run := small_run(), 3)
    try:
        if full_from == "the start":
            fill()
        message = train_until(run, 3, fill, UserError)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write" in message and "run" in message
    assert saved_iteration() == 3 and finishes_as_if_unbroken(run)


def test_a_read_only_folder_is_named(train_until):
    train_until(run := small_run(), 3)
    RUN.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)  # Root ignores permissions.
    try:
        with pytest.raises((UserError, PermissionError), match="run"):
            train(run, RUN)
    finally:
        os.seteuid(user)
    RUN.chmod(0o755)
    assert saved_iteration() == 3


def test_a_folder_serves_one_command_and_one_run(train_until):
    with exclusive(RUN), pytest.raises(UserError, match="in use by another"):
        train(small_run(), RUN)
    train_until(small_run(), 2)
    with pytest.raises(UserError, match="other settings"):
        train(small_run(learning_rate=0.5), RUN)


def test_the_papers_schedules():
    freqmamba, gs = (load_card(name).recipe for name in ("freqmamba", "gsderainnet"))
    stages = [step_at(freqmamba, i) for i in (0, 24_999, 25_000, 40_000, 74_999)]
    assert [(s.patch, s.batch) for s in stages] == [(160, 8), (160, 8), (256, 4), (320, 2), (384, 1)]
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(torch.optim.SGD([torch.zeros(1)], 3e-4), 75_000, 1e-6)
    for _ in range(25_000):
        cosine.optimizer.step()
        cosine.step()
    assert stages[2].learning_rate == pytest.approx(cosine.get_last_lr()[0])
    rates = [step_at(gs, i).learning_rate for i in (99_999, 100_000, 199_999, 200_000)]
    assert rates == pytest.approx([0.1, 0.01, 0.01, 0.001])


def test_freqmambas_loss_matches_numpy():
    output, target = torch.rand(2, 2, 3, 16, 12, generator=torch.Generator().manual_seed(0))
    x, y = (np.fft.rfft2(images.double().numpy()) for images in (output, target))
    phases = [np.angle(np.where(abs(s.imag) < 1e-9, s.real + 0j, s)) for s in (x, y)]
    wanted = abs(output - target).mean() + 0.05 * (abs(abs(x) - abs(y)).mean() + abs(phases[0] - phases[1]).mean())
    assert image_loss(load_card("freqmamba").recipe.loss, output, target).item() == pytest.approx(
        float(wanted), rel=1e-5
    )


@pytest.mark.parametrize("name", ["gs", "guided", "bilateral"])
def test_a_patch_gets_the_whole_images_base_layer(name):
    pairs, base_filter = own_set("own", "train", [0], width=130, height=100).pairs, low_pass(name)
    image = to_tensor(pairs[0].read()[0])
    with DecodedPairs(pairs, Path()) as decoded:
        (patches, bases), targets = PatchSampler(decoded, 0, "none", base_filter).batch(0, 4, 16)
    windows = nn.functional.unfold(torch.cat([image, base_filter(image), to_tensor(scene(0, 130, 100))]), 16)
    for patch, base, target in zip(patches, bases, targets, strict=True):
        place = (windows[0] - patch.reshape(-1, 1)).abs().sum(0).argmin()
        torch.testing.assert_close(
            torch.stack([patch, base, target]).flatten(1), windows[..., place], atol=1e-4, rtol=0
        )


def test_memory_does_not_grow_with_the_training_set():
    pairs, peaks = own_set("own", "train", range(2), width=200, height=200).pairs, []
    for copies in (20, 200):
        tracemalloc.start()
        with DecodedPairs(pairs * copies, Path()) as decoded:
            PatchSampler(decoded, 0, "none", None).batch(0, 4, 16)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gsderainnet", "--data", "rain800"], "derainbench data fetch rain800"),
        (["gsderainnet", "--data", "demo-rain", "--set", "recipe.learnin_rate=1"], "unknown key 'recipe.learnin_rate'"),
        (["gsderainnet", "--data", "demo-rain", "--set", "arguments.deep=1"], "deep"),
        (["spair", "--data", "demo-rain"], "cannot be trained here"),
    ],
)
def test_bad_input_stops_before_training(cli, arguments, cause):
    assert cause in cli("train", *arguments, fails=True)
    assert not Path("runs").exists()
