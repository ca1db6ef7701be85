"""Deals a Dask DataFrame's rows at random among partitions that agree on one schema."""

from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import delayed
from distributed import Client
from sklearn.base import is_classifier

from . import _meanings
from ._base import Training
from ._conditional import ConditionalClassifier
from ._data import Array, Column, Data, Kind, level_column
from ._ensemble import Ensemble
from ._errors import DataError, OptionError
from ._targets import find_classes, unused_name

# Partitions are joined until they hold about this many rows, so that none is left empty.
_FEWEST_ROWS = 200
_TALLIED_ROWS = 1_000_000


@dataclass
class Layout:
    """How to read any partition, whichever levels and classes it happens to have."""

    features: list[str]
    targets: list[str]
    weights: list[str]
    shuffle_key: str
    levels: dict[str, pd.CategoricalDtype]
    classes: list[Array]
    text_kinds: dict[str, Kind]
    """The columns of text that hold numbers or times."""
    conventions: str

    def read(self, part: pd.DataFrame, estimator: Ensemble) -> Training:
        # Rows arrive in any order, and their order decides which are drawn.
        part = part.sort_values(self.shuffle_key, kind="stable")
        part = part.assign(
            **{name: _recode(part[name], dtype) for name, dtype in self.levels.items()}
        )
        y = part[self.targets[0] if len(self.targets) == 1 else self.targets]
        weights = part[self.weights[0]] if self.weights else None
        return estimator._read_training(
            part[self.features], y, weights, self.classes, None, self._interpret
        )

    def _interpret(self, data: Data, units: dict[str, str]) -> Data:
        columns = [
            own._replace(kind=self.text_kinds.get(own.name, own.kind))
            if own.kind == "text"
            else own
            for own in data.columns
        ]
        return _meanings.learn(data._replace(columns=columns, conventions=self.conventions), units)


def deal(
    X: dd.DataFrame, y: Any, sample_weight: Any, estimator: Ensemble, seed: int, client: Client
) -> tuple[list[Any], Layout]:
    """Delayed partitions, each a random sample of the rows however `X` was sorted."""
    if not all(isinstance(name, str) for name in X.columns):
        raise DataError(
            "the columns of a Dask DataFrame need text names\n  use X.rename(columns=str)"
        )
    table, targets = _attach(X, y, "y")
    weights: list[str] = []
    if sample_weight is not None:
        table, weights = _attach(table, sample_weight, "sample_weight")
    features = [name for name in X.columns if name not in targets + weights]
    nominal = [name for name in features if _has_levels(table.dtypes[name])]
    labelled = targets if is_classifier(estimator) else []

    is_ordinal = isinstance(estimator, ConditionalClassifier)
    ordinal = [
        name for name in labelled if is_ordinal and getattr(table.dtypes[name], "ordered", False)
    ]
    nominal += ordinal

    numbers = [name for name in targets if name not in labelled]
    texts = [name for name in features + numbers if _is_text(table.dtypes[name])]

    tasks = [delayed(_survey)(part, nominal, labelled, texts) for part in table.to_delayed()]
    sizes, dtypes, labels, counts = zip(*client.gather(client.compute(tasks)), strict=True)
    tallies = [_tally(name, [own[name] for own in counts], name in numbers) for name in texts]
    text_kinds, conventions = _meanings.survey(tallies)
    nominal = [name for name in nominal if name not in text_kinds]
    levels = {name: _agree(name, [own[name] for own in dtypes]) for name in nominal}
    classes = [find_classes(np.concatenate([own[name] for own in labels])) for name in labelled]
    if ordinal:
        classes = [np.asarray(levels[name].categories) for name in ordinal]
    count = max(1, min(table.npartitions, sum(sizes) // _FEWEST_ROWS))
    if estimator.n_estimators < count:
        raise OptionError(
            f"`n_estimators`: {estimator.n_estimators} trees would leave some of the {count} "
            "partitions unused\n  raise it, or call X.repartition with fewer partitions"
        )

    key = unused_name("shuffle_key", set(table.columns))
    meta = table._meta.assign(**{key: np.int64(0)})
    keyed = table.map_partitions(_add_key, key, seed, meta=meta)
    parts = keyed.shuffle(on=key, npartitions=count, ignore_index=True).to_delayed()
    return parts, Layout(features, targets, weights, key, levels, classes, text_kinds, conventions)


def _attach(table: dd.DataFrame, values: Any, role: str) -> tuple[dd.DataFrame, list[str]]:
    """The table with `values` among its columns, and their names."""
    if isinstance(values, dd.Series):
        name = unused_name(
            values.name if isinstance(values.name, str) else role, set(table.columns)
        )
        return table.assign(**{name: values}), [name]
    names = values if isinstance(values, list) and values else [values]
    if not all(isinstance(name, str) and name in table.columns for name in names):
        raise DataError(
            f"{role} must name columns of X, or be a Dask Series\n  X has {list(table.columns)}"
        )
    return table, names


def _has_levels(dtype: Any) -> bool:
    types = pd.api.types
    is_categorical = isinstance(dtype, pd.CategoricalDtype)
    return bool(is_categorical or types.is_string_dtype(dtype) or types.is_bool_dtype(dtype))


def _is_text(dtype: Any) -> bool:
    return bool(pd.api.types.is_string_dtype(dtype) and not isinstance(dtype, pd.CategoricalDtype))


def _survey(
    part: pd.DataFrame, nominal: list[str], labelled: list[str], texts: list[str]
) -> tuple[int, dict[str, Any], dict[str, Array], dict[str, pd.Series]]:
    dtypes = {name: part[name].astype("category").dtype for name in nominal}
    labels = {name: np.asarray(part[name].dropna().unique()) for name in labelled}
    return len(part), dtypes, labels, {name: part[name].value_counts() for name in texts}


def _tally(name: str, counts: list[pd.Series], holds_numbers: bool) -> Column:
    """A stand-in for a whole column of text, with each of its texts about as common as it is."""
    total = pd.concat(counts).groupby(level=0).sum()
    repeats = np.ceil(total.to_numpy(float) * min(1, _TALLIED_ROWS / max(1, total.sum())))
    codes = np.repeat(np.arange(len(total)), repeats.astype(np.intp))
    return level_column(name, "number_text" if holds_numbers else "text", codes, total.index)


def _agree(name: str, dtypes: list[pd.CategoricalDtype]) -> pd.CategoricalDtype:
    """The levels that every partition declares, or else all that occur, sorted."""
    dtypes = [dtype for dtype in dtypes if len(dtype.categories)] or dtypes
    if all(dtype.categories.equals(dtypes[0].categories) for dtype in dtypes):
        return dtypes[0]
    if any(dtype.ordered for dtype in dtypes):
        raise DataError(
            f'column "{name}": its order differs between partitions\n  give it one CategoricalDtype'
        )
    return pd.CategoricalDtype(sorted({level for dtype in dtypes for level in dtype.categories}))


def _recode(column: pd.Series, dtype: pd.CategoricalDtype) -> pd.Series:
    # `astype(dtype)` would keep the order of a column that has the same set of levels.
    return column.astype("category").cat.set_categories(dtype.categories, ordered=dtype.ordered)


def _add_key(part: pd.DataFrame, key: str, seed: int, partition_info: Any = None) -> pd.DataFrame:
    random = np.random.default_rng([seed, partition_info["number"]])
    return part.assign(**{key: random.integers(2**62, size=len(part))})
