"""Targets and row weights, as columns beside the features."""

import numbers
from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_into_series
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ._data import Array, Column, Kind, label_text, level_column, number_column
from ._errors import DataError, warn_caller
from ._frames import as_frame, column_names, is_frame


def target_matrix(y: Any, *, warn_of_column: bool) -> Array:
    """`y` with one column per target."""
    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    if sparse.issparse(y):
        raise DataError("y cannot be a sparse matrix\n  pass y.toarray()")
    if isinstance(y, np.ma.MaskedArray) and np.ma.is_masked(y):
        y = np.where(np.ma.getmaskarray(y), None, y.data)  # type: ignore[call-overload]
    matrix = np.asarray(as_frame(y).to_numpy() if is_frame(y) else y)
    if matrix.dtype.names:
        raise DataError(
            "y has fields, as survival times do, and this estimator takes none\n"
            "  use RandomSurvivalForest, SurvivalTree, or a ConditionalSurvival estimator"
        )
    if matrix.dtype.kind == "c":
        raise DataError("Complex data not supported in y")
    if matrix.ndim not in (1, 2):
        raise DataError(f"y has {matrix.ndim} dimensions\n  give it one column per target")
    if warn_of_column and matrix.shape[1:] == (1,):
        warn_caller(
            "A column-vector y was passed when a 1d array was expected. Please change the shape "
            "of y to (n_samples,), for example using ravel().",
            DataConversionWarning,
        )
    return matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix


def target_names(y: Any, count: int, taken: Iterable[str]) -> list[str]:
    """The names that `y` came with, so that the command finds those columns in a file."""
    if is_frame(y):
        names = column_names(y)
    else:
        names = [nw.from_native(y, series_only=True).name] if is_into_series(y) else [None]
    if not all(isinstance(name, str) and name for name in names):
        names = ["y"] if count == 1 else [f"y{position}" for position in range(count)]
    taken = set(taken)
    return [unused_name(name, taken) for name in names]


def unused_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def is_missing(label: Any) -> bool:
    # pandas' NA refuses to be compared, and NaN and NaT differ from themselves.
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def find_classes(labels: Array) -> Array:
    """The sorted classes, as scikit-learn's metrics expect the columns of `predict_proba`."""
    if labels.dtype == object:
        present = [label for label in set(labels.tolist()) if not is_missing(label)]
        if not all(isinstance(label, str) for label in present):
            if any(isinstance(label, str) for label in present):
                raise DataError("y mixes text with other types\n  convert it with astype(str)")
            return find_classes(np.array(present))
        return np.array(sorted(present), dtype=object)
    classes: Array = np.unique(labels)
    classes = np.compress(classes == classes, classes)
    if classes.dtype.kind == "f" and not np.all(
        np.isfinite(classes) & (classes == classes.round())
    ):
        raise DataError(
            "Unknown label type: continuous. y has fractions or infinity, which cannot be classes\n"
            "  use a regressor, or convert y to labels"
        )
    return classes


def declared_order(y: Any) -> Array | None:
    """The classes of one ordered categorical target, from lowest to highest."""
    if is_frame(y) and len(names := column_names(y)) == 1:
        y = y[names[0]]
    if getattr(getattr(y, "dtype", None), "ordered", False):
        return np.asarray(y.dtype.categories)
    if is_into_series(y) and nw.is_ordered_categorical(
        series := nw.from_native(y, series_only=True)
    ):
        levels: Array = series.cat.get_categories().to_numpy()
        return levels if levels.dtype.kind in "biuf" else levels.astype(object)
    return None


def class_column(name: str, labels: Array, classes: Array) -> Column:
    if labels.dtype == object or labels.dtype.kind != classes.dtype.kind:
        positions = {label: position for position, label in enumerate(classes.tolist())}
        codes = np.array([positions.get(label, -1) for label in labels.tolist()], dtype=np.intp)
    else:
        codes = np.searchsorted(classes, labels)
        if len(classes):
            codes[classes.take(codes, mode="clip") != labels] = -1
    for label in labels[codes < 0]:
        if not is_missing(label):
            raise DataError(f"the forest was not grown with the class {label}\n  fit a new forest")
    return level_column(name, "classes", codes, classes)


def number_target(name: str, values: Array) -> Column:
    """Text in it is left for the reader, which knows amounts such as "$5,000"."""
    if values.dtype.kind != "U" and not (values.dtype == object and str in set(map(type, values))):
        return numeric_column(name, values)
    return text_column(name, values, "number_text")


def text_column(name: str, values: Array, kind: Kind = "text") -> Column:
    texts = ["" if is_missing(value) else label_text(value) for value in values.tolist()]
    levels, codes = np.unique(np.array(texts, object), return_inverse=True)
    return level_column(name, kind, codes, levels)


def numeric_column(name: str, values: Array) -> Column:
    if values.dtype.kind in "mM":
        raise DataError(f'column "{name}": it holds dates or durations\n  convert it to numbers')
    try:
        if values.dtype == object:
            values = np.array([np.nan if is_missing(value) else float(value) for value in values])
        return number_column(name, values)
    except (TypeError, ValueError) as cause:
        raise DataError(f'column "{name}": {cause}\n  it must hold only numbers') from cause


def weight_column(name: str, sample_weight: Any, rows: int) -> Column:
    is_scalar = isinstance(sample_weight, numbers.Real)
    weights = np.full(rows, sample_weight) if is_scalar else np.asarray(sample_weight)
    if weights.shape != (rows,):
        raise DataError(
            f"sample_weight has shape {weights.shape}, but X has {rows} rows\n"
            "  give it one number per row"
        )
    return numeric_column(name, weights)
