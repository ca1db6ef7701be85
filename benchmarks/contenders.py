"""Each library, set to grow the same kind of forest."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from workloads import Workload, as_numbers


class UnsupportedError(Exception):
    """The library cannot grow this forest."""


@dataclass
class Fitted:
    predict: Callable[[Any], Any]
    probabilities: Callable[[Any], Any]
    save: Callable[[Path], Any] | None = None
    load: Callable[[Path], Any] | None = None


def fit_estimator(module: Any, work: Workload, threads: int, seed: int) -> Any:
    family = "ExtraTrees" if work.extra else "RandomForest"
    estimator = getattr(module, family + ("Classifier" if work.is_classification else "Regressor"))
    settings = {"max_features": work.mtry, "min_samples_leaf": work.min_leaf} | work.settings
    model = estimator(work.trees, n_jobs=threads, random_state=seed, **settings)
    return model.fit(work.train, work.y, sample_weight=work.weights)


def fit_on_numbers(module: Any, work: Workload, threads: int, seed: int) -> Fitted:
    """For libraries that take no text: encoding it is part of their time."""
    levels: dict[str, Any] = {}

    def encode(x: Any) -> Any:
        return as_numbers(x, levels) if isinstance(x, pd.DataFrame) else x

    model = fit_estimator(module, replace(work, train=encode(work.train)), threads, seed)
    return Fitted(
        lambda x: model.predict(encode(x)),
        lambda x: model.predict_proba(encode(x)),
        lambda path: joblib.dump(model, path, compress=3),
        joblib.load,
    )


def shulin(work: Workload, threads: int, seed: int) -> Fitted:
    import shulin

    model = fit_estimator(shulin, work, threads, seed)
    return Fitted(model.predict, lambda x: model.predict_proba(x), model.save, shulin.load)


def scikit_learn(work: Workload, threads: int, seed: int) -> Fitted:
    from sklearn import ensemble

    return fit_on_numbers(ensemble, work, threads, seed)


def onedal_without_fallback() -> Any:
    from sklearnex import ensemble

    def refuse_fallback(record: logging.LogRecord) -> bool:
        if "fallback" in record.getMessage():
            raise UnsupportedError
        return False

    logger = logging.getLogger("sklearnex")
    logger.filters = [refuse_fallback]
    logger.setLevel(logging.INFO)
    return ensemble


def onedal(work: Workload, threads: int, seed: int) -> Fitted:
    return replace(fit_on_numbers(onedal_without_fallback(), work, threads, seed), save=None)


def onnx_runtime(work: Workload, threads: int, seed: int) -> Fitted:
    """It only predicts, with scikit-learn's forest."""
    import onnxruntime
    import skl2onnx
    from sklearn import ensemble

    if not isinstance(work.train, np.ndarray) or work.train.dtype != np.float32:
        raise UnsupportedError
    model = fit_estimator(ensemble, work, threads, seed)
    options = {"zipmap": False} if work.is_classification else None
    graph = skl2onnx.to_onnx(model, work.train[:1], options=options).SerializeToString()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
    return Fitted(
        lambda x: session.run(None, {"X": x})[0].ravel(), lambda x: session.run(None, {"X": x})[1]
    )


def ydf(work: Workload, threads: int, seed: int) -> Fitted:
    import ydf

    ydf.verbose(0)
    given = dict(work.settings)
    depth, leaf = given.pop("max_depth", -2), given.pop("min_samples_leaf", work.min_leaf)
    # Its criterion for classes is entropy.
    if work.extra or given not in ({}, {"criterion": "entropy"}) or sparse.issparse(work.train):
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
        min_examples=leaf,
        # It counts the root as depth 1.
        max_depth=depth + 1,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=threads,
        random_seed=seed,
    ).train(columns(work.train) | {"y": work.y} | weights, verbose=0)
    settings = {"num_threads": threads}
    classes = np.array(model.label_classes(), dtype=int) if work.is_classification else None

    def values(x: Any) -> Any:
        try:
            return model.predict(columns(x), **settings)
        except ValueError:
            # Its fast engine refuses trees with very many nodes.
            settings.update(num_threads=None, use_slow_engine=True)
            return model.predict(columns(x), **settings)

    def predict(x: Any) -> Any:
        own = values(x)
        if classes is None:
            return own
        return classes[own.argmax(axis=1) if own.ndim == 2 else (own > 0.5).astype(int)]

    return Fitted(
        predict, values, lambda path: model.save(str(path)), lambda path: ydf.load_model(str(path))
    )


IN_PYTHON = {
    "shulin": shulin,
    "oneDAL": onedal,
    "scikit-learn": scikit_learn,
    "YDF": ydf,
    "ONNX Runtime": onnx_runtime,
}
