"""Plans a scale as if every public data set were imported."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from derainbench.datasets.catalogue import catalogue
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import MANIFEST, manifest_of
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Training
from derainbench.support.files import write_json
from derainbench.support.locations import data_folder
from derainbench.training.runs import Run

_SIDE = 32


@contextmanager
def planned_runs(scale: str) -> Iterator[list[Run]]:
    """In the order of the cards, the papers' own first. Their images are noise, and last as long as the block."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        _write_public_sets(data)
        for entry in data_folder().absolute().glob("*"):  # A user's cards and tables may need their weights and sets.
            if entry.name not in catalogue():
                (data / entry.name).symlink_to(entry)
        with patch.dict(os.environ, DERAINBENCH_DATA=str(data)):
            plan = Plan({"scale": scale, "require_data": False, "results": Path(scratch, "results")})
            runs, names = [job.spec for job in plan.jobs if isinstance(job, Training)], list(plan.methods)
            yield sorted(runs, key=lambda run: names.index(run.card.name))


def _write_public_sets(data: Path) -> None:
    noise = np.random.default_rng(0)

    def pair(path: Path) -> Pair:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise.integers(0, 256, (_SIDE, 2 * _SIDE, 3), np.uint8)).save(path)
        return Pair(path.stem, path, left="input")

    for name, entry in catalogue().items():
        # One scene to train on, and one to hold out.
        splits = {split: [pair(data / name / split / f"{scene}.png") for scene in "ab"] for split in entry.splits}
        write_json(data / name / MANIFEST, manifest_of(data / name, entry.task, splits))
