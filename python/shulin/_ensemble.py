"""What forests add to single trees: warm starts, out-of-bag results, and their member trees."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score
from sklearn.utils import Bunch

from . import _meanings
from ._base import Estimator, Training
from ._data import Array
from ._errors import DataError, OptionError, warn_caller
from ._inspect import Inspected
from ._native import Forest, Inspector
from ._single import SingleTree
from ._structure import padded, path_matrix
from ._tasks import Classifier, Regressor


class Ensemble(Inspected):
    _member: ClassVar[type[SingleTree]]
    n_estimators: int
    oob_score: Any
    verbose: int
    warm_start: bool
    oob_score_: float
    oob_error_by_trees_: NDArray[np.float64]
    tuning_: Bunch

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return super().fit(X, y, sample_weight)
        forest = self._fitted()
        interpret = partial(_meanings.read_for, forest)
        training = self._read_training(
            X, y, sample_weight, self._classes(), forest.target_names, interpret
        )
        if training.features != forest.feature_names:
            raise DataError("a warm start needs the columns of the first fit\n  fit a new forest")
        self._adopt(self._grow_more(forest, training, self._plan(training)), training)
        return self

    fit.__doc__ = Estimator.fit.__doc__

    def fit_on_samples(self, X: Any, y: Any, in_bag: Any, sample_weight: Any = None) -> Self:
        """Fits a tree for each row of `in_bag`, which says how often each row of `X` is in it."""
        training, counts = self._read_training(X, y, sample_weight), np.asarray(in_bag, float)
        if counts.ndim != 2 or not np.all((counts >= 0) & (counts == counts.round())):
            raise OptionError("`in_bag`: it must be trees by rows\n  use counts of 0 or more")
        given = {"in_bag": counts.clip(max=2**31).astype(int).tolist(), "trees": len(counts)}
        self._adopt(self._grow(training, self._plan(training) | given), training)
        return self

    def calibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Readies `predict_interval` and `predict_set`, from the training data's out-of-bag errors.

        Regressors, and classifiers with `oob_score`, do this when they are fitted.
        """
        self._forest = self._inspector().calibrated(self._read_training_again(X, y, sample_weight))
        return self

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The number of the leaf that each row reaches in each tree."""
        return self._leaves(X)

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """A sparse matrix of rows by all trees' nodes, and the column at which each tree starts."""
        return path_matrix(*self._read(X))

    @property
    def estimator(self) -> SingleTree:
        """An unfitted tree of the kind that this forest grows."""
        return self._member()

    @property
    def estimator_(self) -> SingleTree:
        """An unfitted tree with this forest's parameters."""
        self._fitted()
        return self._new_member()

    @property
    def estimators_(self) -> list[SingleTree]:
        """The trees. As in scikit-learn, they predict positions in the forest's `classes_`."""
        forest = self._fitted()
        if "_members" not in self.__dict__:
            self._members = [self._wrap(forest.select(tree)) for tree in range(forest.trees)]
            self._merged = [member._forest for member in self._members]
        return self._members

    @estimators_.setter
    def estimators_(self, trees: list[SingleTree]) -> None:
        self._members, self._merged = list(trees), []

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows drawn for each tree, ascending, with repeats."""
        return [
            np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            for counts in self._fitted().samples()
        ]

    def __len__(self) -> int:
        return self._fitted().trees

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __getstate__(self) -> dict[str, Any]:
        if self.__sklearn_is_fitted__():
            self._fitted()
        state = super().__getstate__()
        unsaved = "_members", "_merged"
        return {name: value for name, value in state.items() if name not in unsaved}

    def _fitted(self) -> Forest:
        # Users shorten, extend and replace `estimators_`, and expect predictions to follow.
        if "_members" in self.__dict__:
            forests = [member._fitted() for member in self._members]
            if forests != self._merged or not forests:
                self._forest, self._merged = Forest.merge(forests), forests
        return super()._fitted()

    def _algorithm(self) -> str:
        return self._new_member()._algorithm()

    def _new_member(self) -> SingleTree:
        shared = set(self._member._parameter_names()) & set(self._parameter_names())
        unpruned = {"prune": None} if "prune" in self._member._parameter_names() else {}
        return self._member(**unpruned, **{name: getattr(self, name) for name in shared})

    def _wrap(self, tree: Forest) -> SingleTree:
        member = self._new_member()
        names = tree.feature_names if "feature_names_in_" in self.__dict__ else None
        member._install(tree, self.n_features_in_, names, self.n_outputs_, self._class_positions())
        member._in_forest = True
        return member

    def _class_positions(self) -> list[Array]:
        """For each target, where each of the model's classes is in `classes_`."""
        return []

    def _grow_more(self, forest: Forest, training: Training, options: dict[str, Any]) -> Forest:
        more = self.n_estimators - forest.trees
        if more < 0:
            raise OptionError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={forest.trees} when warm_start==True"
            )
        if more == 0:
            warn_caller(
                "Warm-start fitting without increasing n_estimators does not fit new trees.",
                UserWarning,
            )
            return forest
        options = options | {"trees": more, "seed": forest.seed}
        return self._grow(training, options, forest)

    def _adopt(self, forest: Forest, training: Training) -> None:
        if not callable(self.oob_score) and self.oob_score not in (True, False):
            raise OptionError(
                f"`oob_score`: it cannot be {self.oob_score!r}\n  use True, False or a function"
            )
        results = forest.out_of_bag(training.data, self._threads()) if self.oob_score else None
        is_wanted = self._task == "regression" or (self.oob_score and training.classes)
        if is_wanted and len(training.targets) == 1 and forest.has_out_of_bag:
            forest = Inspector(forest, self._threads()).calibrated(training.data)
        super()._adopt(forest, training)
        if results is None:
            return
        values, self.oob_error_by_trees_ = results
        rows = len(training.y)
        is_scored = ~np.isnan(values.reshape(rows, -1)[:, 0])
        truth, predicted, score = self._keep_out_of_bag(values, training)
        weights = training.row_weights()
        is_scored &= weights > 0
        if not is_scored.any():
            self.oob_score_ = np.nan
        elif callable(self.oob_score):
            self.oob_score_ = self.oob_score(truth[is_scored], predicted[is_scored])
        else:
            self.oob_score_ = score(truth[is_scored], predicted[is_scored], weights[is_scored])

    def _keep_out_of_bag(self, values: Array, training: Training) -> tuple[Array, Array, Any]:
        """Stores the predictions, and returns what is scored and the default score."""
        raise NotImplementedError


