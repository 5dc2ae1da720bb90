"""Fine-tuning, extending, validation, averaging, optimisers and micro-batches."""

import copy
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from pictures import own_set, paired_folder
from trainings import RECIPE, RUN, contents, finishes_as_if_unbroken, same_tensors, small_run, small_set, train_until

from derainbench.datasets.selection import select
from derainbench.methods.finding import shipped_weights
from derainbench.methods.tensor_files import network_part, read_tensors
from derainbench.methods.tiling import Restorer
from derainbench.methods.weights import load_method
from derainbench.metrics.fidelity import psnr
from derainbench.support.errors import UserError
from derainbench.support.tidy import read_csv
from derainbench.training.loading import temporary_pairs
from derainbench.training.loop import train
from derainbench.training.optimisers import OPTIMISERS
from derainbench.training.rate_factors import scale_updates
from derainbench.training.steps import Learner

PLAIN = {"network": "own_networks.Plain", "recipe": RECIPE | {"loss": {"l1": 1}, "learning_rate": 0.01}}
BRIEFLY = ["--data", "own", "--threads", 1, "--set", "recipe={iterations: 2, patch: 32, batch: 1}"]
EVERYTHING = {"optimiser": "soap", "learning_rate": 0.01, "ema": 0.9, "keep": "best", "micro_batches": 2}
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def plain_method():
    small_set()
    Path("models").mkdir()
    Path("models/plain.yaml").write_text(json.dumps(PLAIN))


def log_of(folder):
    return [row | {"seconds": ""} for row in read_csv(Path(folder) / "log.csv")]


@pytest.mark.parametrize(
    ("name", "keys", "recipe"),
    [
        ("gsderainnet", {}, EVERYTHING | {"loss": {"mse": 0, "rmse": 1}, "schedule": "linear"}),
        ("freqmamba", {}, {"optimiser": "soap", "rate_factors": {"*.phase.*": 0.1}}),
        ("plain", {"network": "own_networks.Chancy"}, {"optimiser": "adamw", "betas": [0.5, 0.9]}),
        ("plain", {"network": "own_networks.Blocks", "multiple": 8}, {"loss": {"own": 1, "psnr": 1}, "patch": 20}),
        ("gsderainnet", {"init": "everyday", "arguments": {}}, {"ema": 0.5, "learning_rate": 1e-3}),
    ],
)
def test_every_control_resumes_exactly(name, keys, recipe):
    run = small_run(name, keys=keys, **recipe | {"iterations": [4, 11]})
    for stop in (1, 5, 12):  # SOAP turns its bases at the eleventh step.
        train_until(run, stop)
    assert finishes_as_if_unbroken(run) and log_of(RUN) == log_of("unbroken")


def test_the_average_follows_its_recurrence_and_leaves_training_alone():
    run, seen = small_run(ema=0.3), []
    for stop in range(8):
        train_until(run, stop)
        seen.append(network_part(read_tensors(RUN / "checkpoint.safetensors")[0]))
    seen.append(read_tensors(train(small_run(), Path("plain")))[0])
    for name, found in read_tensors(train(run, RUN))[0].items():
        wanted = seen[0][name].double()
        for step, weights in enumerate(seen[1:]):
            decay = min(0.3, (1 + step) / (10 + step)) if found.is_floating_point() else 0
            wanted = decay * wanted + (1 - decay) * weights[name]
        torch.testing.assert_close(found, wanted.to(found.dtype))


@pytest.mark.parametrize("ema", [None, 0.5])
def test_the_best_weights_are_kept(ema):
    # The rate soars half-way, which ruins the last weights.
    run = small_run("plain", keep="best", ema=ema, validate_every=1, schedule="steps", drops=[0.5], drop_factor=300)
    card, network = load_method(train(run, RUN))
    scores = [float(row["validation_psnr"]) for row in log_of(RUN)]
    [(degraded, truth)] = (pair.read_both() for pair in run.data.validation)
    assert psnr(Restorer(network, card.tiling)(degraded), truth) == pytest.approx(max(scores))
    assert len(scores) == 8 and scores[-1] < max(scores) - 1
    assert json.loads((RUN / "run.json").read_text())["kept_iteration"] == 1 + scores.index(max(scores))


