"""A fitted tree as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._data import Array, Data, from_matrix
from ._native import Forest


class TreeStructure:
    """The read-only arrays of scikit-learn's `tree_`, with nodes in pre-order.

    A split on a nominal feature has a NaN `threshold`. `listed_levels[node]` then names the levels
    that go to the child that missing values do not go to; all others go with the missing values.
    In ID3 and C4.5 it names the level of each child. A tree with more than two children to a node
    has no `children_left`, `children_right` or `missing_go_to_left`; use `parent`.
    """

    children_left: NDArray[np.int64]
    children_right: NDArray[np.int64]
    parent: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    missing_go_to_left: NDArray[np.int64]
    listed_levels: dict[int, list[str]]
    impurity: NDArray[np.float64]
    n_node_samples: NDArray[np.int64]
    weighted_n_node_samples: NDArray[np.float64]
    value: NDArray[np.float64]

    def __init__(
        self, forest: Forest, features: int, widths: list[int], by_class: Callable[[Array], Array]
    ) -> None:
        self.__dict__.update(forest.node_arrays(0))
        self.node_count, self.n_leaves, self.max_depth = forest.sizes()[0]
        self._forest = forest
        self.n_features = features
        self.n_outputs = len(widths)
        self.n_classes = np.array(widths, dtype=np.intp)
        self.max_n_classes = max(widths)
        self.value = padded(by_class(self.value.reshape(self.node_count, -1)), widths)
        for array in self.__dict__.values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The number of the leaf that each row of a matrix reaches."""
        return self._forest.apply(from_matrix(X, allow_no_rows=True), 1).astype(np.intp)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with a one for each node that a row passes."""
        return path_matrix(self._forest, from_matrix(X, allow_no_rows=True), 1)[0]

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The `value` of the leaf that each row of a matrix reaches."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values


def path_matrix(forest: Forest, data: Data, threads: int) -> tuple[Any, NDArray[np.intp]]:
    """Rows by all trees' nodes, and the column at which each tree starts."""
    starts, nodes = forest.paths(data, threads)
    offsets = np.cumsum([0] + [size[0] for size in forest.sizes()])
    index = np.int32 if max(len(nodes), offsets[-1]) < 2**31 else np.int64
    ones, columns = np.empty(len(nodes), np.intp), np.empty(len(nodes), index)
    # Ctrl-C is only seen between two of NumPy's calls, and there may be billions of nodes.
    for start in range(0, len(nodes), 1 << 24):
        part = slice(start, start + (1 << 24))
        ones[part], columns[part] = 1, nodes[part]
    arrays = ones, columns, starts.astype(index)
    return sparse.csr_matrix(arrays, shape=(len(starts) - 1, offsets[-1])), offsets


def padded(values: NDArray[np.float64], widths: list[int]) -> NDArray[np.float64]:
    """Rows by targets by classes, from the targets' values side by side."""
    result = np.zeros((len(values), len(widths), max(widths)))
    result[:, np.arange(max(widths)) < np.array(widths)[:, None]] = values
    return result
