"""Log-rank forests on two threads, against grf, randomForestSRC and comprisk."""

from functools import partial
from typing import Any

import comprisk
import numpy as np
import pandas as pd

import shulin
import workloads
from conditional import gbsg2
from outside import in_r
from races import Contender, Race, in_python


def flchain() -> pd.DataFrame:
    frame = workloads.from_rdatasets("survival", "flchain").drop(columns=["chapter", "creatinine"])
    return frame.rename(columns={"futime": "time", "death": "event"}).query("time > 0")


def generated(rows: int) -> pd.DataFrame:
    x, signal = workloads.friedman_data(rows, 20)
    random = np.random.default_rng(5)
    times, ends = random.exponential(np.exp((14 - signal) / 5)), random.exponential(2, rows)
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(time=np.minimum(times, ends), event=(times < ends).astype(int))


def race(make: Any, trees: int) -> dict[str, Contender]:
    """Each fits on four rows in five, without predicting, and is then scored on the rest."""
    frame = make().reset_index(drop=True)
    frame[list(frame)] = workloads.as_numbers(frame, {}).astype(float)
    frame = frame.rename(columns=lambda name: name.replace(".", "_"))
    is_test = np.arange(len(frame)) % 5 == 4
    x = frame.drop(columns=["time", "event"]).to_numpy()
    y = shulin.survival_target(frame["time"], frame["event"])
    train, test, mtry = x[~is_test], x[is_test], int(np.ceil(x.shape[1] ** 0.5))
    settings = {"min_samples_leaf": 15, "max_features": mtry, "n_jobs": 2, "random_state": 0}

    def fitting(estimator: Any, *answers: Any) -> Contender:
        return in_python(
            lambda: estimator.fit(train, *answers),
            lambda fitted: shulin.concordance(y[is_test], fitted.predict(test)),
        )

    def r_peer(library: str, call: str, risk: str) -> Contender:
        setup = f"""library({library}); library(survival); options(rf.cores = 2); set.seed(1)
            is_test <- seq_len(nrow(d)) %% 5 == 0; test <- d[is_test, ]; d <- d[!is_test, ]
            features <- setdiff(names(d), c("time", "event"))"""
        score = f"concordance(Surv(test$time, test$event) ~ I({risk}), reverse = TRUE)$concordance"
        return partial(in_r, frame, setup, call, score)

    grf = f"""survival_forest(d[features], d$time, d$event, num.trees = {trees}, mtry = {mtry},
        min.node.size = 15, sample.fraction = 0.632, honesty = FALSE, alpha = 0, num.threads = 2,
        fast.logrank = TRUE, compute.oob.predictions = FALSE)"""
    at = "quantile(d$time, 1:9 / 10)"
    grf_risk = f"-rowSums(predict(fit, test[features], failure.times = unique({at}))$predictions)"
    rfsrc = f"""rfsrc(Surv(time, event) ~ ., d, ntree = {trees}, mtry = {mtry}, nodesize = 15,
        perf.type = "none")"""
    contenders = {
        "shulin": fitting(shulin.RandomSurvivalForest(trees, **settings), y[~is_test]),
        "grf": r_peer("grf", grf, grf_risk),
        "randomForestSRC": r_peer("randomForestSRC", rfsrc, "predict(fit, test)$predicted"),
        "comprisk": fitting(
            comprisk.CompetingRiskForest(trees, **settings),
            y["time"][~is_test],
            y["event"][~is_test].astype(int),
        ),
    }
    if len(frame) > 10_000:
        del contenders["randomForestSRC"]  # It takes minutes.
    return contenders


FIGURE = "concordance"
RACES: dict[str, Race] = {
    "GBSG2, 500 trees": partial(race, gbsg2, 500),
    "flchain, 100 trees": partial(race, flchain, 100),
    "50,000 rows, 20 trees": partial(race, partial(generated, 62_500), 20),
}
