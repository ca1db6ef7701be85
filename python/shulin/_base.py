"""What all estimators share: data in, a native forest, and answers out."""

import copy
import json
import sys
from collections.abc import Callable
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils.validation import check_is_fitted

from . import _frames, _meanings, _options, _targets
from ._data import Array, Column, Data, from_matrix, sparse_rows, with_gaps_at
from ._errors import DataError, OptionError, warn_caller, warn_of
from ._native import Forest

# Below this many rows, asking joblib for its default costs more than threads could save.
_FEW_ROWS = 64
_FITTED_ATTRIBUTES = {
    *("_forest", "_members", "_merged", "_pruning_record", "_class_order"),
    *("n_features_in_", "n_outputs_", "feature_names_in_", "classes_", "n_classes_"),
    *("oob_score_", "oob_error_by_trees_", "oob_decision_function_", "oob_prediction_"),
    *("tree_", "tuning_"),
}


class Training(NamedTuple):
    """Everything that a fit reads."""

    data: Data
    features: list[str]
    is_named: bool
    targets: list[str]
    y: Array
    classes: list[Array]
    weight: str | None

    def row_weights(self) -> Array:
        given = (column.values for column in self.data.columns if column.name == self.weight)
        return next(given, np.ones(len(self.y))).ravel().astype(np.float64)


def read_features(X: Any) -> tuple[Data, list[str], bool, dict[str, str]]:
    """Training features as they stand, their names, whether `X` gave those, and any units."""
    names = _frames.column_names(X) if _frames.is_frame(X) else []
    is_named = any(isinstance(name, str) for name in names)
    if names:
        features = [str(name) if is_named else f"x{at}" for at, name in enumerate(names)]
        data = _frames.from_frame(X, list(range(len(names))), features)
    else:
        data = from_matrix(X, allow_no_rows=False)
        features = [f"x{at}" for at in range(data.shape[1])]
    units = _meanings.units_of(X, list(range(len(names))), features) if names else {}
    return data, features, is_named, units


