"""Scores that need no ground truth, with the fitted models of the data folder."""

import numpy as np

from derainbench.datasets.assets import assets
from derainbench.datasets.obtaining import import_command
from derainbench.metrics import biqi as index
from derainbench.support.errors import UserError
from derainbench.support.locations import data_folder


def biqi(pixels: np.ndarray) -> float:
    models = assets()["biqi"]
    folder = data_folder() / models.folder
    if not models.is_imported:
        raise UserError(f"BIQI's fitted models are not in {folder}. Run: {import_command('biqi')}")
    return index.biqi(pixels, folder)
