"""Survival trees and forests that split by the log-rank statistic."""

from typing import Any

from ._survival import SurvivalEnsemble, SurvivalModel
from ._trees import BinaryTree


class SurvivalTree(SurvivalModel, BinaryTree):
    """A log-rank tree; see `RandomSurvivalForest`."""

    def __init__(
        self,
        *,
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 15,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self._store(locals())


class RandomSurvivalForest(SurvivalEnsemble):
    """A forest of log-rank trees.

    `y` is a structured array of (event, time), as in scikit-survival or `survival_target`. The
    parameters are scikit-learn's. The `"default"` of `max_features` is the root of the number of
    features, rounded up, and `splitter="random"` grows extra trees.
    """

    _member = SurvivalTree

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 15,
        max_features: float | str | None = "default",
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
        warm_start: bool = False,
    ) -> None:
        self._store(locals())
