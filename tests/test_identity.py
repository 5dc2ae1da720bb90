"""What renames a run and what does not, on a copy of the source."""

import ast
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from pictures import own_set
from processes import run

from derainbench.methods.library import CardLibrary, load_card
from derainbench.support.locations import PROJECT

SOURCE = Path("copy/src/derainbench")
PROGRAM = """
import json, sys
from derainbench.datasets.selection import select
from derainbench.datasets.store import open_dataset
from derainbench.methods.library import CardLibrary
from derainbench.training.runs import Run
library, data = CardLibrary(), select(open_dataset("own").split("train"), [])
print(json.dumps({card.name: Run(card, data).digest for card in map(library.card, library.names) if card.recipe}))
assert "torch" not in sys.modules
"""
MINE = {
    "network": "my_network.Mine",
    "recipe": {"loss": {"rmse": 1}, "iterations": 9, "patch": 8, "batch": 1, "learning_rate": 0.1, "optimiser": "soap"},
    "variants": {
        "wide": {"arguments": {"width": 9}},
        "averaged": {"recipe": {"ema": 0.9}},
        "frozen": {"recipe": {"rate_factors": {"*.bias": 0}}},
        "best": {"recipe": {"keep": "best", "schedule": "linear"}},
        "padded": {"multiple": 8},
        "tuned": {"init": "start.pth"},
    },
}
OWN = {"mine", *(f"mine-{variant}" for variant in MINE["variants"])}
NETWORK = """
from torch import nn
from my_blocks import block

class Mine(nn.Module):
    def __init__(self, *, width=4):
        super().__init__()
        print("building")
        self.body = block(width)

if __name__ == "__main__":
    Mine(width=1)
"""


def digests():
    paths = {"PYTHONPATH": os.pathsep.join(["copy/src", "library"]), "PYTHONDONTWRITEBYTECODE": "1"}
    return json.loads(run(sys.executable, "-c", PROGRAM, env=os.environ | paths))


@pytest.fixture(scope="module")
def first_digests():
    return {}


