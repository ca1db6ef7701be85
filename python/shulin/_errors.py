"""Exceptions and warnings. Their wording is the engine's, with options spelled as parameters."""

import re
import sys
import warnings
from types import FrameType

# The engine's options, and the parameters that set them as they are.
PARAMETERS = {
    "trees": "n_estimators",
    "mtry": "max_features",
    "min_leaf": "min_samples_leaf",
    "min_split": "min_samples_split",
    "min_leaf_weight": "min_weight_fraction_leaf",
    "min_gain": "min_impurity_decrease",
    "max_depth": "max_depth",
    "max_leaves": "max_leaf_nodes",
    "ccp_alpha": "ccp_alpha",
    "replace": "bootstrap",
    "sample_size": "max_samples",
    "criterion": "criterion",
} | {
    name: name
    for name in (
        "cp",
        "leaf_cost",
        "cost",
        "confidence",
        "raising",
        "folds",
        "holdout",
        "alpha",
        "correction",
        "min_share",
        "frequency_weights",
    )
}
_SPELLINGS = PARAMETERS | {
    "monotone": "monotonic_cst",
    "seed": "random_state",
    "threads": "n_jobs",
    "weight": "sample_weight",
    "repeats": "n_repeats",
    "refits": "n_refits",
    "neighbours": "n_neighbors",
    "mds": "n_components",
    "quantiles": "q",
    "interval": "level",
}


class ShulinError(ValueError):
    """The base of shulin's exceptions."""


class DataError(ShulinError):
    """The data cannot be used as asked."""


class TooLargeError(DataError, MemoryError):
    """There is not enough memory for the work, or its result would pass a limit on its size."""


class OptionError(ShulinError, TypeError):
    """A parameter has an impossible value or type."""


class ModelError(ShulinError):
    """A model cannot be loaded or exported."""


class ShulinWarning(UserWarning):
    """The base of shulin's warnings."""


class DataWarning(ShulinWarning):
    """A column is probably not what it was taken for."""


class UnseenLevelWarning(ShulinWarning):
    """New data has levels that training did not; they are treated as missing."""


class OutOfBagWarning(ShulinWarning):
    """Some rows were in every tree's sample, and have no out-of-bag prediction."""


def _respell(text: str) -> str:
    return re.sub(r"`(\w+)`", lambda name: f"`{_SPELLINGS.get(name[1], name[1])}`", text)


def make_error(name: str, text: str) -> ShulinError:
    classes = {
        error.__name__: error for error in (DataError, TooLargeError, OptionError, ModelError)
    }
    return classes[name](_respell(text))


def warn_of(engine_warnings: list[tuple[str, str]]) -> None:
    categories = {"unseen_levels": UnseenLevelWarning, "never_out_of_bag": OutOfBagWarning}
    for kind, text in engine_warnings:
        warn_caller(advice(text), categories.get(kind, DataWarning))


def advice(warning: str) -> str:
    return _respell(warning).replace("`ignore`", "`X.drop`")


def warn_caller(text: str, category: type[Warning]) -> None:
    """Warns at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)
