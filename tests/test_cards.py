"""Cards as users type them, scales applied to them, and networks that need a size multiple."""

import copy
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from own_networks import Blocks
from trainings import small_set

from derainbench.methods.building import build_network
from derainbench.methods.library import CardLibrary, load_card
from derainbench.methods.scales import Scale
from derainbench.plan.settings import load_settings
from derainbench.support.errors import UserError
from derainbench.support.tidy import read_csv

RECIPE = "recipe: {loss: {l1: 1}, iterations: 2, patch: 16, batch: 2, learning_rate: 1e-3}"


def write_card(*lines, name="mine"):
    Path("models").mkdir(exist_ok=True)
    Path("models", f"{name}.yaml").write_text("\n".join(lines))
    return name


@pytest.mark.parametrize(("word", "meaning"), [("no", False), ("Off", False), ("FALSE", False), ("'yes'", True)])
def test_a_switch_means_what_it_says(word, meaning):
    names = ["typed", "optional", "bare", "unset", "further"]
    arguments = [*(f"  {name}: {word}" for name in names), f"  levels: [{word}, 2]", "  word: off"]
    network = build_network(load_card(write_card("network: own_networks.Switches", "arguments:", *arguments)))
    assert network.given == dict.fromkeys(names, meaning) | {"levels": [meaning, 2], "word": "off"}


def test_an_ablation_typed_with_no_is_one():
    card = load_card(write_card("extends: freqmamba", "arguments: {width: 8, prior: no}"))
    assert len(build_network(card).priors) == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("arguments: {prior: nope}", "the argument 'prior' is 'nope'"),
        ("arguments: {width: 8.5}", "the argument 'width' is 8.5"),
        ("arguments: {width: -8}", "cannot build"),
        ("arguments: 5", "'arguments'"),
        ("recipe: 5", "'recipe'"),
        ("recipe: [1]", "'recipe'"),
        ("variants: 5", "'variants'"),
        ("multiple: 0", "'multiple'"),
        ("recipe:\n  iterations: 20,500", "Write 20500 for one stage, or [20, 500] for several"),
        ("recipe:\n  iterations: 20.000", "no mark between the thousands"),
        ("recipe: {iterations: 20,500}", "no mark between the thousands"),
        ("recipe: {", "not valid YAML"),
    ],
)
def test_a_malformed_card_is_named_and_hurts_no_other(lines, cause):
    write_card("extends: freqmamba", lines)
    with pytest.raises(UserError, match=re.escape(cause)) as caught:
        build_network(Scale(max_pixels=1e6).card(CardLibrary(), "mine"))
    assert "mine" in str(caught.value)
    assert load_card("freqmamba-no-prior").arguments["prior"] is False


def test_an_unreadable_card_answers_for_its_variants_and_heirs():
    write_card("variants: {small: {")
    for name in ("mine-small", write_card("extends: mine", name="heir")):
        with pytest.raises(UserError, match=r"mine\.yaml is not valid YAML"):
            load_card(name)


@pytest.mark.parametrize("recipe", [{}, {"learning_rate": 0.5}, {"batch": 3}])
def test_a_scales_budget_outlasts_other_changes(recipe):
    write_card("extends: restormer")
    scale = Scale(max_pixels=1e8, overrides={"restormer": {"recipe": {"weight_decay": 0.1}}})
    shortened = scale.card(CardLibrary(), "mine", {"recipe": recipe}).recipe
    one_step_of_each_stage = sum(batch * patch**2 for _, patch, batch in shortened.stages)
    assert 1e8 <= shortened.pixels < 1e8 + one_step_of_each_stage


def test_iterations_outrank_a_scales_budget():
    scale = load_settings({"scale": "cpu"})
    assert scale.card(CardLibrary(), "mprnet", {"recipe": {"iterations": 999}}).recipe.iterations == [999]


def test_train_honours_a_scales_budget(cli):
    small_set()
    write_card("network: own_networks.Plain", RECIPE.replace("iterations: 2", "iterations: 300000"))
    Path("brief.yaml").write_text(f"extends: cpu\nmax_pixels: {3 * 2 * 16**2}")
    cli("train", "mine", "--data", "own", "--scale", "brief.yaml", "--set", "recipe.learning_rate=0.1", "-o", "run")
    assert len(read_csv(Path("run/log.csv"))) == 3


def test_a_multiple_pads_by_reflection_and_changes_nothing_else():
    network = build_network(load_card(write_card("network: own_networks.Blocks", "multiple: 8")))
    (bare := Blocks()).load_state_dict(network.state_dict())
    images, target = torch.rand(2, 2, 3, 13, 3)
    wide_images, wide_target = (
        torch.from_numpy(np.pad(tensor, [(0, 0), (0, 0), (0, 3), (0, 5)], "reflect")) for tensor in (images, target)
    )
    torch.testing.assert_close(network(images), [stage[..., :13, :3] for stage in bare(wide_images)])
    torch.testing.assert_close(network.own_loss(images, target=target), bare.own_loss(wide_images, wide_target))
    twins = copy.deepcopy(network.eval()), pickle.loads(pickle.dumps(network))
    network.up.bias.data += 1
    for twin in twins:
        torch.testing.assert_close(twin(images), bare.eval()(wide_images)[..., :13, :3])


@pytest.mark.parametrize(("side", "stated"), [(8, ""), (8, "multiple: 4"), (32, "")])
def test_a_missing_multiple_stops_training_at_once_with_its_remedy(cli, side, stated):
    small_set()
    lines = "network: own_networks.Blocks", f"arguments: {{side: {side}}}", RECIPE
    [remedy] = re.findall("`(.*)`", cli("train", write_card(*lines, stated), "--data", "own", fails=True))
    assert remedy == f"multiple: {side}" and not Path("runs").exists()
    assert Path(cli("train", write_card(*lines, remedy), "--data", "own").strip()).is_file()


def test_a_later_stages_patch_is_tried_too(cli):
    small_set()
    write_card("extends: zero-dce", "recipe: {iterations: [1000, 1], patch: [16, 8]}")  # Its loss pools 16 x 16.
    assert "fails on training patches of 8 x 8" in cli("train", "mine", "--data", "own", fails=True)
