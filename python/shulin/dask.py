"""Forests on a Dask cluster. Needs the extra `shulin[dask]`."""

import copy
import warnings
from typing import Any, TypeVar

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import is_dask_collection
from dask.delayed import delayed
from distributed import Client, progress
from sklearn.base import is_classifier

from ._base import Training
from ._ensemble import Ensemble
from ._errors import DataError, OptionError, warn_of
from ._native import Forest
from ._options import draw_seed
from ._partitions import Layout, deal
from ._survival import SurvivalModel

__all__ = ["fit", "predict", "predict_proba"]

AnyForest = TypeVar("AnyForest", bound=Ensemble)

# Several tasks per thread, so that a slow or lost worker holds up little.
_TASKS_PER_THREAD = 2


def fit(
    estimator: AnyForest, X: Any, y: Any, *, client: Client, sample_weight: Any = None
) -> AnyForest:
    """Fits a forest on the cluster of `client`, and returns it as an ordinary fitted estimator.

    If `X` is local, each worker gets all of it and grows a range of trees; the result equals that
    of `estimator.fit`. If `X` is a Dask DataFrame, its rows are dealt at random among its
    partitions, and each partition grows its share of the trees. `y` and `sample_weight` are then
    names of its columns, or Dask Series with its partitions.
    """
    if not isinstance(estimator, Ensemble):
        raise OptionError("only a forest can be spread over workers\n  fit a single tree locally")
    if estimator.warm_start:
        raise OptionError("`warm_start` is not available on a cluster\n  fit all trees at once")
    trees = estimator.n_estimators
    if not isinstance(trees, int | np.integer) or trees < 1:
        raise OptionError("`n_estimators`: it is out of range\n  use 1 or more")
    seed = draw_seed(estimator.random_state)
    template = estimator._unfitted_copy(random_state=seed, verbose=0)

    if isinstance(X, dd.DataFrame):
        if isinstance(estimator, SurvivalModel):
            raise OptionError(
                "a survival forest needs all rows for its curves, so it cannot grow on partitions\n"
                "  call X.compute(), and fit on data that each worker can hold"
            )
        if estimator.oob_score:
            raise OptionError(
                "`oob_score` needs data that fits on one worker\n  score held-out rows"
            )
        parts, layout = deal(X, y, sample_weight, estimator, seed, client)
        job = delayed(_Job(template, layout), traverse=False)
        tasks = list(map(job.grow, _ranges(trees, len(parts)), parts))
        forest = _merge(tasks, client, estimator.verbose)
        estimator._install(
            forest, len(layout.features), layout.features, len(layout.targets), layout.classes
        )
    elif any(map(is_dask_collection, (X, y, sample_weight))):
        raise DataError(
            "X must be a Dask DataFrame, or all data local\n  call to_dask_dataframe() or compute()"
        )
    else:
        training = estimator._read_training(X, y, sample_weight)
        job = delayed(_Job(template, training), traverse=False)
        threads = max(1, sum(client.nthreads().values()))
        tasks = list(map(job.grow, _ranges(trees, min(trees, _TASKS_PER_THREAD * threads))))
        estimator._adopt(_merge(tasks, client, estimator.verbose), training)
    return estimator


def predict(estimator: Any, X: dd.DataFrame) -> Any:
    """Lazy predictions with the index and partitions of `X`: a Series, or a column per target."""
    return _map_partitions(_predict, estimator, X)


def predict_proba(estimator: Any, X: dd.DataFrame) -> Any:
    """A lazy DataFrame with a column per class, and the index and partitions of `X`."""
    if not is_classifier(estimator) or getattr(estimator, "n_outputs_", 1) > 1:
        raise OptionError("this needs a classifier of one target\n  use predict")
    return _map_partitions(_predict_proba, estimator, X)


class _Job:
    """What every task shares. It travels in the graph: scattered data dies with its worker."""

    def __init__(self, estimator: Ensemble, source: Training | Layout) -> None:
        self.estimator = estimator
        self.source = source

    def grow(self, trees: range, part: Any = None) -> tuple[Forest, list[tuple[str, str]]]:
        source = self.source
        training = source if isinstance(source, Training) else source.read(part, self.estimator)
        options = self.estimator._plan(training) | {"trees": len(trees)}
        forest = self.estimator._grow(training, options, trees.start)
        return forest, forest.warnings


def _ranges(trees: int, tasks: int) -> list[range]:
    return [range(trees * task // tasks, trees * (task + 1) // tasks) for task in range(tasks)]


def _merge(tasks: list[Any], client: Client, verbose: int) -> Forest:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(tasks)
    if verbose:
        progress(futures)
    forests, texts = zip(*client.gather(futures), strict=True)
    warn_of(list(dict.fromkeys(warning for own in texts for warning in own)))
    return Forest.merge(list(forests))


def _map_partitions(function: Any, estimator: Any, X: dd.DataFrame) -> Any:
    meta = function(X._meta, estimator)
    # The caller may fit the estimator again before the result is computed. That replaces its
    # attributes and changes none of them, so a shallow copy keeps today's model.
    return X.map_partitions(function, delayed(copy.copy(estimator), traverse=False), meta=meta)


def _predict(part: pd.DataFrame, estimator: Any) -> Any:
    values = estimator.predict(part)
    if values.ndim == 2:
        return pd.DataFrame(values, index=part.index, dtype=values.dtype)
    return pd.Series(values, index=part.index, name="prediction", dtype=values.dtype)


def _predict_proba(part: pd.DataFrame, estimator: Any) -> Any:
    return pd.DataFrame(estimator.predict_proba(part), index=part.index, columns=estimator.classes_)
