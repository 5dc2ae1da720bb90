import json
import os
import random
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from trainings import RUN, SMALL, contents, finishes_as_if_unbroken, saved_iteration, small_run, train_until

from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import read_tensors
from derainbench.support.errors import UserError
from derainbench.support.files import exclusive
from derainbench.support.tidy import read_csv
from derainbench.training.loop import train
from derainbench.training.progress import pixels_done
from derainbench.training.schedule import step_at
from derainbench.training.steps import Learner


@pytest.mark.parametrize("name", SMALL)
def test_resuming_is_exact_and_the_seed_matters(name):
    run = small_run(name)
    for stop in (1, 4, 7):
        train_until(run, stop)
        assert saved_iteration() == stop
    assert finishes_as_if_unbroken(run)
    assert [row["patch"] for row in read_csv(RUN / "log.csv")] == ["16"] * 4 + ["32"] * 4
    ours, other = (
        read_tensors(path)[0] for path in (RUN / "weights.safetensors", train(small_run(name, 1), Path("b")))
    )
    assert not all(map(torch.equal, ours.values(), other.values(), strict=True))


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint():
    def poison(learner):
        next(learner.network.parameters()).data.fill_(torch.nan)

    assert "not finite at iteration 4" in train_until(small_run(), 3, poison, UserError)
    assert saved_iteration() == 3
    assert not (RUN / "weights.safetensors").exists() and not (RUN / "run.json").exists()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-50], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda _: b""]
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(damage, caplog):
    train_until(run := small_run(), 5)
    (path := RUN / "checkpoint.safetensors").write_bytes(damage(path.read_bytes()))
    damaged = path.read_bytes()
    (earlier := RUN / "checkpoint-damaged-1.safetensors").write_text("set aside before")
    assert finishes_as_if_unbroken(run)
    assert "checkpoint.safetensors is damaged" in caplog.text
    assert earlier.read_text() == "set aside before"
    assert (RUN / "checkpoint-damaged-2.safetensors").read_bytes() == damaged


def test_with_no_whole_checkpoint_it_refuses_to_start_over():
    train_until(run := small_run(), 5)
    for path in RUN.glob("checkpoint*"):
        path.write_text("x")
    with pytest.raises(UserError, match="no earlier checkpoint"):
        train(run, RUN)


@pytest.mark.parametrize("full_from", ["the start", "a later step"])
def test_a_full_disk_loses_nothing(full_from):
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


def test_a_read_only_folder_is_named():
    train_until(run := small_run(), 3)
    RUN.chmod(0o555)
    Path().chmod(0o755)
    user = os.geteuid()
    os.seteuid(user or 65534)  # Root ignores permissions.
    try:
        with pytest.raises((UserError, PermissionError), match="run"):
            train(run, RUN)
    finally:
        os.seteuid(user)
    RUN.chmod(0o755)
    assert saved_iteration() == 3


def test_a_folder_serves_one_command_and_one_run():
    with exclusive(RUN), pytest.raises(UserError, match="in use by another"):
        train(small_run(), RUN)
    train_until(small_run(), 2)
    with pytest.raises(UserError, match="other settings"):
        train(small_run(learning_rate=0.5), RUN)


@pytest.mark.parametrize("remaining", ["*", "weights*", "log.csv", "run.json", "checkpoint-previous*"])
def test_no_file_of_another_run_is_touched(remaining):
    train(small_run(), RUN)
    for path in set(RUN.glob("[!.]*")) - set(RUN.glob(remaining)):
        path.unlink()
    before = contents(RUN)
    with pytest.raises(UserError, match=r"other settings|not written by this command"):
        train(small_run(seed=1), RUN)
    assert contents(RUN) == before


@pytest.mark.parametrize("name", ["weights.safetensors", "log.csv", "run.json", "checkpoint.safetensors"])
@pytest.mark.parametrize("content", [b"mine", safetensors.torch.save({"mine": torch.ones(1)})])
def test_no_foreign_file_is_touched(name, content):
    RUN.mkdir()
    (RUN / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name} would be overwritten"):
        train(small_run(), RUN)
    assert contents(RUN) == {name: content}


