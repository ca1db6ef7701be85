"""Each library, set to grow the same kind of forest, and one timed run of it."""

import gc
import logging
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workloads import RSCRIPT, Workload, as_numbers

Predict = Callable[[Any], Any]


class UnsupportedError(Exception):
    """The library cannot grow this forest."""


@dataclass
class Run:
    fit: float
    predict: float
    one_row: float
    megabytes: float
    score: float


def fit_estimator(module: Any, work: Workload, threads: int, seed: int) -> Any:
    family = "ExtraTrees" if work.extra else "RandomForest"
    estimator = getattr(module, family + ("Classifier" if work.is_classification else "Regressor"))
    settings = {"criterion": work.criterion} if work.criterion else {}
    return estimator(
        work.trees,
        max_features=work.mtry,
        min_samples_leaf=work.min_leaf,
        n_jobs=threads,
        random_state=seed,
        **settings,
    ).fit(work.train, work.y, sample_weight=work.weights)


def fit_on_numbers(module: Any, work: Workload, threads: int, seed: int) -> Predict:
    """For libraries that take no text: encoding it is part of their time."""
    if not isinstance(work.train, pd.DataFrame):
        return fit_estimator(module, work, threads, seed).predict
    levels: dict[str, Any] = {}
    model = fit_estimator(
        module, replace(work, train=as_numbers(work.train, levels)), threads, seed
    )
    return lambda frame: model.predict(as_numbers(frame, levels))


def shulin(work: Workload, threads: int, seed: int) -> Predict:
    import shulin

    return fit_estimator(shulin, work, threads, seed).predict


def scikit_learn(work: Workload, threads: int, seed: int) -> Predict:
    from sklearn import ensemble

    return fit_on_numbers(ensemble, work, threads, seed)


def onedal(work: Workload, threads: int, seed: int) -> Predict:
    from sklearnex import ensemble

    def refuse_fallback(record: logging.LogRecord) -> bool:
        if "fallback" in record.getMessage():
            raise UnsupportedError
        return False

    logger = logging.getLogger("sklearnex")
    logger.filters = [refuse_fallback]
    logger.setLevel(logging.INFO)
    return fit_on_numbers(ensemble, work, threads, seed)


def ydf(work: Workload, threads: int, seed: int) -> Predict:
    import ydf

    if work.extra:
        raise UnsupportedError

    def columns(x: Any) -> dict[str, Any]:
        if not isinstance(x, pd.DataFrame):
            return {"x": x}
        return {
            name: x[name].to_numpy(na_value="" if x[name].dtype.kind == "O" else np.nan)
            for name in x
        }

    weights = {} if work.weights is None else {"weights": work.weights}
    model = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if work.is_classification else ydf.Task.REGRESSION,
        weights="weights" if weights else None,
        num_trees=work.trees,
        num_candidate_attributes=work.mtry,
        min_examples=work.min_leaf,
        max_depth=-1,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=threads,
        random_seed=seed,
    ).train(columns(work.train) | {"y": work.y} | weights, verbose=0)
    # Its fast engine refuses trees with very many nodes.
    settings = {"num_threads": threads}
    classes = np.array(model.label_classes(), dtype=int) if work.is_classification else None

    def predict(x: Any) -> Any:
        try:
            values = model.predict(columns(x), **settings)
        except ValueError:
            settings.update(num_threads=None, use_slow_engine=True)
            values = model.predict(columns(x), **settings)
        if classes is None:
            return values
        return classes[values.argmax(axis=1) if values.ndim == 2 else (values > 0.5).astype(int)]

    return predict


IN_PYTHON = {"shulin": shulin, "oneDAL": onedal, "scikit-learn": scikit_learn, "YDF": ydf}
NAMES = [*IN_PYTHON, "ranger"]


def score(work: Workload, predicted: Any) -> float:
    """Accuracy, or RMSE."""
    if work.is_classification:
        return float(np.mean(predicted == work.y_test))
    return float(np.sqrt(np.mean((predicted - work.y_test) ** 2)))


def best_time(action: Callable[[], Any], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def status_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def run(name: str, work: Workload, threads: int, seed: int) -> Run:
    """Memory is the peak above what the process held before, and means most in a fresh one."""
    if name == "ranger":
        return run_ranger(work, threads, seed)
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before, start = status_megabytes("VmRSS"), time.perf_counter()
    predict = IN_PYTHON[name](work, threads, seed)
    fit, megabytes = time.perf_counter() - start, status_megabytes("VmHWM") - before
    # A fit of milliseconds is mostly noise unless it is repeated.
    if repeats := min(20, int(0.5 / fit)):
        fit = min(fit, best_time(lambda: IN_PYTHON[name](work, threads, seed), repeats))
    predicted, row = predict(work.test), work.test[:1]
    batch, one_row = best_time(lambda: predict(work.test), 5), best_time(lambda: predict(row), 20)
    return Run(fit, batch, one_row, megabytes, score(work, predicted))


def run_ranger(work: Workload, threads: int, seed: int) -> Run:
    if work.criterion:
        raise UnsupportedError
    levels: dict[str, Any] = {}
    arrays = {"train": work.train, "test": work.test, "y": work.y, "weights": work.weights}
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            numbers = as_numbers(array, levels) if isinstance(array, pd.DataFrame) else array
            np.asarray(numbers, np.float64).T.tofile(Path(folder) / name)
        settings = [work.train.shape[1], work.trees, work.mtry, work.min_leaf, threads, seed]
        settings += [
            int(work.is_classification),
            "extra" if work.extra else "best",
            int(work.weights is not None),
        ]
        script = Path(__file__).with_name("ranger.R")
        subprocess.run([RSCRIPT, script, folder, *map(str, settings)], check=True)
        results = np.fromfile(Path(folder) / "results")
    return Run(results[0], results[1], np.nan, results[2], score(work, results[3:]))
