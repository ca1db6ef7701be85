"""Single trees: forests of one tree that is grown on every row."""

from typing import Any

from ._errors import OptionError
from ._single import SingleTree
from ._tasks import Classifier, Regressor


class BinaryTree(SingleTree):
    splitter: str

    def _algorithm(self) -> str:
        if self.splitter not in ("best", "random"):
            raise OptionError(
                f'`splitter`: it cannot be {self.splitter!r}\n  use "best" or "random"'
            )
        return "cart" if self.splitter == "best" else "extra"


class DecisionTreeClassifier(Classifier, BinaryTree):
    """A CART tree for classes.

    Parameters and attributes are those of `sklearn.tree.DecisionTreeClassifier`. These are added:

    prune
        `"cv"` chooses the tree of the cost-complexity path with the least error in `folds`-fold
        cross-validation, and `"1se"` the smallest within one standard error of that.
        `"reduced_error"` prunes by a `holdout` share of the rows. `"error_based"` is C4.5's rule,
        with its `confidence` and subtree `raising`.
    cost
        The path that cross-validation chooses from: `"errors"`, `"impurity"` or `"entropy"`.
    cp
        The price of a leaf as a share of the root's errors, as in rpart.
    leaf_cost
        The price of a leaf beside C(T), the sum of the leaves' rows times their entropy, in
        logarithms to `log_base`, which is 2 or `"e"`.
    frequency_weights
        Whether a weight of 2 is two rows in `leaf_cost` and error-based pruning. By default only
        the ratios of weights matter, and those use the effective sample size.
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
        prune: str | None = None,
        cost: str = "errors",
        cp: float | None = None,
        leaf_cost: float | None = None,
        log_base: float | str = 2,
        folds: int = 10,
        holdout: float = 1 / 3,
        confidence: float = 0.25,
        raising: bool = True,
        n_jobs: int | None = None,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())


class DecisionTreeRegressor(Regressor, BinaryTree):
    """A CART tree for numbers.

    Parameters and attributes are those of `sklearn.tree.DecisionTreeRegressor`, and it is pruned
    as `DecisionTreeClassifier` is.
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
        prune: str | None = None,
        cost: str = "errors",
        cp: float | None = None,
        leaf_cost: float | None = None,
        log_base: float | str = 2,
        folds: int = 10,
        holdout: float = 1 / 3,
        n_jobs: int | None = None,
        frequency_weights: bool = False,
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


class ID3Classifier(Classifier, SingleTree):
    """An ID3 tree: the largest information gain, and a child for each level.

    Numeric features get one cut. The parameters mean what they do for `DecisionTreeClassifier`.
    """

    _takes_several_targets = False

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = None,
        random_state: Any = 0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        prune: str | None = None,
        cost: str = "errors",
        cp: float | None = None,
        leaf_cost: float | None = None,
        log_base: float | str = 2,
        folds: int = 10,
        holdout: float = 1 / 3,
        confidence: float = 0.25,
        raising: bool = True,
        n_jobs: int | None = -1,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())

    def _algorithm(self) -> str:
        return "id3"


class C45Classifier(Classifier, SingleTree):
    """A C4.5 tree, as Weka's J48 grows it: gain ratio, shared missing values, and pruning.

    The parameters mean what they do for `DecisionTreeClassifier`, but sizes are in effective rows,
    and only two children need have `min_samples_leaf`. `prune=None` leaves it unpruned. Weka reads
    weights as `frequency_weights=True` does.
    """

    _takes_several_targets = False

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 2,
        max_features: float | str | None = None,
        random_state: Any = 0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        prune: str | None = "error_based",
        cost: str = "errors",
        cp: float | None = None,
        leaf_cost: float | None = None,
        log_base: float | str = 2,
        folds: int = 10,
        holdout: float = 1 / 3,
        confidence: float = 0.25,
        raising: bool = True,
        n_jobs: int | None = -1,
        frequency_weights: bool = False,
    ) -> None:
        self._store(locals())

    def _algorithm(self) -> str:
        return "c45"
