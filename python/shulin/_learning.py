"""Ways of learning other than a plain fit: tuning, filling gaps, and forests without a target."""

import json
from collections.abc import Iterable
from typing import Any, Literal, Self, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_dataframe
from sklearn.utils import Bunch

from . import _frames, _meanings, _native, _options
from ._base import Training, read_features
from ._data import Array
from ._ensemble import Ensemble
from ._errors import OptionError
from ._forests import RandomForestClassifier

AnyForest = TypeVar("AnyForest", bound=Ensemble)


def tune(forest: AnyForest, X: Any, y: Any, sample_weight: Any = None) -> AnyForest:
    """A fitted copy with the `max_features` and `min_samples_leaf` of least out-of-bag loss.

    Its `tuning_` has the `trials`, best first, and `scores` that the choice does not flatter.
    """
    if not isinstance(forest, Ensemble):
        raise OptionError(f"only forests are tuned, not {forest!r}\n  give one of shulin's")
    tuned = forest._unfitted_copy()
    training = tuned._read_training(X, y, sample_weight)
    options = _options.to_json(tuned._plan(training) | {"mtry": None, "min_leaf": None})
    best, text = _native.tune(training.data, training.targets, options, tuned._threads())
    record = json.loads(text)
    trials = [
        {"max_features": own["mtry"], "min_samples_leaf": own["min_leaf"], "loss": own["loss"]}
        for own in record["trials"]
    ]
    tuned._store({name: value for name, value in trials[0].items() if name != "loss"})
    tuned._adopt(best, training)
    if tuned.oob_score is True and tuned.n_outputs_ == 1:
        scores = record["scores"]
        honest = next(scores[name] for name in ("accuracy", "r2", "concordance") if name in scores)
        tuned.oob_score_ = np.nan if honest is None else honest
    tuned.tuning_ = Bunch(trials=trials, scores=record["scores"])
    return tuned


class UnsupervisedForest(RandomForestClassifier):
    """Learns to tell rows from a copy whose columns are shuffled; use its `proximity` and `mds`."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`y` is not used."""
        if sample_weight is not None or self.oob_score or self.warm_start:
            raise OptionError("weights, `oob_score` and `warm_start` need a target\n  do without")
        data, features, is_named, units = read_features(X)
        data = _meanings.learn(data, units)
        classes = [np.array(["real", "shuffled"], dtype=object)]
        training = Training(data, features, is_named, [""], np.empty(0), classes, None)
        options = _options.to_json(self._plan(training))
        self._adopt(_native.fit_unsupervised(data, options, self._threads()), training)
        return self


def impute(
    X: Any,
    *,
    target: str | Iterable[str] = (),
    ignore: Iterable[str] = (),
    fill: Literal["draw", "mean"] = "draw",
    n_estimators: int = 100,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> Any:
    """A copy of an array or table whose gaps are filled by forests grown on the other columns.

    Each gap gets the value of a like row. A `fill` of `"mean"` gives the forest's prediction, which
    is nearer the truth but makes the columns agree too well. The `target` of a later model, and
    columns in `ignore`, neither help nor are filled. Each column keeps its type.
    """
    data, _, _, units = read_features(X)
    data = _meanings.learn(data, units)
    if data.sparse is not None:
        raise OptionError("a sparse matrix cannot be filled\n  make it dense")
    names = [
        name
        for given in (target, ignore)
        for name in ([given] if isinstance(given, str) else given)
    ]
    options = {"trees": n_estimators, "seed": _options.draw_seed(random_state), "ignore": names}
    threads = RandomForestClassifier(n_jobs=n_jobs)._threads()
    columns = _native.impute(data, _options.to_json(options), str(fill), threads)
    if not _frames.is_frame(X):
        filled = np.array(data.dense)
        for at, (_, after) in columns:
            filled[:, at] = after
        return filled
    if is_pandas_dataframe(X):
        frame = X.copy()
        for at, (before, after) in columns:
            own = X.iloc[:, at]
            values = after if own.dtype.kind == "f" else own.array.take(_nearest(before, after))
            frame.isetitem(at, type(own)(values, index=X.index, dtype=own.dtype))
        return frame
    table = _frames.as_frame(X)
    for at, (before, after) in columns:
        own = table[:, at]
        floats = nw.new_series(own.name, after, backend=table.implementation)
        is_float = own.dtype.is_float()
        table = table.with_columns(
            floats.cast(own.dtype) if is_float else own[_nearest(before, after)]
        )
    return table.to_native()


def _nearest(before: Array, after: Array) -> Array:
    """For each row, itself if it had a value, or else the row nearest to its new value."""
    known, gaps = np.flatnonzero(~np.isnan(before)), np.isnan(before)
    known = known[np.argsort(before[known], kind="stable")]
    middles = (before[known][1:] + before[known][:-1]) / 2
    return np.where(gaps, known[np.searchsorted(middles, after)], np.arange(len(before)))