class ForestClassifier(Classifier, Ensemble):
    oob_decision_function_: NDArray[np.float64]

    def predict_set(self, X: Any, level: float = 0.9) -> NDArray[np.bool_]:
        """Rows by `classes_`: sets that hold the class of at least about this share of new rows.

        Fit with `oob_score=True`, or call `calibrate`.
        """
        sets: NDArray[np.bool_] = self._per_target(self._inspector().sets(self._read(X)[1], level))[
            0
        ]
        return sets

    def _class_positions(self) -> list[Array]:
        shown = [self.classes_] if self.n_outputs_ == 1 else self.classes_
        return [found.astype(float) for found in map(np.searchsorted, shown, self._classes())]

    def _keep_out_of_bag(self, values: Array, training: Training) -> tuple[Array, Array, Any]:
        values = values.reshape(len(training.y), -1)
        shown = padded(self._by_class(values), np.ravel(self.n_classes_).tolist())
        self.oob_decision_function_ = (
            shown[:, 0] if self.n_outputs_ == 1 else shown.transpose(0, 2, 1)
        )
        columns = {column.name: column.values.ravel() for column in training.data.columns}
        truth = [columns[name] for name in training.targets]
        predicted = padded(values, list(map(len, training.classes))).argmax(axis=2).T

        def as_positions(by_target: Any) -> Array:
            found = np.stack(list(map(np.take, self._class_positions(), by_target)), axis=1).astype(
                np.intp
            )
            return found[:, 0] if self.n_outputs_ == 1 else found

        return as_positions(truth), as_positions(predicted), _share_all_right


def _share_all_right(truth: Array, predicted: Array, weights: Array) -> float:
    is_right = (truth == predicted).reshape(len(truth), -1).all(axis=1)
    return float(np.average(is_right, weights=weights))


class ForestRegressor(Regressor, Ensemble):
    oob_prediction_: NDArray[np.float64]

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Rows by two ends: intervals that hold the target of about this share of new rows."""
        return self._inspector().intervals(self._read(X)[1], level).reshape(-1, 2)

    def _keep_out_of_bag(self, values: Array, training: Training) -> tuple[Array, Array, Any]:
        self.oob_prediction_ = self._shaped(values)
        return self._shaped(training.y.astype(np.float64).ravel()), self.oob_prediction_, _r2


def _r2(truth: Array, predicted: Array, weights: Array) -> float:
    # scikit-learn's checks take longer than a small forest, so it gets only the odd cases.
    if truth.ndim == 1 and truth.min() < truth.max():
        deviations = truth - np.average(truth, weights=weights)
        return float(1 - weights @ (truth - predicted) ** 2 / (weights @ deviations**2))
    return float(r2_score(truth, predicted, sample_weight=weights))
