"""Single trees: forests of one tree that is grown on every row."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Bunch

from ._base import Classifier, Estimator, Regressor
from ._errors import OptionError
from ._structure import TreeStructure, path_matrix


class SingleTree(Estimator):
    splitter: str

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The number of the leaf that each row reaches."""
        return self._leaves(X)[:, 0]

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with a one for each node that a row passes."""
        return path_matrix(*self._read(X))[0]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas` and the leaves' total `impurities`, from the unpruned tree to its root."""
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = whole._fitted().pruning_path()
        return Bunch(ccp_alphas=np.array(alphas), impurities=np.array(impurities))

    def get_depth(self) -> int:
        """The most splits on a path from the root."""
        return self._fitted().sizes()[0][2]

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted().sizes()[0][1]

    @property
    def max_features_(self) -> int:
        """How many features are drawn at each split."""
        return self._fitted().mtry

    @cached_property
    def tree_(self) -> TreeStructure:
        """The nodes, as arrays."""
        forest = self._fitted()
        widths = list(map(len, self._classes())) or [1] * self.n_outputs_
        return TreeStructure(forest, self.n_features_in_, widths)

    def _algorithm(self) -> str:
        if self.splitter not in ("best", "random"):
            raise OptionError(
                f'`splitter`: it cannot be {self.splitter!r}\n  use "best" or "random"'
            )
        return "cart" if self.splitter == "best" else "extra"


class DecisionTreeClassifier(Classifier, SingleTree):
    """A CART tree for classes.

    Parameters and attributes are those of `sklearn.tree.DecisionTreeClassifier`.
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class DecisionTreeRegressor(Regressor, SingleTree):
    """A CART tree for numbers.

    Parameters and attributes are those of `sklearn.tree.DecisionTreeRegressor`.
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class ExtraTreeClassifier(DecisionTreeClassifier):
    """An extremely randomised tree for classes.

    Parameters and attributes are those of `sklearn.tree.ExtraTreeClassifier`.
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())


class ExtraTreeRegressor(DecisionTreeRegressor):
    """An extremely randomised tree for numbers.

    Parameters and attributes are those of `sklearn.tree.ExtraTreeRegressor`.
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:
        self._store(locals())
