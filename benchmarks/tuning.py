"""A tuned forest of 500 trees against the peers at their defaults: one fit and prediction each."""

import dataclasses
from functools import partial
from typing import Any

import fastforest
import numpy as np
import pandas as pd
import ydf
from sklearn import ensemble

import shulin
import workloads
from measuring import score
from outside import in_r
from races import Contender, Race, in_python


def race(make: Any, rows: int | None = None) -> dict[str, Contender]:
    work = make()
    work = dataclasses.replace(work, train=work.train[:rows], y=work.y[:rows])
    kind = "Classifier" if work.is_classification else "Regressor"

    def once(fit: Any) -> Contender:
        return in_python(
            lambda: fit(work.train, work.y).predict(work.test), partial(score, work), 1
        )

    def with_ydf() -> Any:
        task = ydf.Task.CLASSIFICATION if work.is_classification else ydf.Task.REGRESSION
        learner = ydf.RandomForestLearner(label="y", task=task, num_threads=2)
        model = learner.train({"x": work.train, "y": work.y}, verbose=0)
        if work.is_classification:
            return model.predict_class({"x": work.test}).astype(int)
        return model.predict({"x": work.test})

    frame = pd.DataFrame(np.r_[work.train, work.test]).assign(y=np.r_[work.y, work.y_test])
    as_classes = "d$y <- factor(d$y); " * work.is_classification
    setup = f"library(ranger); {as_classes}test <- tail(d, {len(work.test)})"
    call = f"predict(ranger(y ~ ., head(d, {len(work.y)}), num.threads = 2), test)$predictions"
    figure = "mean(fit == test$y)" if work.is_classification else "sqrt(mean((fit - test$y)^2))"
    ours = getattr(shulin, f"RandomForest{kind}")(500, n_jobs=2, random_state=0)
    fast = fastforest.FastForestClassifier if work.is_classification else fastforest.FastForest
    return {
        "shulin": once(partial(shulin.tune, ours)),
        "scikit-learn": once(getattr(ensemble, f"RandomForest{kind}")(n_jobs=2).fit),
        "ranger": partial(in_r, frame, setup, call, figure, 1),
        "YDF": in_python(with_ydf, partial(score, work), 1),
        "fastforest": once(fast(seed=0).fit),
    }


FIGURE = "accuracy or RMSE"
RACES: dict[str, Race] = {
    "letter": partial(race, workloads.letter),
    "diamonds": partial(race, workloads.diamonds),
    "flights, 40,000 rows": partial(race, workloads.flights, 40_000),
    "fashion, 5,000 rows": partial(race, workloads.fashion, 5_000),
}
