"""Conditional forests, fitted and predicted out of bag, against party on its one thread."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shulin
import workloads
from outside import in_r
from races import Contender, Race, in_python
from single_trees import labelled

DATA = Path(__file__).parents[1] / "data"


def from_file(name: str, target: str) -> pd.DataFrame:
    return pd.read_csv(DATA / f"{name}.csv").rename(columns={target: "y"}).dropna(subset="y")


def gbsg2() -> pd.DataFrame:
    return pd.read_csv(DATA / "GBSG2.csv").rename(columns={"cens": "event"})


def letter() -> pd.DataFrame:
    work = workloads.letter()
    return labelled(work.train, work.y)


def as_categories(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def race(make: Any, trees: int) -> dict[str, Contender]:
    frame = make()
    x = as_categories(frame.drop(columns=["y", "time", "event"], errors="ignore"))
    settings = {"n_estimators": trees, "n_jobs": 2, "oob_score": True}
    if "event" in frame:
        y = shulin.survival_target(frame["time"], frame["event"])
        formula, figure = "Surv(time, event) ~ .", "median(fit)"

        def ours() -> Any:
            forest = shulin.ConditionalSurvivalForest(**settings | {"oob_score": False})
            return np.median(forest.fit(x, y).predict_median(x, oob=True))
    else:
        is_number, formula = pd.api.types.is_numeric_dtype(frame["y"]), "y ~ ."
        figure = "1 - sum((fit - d$y)^2, na.rm = TRUE) / sum((d$y - mean(d$y))^2)"
        figure = figure if is_number else "mean(fit == d$y)"
        kind = "ConditionalForest" + ("Regressor" if is_number else "Classifier")
        y = frame["y"].to_numpy() if is_number else frame["y"].factorize(sort=True)[0]

        def ours() -> Any:
            return getattr(shulin, kind)(**settings).fit(x, y).oob_score_

    control = f"cforest_unbiased(ntree = {trees}, mtry = min(5, {x.shape[1]}))"
    call = f"predict(cforest({formula}, d, controls = {control}), OOB = TRUE)"
    setup = "library(party); library(survival); set.seed(1)"
    return {"shulin": in_python(ours, float), "party": partial(in_r, frame, setup, call, figure)}


FIGURE = "accuracy, R² or median"
RACES: dict[str, Race] = {
    "iris, 500 trees": partial(race, partial(from_file, "iris", "Species"), 500),
    "airquality, with gaps, 500 trees": partial(
        race, partial(from_file, "airquality", "Ozone"), 500
    ),
    "mammoexp, 500 trees": partial(race, partial(from_file, "mammoexp", "ME"), 500),
    "diabetes, 500 trees": partial(race, partial(from_file, "diabetes", "progression"), 500),
    "GBSG2, 500 trees": partial(race, gbsg2, 500),
    "letter, 4,000 rows, 30 trees": partial(race, lambda: letter()[:4000], 30),
    "diamonds, 5,000 rows, 40 trees": partial(
        race, lambda: labelled(*workloads.diamonds_frame())[:5000], 40
    ),
}
