"""Threads, signals, fork and progress."""

import multiprocessing
import pickle
import signal
import sys
import threading

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_array_equal

import shulin

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def fit_and_predict(X, y):
    return shulin.RandomForestRegressor(200, n_jobs=2, random_state=0).fit(X, y).predict(X)


def test_threads_still_work_after_fork(numbers):
    expected = fit_and_predict(*numbers)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict, numbers).get(timeout=120), expected)


def test_a_table_is_still_read_after_fork():
    path = ROOT / "data" / "cars.csv"
    expected = shulin.read_table(path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(shulin.read_table, [path]).get(timeout=60).equals(expected)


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


def test_ctrl_c_stops_the_listing_of_paths(numbers, monkeypatch):
    """Without the signal, the paths would be listed and the check of the matrix would fail."""
    forest = shulin.RandomForestRegressor(100, n_jobs=1).fit(*numbers)
    X = np.tile(numbers[0], (300, 1))
    monkeypatch.setattr("shulin._structure.sparse", None)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        forest.decision_path(X)
    signal.signal(signal.SIGINT, previous)


def test_verbose_shows_progress(numbers, capsys):
    shulin.RandomForestRegressor(12).fit(*numbers)
    assert capsys.readouterr().err == ""
    shulin.RandomForestRegressor(12, verbose=1).fit(*numbers)
    assert capsys.readouterr().err.endswith("12 of 12 trees grown\n")


@pytest.mark.parametrize(
    "name",
    [
        "RandomForestRegressor",
        "ExtraTreesClassifier",
        "C45ForestClassifier",
        "ID3ForestClassifier",
        "ConditionalForestRegressor",
    ],
)
@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_a_write_to_the_data_during_a_fit_gives_an_error_or_a_whole_model(name, value, monkeypatch):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(4000, 4)), random.integers(2, size=4000)
    X[::9, 0] = np.nan

    def overwrite(done, _):
        """This runs on the main thread while another grows the trees."""
        if done:
            X[:] = value

    monkeypatch.setattr("shulin._base._progress_printer", lambda: overwrite)
    forest = getattr(shulin, name)(200, verbose=1, n_jobs=1)
    try:
        forest.fit(X, y)
    except shulin.DataError as error:
        message = str(error)
    else:
        message = None
        assert len(pickle.loads(pickle.dumps(forest))) == 200
    assert message is None or "changed" in message or "differ" in message