@pytest.mark.parametrize(
    "deleted", [[], ["checkpoint*"], ["checkpoint*", "run.json", "log.csv"], ["checkpoint*", ".*"]]
)
def test_a_finished_run_is_not_trained_again(deleted, monkeypatch):
    weights = train(run := small_run(), RUN)
    before, written = contents(RUN), weights.stat().st_mtime_ns
    for path in {path for pattern in deleted for path in RUN.glob(pattern)}:
        path.unlink()
    monkeypatch.delattr(Learner, "step")
    assert train(run, RUN).stat().st_mtime_ns == written
    assert all(contents(RUN)[name] == before[name] for name in ("weights.safetensors", "log.csv", "run.json"))
    assert pixels_done(run, RUN) == 4 * 2 * 16**2 + 4 * 32**2


def test_a_copy_without_the_hidden_files_resumes():
    train_until(run := small_run(), 5)
    assert (pixels_done(run, RUN), pixels_done(small_run(seed=1), RUN)) == (4 * 2 * 16**2 + 32**2, 0)
    shutil.copytree(RUN, "copy", ignore=shutil.ignore_patterns(".*"))
    assert train(run, Path("copy")).read_bytes() == train(run, RUN).read_bytes()


def test_a_run_records_its_origin_and_leaves_the_host_as_it_was():
    def host():
        return (
            torch.get_num_threads(),
            torch.get_rng_state().tolist(),
            random.getstate(),
            np.random.get_state()[1].tolist(),
        )

    run = small_run()
    torch.set_num_threads(2)
    before = host()
    train(run, RUN)
    assert host() == before
    summary = json.loads((RUN / "run.json").read_text())
    assert torch.__version__.startswith(summary["provenance"]["versions"]["torch"])
    assert summary["machine"]["threads"] == 1


def test_linear_decay_matches_pytorch():
    recipe = small_run(schedule="linear", learning_rate=0.1, final_learning_rate=0.02).recipe
    linear = torch.optim.lr_scheduler.LinearLR(torch.optim.SGD([torch.zeros(1)], 0.1), 1, 0.2, 8)
    for iteration in range(8):
        assert step_at(recipe, iteration).learning_rate == pytest.approx(linear.get_last_lr()[0])
        linear.optimizer.step()
        linear.step()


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


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gsderainnet", "--data", "rain800"], "derainbench data fetch rain800"),
        (["gsderainnet", "--data", "demo-rain", "--set", "recipe.learnin_rate=1"], "unknown key 'recipe.learnin_rate'"),
        (["gsderainnet", "--data", "demo-rain", "--set", "arguments.deep=1"], "deep"),
        (["gsderainnet", "--data", "demo-rain", "--seed", 10**30], "between 0 and 4294967295"),
        (["gsderainnet", "--data", "demo-rain", "--seed", -1], "between 0 and 4294967295"),
        (["gsderainnet", "--data", "demo-rain", "--threads", 10**6], "number of threads"),
        (["gsderainnet", "--data", "demo-rain", "--threads", 0], "number of threads"),
        (["gsderainnet", "--data", "demo-rain", "--init", "absent.pth"], "cannot start from 'absent.pth'"),
        (["gsderainnet", "--data", "demo-rain", "--extend", "absent"], "holds no finished run"),
        (["gsderainnet", "--data", "demo-rain", "--set", "recipe.betas=[0.9,0.99]"], "sgd has no betas"),
        (["prenet", "--data", "demo-rain", "--init", "prenet"], "--init FILE, or run: derainbench data fetch prenet"),
        (["spair", "--data", "demo-rain"], "cannot be trained here"),
    ],
)
def test_bad_input_stops_before_training(cli, arguments, cause):
    assert cause in cli("train", *arguments, fails=True)
    assert not Path("runs").exists()
