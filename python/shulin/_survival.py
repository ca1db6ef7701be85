"""What survival models share, and survival statistics without a model."""

import json
import math
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from . import _frames, _meanings, _native, _targets
from ._base import Estimator, Training
from ._data import Array, Column, Data, label_text, level_column, number_column
from ._ensemble import Ensemble
from ._errors import DataError
from ._native import Forest, Survival
from ._report import write_picture

Floats = NDArray[np.float64]


def survival_target(time: Any, event: Any, *, event_value: Any = None, censored: Any = ()) -> Array:
    """The `y` of a survival model: a structured array of events and times.

    `event` is true or 1 where the time is that of the event, and false or 0 where it is censored.
    For other codes, name the `event_value` or list the `censored` values. With more than two
    values that list is needed; censoring a competing event overstates the risk.
    """
    if np.asarray(time).dtype.kind in "mM":
        raise DataError(
            "the times are dates or durations, which have no one unit\n"
            "  give numbers, as in (end - start) / np.timedelta64(1, 'D')"
        )
    times, events = np.asarray(time), np.asarray(event)
    if times.ndim == 1 and times.dtype.kind in "OU":
        texts = Data(None, None, None, [_targets.number_target("time", times)])
        times = _meanings.learn(texts, {}).columns[0].values.ravel()
    if times.ndim != 1 or times.shape != events.shape:
        raise DataError("the times and events differ in shape\n  give one of each for every row")
    listed = [censored] if np.isscalar(censored) else censored
    y = np.empty(len(times), [("event", bool), ("time", float)])
    y["time"] = times
    y["event"] = _native.read_events(
        _event_column(events),
        None if event_value is None else label_text(event_value),
        list(map(label_text, listed)),
    )
    return y


def _event_column(events: Array) -> Column:
    if events.dtype.kind in "fiub":
        return number_column("event", events)
    return _targets.text_column("event", events)


def _fields(y: Any) -> tuple[list[str], Array]:
    """The names of the time and the event, and `y` as `survival_target` makes it."""
    if _frames.is_frame(y):
        frame = _frames.as_frame(y)
        columns = {str(name): frame.get_column(name).to_numpy() for name in frame.columns}
    else:
        columns = {
            name: y[name] for name in getattr(getattr(y, "dtype", None), "names", None) or ()
        }
    # scikit-survival has the event first; a column of booleans says so wherever it is.
    names = sorted(columns, key=lambda name: columns[name].dtype != bool)
    if len(names) != 2:
        raise DataError(
            "y must have two fields, the event and then the time\n"
            "  make it with shulin.survival_target(time, event)"
        )
    return names[::-1], survival_target(columns[names[1]], columns[names[0]])


def _observations(y: Any, sample_weight: Any) -> tuple[Floats, NDArray[np.bool_], Floats]:
    _, y = _fields(y)
    given = 1.0 if sample_weight is None else sample_weight
    weights = _targets.weight_column("sample_weight", given, len(y)).values.ravel().astype(float)
    if not all(np.all(np.isfinite(own) & (own >= 0)) for own in (y["time"], weights)):
        raise DataError("a time or weight is negative, infinite or missing\n  fix or drop its row")
    return y["time"], y["event"], weights


def _per_row(name: str, values: Array, rows: int) -> Array:
    if values.shape != (rows,) or np.any(values != values):
        raise DataError(f"`{name}` must have a value for each of the {rows} rows of y")
    return values


def concordance(y: Any, risk: Any, sample_weight: Any = None) -> float:
    """Harrell's C: how often the row with the earlier event has the higher risk."""
    rows = _observations(y, sample_weight)
    share = _native.concordance(rows, _per_row("risk", np.asarray(risk, float), len(rows[0])))
    return math.nan if share is None else share


def kaplan_meier(y: Any, sample_weight: Any = None) -> Bunch:
    """The `time`, `at_risk`, `events`, `survival` and `hazard` at each event, and the `median`."""
    steps, median = json.loads(_native.kaplan_meier(_observations(y, sample_weight)))
    names = "time", "at_risk", "events", "survival", "hazard"
    arrays = {name: np.array([step[name] for step in steps], float) for name in names}
    return Bunch(**arrays, median=math.inf if median is None else median)


def log_rank(y: Any, groups: Any) -> Bunch:
    """The log-rank test of whether `groups` differ, with their `observed` and `expected` events."""
    rows = _observations(y, None)
    names, codes = np.unique(
        _per_row("groups", np.asarray(groups), len(rows[0])), return_inverse=True
    )
    result = json.loads(_native.log_rank(rows, codes.astype(np.uintp)))
    test = result.pop("test")
    return Bunch(groups=names, **result, **test, p_value=math.exp(test["log_p"]))


