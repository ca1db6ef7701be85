"""Threads, signals, fork and progress."""

import multiprocessing
import signal
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shulin

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def fit_and_predict(X, y):
    return shulin.RandomForestRegressor(200, n_jobs=2, random_state=0).fit(X, y).predict(X)


def test_threads_still_work_after_fork(numbers):
    expected = fit_and_predict(*numbers)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict, numbers).get(timeout=120), expected)


def test_ctrl_c_stops_a_fit_that_has_released_the_gil():
    """The fit would take days, and the timer can only fire while the GIL is free."""
    X = np.random.default_rng(0).normal(size=(20_000, 50))
    forest = shulin.RandomForestRegressor(1_000_000, max_depth=6)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        forest.fit(X, X[:, 0])
    signal.signal(signal.SIGINT, previous)
    assert not hasattr(forest, "estimators_")


def test_verbose_shows_progress(numbers, capsys):
    shulin.RandomForestRegressor(12).fit(*numbers)
    assert capsys.readouterr().err == ""
    shulin.RandomForestRegressor(12, verbose=1).fit(*numbers)
    assert capsys.readouterr().err.endswith("12 of 12 trees grown\n")
