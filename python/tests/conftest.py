import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.version import Version

ROOT = Path(__file__).parents[2]


def is_older(package, release):
    return Version(version(package)) < Version(release)


@pytest.fixture
def cars():
    """Text and numbers, with gaps in both."""
    return pd.read_csv(ROOT / "data" / "cars.csv")


@pytest.fixture
def numbers():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 5))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=300) / 4


@pytest.fixture
def command(tmp_path):
    """Runs the installed command in `tmp_path`, and returns its JSON."""

    def run(*arguments, as_json=True):
        line = [Path(sys.executable).with_name("shulin"), *map(str, arguments)]
        output = subprocess.check_output(line + ["--json"] * as_json, cwd=tmp_path)
        return json.loads(output) if as_json else output.decode()

    return run
