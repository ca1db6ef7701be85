"""Single trees: ID3, C4.5, pruning, steps and pictures."""

import json
import math
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import train_test_split
from test_files import run_onnx

import shulin


def labelled(name, target):
    X = pd.read_csv(ROOT / "data" / f"{name}.csv")
    return X, X.pop(target)


@pytest.mark.parametrize(
    ("params", "case"),
    [({}, "j48_pruned"), ({"prune": None}, "j48_unpruned")],
)
def test_c45_predicts_as_weka_does(params, case):
    expected = json.loads((ROOT / "reference" / "weka_HouseVotes84.json").read_text())["cases"][
        case
    ]
    X, y = labelled("HouseVotes84", "Class")
    tree = shulin.C45Classifier(**params).fit(X, y)
    assert_allclose(tree.predict_proba(X), expected["row_probability"], atol=1e-9)
    assert tree.tree_.node_count == len(expected["nodes"])


def test_the_cp_table_is_rparts():
    file = json.loads((ROOT / "reference" / "cart_rpart_cars_type.json").read_text())
    X, y = labelled("cars", "Type")
    tree = shulin.DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, cp=0)
    table = pd.DataFrame(tree.fit(X[file["predictors"]], y).pruning_path())[::-1]
    expected = file["cases"]["cp_0"]["cptable"]
    assert_allclose(table[["alpha", "cost"]].T, [expected["cp"], expected["rel_error"]], atol=1e-9)


def test_steps_are_values_and_print():
    X, y = labelled("weather_nominal", "play")
    tree = shulin.ID3Classifier().fit(X, y)
    steps = tree.steps(X[X.columns[::-1]], y)
    root = pd.DataFrame(steps.candidates).query("node == 0").set_index("feature")
    assert root["gain"].round(3).to_dict() == {
        "outlook": 0.247,
        "temperature": 0.029,
        "humidity": 0.152,
        "windy": 0.048,
    }
    assert "Split on outlook: the largest gain." in str(steps)
    nats = tree.steps(X, y, log_base="e", max_depth=0).nodes
    assert [node["entropy"] for node in nats] == [
        pytest.approx(steps.nodes[0]["entropy"] * math.log(2))
    ]
    with pytest.raises(shulin.DataError, match="training table"):
        tree.steps(X[1:], y[1:])


def test_a_member_of_a_forest_shows_its_steps_and_real_classes(cars):
    y, weights = cars.pop("Type"), np.linspace(1, 2, len(cars))
    member = shulin.C45ForestClassifier(5).fit(cars, y, weights).estimators_[3]
    assert isinstance(member, shulin.C45Classifier)
    assert "Small" in member.to_text()
    root = member.steps(cars, y, weights).nodes[0]
    assert root["weight"] == pytest.approx(member.tree_.weighted_n_node_samples[0])


@pytest.mark.parametrize("rule", ["cv", "1se", "reduced_error", "error_based"])
def test_pruning_removes_noise(rule):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 4))
    y = (X[:, 0] > 0) ^ (random.random(1500) < 0.1)
    params = {"confidence": 0.01} if rule == "error_based" else {}
    tree = shulin.DecisionTreeClassifier(prune=rule, random_state=0, **params).fit(X, y)
    assert tree.get_n_leaves() < tree.pruning_["grown_leaves"] / 8
    assert tree.score(X, X[:, 0] > 0) > 0.98
    assert pickle.loads(pickle.dumps(tree)).pruning_ == tree.pruning_
    assert tree.set_params(prune=None, confidence=0.25).fit(X, y).pruning_ is None


def test_pruning_on_held_out_rows_leaves_the_original(numbers):
    X, held_X, y, held_y = train_test_split(*numbers, random_state=0)
    tree = shulin.DecisionTreeRegressor().fit(X, y)
    nodes, pruned = tree.tree_.node_count, tree.prune_on(held_X, held_y)
    assert pruned.tree_.node_count < tree.tree_.node_count == nodes
    assert pruned.score(held_X, held_y) > tree.score(held_X, held_y)


def test_a_price_per_leaf_minimises_cost_plus_leaves():
    X, y = labelled("contact_lenses", "contact_lenses")
    path = shulin.ID3Classifier(log_base="e").fit(X, y).pruning_path("entropy")
    tree = shulin.ID3Classifier(leaf_cost=2, log_base="e").fit(X, y)
    assert tree.tree_cost() + 2 * tree.get_n_leaves() == pytest.approx(
        min(step["cost"] + 2 * step["leaves"] for step in path)
    )


def test_a_tree_draws_itself(tmp_path):
    tree = shulin.ID3Classifier()
    assert "image/svg+xml" not in tree._repr_mimebundle_()
    assert tree._repr_svg_() is None
    tree.fit(pd.DataFrame({"天气": ["晴", "雨", "阴"]}), ["去", "不去", "去"])
    assert (
        "天气 = 雨" in ElementTree.fromstring(tree._repr_mimebundle_()["image/svg+xml"]).itertext()
    )
    assert tree.to_svg() in tree._repr_html_()
    assert "IF 天气 = 雨 THEN y = 不去" in tree.to_rules()
    assert "天气 = 雨" in tree.to_dot()
    assert [node["parent"] for node in json.loads(tree.to_json())["nodes"]] == [None, 0, 0, 0]
    assert tree.tree_.parent.tolist() == [-1, 0, 0, 0]
    assert not hasattr(tree.tree_, "children_left")
    tree.plot(tmp_path / "tree.svg")
    assert (tmp_path / "tree.svg").read_text("utf-8") == tree.to_svg()
    with pytest.raises(shulin.OptionError, match="SVG or PNG"):
        tree.plot(tmp_path / "tree.pdf")


@pytest.mark.parametrize(
    ("estimator", "line"),
    [
        (shulin.C45Classifier(confidence=0.1), "tree --algorithm c45 --confidence 0.1"),
        (shulin.DecisionTreeClassifier(prune="cv", random_state=0), "tree --prune cv"),
        (shulin.ID3ForestClassifier(9), "train --algorithm id3 --trees 9"),
    ],
)
def test_python_and_the_command_agree(cars, command, tmp_path, estimator, line):
    command(*line.split(), ROOT / "data" / "cars.csv", "--target", "Type", "-o", "model")
    loaded, y = shulin.load(tmp_path / "model"), cars.pop("Type")
    assert type(loaded) is type(estimator)
    expected = estimator.fit(cars, y).predict_proba(cars)
    assert_array_equal(loaded.predict_proba(cars), expected)
    assert_array_equal(loaded.fit(cars, y).predict_proba(cars), expected)


@pytest.mark.filterwarnings("ignore::shulin.UnseenLevelWarning")
def test_id3_exports_to_onnx(cars, tmp_path):
    X = cars.assign(Many=[f"m{row * 7 % 70}" if row % 9 else None for row in range(len(cars))])
    y = X.pop("Type")
    forest = shulin.ID3ForestClassifier(20).fit(X, y)
    forest.to_onnx(tmp_path / "model.onnx")
    new = pd.concat([X, X.assign(Country="Mars", Many=X["Many"].to_numpy()[::-1])])
    assert_allclose(
        run_onnx(tmp_path / "model.onnx", new)[1], forest.predict_proba(new), atol=1e-14
    )
