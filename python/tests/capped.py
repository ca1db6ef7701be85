"""Runs one kind of work under each of several caps on memory, and prints how each run ended.

Each run is a forked process, whose cap is some megabytes above what it already has.
"""

import os
import pickle
import resource
import sys
import traceback
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import shulin

ROWS = 30_000
random = np.random.default_rng(0)
X = random.normal(size=(ROWS, 6))
y = X[:, 0] + random.normal(size=ROWS)
classes = random.integers(300, size=ROWS)
survival = shulin.survival_target(np.exp(y), random.random(ROWS) < 0.7)


def numbers(trees=8, **params):
    return shulin.RandomForestRegressor(trees, n_jobs=2, random_state=0, **params)


def fitted(estimator, target, method, *arguments, rows=X):
    estimator.fit(X, target)
    return lambda: getattr(estimator, method)(rows, *arguments)


def reading(name, write):
    table = pd.DataFrame(np.tile(X, (15, 1)).round(3)).rename(columns=str)
    write(table.assign(text=[f"t{row}" for row in range(len(table))]), name)
    return lambda: shulin.read_table(name)


def loading():
    numbers(60).fit(X, y).save("model")
    return lambda: shulin.load("model")


def many_classes():
    return shulin.RandomForestClassifier(4, max_depth=6, n_jobs=2)


def nodes_of(X, y):
    return shulin.DecisionTreeRegressor().fit(X, y).tree_.value


def many_texts():
    amounts = random.integers(10**9, size=10 * ROWS)
    texts = {
        "price": [f"${own:,}" for own in amounts],
        "name": [f"n{own % 99_991}" for own in amounts],
    }
    return pd.DataFrame(texts, dtype=object), amounts


def tall(copies):
    return np.tile(X, (copies, 1)), np.tile(y, copies)


# Each entry prepares, and returns the work that is capped.
WORK = {
    "many trees": lambda: partial(numbers(40).fit, X, y),
    "many rows": lambda: partial(numbers(2, max_depth=6).fit, *tall(30)),
    "one tree": lambda: partial(nodes_of, *tall(8)),
    "sparse": lambda: partial(numbers(2, max_depth=2).fit, sparse.eye(ROWS, 400_000).tocsr(), y),
    "out of bag": lambda: partial(many_classes().set_params(oob_score=True).fit, X, classes),
    "stumps": lambda: partial(numbers(60_000, max_depth=1).fit, X[:8], y[:8]),
    "importance": lambda: partial(numbers(4).fit(*tall(8)).oob_importance, *tall(8), by_row=True),
    "impute": lambda: partial(shulin.impute, np.where(X > 1, np.nan, X), n_estimators=20, n_jobs=2),
    "text columns": lambda: partial(numbers(2, max_depth=2).fit, *many_texts()),
    "probabilities": lambda: fitted(many_classes(), classes, "predict_proba"),
    "shap": lambda: fitted(many_classes(), classes, "shap_values", rows=X[:6000]),
    "paths": lambda: fitted(numbers(), y, "decision_path"),
    "proximity": lambda: fitted(numbers(), y, "proximity", rows=X[:4000]),
    "neighbours": lambda: fitted(numbers(2, max_depth=3), y, "neighbour_weights", rows=X[:600]),
    "quantiles": lambda: fitted(numbers(), y, "predict_quantiles", np.linspace(0, 1, 400)),
    "curves": lambda: fitted(
        shulin.RandomSurvivalForest(2, max_depth=3),
        survival,
        "predict_survival_function",
        rows=X[:500],
    ),
    "pickle": lambda: partial(pickle.dumps, numbers(60).fit(X, y)),
    "load": loading,
    "text": lambda: shulin.DecisionTreeRegressor().fit(X, y).to_text,
    "csv": lambda: reading("d.csv", pd.DataFrame.to_csv),
    "parquet": lambda: reading("d.parquet", pd.DataFrame.to_parquet),
}


def run(work, limit, megabytes):
    if (child := os.fork()) == 0:
        field = {"RLIMIT_AS": "VmSize:", "RLIMIT_DATA": "VmData:"}[limit]
        cap = (int(Path("/proc/self/status").read_text().split(field)[1].split()[0]) << 10) + (
            megabytes << 20
        )
        resource.setrlimit(getattr(resource, limit), (cap, cap))
        status = 1
        try:
            work()
            status = 0
        except MemoryError:
            status = 3
        except BaseException:
            traceback.print_exc()
        os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "done", 3: "refused"}.get(status, f"ended({status})")


if __name__ == "__main__":
    name, limit, *caps = sys.argv[1:]
    work = WORK[name]()
    print(*(run(work, limit, int(cap)) for cap in caps))
