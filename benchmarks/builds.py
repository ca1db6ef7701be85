"""Races two builds of shulin on short jobs, to show that a change slows and alters nothing.

Give the Python of each build's environment: `python benchmarks/builds.py OLD NEW`.
"""

import argparse
import hashlib
import json
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROUNDS = 3
SECONDS_PER_JOB = 0.4


def make_jobs(folder: Path) -> dict[str, Callable[[], Any]]:
    """Each job returns an array, or a fitted model."""
    import shulin

    random = np.random.default_rng(0)
    X, wide = random.normal(size=(40_000, 20)), random.normal(size=(100, 5000))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + random.normal(size=len(X)) / 2
    classes, few = np.digitize(y, [-1, 0, 1]), slice(5000)
    times = shulin.survival_target(np.exp(y), X[:, 3] < 0.5)
    table = pd.DataFrame(X[:, :6]).add_prefix("x")
    table["place"] = [f"p{level}" for level in random.integers(40, size=len(X))]
    table.to_csv(folder / "table.csv", index=False)
    row = table[:1]

    def make(name: str, trees: int, **params: Any) -> Any:
        return getattr(shulin, name)(trees, n_jobs=2, random_state=0, **params)

    def regressor(trees: int) -> Any:
        return make("RandomForestRegressor", trees, max_features=1 / 3, min_samples_leaf=5)

    classifier = make("RandomForestClassifier", 50).fit(X, classes)
    of_numbers, of_table = regressor(50).fit(X, y), regressor(50).fit(table, y)
    survival = make("RandomSurvivalForest", 50).fit(X[few], times[few])
    return {
        "fit classes": lambda: make("RandomForestClassifier", 30).fit(X, classes),
        "fit numbers": lambda: regressor(30).fit(X, y),
        "fit 150 rows": lambda: make("RandomForestClassifier", 100).fit(X[:150], classes[:150]),
        "fit 150 numbers": lambda: regressor(100).fit(X[:150], y[:150]),
        "fit 5,000 columns": lambda: make("RandomForestClassifier", 100).fit(wide, classes[:100]),
        "fit a table with text": lambda: regressor(30).fit(table, y),
        "fit extra trees": lambda: make("ExtraTreesClassifier", 30).fit(X, classes),
        "fit conditional": lambda: make("ConditionalForestRegressor", 30).fit(X, y),
        "fit C4.5": lambda: make("C45ForestClassifier", 20).fit(X[few], classes[few]),
        "fit survival": lambda: make("RandomSurvivalForest", 20).fit(X, times),
        "fit one tree": lambda: shulin.DecisionTreeClassifier().fit(X, classes),
        "predict": lambda: classifier.predict_proba(X),
        "predict one row": lambda: classifier.predict(X[:1]),
        "predict one row of a table": lambda: of_table.predict(row),
        "quantiles": lambda: of_numbers.predict_quantiles(X[few], [0.1, 0.9]),
        "survival curves": lambda: survival.predict_survival_function(X[few], [0.5, 1, 2]),
        "importance": lambda: of_numbers.oob_importance(X, y).importances_mean,
        "SHAP values": lambda: of_numbers.shap_values(X[:32]),
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(classifier)),
        "read a CSV file": lambda: shulin.read_table(folder / "table.csv")["x0"].to_numpy(),
    }


def digest(result: Any) -> str:
    if not isinstance(result, np.ndarray):
        trees = getattr(result, "estimators_", [result])[:3]
        result = np.concatenate([tree.tree_.threshold for tree in trees])
    return hashlib.sha256(result.tobytes()).hexdigest()


def measure() -> dict[str, tuple[float, str]]:
    """Each job's shortest time in this build, and a hash of its result."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, job in make_jobs(Path(folder)).items():
            seconds: list[float] = []
            while sum(seconds) < SECONDS_PER_JOB:
                start = time.perf_counter()
                result = job()
                seconds.append(time.perf_counter() - start)
            found[name] = min(seconds), digest(result)
    return found


def main() -> None:
    if sys.argv[1:] == ["--measure"]:
        json.dump(measure(), sys.stdout)
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs=2)
    # The builds take turns, so that a drift in the machine's speed meets both.
    lines = [[python, __file__, "--measure"] for python in parser.parse_args().pythons] * ROUNDS
    runs = [json.loads(subprocess.check_output(line)) for line in lines]
    print(f"{'job':28}{'old ms':>10}{'new ms':>10}{'new/old':>9}  result")
    for name in runs[0]:
        old, new = (1e3 * min(run[name][0] for run in runs[build::2]) for build in (0, 1))
        is_same = len({run[name][1] for run in runs}) == 1
        print(
            f"{name:28}{old:10.3f}{new:10.3f}{new / old:9.2f}  {'same' if is_same else 'differs'}"
        )


if __name__ == "__main__":
    main()
