"""scikit-learn's parameters, in the spelling of the engine's options. The engine checks them."""

import json
import math
import numbers
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ._data import Array, label_text
from ._errors import PARAMETERS, OptionError, make_error

# Other names for the same criteria.
_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}
_CLASS_WEIGHTS = {"balanced": "balanced", "balanced_subsample": "balanced_per_tree"}
_DIRECTIONS = {1: "increasing", -1: "decreasing"}


def draw_seed(random_state: Any) -> int:
    """An integer is the seed itself, as `--seed` is for the command."""
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def log_base_name(base: Any) -> str:
    if base not in (2, "2", "e", math.e):
        raise OptionError(f'`log_base`: it cannot be {base!r}\n  use 2 or "e"')
    return "2" if base in (2, "2") else "e"


def to_options(
    params: dict[str, Any], features: list[str], classes: list[Array], subsamples: bool
) -> dict[str, Any]:
    """Everything but the seed, the task and the algorithm, which are not plain parameters."""
    options = {option: params[name] for option, name in PARAMETERS.items() if name in params}
    if "criterion" in params:
        options["criterion"] = _CRITERIA.get(str(params["criterion"]), str(params["criterion"]))
    if "prune" in params:
        options["prune"] = str(params["prune"] or "none").replace("-", "_")
        options["log_base"] = log_base_name(params["log_base"])
    if options["mtry"] is None:
        options["mtry"] = "all"
    elif isinstance(options["mtry"], str) and options["mtry"] == "default":
        options["mtry"] = None
    elif isinstance(options["mtry"], numbers.Integral):
        # A pipeline may pass fewer features than were asked for.
        options["mtry"] = min(int(options["mtry"]), len(features))
    if not params.get("bootstrap") and not subsamples:
        for name in ("max_samples", "oob_score"):
            if params.get(name) not in (None, False):
                raise OptionError(f"`{name}` is only available if bootstrap=True")
        options |= {"replace": params.get("bootstrap", False), "sample_size": 1.0}
    if params.get("class_weight") is not None:
        options["class_weight"] = _class_weight(params["class_weight"], classes)
    if params.get("monotonic_cst") is not None:
        options["monotone"] = _constraints(params["monotonic_cst"], features)
    return options


def to_json(options: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        if not isinstance(value, np.generic):
            raise TypeError(value)
        return value.item()

    def encode(name: str, value: Any) -> str:
        try:
            return f'"{name}":{json.dumps(value, allow_nan=False, default=plain)}'
        except (TypeError, ValueError):
            raise make_error("OptionError", f"`{name}`: it cannot be {value!r}") from None

    return "{" + ",".join(encode(*item) for item in options.items()) + "}"


def _class_weight(given: Any, classes: list[Array]) -> Any:
    if isinstance(given, str) and given in _CLASS_WEIGHTS:
        return _CLASS_WEIGHTS[given]
    sets = given if isinstance(given, list) else [given]
    if len(sets) != len(classes) or not all(isinstance(weights, dict) for weights in sets):
        raise OptionError(
            f"`class_weight`: it cannot be {given!r}\n"
            '  use "balanced", "balanced_subsample", or one dict of weights for each target'
        )
    return {"given": list(map(_named_weights, sets, classes))}


def _named_weights(weights: dict[Any, float], classes: Array) -> list[tuple[str, float]]:
    known = [label for label in classes if label in weights]
    # A fold may lack a class. Extra keys are a mistake only if some class is left without one.
    extra = [] if len(known) == len(classes) else [key for key in weights if key not in known]
    return [(label_text(label), weights[label]) for label in known + extra]


def _constraints(given: Any, features: list[str]) -> list[tuple[str, str]]:
    if not isinstance(given, dict):
        if np.shape(given) != (len(features),):
            raise OptionError(
                f"`monotonic_cst` has shape {np.shape(given)} but the input data X has "
                f"{len(features)} features\n  give one value per feature, or a dict by name"
            )
        given = dict(zip(features, given, strict=True))
    if not all(sign in (-1, 0, 1) for sign in given.values()):
        raise OptionError("`monotonic_cst` must be None or an array-like of -1, 0 or 1")
    return [(name, _DIRECTIONS[sign]) for name, sign in given.items() if sign]


def to_params(
    options: dict[str, Any], plan: dict[str, Any], labels: list[dict[str, Any]]
) -> dict[str, Any]:
    """The parameters of a stored model, given each target's classes by their text."""
    params = {
        name: plan.get(option) if options.get(option) is None else options[option]
        for option, name in PARAMETERS.items()
    }
    params["min_samples_split"] = options["min_split"] or (2 if plan["alpha"] is None else 20)
    params["max_samples"] = options["sample_size"] if plan["replace"] or plan["alpha"] else None
    params["prune"] = None if plan["prune"] == "none" else plan["prune"]
    params["log_base"] = 2 if options["log_base"] == "2" else "e"
    params["frequency_weights"] = options.get("frequency_weights", False)
    params["random_state"] = options["seed"]
    if params["max_features"] == "all":
        params["max_features"] = None
    signs = {direction: sign for sign, direction in _DIRECTIONS.items()}
    params["monotonic_cst"] = {name: signs[way] for name, way in options["monotone"]} or None
    if isinstance(weights := options["class_weight"], dict):
        pairs = zip(weights["given"], labels, strict=True)
        sets = [
            {by_text.get(text, text): weight for text, weight in given} for given, by_text in pairs
        ]
        params["class_weight"] = sets[0] if len(sets) == 1 else sets
    else:
        params["class_weight"] = {own: name for name, own in _CLASS_WEIGHTS.items()}.get(weights)
    return params
