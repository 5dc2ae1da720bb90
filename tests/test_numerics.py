"""Each card's first losses, which stand for the arithmetic that no digest covers.

If they move although the run's digest has not, a kernel has changed results: mend it, or raise NUMERICS_VERSION.
After that, or after a change that renames the run anyway, write them anew: python tests/test_numerics.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from network_cases import NARROWED
from pictures import save, scene

from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.methods.library import CardLibrary
from derainbench.support.numerics import NUMERICS_VERSION
from derainbench.training.loading import temporary_pairs
from derainbench.training.steps import Learner

RECORD = Path(__file__).with_name("first_losses.json")
SHALLOW = {"width": 8, "blocks": [1, 0, 0, 1, 0, 0, 1]}
NARROW = {
    "freqmamba": SHALLOW,
    "mambair": SHALLOW,
    "gsderainnet": {"depth": 4},
    "derainnet": {"width": 16},
    **NARROWED,
}
LIBRARY = CardLibrary()
TRAINABLE = [name for name in LIBRARY.names if LIBRARY.card(name).recipe]


def first_losses(name, folder):
    brief = {"iterations": 1000, "patch": 32, "batch": 2, "warm_up": 0}
    overrides = {method: {"arguments": arguments} for method, arguments in NARROW.items()}
    card = LIBRARY.card(name, overrides | {name: overrides.get(name, {}) | {"recipe": brief}})
    if card.missing_package:
        return None
    pairs = []
    for seed in range(2):
        noisy = scene(seed) + np.random.default_rng(seed).integers(0, 30, (40, 48, 3), np.uint8)
        pairs.append(Pair(str(seed), save(folder / f"{seed}.png", noisy), save(folder / f"t{seed}.png", scene(seed))))
    learner = Learner(card, card.recipe, 0, torch.device("cpu"))
    with temporary_pairs(Split("two", "train", "rain", folder, tuple(pairs))) as decoded:
        return [learner.step(iteration, learner.sampler(decoded)) for iteration in range(3)]


@pytest.mark.parametrize("name", TRAINABLE)
def test_the_first_losses_are_those_of_this_numerics_version(name, tmp_path):
    recorded = json.loads(RECORD.read_text())
    assert recorded["numerics_version"] == NUMERICS_VERSION
    if (found := first_losses(name, tmp_path)) is None:
        pytest.skip("needs an optional package")
    assert found[0] == pytest.approx(recorded["losses"][name][0], rel=5e-5)
    # Rounding may flip a ReLU. Adam then moves a few weights the other way, which shifts a loss by about 1e-4.
    assert found == pytest.approx(recorded["losses"][name], rel=5e-4)


if __name__ == "__main__":
    torch.set_num_threads(1)
    earlier = json.loads(RECORD.read_text())["losses"]
    with tempfile.TemporaryDirectory() as scratch:
        losses = {name: first_losses(name, Path(scratch)) or earlier.get(name) for name in TRAINABLE}
    RECORD.write_text(json.dumps({"numerics_version": NUMERICS_VERSION, "losses": losses}, indent=1) + "\n")
