"""Importance, proximity, explanations, intervals, tuning and imputation."""

import pickle
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import is_older
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.inspection import partial_dependence

import shulin

DATA = Path(__file__).parents[2] / "data"


def read(name, target):
    frame = pd.read_csv(DATA / f"{name}.csv")
    return frame.drop(columns=target), frame[target]


@pytest.fixture(scope="module")
def iris():
    X, y = read("iris", "Species")
    return X, y, shulin.ConditionalForestClassifier(100, max_features=2).fit(X, y)


def test_importance(iris, tmp_path):
    X, y, forest = iris
    found = forest.oob_importance(X, y, by_row=True, n_refits=4)
    assert found.feature_names == list(X)
    assert found.importances_mean[2] > 10 * found.standard_errors[2] > 0
    assert (found.by_class.shape, found.by_row.shape, found.p_values[2]) == ((4, 3), (150, 4), 0.2)
    assert forest.oob_importance(X, y, True).importances_mean[0] < found.importances_mean[0] / 3
    grouped = forest.oob_importance(
        X[::2], y[::2], held_out=True, groups={"petal": [2, "Petal.Width"]}
    )
    assert grouped.feature_names[2] == "petal"
    assert "held out" in repr(pickle.loads(pickle.dumps(grouped)))
    found.plot(tmp_path / "i.svg")
    assert "Petal.Width" in (tmp_path / "i.svg").read_text("utf-8")
    with pytest.raises(shulin.DataError, match="train"):
        forest.oob_importance(X[::2], y[::2])


def test_survival_importance():
    X, y = read("GBSG2", ["time", "cens"])
    y = shulin.survival_target(y["time"], y["cens"])
    found = shulin.RandomSurvivalForest(100).fit(X, y).oob_importance(X, y)
    assert found.feature_names[found.importances_mean.argmax()] == "pnodes"


def test_proximity(iris, tmp_path):
    X, y, forest = iris
    leaves = forest.apply(X)
    expected = (leaves[:, None] == leaves).mean(axis=2)
    assert_allclose(forest.proximity(X), expected)
    assert_allclose(
        forest.proximity(X, X[:3], least=0.5).toarray(), (expected * (expected >= 0.5))[:3]
    )
    assert_array_equal(forest.proximity(X, n_neighbors=2).getnnz(axis=1), 2)
    assert 0 < np.abs(forest.proximity(X, oob=True) - expected).mean() < 0.05
    with pytest.raises(shulin.OptionError, match="least"):
        forest.proximity(X, least=50)
    centring = np.eye(150) - 1 / 150
    values, vectors = np.linalg.eigh(-centring @ (1 - expected) ** 2 @ centring / 2)
    assert_allclose(abs(forest.mds(X)), abs(vectors * abs(values) ** 0.5)[:, :-3:-1], atol=1e-9)
    assert forest.outlier_scores(X, y)[[70, 77, 106]].min() > 5
    forest.plot_mds(X, tmp_path / "m.svg", y, pairs=list(X))
    assert "versicolor" in (tmp_path / "m.svg").read_text("utf-8")


@pytest.mark.parametrize("as_input", [pd.DataFrame, np.asarray])
def test_unsupervised_forest(iris, as_input, tmp_path):
    X, y = as_input(iris[0]), iris[1].to_numpy()
    forest = shulin.UnsupervisedForest(random_state=0).fit(X)
    assert (y[forest.proximity(X, n_neighbors=1).indices] == y).mean() > 0.85
    forest.plot_mds(X, tmp_path / "m.svg", pairs=[0])


def test_shap_values_add_up(iris):
    X, _, forest = iris
    found = forest.explain(X)
    assert_allclose(
        found["values"].sum(axis=1) + found["base_values"], forest.predict_proba(X), atol=1e-12
    )
    tree = shulin.DecisionTreeRegressor().fit(X.iloc[:, 1:], X.iloc[:, 0])
    assert_allclose(tree.shap_values(X).sum(axis=1) + X.iloc[:, 0].mean(), tree.predict(X))


@pytest.mark.skipif(is_older("scikit-learn", "1.7"), reason="the reference needs custom_values")
def test_effects_are_scikit_learns(iris, tmp_path):
    X, _, forest = iris
    names = ["Petal.Width", "Sepal.Length"]
    ours = forest.effect(X, *names, points=3)
    grid = dict(zip(names, ours.grid_values, strict=True))
    theirs = partial_dependence(forest, X, names, custom_values=grid, kind="both")
    assert_allclose(ours.average, np.moveaxis(theirs.average, 0, -1))
    assert_allclose(ours.individual, np.moveaxis(theirs.individual, 0, -1))
    forest.plot_effects(X, tmp_path / "e.svg")
    assert ">setosa<" in (tmp_path / "e.svg").read_text("utf-8")


def test_intervals_outlive_pickling_and_saving(tmp_path):
    X, y = read("diabetes", "progression")
    forest = shulin.RandomForestRegressor(min_samples_leaf=5, random_state=0).fit(X[:300], y[:300])
    copy = pickle.loads(pickle.dumps(forest))
    lower, upper = copy.predict_interval(X[300:], 0.8).T
    assert 0.72 < y[300:].between(lower, upper).mean() < 0.88
    forest.fit(X[:300], y[:300]).save(tmp_path / "m")
    assert_array_equal(shulin.load(tmp_path / "m").predict_interval(X[300:], 0.8)[:, 0], lower)
    quantiles = forest.predict_quantiles(X[300:], [0.1, 0.9])
    assert 0.72 < y[300:].between(*quantiles.T).mean() < 0.88
    assert_array_equal(forest.predict_quantiles(X[300:], 0.1), quantiles[:, 0])


