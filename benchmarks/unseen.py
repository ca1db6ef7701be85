"""Generated inputs of unusual shapes and kinds, and options that users switch on."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workloads import Workload, friedman_data, split, two_gaussian_classes

Make = Callable[[], Workload]


def gaussian(rows: int, columns: int, trees: int, change: Any = np.asarray) -> Make:
    def make() -> Workload:
        tests = min(max(rows // 4, 1000), 50_000)
        x, y = two_gaussian_classes(rows + tests, columns, min(columns, 8))
        return split(change(x), y, tests, trees)

    return make


def classes(count: int) -> Make:
    def make() -> Workload:
        random = np.random.default_rng(5)
        y = random.integers(count, size=25_000)
        x = 1.5 * random.standard_normal((count, 20))[y] + random.standard_normal((len(y), 20))
        return split(x, y, 5000, 10)

    return make


def sorted_columns() -> Workload:
    """As in a time series: half of the columns rise with the row."""
    x, y = two_gaussian_classes(120_000, 20, 8)
    x[:, 10:] = np.abs(x[:, 10:]).cumsum(axis=0)
    return split(x, y, 20_000, 20, shuffle=False)


def many_levels() -> Workload:
    random = np.random.default_rng(6)
    x, y = friedman_data(120_000, 8)
    levels = random.integers(10_000, size=len(y))
    frame = pd.DataFrame(x).add_prefix("x").assign(shop=[f"s{level}" for level in levels])
    return split(frame, y + 3 * random.standard_normal(10_000)[levels], 20_000, 20)


def one_hot() -> Workload:
    random = np.random.default_rng(8)
    x, y = friedman_data(60_000, 5)
    levels = random.integers(25, size=(len(y), 4))
    y = y + random.standard_normal(25)[levels].sum(axis=1)
    return split(np.c_[x, np.eye(25)[levels].reshape(len(y), -1)], y, 10_000, 20)


def sparse_counts() -> Workload:
    """As in a bag of words."""
    random = np.random.default_rng(7)
    words = np.minimum(random.zipf(1.2, (25_000, 60)), 5000) - 1
    rows = np.arange(len(words)).repeat(60)
    x = sparse.csr_matrix((np.ones(words.size, np.float32), (rows, words.ravel())))
    signal = x @ random.standard_normal(5000)
    y = (signal > np.median(signal)).astype(np.int64)
    return Workload(x[:20_000], y[:20_000], x[20_000:], y[20_000:], 20, True)


def converted(make: Make, convert: Callable[[Any], Any]) -> Make:
    def make_converted() -> Workload:
        work = make()
        return replace(work, train=convert(work.train), test=convert(work.test))

    return make_converted


def numbers(rows: int, trees: int) -> Make:
    return lambda: split(*friedman_data(rows + 10_000, 12), 10_000, trees)


def having(make: Make, **settings: Any) -> Make:
    return lambda: replace(make(), settings=settings)


def positive(make: Make) -> Workload:
    work = make()
    return replace(work, y=np.abs(work.y), y_test=np.abs(work.y_test))


usual = gaussian(100_000, 20, 20)
INPUTS: dict[str, Make] = {
    "100 rows": gaussian(100, 10, 100),
    "5 million rows": gaussian(5_000_000, 10, 2),
    "3 columns": gaussian(200_000, 3, 20),
    "20,000 columns": gaussian(500, 20_000, 100),
    "2 classes": classes(2),
    "500 classes": classes(500),
    "binary columns": gaussian(100_000, 50, 20, lambda x: x > 0),
    "heavy tails": gaussian(100_000, 20, 20, lambda x: np.sinh(4 * x)),
    "sorted columns": sorted_columns,
    "mostly constant": gaussian(100_000, 40, 20, lambda x: np.where(x > 1.75, x, 0)),
    "half zeros": gaussian(100_000, 20, 20, lambda x: np.maximum(x, 0)),
    "one-hot": one_hot,
    "30% gaps": gaussian(
        100_000,
        20,
        20,
        lambda x: np.where(np.random.default_rng(3).random(x.shape) < 0.3, np.nan, x),
    ),
    "10,000 levels": many_levels,
    "float64": converted(usual, lambda x: x.astype(np.float64) / 3),
    "DataFrame": converted(usual, lambda x: pd.DataFrame(x / np.float64(3)).add_prefix("x")),
    "sparse": sparse_counts,
    "one tree": gaussian(500_000, 20, 1),
}
OPTIONS: dict[str, Make] = {
    "depth 4": having(gaussian(100_000, 20, 100), max_depth=4),
    "depth 10": having(gaussian(100_000, 20, 50), max_depth=10),
    "100 leaves": having(gaussian(100_000, 20, 50), max_leaf_nodes=100),
    "leaves of 50": having(usual, min_samples_leaf=50),
    "all features": having(numbers(50_000, 20), max_features=None, min_samples_leaf=1),
    "balanced classes": having(usual, class_weight="balanced"),
    "out-of-bag score": having(usual, oob_score=True),
    "pruned": having(gaussian(20_000, 20, 20), ccp_alpha=1e-4),
    "monotone": having(numbers(50_000, 20), monotonic_cst=[0, 0, 0, 1, 1] + [0] * 7),
    "Poisson": having(lambda: positive(numbers(50_000, 20)), criterion="poisson"),
    "absolute error": having(numbers(20_000, 10), criterion="absolute_error"),
}
