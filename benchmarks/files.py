"""From file to file, as whole commands"""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from compare import load
from contenders import fit_estimator, onedal_without_fallback
from races import Contender, Race, in_python
from workloads import WORK, Workload, as_numbers

FIGURE = "rows"
COMMAND = WORK / "bin" / "shulin"
FOLDER = WORK / "files"
READERS = {"pyarrow": {"engine": "pyarrow"}, "C": {}}


def command(*arguments: object) -> None:
    line = [COMMAND, *map(str, arguments), "--threads", "2"]
    subprocess.run(line, check=True, capture_output=True, cwd=FOLDER)


def as_file(name: str, work: Workload, ending: str) -> Path:
    path = FOLDER / f"{name}.{ending}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        frame = pd.DataFrame(work.train).rename(columns=str).assign(target=work.y)
        frame = frame.apply(pd.to_numeric, downcast="integer") if name == "fashion" else frame
        frame.to_parquet(path) if ending == "parquet" else frame.to_csv(path, index=False)
    return path


def train(path: Path, work: Workload) -> None:
    task = "classification" if work.is_classification else "regression"
    command("train", path, "--target", "target", "--task", task, "--trees", work.trees, "-o", "m")


def read_features(path: Path, **reader: Any) -> tuple[Any, Any]:
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, **reader)
    y = frame.pop("target")
    return as_numbers(frame, {}), y


def train_with_onedal(path: Path, work: Workload, **reader: Any) -> None:
    x, y = read_features(path, **reader)
    own = Workload(x, y, None, None, work.trees, work.is_classification)
    model = fit_estimator(onedal_without_fallback(), own, 2, 0)
    (FOLDER / "m.pickle").write_bytes(pickle.dumps(model))


def training(name: str, ending: str = "csv") -> dict[str, Contender]:
    """The peers' imports are not timed, and they work out no out-of-bag scores."""
    work = load(name)
    path = as_file(name, work, ending)
    readers = READERS if ending == "csv" else {"pyarrow": {}}
    actions = {"shulin": partial(train, path, work)} | {
        f"{reader} and oneDAL": partial(train_with_onedal, path, work, **settings)
        for reader, settings in readers.items()
    }
    return {who: in_python(action, lambda _: len(work.y), 2) for who, action in actions.items()}


def predicting(name: str) -> dict[str, Contender]:
    work = load(name)
    path = as_file(name, work, "csv")
    train(path, work)
    train_with_onedal(path, work, engine="pyarrow")

    def with_onedal() -> None:
        import pyarrow as pa
        from pyarrow import csv

        model = pickle.loads((FOLDER / "m.pickle").read_bytes())
        chances = model.predict_proba(read_features(path, engine="pyarrow")[0])
        columns = [chances.argmax(axis=1), *chances.T]
        csv.write_csv(pa.table(columns, list(map(str, range(len(columns))))), FOLDER / "p.csv")

    actions = {
        "shulin": partial(command, "predict", "m", path, "-o", "p.csv"),
        "oneDAL": with_onedal,
    }
    return {who: in_python(action, lambda _: len(work.y)) for who, action in actions.items()}


def starting(is_command: bool) -> dict[str, Contender]:
    """A new process fits 100 trees to iris."""
    iris = Path(__file__).parents[1] / "data" / "iris.csv"

    def script(module: str) -> None:
        code = f"import pandas, {module} as m; X = pandas.read_csv({str(iris)!r})\n"
        code += "y = X.pop('Species'); m.RandomForestClassifier().fit(X, y)"
        subprocess.run([sys.executable, "-c", code], check=True)

    FOLDER.mkdir(exist_ok=True)
    own = partial(command, "train", iris, "--target", "Species", "--trees", 100)
    actions = {
        "shulin": own if is_command else partial(script, "shulin"),
        "scikit-learn": partial(script, "sklearn.ensemble"),
    }
    return {who: in_python(action, lambda _: 150) for who, action in actions.items()}


TRAINED = [
    "letter",
    "diamonds-strings",
    "fashion",
    "flights-strings",
    "gaussian",
    "friedman",
    "wide",
]
RACES: dict[str, Race] = {
    **{f"CSV to model: {name}": partial(training, name) for name in TRAINED},
    "Parquet to model: gaussian": partial(training, "gaussian", "parquet"),
    **{f"CSV to predictions: {name}": partial(predicting, name) for name in ("letter", "gaussian")},
    "start-up: the command": partial(starting, True),
    "start-up: Python": partial(starting, False),
}
