"""Every release must open the files in `stored`, and give the answers stored beside them.

They are never rewritten; a new format adds a folder.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import is_older
from numpy.testing import assert_allclose

import shulin

STORED = Path(__file__).with_name("stored")
FILES = [path for path in sorted(STORED.glob("*/*")) if path.suffix in (".shulin", ".pickle")]


def answers(model, cars):
    """Between them these read the trees, the samples, the responses and the calibration."""
    X = cars[list(model.feature_names_in_)]
    found = {"values": getattr(model, "predict_proba", model.predict)(X)}
    if hasattr(model, "estimators_"):
        found["out_of_bag_proximity"] = model.proximity(X, oob=True).sum(axis=1)
    if hasattr(model, "predict_median"):
        found["survival"] = model.predict_survival_function(X, [12_000, 20_000])
    if hasattr(model, "predict_quantiles"):
        found["quantiles"] = model.predict_quantiles(X, [0.2, 0.8])
    if hasattr(model, "predict_interval"):
        found["intervals"] = model.predict_interval(X, 0.8)
    if hasattr(model, "predict_set"):
        found["sets"] = model.predict_set(X, 0.8)
    if (order := getattr(model, "_class_order", None)) is not None:
        # The answers are stored in the model's own order of the classes.
        found |= {name: found[name][:, order[1].argsort()] for name in ("values", "sets")}
    return {name: np.asarray(own, float)[::6] for name, own in found.items()}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_stored_model(path, cars):
    if path.suffix == ".pickle" and is_older("numpy", "2"):
        pytest.skip("NumPy 1 cannot open the arrays that NumPy 2 pickled")
    model = shulin.load(path) if path.suffix == ".shulin" else pickle.loads(path.read_bytes())
    expected = json.loads(path.with_name("answers.json").read_text("utf-8"))[path.stem]
    found = answers(model, cars)
    assert type(model).__name__ == path.stem.split("-")[0]
    for name, values in expected.items():
        assert_allclose(found[name], values, rtol=1e-12, err_msg=name)
