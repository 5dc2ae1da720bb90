"""Evaluates a model with a Gaussian kernel, from LIBSVM's text format and its scaling file.

LIBSVM's own binding has to be compiled on Linux, and scikit-learn offers no public way to load such a model.
"""

import itertools
from pathlib import Path

import numpy as np
from scipy.special import expit

from derainbench.support.errors import UserError

_LEAST_PROBABILITY = 1e-7


class LibsvmModel:
    def __init__(self, model: Path, ranges: Path) -> None:
        try:
            _, self._lowest, self._highest = np.loadtxt(ranges, skiprows=2, ndmin=2).T
            head, _, body = model.read_text().partition("\nSV\n")
            header = {key: values for key, *values in map(str.split, head.splitlines())}
            lines = [line.split() for line in body.splitlines() if line.strip()]
            if len(lines) != int(header["total_sv"][0]):
                raise ValueError("support vectors are missing")
            columns = int(header["nr_class"][0]) - 1
            self._coefficients = np.array([line[:columns] for line in lines], float)
            self._vectors = np.zeros((len(lines), len(self._lowest)))
            for vector, line in zip(self._vectors, lines, strict=True):
                for index, value in (entry.split(":") for entry in line[columns:]):
                    vector[int(index) - 1] = float(value)
            self._gamma, self._offsets = float(header["gamma"][0]), np.array(header["rho"], float)
            # Only a classifier uses these.
            self._class_sizes = np.array(header.get("nr_sv", []), int)
            self._slopes, self._intercepts = (np.array(header.get(key, []), float) for key in ("probA", "probB"))
        except (ValueError, KeyError, IndexError) as error:
            raise UserError(f"{model} or {ranges} is damaged: {error}") from error

    def predict(self, features: np.ndarray) -> float:
        """Of a regressor."""
        return float(self._terms(features).sum() - self._offsets[0])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """Of a classifier's classes, in their stored order."""
        by_class = np.split(self._terms(features), self._class_sizes.cumsum()[:-1])
        wins = np.zeros((len(by_class), len(by_class)))
        for pair, (i, j) in enumerate(itertools.combinations(range(len(by_class)), 2)):
            decision = by_class[i][:, j - 1].sum() + by_class[j][:, i].sum() - self._offsets[pair]
            chance = expit(-(self._slopes[pair] * decision + self._intercepts[pair]))
            wins[i, j] = np.clip(chance, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            wins[j, i] = 1 - wins[i, j]
        return _coupled(wins)

    def _terms(self, features: np.ndarray) -> np.ndarray:
        """Each support vector's coefficients, times its kernel's value."""
        scaled = 2 * (features - self._lowest) / (self._highest - self._lowest) - 1
        return self._coefficients * np.exp(-self._gamma * ((self._vectors - scaled) ** 2).sum(axis=1, keepdims=True))


def _coupled(wins: np.ndarray) -> np.ndarray:
    """The second method of Wu, Lin and Weng (2004). It stops where LIBSVM does: the exact solution moves BIQI."""
    count = len(wins)
    form = np.diag((wins**2).sum(axis=0)) - wins * wins.T
    shares = np.full(count, 1 / count)
    for _ in range(100):
        if np.abs(form @ shares - shares @ form @ shares).max() < 0.005 / count:
            break
        for i in range(count):
            shares[i] += (shares @ form @ shares - form[i] @ shares) / form[i, i]
            shares /= shares.sum()
    return shares
