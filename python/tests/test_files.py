"""Model files shared with the command, and ONNX."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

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


@pytest.mark.filterwarnings("ignore::shulin.UnseenLevelWarning")
@pytest.mark.parametrize("leaf", [1, 8, 1000])
def test_onnx_with_levels_and_gaps(cars, tmp_path, leaf):
    X = cars.assign(
        Many=[f"m{row * 7 % 90}" for row in range(len(cars))],
        Reliability=pd.Categorical(
            cars["Reliability"], cars["Reliability"].dropna().unique(), ordered=True
        ),
    )
    kind = X.pop("Type")
    new = pd.concat(
        [X, X.sample(frac=1, random_state=0).assign(Country="Mars", Many=X["Many"].to_numpy())]
    ).astype({"Reliability": object})
    params = {"n_estimators": 20, "min_samples_leaf": leaf, "random_state": 0}

    classifier = shulin.RandomForestClassifier(**params).fit(X, kind)
    classifier.to_onnx(tmp_path / "classes.onnx")
    labels, shares = run_onnx(tmp_path / "classes.onnx", new)
    assert_allclose(shares, classifier.predict_proba(new), atol=1e-14)
    assert_array_equal(labels, classifier.predict(new))

    regressor = shulin.ExtraTreesRegressor(**params).fit(X, np.c_[X["Price"], kind == "Small"])
    regressor.to_onnx(tmp_path / "numbers.onnx")
    assert_allclose(
        np.transpose(run_onnx(tmp_path / "numbers.onnx", new)), regressor.predict(new), rtol=1e-14
    )


def test_onnx_agrees_at_the_threshold_and_its_neighbours(tmp_path):
    tree = shulin.DecisionTreeRegressor().fit([[0.1], [0.3], [np.nan]], [0, 1, 2])
    tree.to_onnx(tmp_path / "tree.onnx")
    near = np.array([[np.nextafter(0.2, 0), 0.2, np.nextafter(0.2, 1), np.inf, -np.inf, np.nan]]).T
    assert tree.predict(near).tolist() == [0, 0, 1, 1, 0, 2]
    assert_array_equal(run_onnx(tmp_path / "tree.onnx", near)[0], tree.predict(near))


def test_the_command_exports_majority_votes(cars, command, tmp_path):
    cars.to_csv(tmp_path / "cars.csv", index=False)
    command(
        "train",
        "cars.csv",
        "--target",
        "Type",
        "--vote",
        "majority",
        "--min-leaf",
        5,
        "-o",
        "model",
    )
    command("export", "model", "-o", "model.onnx")
    assert_array_equal(
        run_onnx(tmp_path / "model.onnx", cars)[1],
        shulin.load(tmp_path / "model").predict_proba(cars),
    )


def test_onnx_refuses_a_name_that_it_cannot_hold(tmp_path):
    tree = shulin.DecisionTreeRegressor().fit(pd.DataFrame({"prediction": ["a", "b"]}), [0, 1])
    with pytest.raises(shulin.ModelError, match='share a name: "prediction"'):
        tree.to_onnx(tmp_path / "tree.onnx")
    assert not list(tmp_path.iterdir())