@pytest.mark.parametrize("loss", [{"l1": 1, "phase": 0.1}, {"l1": 0, "psnr": 1, "ssim": 1}])
@pytest.mark.parametrize("parts", [2, 8])
def test_micro_batches_give_the_whole_batchs_gradient(loss, parts):
    def one_step(micro_batches):
        run, sizes = small_run("plain", loss=loss, batch=5, micro_batches=micro_batches), []
        learner = Learner(run.card, run.recipe, 0, CPU)
        learner.network.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
        with temporary_pairs(run.data.split) as pairs:
            value = learner.step(0, learner.sampler(pairs))
        return sizes, [torch.tensor(value), *(parameter.grad for parameter in learner.network.parameters())]

    (sizes, split), (_, whole) = one_step(parts), one_step(None)
    assert sizes == {2: [3, 2], 8: [1] * 5}[parts]
    torch.testing.assert_close(split, whole, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("optimiser", ["adam", "adamw", "soap"])
def test_betas_reach_the_moments(optimiser):
    run = small_run("plain", optimiser=optimiser, betas=[0.6, 0.7])
    learner, gradients = Learner(run.card, run.recipe, 0, CPU), []
    bias = learner.network.body[0].bias
    with temporary_pairs(run.data.split) as pairs:
        for iteration in range(2):
            learner.step(iteration, learner.sampler(pairs))
            gradients.append(bias.grad.clone())
    first = 0 if optimiser == "soap" else gradients[0]  # SOAP's first step only finds its bases.
    state = learner.optimiser.state[bias]
    torch.testing.assert_close(state["exp_avg"].squeeze(), 0.4 * (0.6 * first + gradients[1]))
    torch.testing.assert_close(state["exp_avg_sq"].squeeze(), 0.3 * (0.7 * first**2 + gradients[1] ** 2))


@pytest.mark.parametrize("name", ["sgd", "adam", "adamw"])
def test_rate_factors_act_as_pytorchs_parameter_groups(name):
    recipe = small_run("plain", optimiser=name, weight_decay=0.1).recipe
    ours = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Linear(4, 2))
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    groups = [
        {"params": [parameter], "lr": recipe.learning_rate * factor}
        for parameter, factor in zip(theirs.parameters(), [0.1, 0.5, 0, 1], strict=True)
    ]
    optimisers = OPTIMISERS[name](list(ours.parameters()), recipe), OPTIMISERS[name](groups, recipe)
    scale_updates(ours, optimisers[0], {"0.*": 0.5, "*.weight": 0.2, "1.weight": 0})
    for inputs in torch.randn(5, 6, 3, generator=torch.Generator().manual_seed(0)):
        for network, optimiser in zip((ours, theirs), optimisers, strict=True):
            optimiser.zero_grad()
            network(inputs).square().mean().backward()
            optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert torch.equal(ours[1].weight, start[1].weight) and not torch.equal(ours[0].weight, start[0].weight)


def test_a_rate_factor_for_whole_numbers_is_refused():
    network = torch.nn.Linear(2, 2)
    network.order = torch.nn.Parameter(torch.arange(2), requires_grad=False)
    with pytest.raises(UserError, match="'order' holds whole numbers"):
        scale_updates(network, torch.optim.Adam(network.parameters()), {"*": 0.5})


def test_a_factor_of_zero_freezes_a_layer_and_a_mistyped_pattern_is_refused(cli):
    cli("train", "plain", *BRIEFLY, "-o", "start")
    tune = ["train", "plain", *BRIEFLY, "--init", "start", "-o", "tuned", "--set"]
    assert "'bod.*' matches no parameter" in cli(*tune, "recipe.rate_factors={bod.*: 0}", fails=True)
    cli(*tune, "recipe.rate_factors={body.0.*: 0}")
    start, tuned = (read_tensors(Path(folder, "weights.safetensors"))[0] for folder in ("start", "tuned"))
    assert {name for name in start if torch.equal(start[name], tuned[name])} == {"body.0.weight", "body.0.bias"}


def test_an_extension_at_a_constant_rate_is_the_longer_run():
    def run(iterations, **keys):
        recipe = EVERYTHING | {"drops": [], "validate_every": 3, "patch": 16, "batch": 2}
        return small_run(keys=keys, iterations=iterations, **recipe)

    train(run(6), Path("short"))
    before, extension = contents("short"), run(15, extend_run=str(Path("short").absolute()))
    train_until(extension, 9)
    assert same_tensors(train(extension, RUN), train(run(15), Path("long"))) and log_of(RUN) == log_of("long")
    assert contents("short") == before and extension.digest != run(15).digest
    assert json.loads((RUN / "run.json").read_text())["start"]["iteration"] == 6


def test_an_extension_follows_the_longer_schedule_and_refuses_other_changes(cli):
    command = ["train", "plain", *BRIEFLY, "--set", "recipe.schedule=linear"]
    longer = [*command, "--set", "recipe.iterations=4"]
    cli(*command, "-o", "short")
    assert "--extend short" in cli(*longer, "-o", "short", fails=True)
    cli(*longer, "--extend", "short", "-o", "long")
    assert [float(row["learning_rate"]) for row in log_of("long")] == pytest.approx([0.01, 0.005, 0.005, 0.0025])
    assert "raise recipe.iterations" in cli(*command, "--extend", "short", fails=True)
    for change, cause in (("optimiser=sgd", "optimiser was adam and is now sgd"), ("patch=16", "keep their patch")):
        assert cause in cli(*longer, "--extend", "short", "--set", f"recipe.{change}", fails=True)
    Path("short/checkpoint.safetensors").unlink()
    assert "--init" in cli(*longer, "--extend", "short", fails=True)
    cli(*longer, "--extend", "short", "-o", "long")


