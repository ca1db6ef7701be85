"""One timed run of one library on one workload."""

import gc
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from contenders import IN_PYTHON, Fitted, UnsupportedError
from workloads import RSCRIPT, WORK, Workload, as_numbers

RUST = WORK / "bin" / "race"


@dataclass
class Run:
    """Times are in seconds. What a library does not do is NaN."""

    fit: float = nan
    predict: float = nan
    probabilities: float = nan
    one_row: float = nan
    megabytes: float = nan
    score: float = nan
    save: float = nan
    load: float = nan
    file_megabytes: float = nan


def score(work: Workload, predicted: Any) -> float:
    """Accuracy, or RMSE."""
    if work.is_classification:
        return float(np.mean(predicted == work.y_test))
    return float(np.sqrt(np.mean((predicted - work.y_test) ** 2)))


def best_time(action: Callable[[], Any], most_runs: int) -> float:
    """It stops early once a second has gone by."""
    times: list[float] = []
    while len(times) < most_runs and sum(times) < 1:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def status_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def run_in_python(name: str, work: Workload, threads: int, seed: int, with_file: bool) -> Run:
    """Memory is the peak above what the process held before, and means most in a fresh one."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before, start = status_megabytes("VmRSS"), time.perf_counter()
    model = IN_PYTHON[name](work, threads, seed)
    run = Run(time.perf_counter() - start, megabytes=status_megabytes("VmHWM") - before)
    if name == "ONNX Runtime":
        run = Run()
    # A fit of milliseconds is mostly noise unless it is repeated.
    elif repeats := min(20, int(0.5 / run.fit)):
        run.fit = min(run.fit, best_time(lambda: IN_PYTHON[name](work, threads, seed), repeats))
    run.score, row = score(work, model.predict(work.test)), work.test[:1]
    run.predict = best_time(lambda: model.predict(work.test), 7)
    if work.is_classification:
        run.probabilities = best_time(lambda: model.probabilities(work.test), 7)
    run.one_row = best_time(lambda: model.predict(row), 20)
    if with_file:
        run.save, run.load, run.file_megabytes = store(model)
    return run


def store(model: Fitted) -> tuple[float, float, float]:
    save, load = model.save, model.load
    if save is None or load is None:
        return nan, nan, nan
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        times = best_time(lambda: save(path), 1), best_time(lambda: load(path), 1)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    return *times, size / 2**20


def run_outside(name: str, work: Workload, threads: int, seed: int) -> Run:
    """ranger, or shulin from Rust. Each reads raw arrays, and writes figures and predictions."""
    is_plain = isinstance(work.train, np.ndarray) and not work.extra and work.weights is None
    if work.settings or sparse.issparse(work.train) or not (is_plain or name == "ranger"):
        raise UnsupportedError
    levels: dict[str, Any] = {}
    arrays = {"train": work.train, "test": work.test, "y": work.y, "weights": work.weights}
    settings = [work.train.shape[1], work.trees, work.mtry, work.min_leaf, threads, seed]
    settings.append(int(work.is_classification))
    with tempfile.TemporaryDirectory() as folder:
        for file, array in arrays.items():
            numbers = as_numbers(array, levels) if isinstance(array, pd.DataFrame) else array
            laid_out = (
                np.asarray(numbers, float).T if name == "ranger" else np.asarray(numbers, "f")
            )
            laid_out.tofile(Path(folder) / file)
        program = [RUST]
        if name == "ranger":
            program = [RSCRIPT, Path(__file__).with_name("ranger.R")]
            settings += ["extra" if work.extra else "best", int(work.weights is not None)]
        subprocess.run([*program, folder, *map(str, settings)], check=True)
        fit, predict, megabytes, *predicted = np.fromfile(Path(folder) / "results")
    return Run(fit, predict, megabytes=megabytes, score=score(work, np.array(predicted)))
