"""BIQI against the values of its authors' release."""

import hashlib
import json

import numpy as np
import pytest
from shared_files import shared

from derainbench.datasets.demo import bundled_photo
from derainbench.metrics.biqi import biqi
from derainbench.metrics.libsvm_model import LibsvmModel


def reference_cases():
    return json.loads(shared("biqi/reference.json").read_text())["cases"]


def test_the_fitted_models_give_each_reference_value():
    folder = shared("biqi")
    kinds = "", "_jp2k", "_wn", "_blur", "_ff"
    classifier, *regressors = (LibsvmModel(folder / f"model_89{kind}", folder / f"range2{kind}") for kind in kinds)
    for case in reference_cases():
        features, (jpeg2000, _, *others) = np.array(case["features"]), case["distortion_scores"]
        assert classifier.probabilities(features) == pytest.approx(case["probabilities"], abs=2e-5)
        assert [model.predict(features) for model in regressors] == pytest.approx([jpeg2000, *others], abs=0.001)


def test_a_photo_gets_its_reference_score():
    scores = {case["sha256"]: case["score"] for case in reference_cases()}
    photo = bundled_photo("astronaut.png")
    assert biqi(photo, shared("biqi")) == pytest.approx(scores[hashlib.sha256(photo.tobytes()).hexdigest()], abs=0.001)
