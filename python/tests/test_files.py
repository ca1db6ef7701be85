"""Model files shared with the command, and where files are written."""

import os

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import shulin


@pytest.mark.parametrize(
    ("target", "estimator", "flags"),
    [
        (
            "Type",
            shulin.RandomForestClassifier(min_samples_leaf=2, class_weight="balanced"),
            "--min-leaf 2 --class-weight balanced",
        ),
        ("Price", shulin.RandomForestRegressor(), "--mtry all --min-leaf 1"),
        (
            "Price",
            shulin.ExtraTreesRegressor(bootstrap=True, max_features=2),
            "--algorithm extra --mtry 2 --min-leaf 1",
        ),
    ],
)
def test_python_and_the_command_grow_and_read_the_same_trees(
    cars, command, tmp_path, target, estimator, flags
):
    cars.assign(Cheap=cars["Price"] < 9000).to_csv(tmp_path / "cars.csv", index=False)
    X = pd.read_csv(tmp_path / "cars.csv")
    y = X.pop(target)
    estimator.set_params(n_estimators=30, random_state=5).fit(X, y).save(tmp_path / "python")
    trained = command(
        "train",
        "cars.csv",
        "--target",
        target,
        "--trees",
        30,
        "--seed",
        5,
        "-o",
        "command",
        *flags.split(),
    )

    assert command("evaluate", "python", "cars.csv", "--oob")["scores"] == trained["oob"]
    predicted = command("predict", "python", "cars.csv")["predictions"]
    assert [row["prediction"] for row in predicted] == estimator.predict(X).tolist()
    loaded = shulin.load(tmp_path / "command")
    assert type(loaded) is type(estimator)
    assert_array_equal(loaded.apply(X), estimator.apply(X))
    assert_array_equal(loaded.predict(X), estimator.predict(X))
    assert_array_equal(loaded.fit(X, y).predict(X), estimator.predict(X))


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2"],
        [1, 2],
        [1.0, 2.0],
        [False, True],
        [b"a", b"\xff"],
        np.array(["a", "b"], dtype=object),
    ],
)
def test_loading_restores_the_class_parameters_and_labels(numbers, tmp_path, labels):
    X, y = numbers[0], np.array(labels)[(numbers[1] > 0).astype(int)]
    saved = shulin.DecisionTreeClassifier(
        max_depth=4, class_weight={labels[0]: 2}, random_state=1
    ).fit(X, y)
    saved.save(tmp_path / "model")
    loaded = shulin.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (type(saved), saved.get_params())
    assert_array_equal(loaded.predict(X), saved.predict(X), strict=True)


def test_the_commands_missing_markers_hold_in_python(command, tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n" + "1,0.5\n2,10.5\n-999,20.5\n" * 30)
    command("train", "data.csv", "--target", "y", "--na", "-999", "-o", "model")
    loaded = shulin.load(tmp_path / "model")
    assert loaded.predict(pd.DataFrame({"x": [1, -999]})).tolist() == [0.5, 20.5]


def test_bad_files_raise_typed_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        shulin.load(tmp_path / "absent")
    (tmp_path / "text").write_text("x,y")
    with pytest.raises(shulin.ModelError, match="not a shulin model"):
        shulin.load(tmp_path / "text")


def run_onnx(path, X):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    if not isinstance(X, pd.DataFrame):
        return session.run(None, {"X": X})
    is_text = {value.name: value.type == "tensor(string)" for value in session.get_inputs()}
    inputs = {
        name: X[name].to_numpy(object, na_value="") if text else X[name].to_numpy(float)
        for name, text in is_text.items()
    }
    return session.run(None, inputs)


def test_saving_to_a_descriptor_adds_to_it_and_a_dangling_link_is_followed(numbers, tmp_path):
    tree = shulin.DecisionTreeRegressor(max_depth=2).fit(*numbers)
    for number, save in enumerate([tree.save, tree.to_onnx, tree.report(*numbers).save]):
        link, file, log = (tmp_path / f"{name}{number}" for name in ["link", "file", "log"])
        link.symlink_to(file)
        save(link)
        log.write_bytes(b"earlier")
        with log.open("ab") as opened:
            save(f"/dev/fd/{opened.fileno()}")
        assert link.is_symlink()
        assert log.read_bytes() == b"earlier" + file.read_bytes()


def test_saving_to_standard_output_keeps_what_is_around_it(numbers, capfd):
    report = shulin.DecisionTreeRegressor(max_depth=2).fit(*numbers).report(*numbers)
    os.write(1, b"before")
    report.save("/dev/stdout")
    os.write(1, b"after")
    assert capfd.readouterr().out == f"before{report.html}after"
