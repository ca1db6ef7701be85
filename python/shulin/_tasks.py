"""What classifiers and regressors add to an estimator: their targets, and predictions of those."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from . import _targets
from ._base import Estimator
from ._data import Array, Column
from ._native import Forest, Inspector


class Classifier(ClassifierMixin, Estimator):
    _task = "classification"
    # scikit-learn's scorers need `classes_` sorted, and with only the classes that `y` had. Where
    # the model has them otherwise, as it does if they are ordered, this holds its classes for each
    # target, and the positions among all of those of the ones in `classes_`.
    _class_order: tuple[list[Array], NDArray[np.intp]] | None = None
    classes_: Any
    n_classes_: Any

    def predict(self, X: Any) -> Array:
        """The most probable class of each row; the first in order if several tie."""
        forest, data, threads = self._read(X)
        return self._labels(forest.predict_classes(data, threads))

    def predict_proba(self, X: Any) -> Any:
        """Rows by `classes_`; with several targets, a list of such arrays."""
        forest, data, threads = self._read(X)
        parts = self._per_target(forest.predict(data, threads))
        return parts[0] if self.n_outputs_ == 1 else parts

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return (
                np.log(probabilities) if self.n_outputs_ == 1 else list(map(np.log, probabilities))
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._takes_several_targets
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # A pickle may be from when `classes_` had the order of an ordered target.
        if "_forest" in state and "_class_order" not in state:
            self._set_classes(self._classes())
            if self._class_order is not None:
                self.__dict__.pop("tree_", None)
                if self.n_outputs_ == 1 and "oob_decision_function_" in state:
                    self.oob_decision_function_ = self._by_class(state["oob_decision_function_"])

    def _classes(self) -> list[Array]:
        if self._class_order is not None:
            return self._class_order[0]
        return [self.classes_] if self.n_outputs_ == 1 else list(self.classes_)

    def _by_class(self, values: Array) -> Array:
        return values if self._class_order is None else values[..., self._class_order[1]]

    def _labels(self, positions: Array) -> Array:
        if self.n_outputs_ == 1:
            labels: Array = self._classes()[0][positions]
            return labels
        columns = positions.reshape(-1, self.n_outputs_).T
        labels_by_target = list(map(np.take, self._classes(), columns))
        # Stacking would turn numbers into text beside a target of text.
        is_mixed = len({labels.dtype.kind for labels in labels_by_target}) > 1
        return np.stack(labels_by_target, axis=1, dtype=object if is_mixed else None)

    def _per_target(self, values: Array) -> list[Array]:
        values = self._by_class(values.reshape(-1, sum(map(len, self._classes()))))
        if self.n_outputs_ == 1:
            return [values]
        return np.split(values, np.cumsum(self.n_classes_)[:-1], axis=1)

    def _read_targets(
        self, names: list[str], y: Array, classes: list[Array] | None
    ) -> tuple[list[Column], list[Array]]:
        classes = classes or list(map(_targets.find_classes, y.T))
        return list(map(_targets.class_column, names, y.T, classes)), classes

    def _install(
        self,
        forest: Forest,
        features: int,
        names: list[str] | None,
        outputs: int,
        classes: list[Array],
    ) -> None:
        super()._install(forest, features, names, outputs, classes)
        self._set_classes(classes)

    def _set_classes(self, classes: list[Array]) -> None:
        """From each target's classes in the model's order."""
        shown, positions, start = [], [], 0
        for labels, absent in zip(classes, self._forest.absent_classes, strict=True):
            order = [at for at in np.argsort(labels, kind="stable").tolist() if at not in absent]
            shown.append(labels[order])
            positions += [start + at for at in order]
            start += len(labels)
        is_same = positions == list(range(start))
        self._class_order = None if is_same else (classes, np.array(positions))
        self.classes_ = shown[0] if len(shown) == 1 else shown
        self.n_classes_ = len(shown[0]) if len(shown) == 1 else list(map(len, shown))


class Regressor(RegressorMixin, Estimator):
    _task = "regression"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """A number for each row; with several targets, rows by targets."""
        forest, data, threads = self._read(X)
        return self._shaped(forest.predict(data, threads))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the target's variance that the predictions explain."""
        names, matrix = self._fitted().target_names, _targets.target_matrix(y, warn_of_column=False)
        if matrix.dtype.kind in "OU" and matrix.shape[1] == len(names):
            columns = self._read_numbers(list(map(_targets.number_target, names, matrix.T)))
            y = np.hstack(
                [own.values for own in sorted(columns, key=lambda own: names.index(own.name))]
            )
        return float(super().score(X, y, sample_weight))

    def predict_quantiles(self, X: Any, q: Any, *, oob: bool = False) -> NDArray[np.float64]:
        """Quantiles of each row's target under its `neighbour_weights`: rows by `q`, or rows."""
        forest, data, threads = self._read(X)
        levels = np.asarray(q, float)
        values = Inspector(forest, threads).quantiles(data, oob, levels.ravel())
        return values.reshape(data.shape[0], *levels.shape)

    def _shaped(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values if self.n_outputs_ == 1 else values.reshape(-1, self.n_outputs_)
