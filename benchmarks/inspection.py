"""Looking inside a fitted forest. Neither side's time includes the fit."""

from functools import partial
from typing import Any

import numpy as np
import shap
from quantile_forest import RandomForestQuantileRegressor
from sklearn.ensemble import RandomForestRegressor

import shulin
import workloads
from conditional import from_file, letter
from outside import in_r
from races import Contender, Race, in_python


def permutation() -> dict[str, Contender]:
    frame = letter()
    x, y = frame.drop(columns="y"), frame["y"].factorize(sort=True)[0]
    forest = shulin.RandomForestClassifier(n_jobs=2, random_state=0).fit(x, y)

    def ranger() -> list[float]:
        """It measures importance while fitting, so a plain fit's time is taken off."""
        call = 'ranger(y ~ ., d, num.trees = 100, num.threads = 2, importance = "{}")'.format
        plain, _ = in_r(frame, "library(ranger)", call("none"), "0", 5)
        largest = "max(fit$variable.importance)"
        seconds, figure = in_r(frame, "library(ranger)", call("permutation"), largest, 5)
        return [seconds - plain, figure]

    ours = in_python(lambda: forest.oob_importance(x, y), lambda own: own.importances_mean.max())
    return {"shulin": ours, "ranger": ranger}


def conditional() -> dict[str, Contender]:
    frame = from_file("diabetes", "progression")
    x, y = frame.drop(columns="y"), frame["y"]
    forest = shulin.ConditionalForestRegressor(100, n_jobs=2).fit(x, y)
    setup = "library(party); f <- cforest(y ~ ., d, controls = cforest_unbiased(ntree = 100))"
    ours = partial(forest.oob_importance, x, y, conditional=True)
    return {
        "shulin": in_python(ours, lambda own: own.importances_mean.max()),
        "party": partial(in_r, frame, setup, "varimp(f, conditional = TRUE)", "max(fit)", 1),
    }


def scaling() -> dict[str, Contender]:
    frame = letter()[:4000]
    x = frame.drop(columns="y")
    forest = shulin.RandomForestClassifier(n_jobs=2, random_state=0).fit(x, frame["y"])
    setup = "library(randomForest); f <- randomForest(y ~ ., d, ntree = 100)"
    call = "cmdscale(1 - predict(f, d, proximity = TRUE)$proximity, 2)"
    return {
        "shulin": in_python(lambda: forest.mds(x), lambda points: np.sum(points[:, 0] ** 2)),
        "randomForest and cmdscale": partial(in_r, frame, setup, call, "sum(fit[, 1]^2)", 1),
    }


def on_diamonds(ours: Any, name: str, peer: Any, theirs: Any, rows: int) -> dict[str, Contender]:
    work = workloads.diamonds()
    settings = {"max_features": 3, "min_samples_leaf": 5, "n_jobs": 2, "random_state": 0}

    def contender(estimator: Any, action: Any) -> Contender:
        forest = estimator(20, **settings).fit(work.train, work.y)
        return in_python(lambda: action(forest, work.test[:rows]), lambda own: np.abs(own).mean())

    return {"shulin": contender(shulin.RandomForestRegressor, ours), name: contender(peer, theirs)}


FIGURE = "largest importance, first eigenvalue, or mean size"
RACES: dict[str, Race] = {
    "permutation importance: letter, 100 trees": permutation,
    "conditional importance: diabetes, 100 trees": conditional,
    "proximity and scaling: letter, 4,000 rows, 100 trees": scaling,
    "SHAP values: diamonds, 20 trees, 200 rows": lambda: on_diamonds(
        lambda forest, x: forest.shap_values(x),
        "shap",
        RandomForestRegressor,
        lambda forest, x: shap.TreeExplainer(forest).shap_values(x, check_additivity=False),
        200,
    ),
    "quantiles 0.1 and 0.9: diamonds, 20 trees, 10,000 rows": lambda: on_diamonds(
        lambda forest, x: np.diff(forest.predict_quantiles(x, [0.1, 0.9])),
        "quantile-forest",
        partial(RandomForestQuantileRegressor, max_samples_leaf=None),
        lambda forest, x: np.diff(forest.predict(x, [0.1, 0.9], weighted_leaves=True)),
        10_000,
    ),
}
