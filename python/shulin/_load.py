"""From a model file to a fitted estimator."""

import json
from os import PathLike
from typing import Any

import numpy as np

from . import _conditional, _forests, _log_rank, _trees
from ._base import Estimator
from ._data import Array, label_text
from ._native import Forest
from ._options import to_params

_ESTIMATORS: dict[str, type[Estimator]] = {
    name: estimator
    for name, estimator in (
        vars(_trees) | vars(_forests) | vars(_conditional) | vars(_log_rank)
    ).items()
    if isinstance(estimator, type)
    and issubclass(estimator, Estimator)
    and "__init__" in vars(estimator)
}
# How the names of each algorithm's forests and single trees begin.
_FAMILIES = {
    "cart": ("RandomForest", "DecisionTree"),
    "extra": ("ExtraTrees", "ExtraTree"),
    "id3": ("ID3Forest", "ID3"),
    "c45": ("C45Forest", "C45"),
    "conditional": ("ConditionalForest", "ConditionalTree"),
}
_FOR_SURVIVAL = {
    False: ("RandomSurvivalForest", "SurvivalTree"),
    True: ("ConditionalSurvivalForest", "ConditionalSurvivalTree"),
}


def load(path: str | PathLike[str]) -> Any:
    """Reads a model saved by an estimator's `save` or by the command. No code in it is run."""
    forest, notes = Forest.load(path)
    model, saved = json.loads(forest.describe()), json.loads(notes).get("python", {})
    options, targets = model["options"], model["targets"]
    levels = [target["levels"] for target in targets if target["levels"] is not None]
    classes = list(map(_labels, levels, saved.get("labels", [None] * len(levels))))

    is_extra = options["algorithm"] == "extra"
    is_tree = options["single_tree"] and forest.trees == 1
    name = _FAMILIES[options["algorithm"]][is_tree] + ("Classifier" if classes else "Regressor")
    if model["task"] == "survival":
        name = _FOR_SURVIVAL[options["algorithm"] == "conditional"][is_tree]
    estimator = _ESTIMATORS.get(saved.get("estimator"), _ESTIMATORS[name])
    by_text = [
        dict(zip(texts, own.tolist(), strict=True))
        for texts, own in zip(levels, classes, strict=True)
    ]
    params: dict[str, Any] = to_params(options, model["plan"], by_text) | {
        "splitter": "random" if is_extra else "best"
    }
    if params["monotonic_cst"] and classes and classes[0][0] > classes[0][-1]:
        # A constraint is on the chance of the second class, and sorting swaps the two.
        params["monotonic_cst"] = {name: -sign for name, sign in params["monotonic_cst"].items()}
    fitted = estimator(
        **{name: params[name] for name in estimator._parameter_names() if name in params}
    )
    features = forest.feature_names
    fitted._install(
        forest, len(features), features if model["named"] else None, len(targets), classes
    )
    return fitted


def _labels(texts: list[str], dtype: str | None) -> Array:
    """Classes of the type that they were saved with, or else the type that pandas would read."""
    if dtype in (None, "|b1") and {text.lower() for text in texts} <= {"false", "true"}:
        return np.array([text.lower() == "true" for text in texts])
    if dtype is not None and np.dtype(dtype).kind == "S":
        return np.array([text.encode("latin-1") for text in texts])
    if dtype is not None:
        return np.array(texts, dtype=object).astype(dtype)
    for number in (int, float):
        try:
            labels = [number(text) for text in texts]
        except ValueError:
            continue
        if list(map(label_text, labels)) == texts:
            return np.array(labels)
    return np.array(texts, dtype=object)
