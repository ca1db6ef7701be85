"""Single trees on 100,000 rows, against Weka, rpart and scikit-learn."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import tree

import shulin
import workloads
from outside import in_r, in_weka
from races import Contender, Race, in_python

ROWS = 100_000


def labelled(x: Any, y: Any) -> pd.DataFrame:
    frame = x if isinstance(x, pd.DataFrame) else pd.DataFrame(x.astype(float)).add_prefix("x")
    y = np.asarray(y)
    frame = frame.assign(y=y if y.dtype.kind == "f" else np.char.add("c", y.astype(str)))
    return frame.sample(min(ROWS, len(frame)), random_state=0, ignore_index=True)


def gaussian() -> pd.DataFrame:
    x, y = workloads.two_gaussian_classes(ROWS, 28, 8)
    return labelled(x.astype(float).round(4), y)


def friedman() -> pd.DataFrame:
    x, y = workloads.friedman_data(ROWS, 20)
    return labelled(x.round(4), y)


def flights() -> pd.DataFrame:
    return labelled(*workloads.flights_frame())


def flights_numbers() -> pd.DataFrame:
    frame, is_late = workloads.flights_frame()
    return labelled(workloads.as_numbers(frame, {}), is_late)


def flights_gaps() -> pd.DataFrame:
    frame, is_late = workloads.flights_frame()
    return labelled(workloads.with_gaps(frame), is_late)


def in_levels(frame: pd.DataFrame, levels: int) -> pd.DataFrame:
    def cut(column: pd.Series) -> pd.Series:
        return "q" + pd.qcut(column, levels, labels=False, duplicates="drop").astype(str)

    return frame.assign(**{name: cut(frame[name]) for name in frame.select_dtypes("number")})


def fitting(estimator: Any, frame: pd.DataFrame) -> Contender:
    """Text is given as categories, as R and Weka hold it, and numbers alone as an array."""
    x, y = frame.drop(columns="y"), frame["y"]
    text = x.select_dtypes(exclude="number").columns
    x = x.astype(dict.fromkeys(text, "category")) if len(text) else x.to_numpy()
    y = y.to_numpy() if y.dtype.kind == "f" else y.factorize(sort=True)[0]
    return in_python(lambda: estimator.fit(x, y), lambda fitted: fitted.get_n_leaves())


def cart(make: Any, leaf: int) -> dict[str, Contender]:
    """rpart always drops the splits that fix no errors, and stops at depth 30."""
    frame = make()
    name = "DecisionTree" + ("Regressor" if frame["y"].dtype.kind == "f" else "Classifier")
    sizes = {"min_samples_leaf": leaf, "min_samples_split": max(2, 3 * leaf - 1)}
    control = f"minbucket = {leaf}, minsplit = {sizes['min_samples_split']}, cp = 0, xval = 0"
    call = f"rpart(y ~ ., d, {control}, maxcompete = 0, maxsurrogate = 0)"
    has_text = not frame.drop(columns="y").select_dtypes(exclude="number").empty
    race = {
        "shulin": fitting(
            getattr(shulin, name)(**sizes, n_jobs=2, cp=0 if has_text else None), frame
        ),
        "rpart": partial(in_r, frame, "library(rpart)", call, "sum(fit$frame$var == '<leaf>')"),
    }
    if leaf == 1 and name.endswith("Regressor"):
        del race["rpart"]  # It takes many minutes over a leaf for every row.
    if not has_text:
        race["scikit-learn"] = fitting(getattr(tree, name)(**sizes), frame)
    return race


def cross_validated() -> dict[str, Contender]:
    frame = gaussian()
    ours = shulin.DecisionTreeClassifier(
        min_samples_leaf=7, min_samples_split=20, prune="1se", n_jobs=2
    )
    call = "rpart(y ~ ., d, cp = 0, xval = 10, maxcompete = 0, maxsurrogate = 0)"
    leaves = """with(as.data.frame(fit$cptable),
        nsplit[xerror <= min(xerror) + xstd[which.min(xerror)]][1] + 1)"""
    return {
        "shulin": fitting(ours, frame),
        "rpart": partial(in_r, frame, "library(rpart)", call, leaves),
    }


def weka(ours: Any, theirs: str, make: Any) -> dict[str, Contender]:
    frame = make()
    return {"shulin": fitting(ours(n_jobs=2), frame), "Weka": partial(in_weka, frame, theirs)}


id3 = partial(weka, shulin.ID3Classifier, "Id3")
c45 = partial(weka, shulin.C45Classifier, "J48")
FIGURE = "leaves"
RACES: dict[str, Race] = {
    "CART, gaussian": partial(cart, gaussian, 1),
    "CART, flights as numbers": partial(cart, flights_numbers, 1),
    "CART, flights, leaves of 7": partial(cart, flights, 7),
    "CART, friedman": partial(cart, friedman, 1),
    "CART, friedman, leaves of 7": partial(cart, friedman, 7),
    "CART, gaussian, 10-fold pruning": cross_validated,
    "ID3, gaussian in 4 levels": partial(id3, lambda: in_levels(gaussian(), 4)),
    "ID3, flights in levels": partial(id3, lambda: in_levels(flights(), 8)),
    "C4.5, gaussian": partial(c45, gaussian),
    "C4.5, gaussian in 4 levels": partial(c45, lambda: in_levels(gaussian(), 4)),
    "C4.5, flights": partial(c45, flights),
    "C4.5, flights with 10% gaps": partial(c45, flights_gaps),
}