@pytest.fixture
def renamed(first_digests):
    """Makes the copy. Gives the runs that have been renamed since it was last called."""
    for name in ("src", "models", "baselines"):
        shutil.copytree(PROJECT / name, Path("copy", name), ignore=shutil.ignore_patterns("__pycache__", "weights"))
    own_set("own", "train", range(3))
    files = {"models/mine.yaml": json.dumps(MINE), "models/start.pth": "numbers", "library/my_network.py": NETWORK}
    for name, text in (files | {"library/my_blocks.py": "def block(width):\n    return 2 * width\n"}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    first_digests |= first_digests or digests()
    history = [first_digests]

    def since_last_time():
        history.append(digests())
        return {name for name, digest in history[-1].items() if digest != history[-2][name]}

    return since_last_time


def edit(path, old, new):
    path = Path(path) if Path(path).exists() else SOURCE / path
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def family(name, runs):
    return {run for run in runs if run.startswith(name) and run != f"{name}-released"}


def test_rewording_every_message_and_changing_every_annotation(renamed):
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            for part in ast.walk(node) if isinstance(node, ast.Raise) else ():
                if isinstance(part, ast.Constant) and isinstance(part.value, str) and " " in part.value:
                    part.value += "reworded "
            if isinstance(node, ast.FunctionDef):
                node.returns = ast.Constant("Other")
                for argument in node.args.args:
                    argument.annotation = ast.Constant("Other")
        path.write_text(ast.unparse(tree))
    edit("networks/gsderainnet.py", "class Layer(nn.Module):", "class Layer(nn.Module):\n    rectified: bool")
    edit("library/my_network.py", "self.body =", "self.body: nn.Module =")
    edit("library/my_network.py", 'print("building")', 'if width < 1:\n            raise ValueError("too narrow")')
    edit("library/my_network.py", "Mine(width=1)", "Mine(width=2)")
    assert renamed() == set()


def test_kernels_files_labels_and_new_options(renamed):
    for path in [*SOURCE.glob("ops/**/*.py"), *SOURCE.glob("scan/*.py")]:
        path.write_text(re.sub(r"\breturn (?=\w)", "return 0 + ", path.read_text()))
    edit("training/stored_images.py", "_STRIP = 64", "_STRIP = 32")
    edit("training/loading.py", "_FILTERED_SIDE = 1024", "_FILTERED_SIDE = 512")
    edit("training/prefetching.py", "ThreadPoolExecutor(1)", "ThreadPoolExecutor(max_workers=1)")
    edit("training/losses.py", '    "l1": ', '    "huber": functional.huber_loss,\n    "l1": ')
    edit("training/optimisers.py", '    "sgd": ', '    "rmsprop": optim.RMSprop,\n    "sgd": ')
    edit("methods/recipes.py", "    ema: ", "    noise: float | None = None\n    ema: ")
    for old, new in (("title: PReNet", "title: Other"), ("on: RainTrainL", "on: other"), ("tile: 768", "tile: 99")):
        edit("copy/baselines/prenet.yaml", old, new)
    edit("models/mine.yaml", '"iterations"', '"validate_every": 2, "iterations"')
    assert renamed() == {"mine-best"}  # Only there does validation choose the weights.


def test_moving_files_and_classes(renamed):
    (SOURCE / "training/losses.py").rename(SOURCE / "training/terms.py")
    edit("training/steps.py", "training.losses", "training.terms")
    (SOURCE / "networks/baselines/prenet.py").rename(SOURCE / "networks/progressive.py")
    edit("copy/baselines/prenet.yaml", "baselines.prenet", "progressive")
    text = (path := SOURCE / "networks/gsderainnet.py").read_text()
    imports, network, layer = re.split(r"(?m)^(?=class )", text)
    path.with_name("single_layer.py").write_text(imports + layer)
    path.with_name("moved.py").write_text(f"{imports}from derainbench.networks.single_layer import Layer\n{network}")
    path.write_text("from derainbench.networks.moved import GSDerainNet\n")
    Path("library/my_network.py").rename("elsewhere.py")
    Path("library/my_blocks.py").rename("parts.py")
    edit("elsewhere.py", "my_blocks", "parts")
    edit("models/mine.yaml", "my_network", "elsewhere")
    assert renamed() == set()


def test_a_default_renames_exactly_those_that_use_it(renamed, first_digests):
    edit("methods/recipes.py", '] = "adam"', '] = "adamw"')
    found = renamed()
    assert {"prenet", "mprnet"} <= found and not found & {"freqmamba", "gsderainnet", "restormer", *OWN}
    edit("methods/recipes.py", "drop_factor: PositiveFloat = 0.1", "drop_factor: PositiveFloat = 0.3")
    found = renamed()
    assert "gsderainnet" in found and not found & {"prenet", "freqmamba", "everyday"}
    edit("networks/freqmamba.py", "prior: bool = True", "prior: bool = False")
    edit("networks/gsderainnet.py", "sigma: float = 10", "sigma: float = 11")  # Of the cards, only DDN leaves it out.
    edit("library/my_network.py", "width=4", "width=5")
    assert renamed() == (family("freqmamba", first_digests) | OWN | {"ddn"}) - {"freqmamba-no-prior", "mine-wide"}


def test_a_part_renames_only_the_runs_that_use_it(renamed):
    edit("training/keeping.py", "10 + iteration", "20 + iteration")
    edit("networks/multiples.py", "whole = pad(images)", "whole = pad(images) + 1")
    edit("training/losses.py", "0.25, 0.4, 0.25", "0.2, 0.5, 0.2")
    Path("models/start.pth").write_text("other numbers")
    padded = {name for name in CardLibrary().names if (card := load_card(name)).multiple and card.recipe}
    assert "mine-padded" in padded and renamed() == padded | {"mine-averaged", "mprnet", "mine-tuned"}
    edit("networks/freqmamba_released.py", "nn.LeakyReLU(0.1)", "nn.LeakyReLU(0.2)")
    assert renamed() == {"freqmamba-released"}
    edit("training/validation.py", "_CROP = 256", "_CROP = 128")
    edit("networks/similarity.py", "9e-4", "8e-4")
    assert renamed() == {"mine-best", "prenet", "brn", "fourmer-low-light", "kind", "kind++", "uretinex-net"}
    edit("training/rate_factors.py", "1.0 - factor", "0.5 - factor")
    assert renamed() == {"mine-frozen"}
    edit("training/soap.py", "_EPSILON = 1e-8", "_EPSILON = 1e-7")
    assert renamed() == OWN
    edit("library/my_blocks.py", "2 * width", "3 * width")
    assert renamed() == OWN


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("training/batches.py", "[self._seed, 1, number]", "[self._seed, 2, number]"),
        ("training/schedule.py", "(iteration + 1)", "(iteration + 2)"),
        ("training/steps.py", "self.optimiser.zero_grad()", "pass"),
    ],
)
def test_the_sampler_the_schedule_and_the_step_rename_every_run(renamed, first_digests, path, old, new):
    edit(path, old, new)
    assert renamed() == set(first_digests)
