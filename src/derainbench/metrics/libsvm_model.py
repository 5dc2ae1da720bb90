"""A model in LIBSVM's text format, with its scaling file.

It runs on the LIBSVM that scikit-learn bundles, since the official binding has to be compiled on Linux.
"""

from pathlib import Path

import numpy as np
from sklearn.svm import _libsvm

from derainbench.support.errors import UserError

_TYPES = ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"]


class LibsvmModel:
    def __init__(self, model: Path, ranges: Path) -> None:
        try:
            _, self._lowest, self._highest = np.loadtxt(ranges, skiprows=2, ndmin=2).T
            head, _, body = model.read_text().partition("\nSV\n")
            header = {key: values for key, *values in map(str.split, head.splitlines())}
            lines = [line.split() for line in body.splitlines() if line.strip()]
            weights = int(header["nr_class"][0]) - 1
            vectors = np.zeros((len(lines), len(self._lowest)))
            for vector, line in zip(vectors, lines, strict=True):
                for index, value in (entry.split(":") for entry in line[weights:]):
                    vector[int(index) - 1] = float(value)
            if len(lines) != int(header["total_sv"][0]):
                raise ValueError("support vectors are missing")
            self._options = {"svm_type": _TYPES.index(header["svm_type"][0]), "gamma": float(header["gamma"][0])}
            self._arrays = (
                np.arange(len(lines), dtype=np.int32),
                vectors,
                np.array(header.get("nr_sv", [len(lines)] * 2), np.int32),
                np.ascontiguousarray(np.array([line[:weights] for line in lines], float).T),
                -np.array(header["rho"], float),
                *(np.array(header.get(key, []) if weights > 1 else [], float) for key in ("probA", "probB")),
            )
        except (ValueError, KeyError, IndexError) as error:
            raise UserError(f"{model} or {ranges} is damaged: {error}") from error

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return (2 * (features - self._lowest) / (self._highest - self._lowest) - 1)[None]

    def predict(self, features: np.ndarray) -> float:
        return float(_libsvm.predict(self._scaled(features), *self._arrays, **self._options)[0])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(_libsvm.predict_proba(self._scaled(features), *self._arrays, **self._options)[0])