def test_class_sets_need_calibration():
    X, y = read("Sonar", "Class")
    forest = shulin.RandomForestClassifier(random_state=0).fit(X[::2], y[::2])
    with pytest.raises(shulin.DataError, match="calibrate"):
        forest.predict_set(X)
    sets = forest.calibrate(X[::2], y[::2]).predict_set(X[1::2], 0.95)
    assert sets[forest.classes_ == y[1::2].to_numpy()[:, None]].mean() > 0.9
    assert not sets.all()


def test_tuning_gives_a_forest_that_its_parameters_reproduce():
    X, y = read("diabetes", "progression")
    tuned = shulin.tune(shulin.RandomForestRegressor(random_state=0), X, y)
    assert tuned.min_samples_leaf == tuned.tuning_.trials[0]["min_samples_leaf"] > 1
    assert 0.4 < tuned.tuning_.scores["r2"] < 0.5
    again = shulin.RandomForestRegressor(**tuned.get_params()).fit(X, y)
    assert_array_equal(again.predict(X), tuned.predict(X))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_imputing_keeps_types(convert):
    kind = np.arange(80) % 2
    whole = pd.DataFrame(
        {
            "kind": pd.Categorical(np.array(["b", "a"])[kind], ["b", "a"]),
            "text": np.array(["y", "x"])[kind],
            "size": np.float32(kind + 0.5),
            "count": pd.array(3 * kind, "Int64"),
            "day": pd.to_datetime(kind, unit="D"),
        }
    )
    gaps = whole.mask(np.eye(80, 5, dtype=bool))
    filled, expected = shulin.impute(convert(gaps)), convert(whole)
    assert filled.equals(expected)
    assert gaps.isna().sum().sum() == 5
    array = np.c_[gaps["size"], kind]
    assert_array_equal(shulin.impute(array)[:, 0], whole["size"])


@pytest.mark.parametrize("name", ["RandomForestRegressor", "RandomForestClassifier"])
def test_a_fitted_model_keeps_no_hold_on_its_training_data(name, numbers, tmp_path):
    X, y = numbers[0].copy(), numbers[1].round()
    forest = getattr(shulin, name)(50, random_state=0, oob_score=True).fit(X, y)
    method = "predict_interval" if name.endswith("Regressor") else "predict_set"
    untouched = getattr(shulin, name)(50, random_state=0).fit(X, y).calibrate(X, y)
    expected = getattr(untouched, method)(numbers[0])
    X[:] = 0
    forest.save(tmp_path / "m")
    for copy in shulin.load(tmp_path / "m"), pickle.loads(pickle.dumps(forest)):
        assert_array_equal(getattr(copy, method)(numbers[0]), expected)
    reference = weakref.ref(X)
    del X
    assert reference() is None


@pytest.mark.parametrize(
    ("name", "roles", "score"),
    [
        ("RandomForestRegressor", "--target y", "r2"),
        ("RandomForestClassifier", "--target e", "accuracy"),
        ("RandomSurvivalForest", "--time y --event e", "concordance"),
    ],
)
def test_the_out_of_bag_score_is_weighted_as_the_commands(
    name, roles, score, numbers, command, tmp_path
):
    X, signal = pd.DataFrame(numbers[0]).add_prefix("x"), numbers[1]
    weights = np.random.default_rng(0).exponential(size=len(X)) ** 2
    columns = {"y": np.exp(signal), "e": (signal < 0.5).astype(int)}
    used = {column: values for column, values in columns.items() if column in roles.split()}
    X.assign(w=weights, **used).to_csv(tmp_path / "d.csv", index=False)
    line = f"train d.csv {roles} --weight w --trees 60 --mtry 2 --min-leaf 3"
    y = shulin.survival_target(*used.values()) if len(used) == 2 else next(iter(used.values()))
    forest = getattr(shulin, name)(
        60, max_features=2, min_samples_leaf=3, random_state=0, oob_score=True
    )
    expected = command(*line.split())["oob"][score]
    assert forest.fit(X, y, weights).oob_score_ == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_results_by_feature_follow_the_columns_that_were_given(convert, cars):
    X, y = cars[["Mileage", "Type", "Country"]], cars["Price"]
    forest = shulin.RandomForestRegressor(30, random_state=0).fit(X, y)
    names, order = ["Country", "Mileage", "Type"], [2, 0, 1]
    moved = convert(cars[["Country", "Price", "Mileage", "Type"]])
    explained = forest.explain(moved)
    assert explained["feature_names"] == names
    assert_array_equal(explained["data"][:, 1].astype(float), X["Mileage"])
    assert_array_equal(explained["data"][:, 2], X["Type"])
    assert_array_equal(explained["values"], forest.shap_values(X)[:, order])
    assert_array_equal(forest.shap_values(moved), explained["values"])
    found, expected = forest.oob_importance(moved, y), forest.oob_importance(X, y)
    assert found.feature_names == names
    assert_array_equal(found.importances_mean, expected.importances_mean[order])
    assert_array_equal(forest.effect(moved, 2).average, forest.effect(X, "Mileage").average)


def test_a_tuned_forest_has_the_honest_out_of_bag_score(numbers, tmp_path):
    X, y = numbers[0][:80], numbers[0][80:160, 0]
    forest = shulin.RandomForestRegressor(40, oob_score=True, random_state=0)
    tuned = shulin.tune(forest, X, y)
    assert tuned.oob_score_ == tuned.tuning_.scores["r2"]
    tuned.save(tmp_path / "model")
    rmse = f"{tuned.tuning_.scores['rmse']:.3f}"[:4]
    assert f"off by {rmse}" in shulin.load(tmp_path / "model").report(X, y).verdict