class SurvivalModel(Estimator):
    """`y` is a structured array of (event, time), as in scikit-survival or `survival_target`.

    Where a method takes `oob`, `X` must be the training data, and each row is then predicted by the
    trees that did not see it.
    """

    _task = "survival"
    _takes_several_targets = False

    def predict(self, X: Any) -> Floats:
        """Each row's risk: its cumulative hazard, summed over the times of the training events."""
        forest, data, threads = self._read(X)
        return forest.predict(data, threads)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C of the risks."""
        return concordance(y, self.predict(X), sample_weight)

    def predict_survival_function(self, X: Any, times: Any = None, *, oob: bool = False) -> Floats:
        """The chance of no event, as rows by `times`; those are `unique_times_` by default."""
        return self._readings(X, times, oob, hazard=False)

    def predict_cumulative_hazard_function(
        self, X: Any, times: Any = None, *, oob: bool = False
    ) -> Floats:
        """The cumulative hazard, as rows by `times`; those are `unique_times_` by default."""
        return self._readings(X, times, oob, hazard=True)

    def predict_median(self, X: Any, *, oob: bool = False) -> Floats:
        """Each row's median time; infinite where its curve does not reach a half."""
        survival, data = self._survival(X, oob)
        return survival.predict(data, np.empty(0), False)[1]

    def brier_score(
        self, X: Any, y: Any, times: Any = None, sample_weight: Any = None, *, oob: bool = False
    ) -> Bunch:
        """The `brier` score at `times`, the `integrated` one, and Kaplan-Meier's `baseline`."""
        survival = Survival(self._fitted(), oob, self._threads())
        data = self._read_labelled(X, y, sample_weight)
        scores = json.loads(survival.scores(data, None if times is None else _times(times)))
        own, baseline = (
            Bunch(brier=np.array(part["brier"], float), integrated=part["integrated_brier"])
            for part in scores
        )
        return Bunch(times=np.array(scores[0]["times"]), **own, baseline=baseline)

    def plot_curves(
        self,
        X: Any,
        path: str | PathLike[str],
        rows: Iterable[int] | None = None,
        *,
        oob: bool = False,
        hazard: bool = False,
    ) -> None:
        """Draws the curves of the `rows` of `X`, or of all, in an `.svg` or `.png` file."""
        survival, data = self._survival(X, oob)
        positions = list(range(data.shape[0]) if rows is None else rows)
        write_picture(survival.chart(data, positions, hazard), path)

    @property
    def unique_times_(self) -> Floats:
        """The times of the training events."""
        return np.array(Survival(self._fitted(), False, 1).event_times())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read_labelled(self, X: Any, y: Any, sample_weight: Any) -> Data:
        data, forest = super()._read_labelled(X, y, sample_weight), self._fitted()
        if (levels := forest.event_levels) is None:
            return data
        # A model from the command reads events in the codes of its training file.
        columns = [
            level_column(column.name, "categories", column.values, levels)
            if column.name == forest.target_names[1]
            else column
            for column in data.columns
        ]
        return data._replace(columns=columns)

    def _survival(self, X: Any, oob: bool) -> tuple[Survival, Data]:
        forest, data, threads = self._read(X)
        return Survival(forest, oob, threads), data

    def _readings(self, X: Any, times: Any, oob: bool, hazard: bool) -> Floats:
        survival, data = self._survival(X, oob)
        times = self.unique_times_ if times is None else _times(times)
        return survival.predict(data, times, hazard)[2].reshape(data.shape[0], len(times))

    def _read_answers(
        self,
        y: Any,
        rows: int,
        features: list[str],
        classes: list[Array] | None,
        targets: list[str] | None,
    ) -> tuple[list[Column], list[str], Array, list[Array]]:
        names, y = _fields(y)
        taken = set(features)
        targets = targets or [_targets.unused_name(name, taken) for name in names]
        columns, *_ = super()._read_answers(np.c_[y["time"], y["event"]], rows, [], None, targets)
        return columns, targets, y, []

    def _install(
        self,
        forest: Forest,
        features: int,
        names: list[str] | None,
        outputs: int,
        classes: list[Array],
    ) -> None:
        super()._install(forest, features, names, 1, classes)


class SurvivalEnsemble(SurvivalModel, Ensemble):
    oob_prediction_: Floats

    def _keep_out_of_bag(self, values: Array, training: Training) -> tuple[Array, Array, Any]:
        self.oob_prediction_ = values
        return training.y, values, concordance


def _times(given: Any) -> Floats:
    return np.asarray(given, float).ravel()