@pytest.mark.parametrize("init", ["first.pth", "first", "first/checkpoint.safetensors", "PLAIN"])
def test_init_starts_from_those_weights(cli, init):
    first = Path(cli("train", "plain", *BRIEFLY).strip())
    shutil.copytree(first.parent, "first")
    torch.save(read_tensors(first)[0], "first.pth")
    command = ["train", "plain", *BRIEFLY, "--seed", 1, "--init", init, "--set", "recipe.learning_rate=1e-30"]
    tuned = cli(*command, "--set", "recipe.iterations=3").strip()
    assert same_tensors(tuned, first)
    assert cli(*command, "--set", "recipe.iterations=3").strip() == tuned  # although it is now the longest run


def test_a_name_that_could_mean_several_runs_is_refused(cli):
    for seed in (0, 1):
        cli("train", "plain", *BRIEFLY, "--seed", seed)
    message = cli("train", "plain", *BRIEFLY, "--init", "plain", fails=True)
    assert "runs/plain_own" in cli("train", "plain", *BRIEFLY, *shlex.split(message.partition("as in: ")[2]))


def test_a_shipped_model_is_fine_tuned_at_its_own_width(cli):
    tuned = cli("train", "freqmamba", *BRIEFLY, "--init", "freqmamba", "--set", "recipe.learning_rate=1e-30")
    torch.testing.assert_close(*(read_tensors(path)[0] for path in (Path(tuned.strip()), shipped_weights("freqmamba"))))
    narrower = ["--init", "everyday", "--set", "arguments.width=8"]
    assert "It was trained with" in cli("train", "gsderainnet", *BRIEFLY, *narrower, fails=True)


def test_a_cards_weights_are_not_passed_over_in_silence(cli, caplog):
    torch.save(read_tensors(train(small_run("plain"), RUN))[0], "models/best.pth")
    Path("models/plain.yaml").write_text(json.dumps(PLAIN | {"weights": [{"file": "best.pth"}]}))
    command = ["train", "plain", *BRIEFLY, "--set", "recipe.learning_rate=1e-30"]
    assert not same_tensors(cli(*command).strip(), RUN / "weights.safetensors")
    [remedy] = re.findall(r"starts from random weights.*pass (--init \S+),", caplog.text)
    for option in (remedy.split(), ["--set", "init=best.pth"]):
        assert same_tensors(cli(*command, *option).strip(), RUN / "weights.safetensors")


def test_a_folder_of_the_first_release_is_refused_and_can_be_fine_tuned(cli):
    RUN.mkdir()
    for name in ("checkpoint.safetensors", "weights.safetensors"):
        shutil.copy(Path(__file__).parent / "formats" / "1" / name, RUN)
    before = contents(RUN)
    [remedy] = re.findall(r"--init [^,]+", cli("train", "gsderainnet", *BRIEFLY, "-o", RUN, fails=True))
    cli("train", "gsderainnet", *BRIEFLY, *remedy.split())
    assert contents(RUN) == before


def test_an_own_validation_set_frees_the_held_out_scenes_and_loses_the_shared_ones():
    own_set("checks", "test", [2, 7, 8, 9])
    own_set("public", "test", [9]).folder.rename("data/rain100h")
    run = small_run("plain", keys={"validation": "checks"})
    assert [pair.name for pair in run.data.validation] == ["7", "8"]
    assert run.data.training == small_set().pairs != select(small_set(), []).training
    assert replace(run).digest == run.digest != small_run("plain").digest
    card, network = load_method(train(run, RUN))
    scores = [psnr(Restorer(network, card.tiling)(p.read()[0]), p.read()[1]) for p in run.data.validation]
    assert float(log_of(RUN)[-1]["validation_psnr"]) == pytest.approx(sum(scores) / 2)
    for name, cause in (("rain100h", "public test set"), ("own", "every image")):
        with pytest.raises(UserError, match=cause):
            small_run("plain", keys={"validation": name})


def test_a_set_validates_on_its_own_val_folder(cli):
    paired_folder("download/both/train", range(3))
    paired_folder("download/both/val", [7])
    cli("data", "import", "both", "download/both", "--own")
    cli("train", "plain", *BRIEFLY, "--data", "both", "--validation", "both", "-o", RUN)
    data = json.loads((RUN / "run.json").read_text())["data"]
    assert (data["training_pairs"], data["validation"]) == (3, ["7"])


def test_tensorboard_has_each_step_once():
    loader = pytest.importorskip("tensorboard.backend.event_processing.event_file_loader")
    run = small_run("plain", keys={"tensorboard": True})
    train_until(small_run("plain"), 2)
    train_until(run, 5)
    (RUN / "checkpoint.safetensors").write_text("damaged, so that a step is repeated")
    train(run, RUN)
    files = sorted(RUN.glob("tensorboard/*"))
    events = [event for path in files for event in loader.LegacyEventFileLoader(str(path)).Load()]
    for tag, column in (("training/loss", "loss"), ("validation/psnr", "validation_psnr")):
        found = sorted((e.step, value.simple_value) for e in events for value in e.summary.value if value.tag == tag)
        assert found == [(int(r["iteration"]), pytest.approx(float(r[column]))) for r in log_of(RUN) if r[column]]
