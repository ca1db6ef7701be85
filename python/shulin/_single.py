"""What every single tree can do: be shown, explained and pruned."""

import copy
import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from ._base import Training
from ._errors import OptionError, warn_of
from ._inspect import Inspected
from ._native import Forest, Tree
from ._options import log_base_name
from ._report import write_picture
from ._structure import TreeStructure, path_matrix

_MOST_TIPS_IN_NOTEBOOK = 64
_UNPRUNED = {"ccp_alpha": 0.0, "cp": None, "leaf_cost": None, "prune": None}
_UNPRUNED |= {"confidence": 0.25, "raising": True, "holdout": 1 / 3}


@dataclass(frozen=True, repr=False)
class Steps:
    """The arithmetic of a tree. It prints as the command's `--steps` does."""

    nodes: list[dict[str, Any]]
    """Each node of the tree as it grew, in pre-order."""
    text: str

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """A row for each feature at each node, ready for `pandas.DataFrame`."""
        return [{"node": node["node"]} | own for node in self.nodes for own in node["candidates"]]

    def __repr__(self) -> str:
        return self.text


class SingleTree(Inspected):
    def apply(self, X: Any) -> NDArray[np.intp]:
        """The number of the leaf that each row reaches."""
        return self._leaves(X)[:, 0]

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with a one for each node that a row passes."""
        return path_matrix(*self._read(X))[0]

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
        widths = np.ravel(getattr(self, "n_classes_", [1] * self.n_outputs_)).tolist()
        return TreeStructure(forest, self.n_features_in_, widths, self._by_class)

    @property
    def pruning_(self) -> dict[str, Any] | None:
        """What pruning did: its `comparisons`, its `path`, and which tree of that was `chosen`."""
        self._fitted()
        record = self.__dict__.get("_pruning_record")
        return record and json.loads(record)

    def to_text(self, max_depth: int | None = None) -> str:
        """The tree as indented text. Here and below, `max_depth` limits what is shown."""
        return self._tree().text(_depth(max_depth))

    def to_rules(self, max_depth: int | None = None) -> str:
        """An if-then rule for each leaf."""
        return self._tree().rules(_depth(max_depth))

    def to_dot(self, max_depth: int | None = None) -> str:
        """The tree in Graphviz's language."""
        return self._tree().dot(_depth(max_depth))

    def to_json(self, max_depth: int | None = None) -> str:
        """The nodes as JSON."""
        return self._tree().json(_depth(max_depth))

    def to_svg(self, max_depth: int | None = None) -> str:
        """The diagram."""
        return self._tree().svg(_depth(max_depth), None)

    def plot(self, path: str | PathLike[str], max_depth: int | None = None) -> None:
        """Writes the diagram to an `.svg` or `.png` file."""
        write_picture(self.to_svg(max_depth), path)

    def steps(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        log_base: float | str | None = None,
        max_depth: int | None = None,
    ) -> Steps:
        """Each node's counts, and each feature's best split there. Give the training data."""
        data = self._read_labelled(X, y, sample_weight)
        text, nodes = self._tree().steps(data, self._log_base(log_base), _depth(max_depth))
        return Steps(json.loads(nodes), text)

    def tree_cost(self, log_base: float | str | None = None) -> float:
        """C(T): the sum over the leaves of their rows times their entropy, or their impurity."""
        return self._tree().cost(self._log_base(log_base))

    def pruning_path(self, cost: str = "errors") -> list[dict[str, Any]]:
        """The subtrees that some alpha selects, and which nodes become leaves for each.

        With `"errors"` this is rpart's table, and alpha is `cp`. With `"impurity"` alpha is
        `ccp_alpha`. With `"entropy"` the cost is C(T), and alpha is `leaf_cost`.
        """
        subtrees: list[dict[str, Any]] = json.loads(self._tree().subtrees(str(cost)))
        return [{key: own[key] for key in ("alpha", "cost", "leaves", "nodes")} for own in subtrees]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas` and the leaves' total `impurities`, from the unpruned tree to its root."""
        unpruned = {name: _UNPRUNED[name] for name in _UNPRUNED.keys() & self._parameter_names()}
        whole = self._unfitted_copy(**unpruned).fit(X, y, sample_weight)
        alphas, impurities = whole._tree().collapses()
        return Bunch(ccp_alphas=np.array(alphas), impurities=np.array(impurities))

    def prune_on(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A copy without the splits that do not lower the error on these held-out rows."""
        pruned = copy.copy(self)
        pruned.__dict__.pop("tree_", None)
        pruned._forest = self._tree().prune_on(self._read_labelled(X, y, sample_weight))
        warn_of(pruned._forest.warnings)
        pruned._keep_pruning()
        return pruned

    def _summary(self) -> str:
        return f'{super()._summary()}<div style="overflow: auto">{self._repr_svg_()}</div>'

    def _repr_svg_(self) -> str | None:
        is_fitted = self.__sklearn_is_fitted__()
        return self._tree().svg(None, _MOST_TIPS_IN_NOTEBOOK) if is_fitted else None

    def _repr_mimebundle_(self, **settings: Any) -> Any:
        bundle = super()._repr_mimebundle_(**settings)
        return (
            bundle | {"image/svg+xml": self._repr_svg_()}
            if self.__sklearn_is_fitted__()
            else bundle
        )

    def _tree(self) -> Tree:
        return Tree(self._fitted())

    def _log_base(self, given: float | str | None) -> str:
        return log_base_name(getattr(self, "log_base", 2) if given is None else given)

    def _plan(self, training: Training) -> dict[str, Any]:
        return super()._plan(training) | {"single_tree": True}

    def _adopt(self, forest: Forest, training: Training) -> None:
        super()._adopt(forest, training)
        self._keep_pruning()

    def _keep_pruning(self) -> None:
        # The record is not part of the model's bytes, so a pickle would lose it.
        self._pruning_record = self._tree().pruning()


def _depth(given: int | None) -> int | None:
    if given is not None and (not isinstance(given, int | np.integer) or given < 0):
        raise OptionError(f"`max_depth`: it cannot be {given!r}\n  use 0 or more, or None")
    return given