class Estimator(MultiOutputMixin, BaseEstimator):
    _task: ClassVar[str]
    _takes_several_targets: ClassVar[bool] = True
    # Whether a forest without a bootstrap draws 63.2% of the rows, and not all.
    _subsamples: ClassVar[bool] = False
    _forest: Forest
    # For the estimators that, like scikit-learn's, have no such parameter.
    n_jobs: int | None = 1
    random_state: Any
    n_features_in_: int
    n_outputs_: int
    feature_names_in_: Array

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits the estimator.

        `X` is an array, a sparse matrix, or a pandas, Polars or Arrow table. It may have gaps, and
        a table may have text, categories, booleans and dates. `y` has one column per target.
        A row's weight multiplies how often it is drawn; a row of weight zero is left out.
        """
        training = self._read_training(X, y, sample_weight)
        self._adopt(self._grow(training, self._plan(training)), training)
        return self

    def save(self, path: str | PathLike[str], *, keep_responses: bool = True) -> None:
        """Writes a model file for `shulin.load` and the `shulin` command.

        Regressors and conditional and survival models hold their training responses, for neighbour
        weights. All but survival models can be saved without them.
        """
        forest = self._fitted()
        labels = [classes.dtype.str for classes in self._classes()]
        notes = {"python": {"estimator": self._public_class().__name__, "labels": labels}}
        forest.save(path, json.dumps(notes), keep_responses, self._threads())

    def to_onnx(self, path: str | PathLike[str]) -> None:
        """Writes an ONNX model that gives the same predictions."""
        forest, order = self._fitted(), self.__dict__.get("_class_order")
        forest.save_onnx(path, None if order is None else order[1].tolist())

    def neighbour_weights(self, X: Any, *, oob: bool = False) -> Any:
        """A sparse matrix of rows by training rows: each one's weight in each prediction.

        With `oob`, `X` must be the training data, and only trees that did not see a row count.
        """
        forest, data, threads = self._read(X)
        arrays, columns = forest.neighbour_weights(data, oob, threads)
        return sparse_rows(arrays, columns)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Shares of the decrease in impurity, which favour features with many values."""
        return self._fitted().impurity_importance(self._threads())

    def __sklearn_is_fitted__(self) -> bool:
        return "_forest" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._takes_several_targets
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # A pickle from before a parameter existed gets the value that its model was grown with.
        if "frequency_weights" in self._parameter_names() and "frequency_weights" not in state:
            options = json.loads(self._forest.describe())["options"] if "_forest" in state else {}
            self.frequency_weights = options.get("frequency_weights", False)

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keeps a constructor's arguments as they are, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def _fitted(self) -> Forest:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._forest

    def _threads(self, rows: int = _FEW_ROWS) -> int:
        """For the engine, to which 0 means every core."""
        n_jobs = self.n_jobs
        if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
            raise OptionError(f"`n_jobs`: it cannot be {n_jobs!r}\n  use a count, -1 or None")
        if n_jobs is not None and n_jobs >= -1:
            return max(int(n_jobs), 0)
        return 1 if rows < _FEW_ROWS else int(effective_n_jobs(n_jobs))

    def _algorithm(self) -> str:
        raise NotImplementedError

    def _classes(self) -> list[Array]:
        """Each target's classes, in the model's order; empty for regression."""
        return []

    def _by_class(self, values: Array) -> Array:
        """Takes a last axis of the model's classes, over all targets, to those of `classes_`."""
        return values

    def _read_targets(
        self, names: list[str], y: Array, classes: list[Array] | None
    ) -> tuple[list[Column], list[Array]]:
        return list(map(_targets.number_target, names, y.T)), []

    def _read_training(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        classes: list[Array] | None = None,
        targets: list[str] | None = None,
        interpret: Callable[[Data, dict[str, str]], Data] = _meanings.learn,
    ) -> Training:
        data, features, is_named, units = read_features(X)
        answers = self._read_answers(y, data.shape[0], features, classes, targets)
        columns, targets, matrix, classes = answers
        weight = None
        if sample_weight is not None:
            weight = _targets.unused_name("sample_weight", {*features, *targets})
            columns.append(_targets.weight_column(weight, sample_weight, len(matrix)))
        data = interpret(
            data._replace(columns=data.columns + columns), units | _meanings.target_unit(y, targets)
        )
        if any(column.kind == "number_text" for column in columns):
            matrix = np.hstack([own.values for own in data.columns if own.name in targets])
        return Training(data, features, is_named, targets, matrix, classes, weight)

    def _read_answers(
        self,
        y: Any,
        rows: int,
        features: list[str],
        classes: list[Array] | None,
        targets: list[str] | None,
    ) -> tuple[list[Column], list[str], Array, list[Array]]:
        """The targets' columns and names, `y` as a matrix, and each target's classes."""
        matrix = _targets.target_matrix(y, warn_of_column=not self._takes_a_column())
        if len(matrix) != rows:
            raise DataError(
                f"X has {rows} rows, but y has {len(matrix)}\n  give one target per row"
            )
        targets = targets or _targets.target_names(y, matrix.shape[1], features)
        if len(targets) != matrix.shape[1]:
            raise DataError(
                f"y has {matrix.shape[1]} targets, but had {len(targets)}\n  fit a new forest"
            )
        columns, classes = self._read_targets(targets, matrix, classes)
        return columns, targets, matrix, classes

    def _takes_a_column(self) -> bool:
        """Whether scikit-learn takes a `y` of one column without a warning."""
        return self._takes_several_targets and not hasattr(self, "n_estimators")

    def _plan(self, training: Training) -> dict[str, Any]:
        """The engine's options."""
        params = {name: getattr(self, name) for name in self._parameter_names()}
        if training.weight is None and params.get("class_weight") is None:
            # The parameter says how weights are read, and this fit has none.
            params.pop("frequency_weights", None)
        return {
            "trees": 1,
            "task": self._task,
            "algorithm": self._algorithm(),
            "seed": _options.draw_seed(params["random_state"]),
            "weight": training.weight,
            "allow_one_class": True,
        } | _options.to_options(params, training.features, training.classes, self._subsamples)

    @classmethod
    def _parameter_names(cls) -> list[str]:
        """Those of the class in this package: a subclass may fix some of them, and add others."""
        if cls not in _PARAMETER_NAMES:
            _PARAMETER_NAMES[cls] = cls._public_class()._get_param_names()
        return _PARAMETER_NAMES[cls]

    @classmethod
    def _public_class(cls) -> "type[Estimator]":
        """The estimator of this package that this one is, or derives from."""
        return next(base for base in cls.__mro__ if base.__module__ == __package__)

    def _unfitted_copy(self, **params: Any) -> Self:
        """Unlike `clone`, this keeps the parameters that a subclass's constructor does not name."""
        fitted = self._fitted_attributes()
        twin = object.__new__(type(self))
        twin.__dict__.update(
            (name, value) for name, value in vars(self).items() if name not in fitted
        )
        twin.__dict__.update(copy.deepcopy({"random_state": self.random_state}) | params)
        return twin

    def _fitted_attributes(self) -> set[str]:
        """The names of what a fit sets. A subclass's own attributes are not among them."""
        return _FITTED_ATTRIBUTES & self.__dict__.keys()

    def _grow(self, training: Training, options: dict[str, Any], start: int | Forest = 0) -> Forest:
        on_progress = _progress_printer() if getattr(self, "verbose", 0) else None
        text = _options.to_json(options)
        return Forest.fit(
            training.data, training.targets, text, start, self._threads(), on_progress
        )

    def _adopt(self, forest: Forest, training: Training) -> None:
        warn_of(forest.warnings)
        names = training.features if training.is_named else None
        self._install(
            forest, len(training.features), names, len(training.targets), training.classes
        )

    def _install(
        self,
        forest: Forest,
        features: int,
        names: list[str] | None,
        outputs: int,
        classes: list[Array],
    ) -> None:
        """Sets every fitted attribute, and drops those of an earlier fit."""
        for name in self._fitted_attributes():
            del self.__dict__[name]
        self._forest = forest
        self.n_features_in_ = features
        self.n_outputs_ = outputs
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _read(self, X: Any) -> tuple[Forest, Data, int]:
        """The forest, new data in its terms, and the threads to use."""
        forest = self._fitted()
        expects_names = "feature_names_in_" in self.__dict__
        names = _frames.column_names(X) if _frames.is_frame(X) else []
        is_named = any(isinstance(name, str) for name in names)
        units = {}
        if names:
            if not (is_named and expects_names):
                self._check_positions(len(names), is_named, expects_names)
            positions, features = self._feature_positions(X), forest.feature_names
            data = _frames.from_frame(X, positions, features)
            units = _meanings.units_of(X, positions, features)
        else:
            data = from_matrix(X, allow_no_rows=True)
            self._check_positions(data.shape[1], is_named, expects_names)
        data = _meanings.read_for(forest, data, units)
        if markers := forest.missing_numbers:
            data = with_gaps_at(data, markers)
        return forest, data, self._threads(data.shape[0])

    def _feature_positions(self, X: Any) -> list[int]:
        """For each of the model's features, its column of `X`."""
        names = _frames.column_names(X) if _frames.is_frame(X) else []
        if "feature_names_in_" in self.__dict__ and any(isinstance(name, str) for name in names):
            return self._fitted().find_features([str(name) for name in names])
        return list(range(self.n_features_in_))

    def _read_labelled(self, X: Any, y: Any, sample_weight: Any) -> Data:
        """Rows with their targets and weights, under the names that the forest knows."""
        forest, data, _ = self._read(X)
        columns, *_ = self._read_answers(y, data.shape[0], [], None, forest.target_names)
        if sample_weight is not None:
            if forest.weight_name is None:
                raise OptionError("`sample_weight`: the model was fitted without\n  leave it out")
            columns.append(_targets.weight_column(forest.weight_name, sample_weight, data.shape[0]))
        return data._replace(columns=data.columns + self._read_numbers(columns))

    def _read_numbers(self, answers: list[Column]) -> list[Column]:
        """The columns, with any amounts that are text read as the training targets were."""
        texts = [column for column in answers if column.kind == "number_text"]
        if not texts:
            return answers
        read = _meanings.read_for(self._fitted(), Data(None, None, None, texts), {}).columns
        return read + [column for column in answers if column.kind != "number_text"]

    def _check_positions(self, columns: int, is_named: bool, expects_names: bool) -> None:
        name = type(self).__name__
        if columns != self.n_features_in_:
            raise DataError(
                f"X has {columns} features, but {name} is expecting {self.n_features_in_} features "
                "as input.\n  pass the columns that it was fitted on, in the same order"
            )
        if is_named:
            warn_caller(
                f"X has feature names, but {name} was fitted without feature names", UserWarning
            )
        elif expects_names and "_in_forest" not in self.__dict__:
            warn_caller(
                f"X does not have valid feature names, but {name} was fitted with feature names",
                UserWarning,
            )

    def _leaves(self, X: Any) -> NDArray[np.intp]:
        forest, data, threads = self._read(X)
        return forest.apply(data, threads).astype(np.intp).reshape(-1, forest.trees)


# Reading a signature takes as long as growing a small forest.
_PARAMETER_NAMES: dict[type, list[str]] = {}


def _progress_printer() -> Callable[[int, int], None]:
    """One line that updates itself on a terminal; elsewhere, a line for each tenth of the work."""
    shown = -1

    def show(done: int, total: int) -> None:
        nonlocal shown
        is_live = sys.stderr.isatty()
        step = done if is_live else 10 * done // max(total, 1)
        if total and step != shown:
            shown = step
            end = "\r" if is_live and done < total else "\n"
            print(f"[shulin] {done} of {total} trees grown", end=end, file=sys.stderr, flush=True)

    return show
