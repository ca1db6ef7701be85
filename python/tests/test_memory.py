"""Work that does not fit in memory raises `MemoryError`, and the process lives on."""

import subprocess
import sys

import capped
import numpy as np
import pytest

import shulin


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these caps")
@pytest.mark.parametrize("name", capped.WORK)
def test_no_cap_ends_the_process(name, tmp_path):
    limit = ["RLIMIT_AS", "RLIMIT_DATA"][list(capped.WORK).index(name) % 2]
    line = [sys.executable, capped.__file__, name, limit, "12", "40", "75", "130", "2000"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
    first, *middle, last = done.stdout.split()
    assert (first, last) == ("refused", "done"), done.stderr
    assert set(middle) <= {"refused", "done"}, done.stderr


def test_a_result_beyond_any_machine_is_refused_at_once():
    X = np.random.default_rng(0).normal(size=(200, 1))
    forest = shulin.RandomSurvivalForest(2).fit(
        X, shulin.survival_target(np.exp(X[:, 0]), np.ones(200))
    )
    with pytest.raises(MemoryError, match=r"(?s)needs \d+.\d GB.*fewer rows"):
        forest.predict_survival_function(np.zeros((4_000_000, 1)), np.linspace(0, 1, 4_000_000))


def test_repeats_and_groups_have_limits(numbers):
    X, y = numbers
    forest = shulin.RandomForestRegressor(5).fit(X, y)
    with pytest.raises(shulin.OptionError, match=r"(?s)n_repeats.*10000"):
        forest.oob_importance(X, y, n_repeats=1_000_000_000)
    with pytest.raises(shulin.OptionError, match="limit is 500"):
        shulin.log_rank(
            shulin.survival_target(np.arange(70_000), np.ones(70_000)), np.arange(70_000)
        )
