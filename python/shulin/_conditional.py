"""Conditional inference trees and forests, with the defaults of R's party."""

from typing import Any

from ._base import Estimator
from ._data import Array, Column
from ._ensemble import ForestClassifier, ForestRegressor
from ._single import SingleTree
from ._survival import SurvivalEnsemble, SurvivalModel
from ._targets import declared_order
from ._tasks import Classifier, Regressor


class Conditional(Estimator):
    _takes_several_targets = False

    def _algorithm(self) -> str:
        return "conditional"


class ConditionalClassifier(Conditional, Classifier):
    def _read_answers(
        self,
        y: Any,
        rows: int,
        features: list[str],
        classes: list[Array] | None,
        targets: list[str] | None,
    ) -> tuple[list[Column], list[str], Array, list[Array]]:
        order = declared_order(y)
        if order is None:
            return super()._read_answers(y, rows, features, classes, targets)
        columns, *rest = super()._read_answers(y, rows, features, classes or [order], targets)
        return [columns[0]._replace(kind="ordered")], *rest  # type: ignore[return-value]


class ConditionalTreeClassifier(ConditionalClassifier, SingleTree):
    """A conditional inference tree for classes, as party's `ctree` grows it.

    An ordered categorical `y` is an ordinal response. `classes_` is sorted all the same.

    alpha, correction
        A node is split only if a p-value, corrected for the number of tests, is below `alpha`.
    min_share
        A child has at least this share of its parent's rows, plus one.
    frequency_weights
        Whether a weight of 2 is two rows, as in party. By default only the ratios of weights
        matter, and sizes and tests use the effective sample size.

    The other parameters are scikit-learn's.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        correction: bool = True,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        class_weight: Any = None,
        n_jobs: int | None = -1,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())


class ConditionalTreeRegressor(Conditional, Regressor, SingleTree):
    """A conditional inference tree for numbers; see `ConditionalTreeClassifier`."""

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        correction: bool = True,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())


class ConditionalSurvivalTree(Conditional, SurvivalModel, SingleTree):
    """A conditional inference tree for survival; see `ConditionalTreeClassifier`."""

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        correction: bool = True,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())


class ConditionalForestClassifier(ConditionalClassifier, ForestClassifier):
    """A forest of `ConditionalTreeClassifier`, as party's `cforest_unbiased` grows it.

    Each tree gets 63.2% of the rows unless `max_samples` says otherwise. The `"default"` of
    `max_features` is the root of the number of features, but at least 5.
    """

    _member = ConditionalTreeClassifier
    _subsamples = True

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        alpha: float = 1.0,
        correction: bool = False,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = "default",
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        bootstrap: bool = False,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())


class ConditionalForestRegressor(Conditional, ForestRegressor):
    """A conditional inference forest for numbers; see `ConditionalForestClassifier`."""

    _member = ConditionalTreeRegressor
    _subsamples = True

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        alpha: float = 1.0,
        correction: bool = False,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = "default",
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        bootstrap: bool = False,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
        warm_start: bool = False,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # scikit-learn's check takes `alpha` for a penalty and sets it to 0.01, which stunts trees.
        tags.regressor_tags.poor_score = True
        return tags


class ConditionalSurvivalForest(Conditional, SurvivalEnsemble):
    """A conditional inference forest for survival; see `ConditionalForestClassifier`."""

    _member = ConditionalSurvivalTree
    _subsamples = True

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        alpha: float = 1.0,
        correction: bool = False,
        min_share: float = 0.01,
        max_depth: int | None = None,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_features: float | str | None = "default",
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        bootstrap: bool = False,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
        warm_start: bool = False,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())
