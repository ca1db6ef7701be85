"""Exported graphs give shulin's predictions in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_files import run_onnx

import shulin

BRANCH_LEQ, BRANCH_MEMBER = 0, 6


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


def assert_no_runtime_misreads(path):
    """Looks for the shapes that some releases get wrong, whichever release is installed."""
    node = next(node for node in onnx.load(path).graph.node if node.op_type == "TreeEnsemble")
    found = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    modes, features = onnx.numpy_helper.to_array(found["nodes_modes"]), found["nodes_featureids"]
    # 1.21 and 1.22 confuse their two forms of a test of levels if there is no other kind of test.
    assert BRANCH_LEQ in modes
    # 1.23 takes a root for a leaf if its branches have the same number.
    for root in found["tree_roots"]:
        assert found["nodes_truenodeids"][root] != found["nodes_falsenodeids"][root]
    # Two tests of one feature's levels in a row may be joined.
    for split, after in enumerate(found["nodes_falsenodeids"]):
        if modes[split] == BRANCH_MEMBER and not found["nodes_falseleafs"][split]:
            assert (modes[after], features[after]) != (BRANCH_MEMBER, features[split])


@pytest.mark.filterwarnings("ignore::shulin.ShulinWarning")
@pytest.mark.parametrize(
    "name",
    [
        "RandomForestClassifier",
        "RandomForestRegressor",
        "RandomSurvivalForest",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "ConditionalForestClassifier",
        "ConditionalForestRegressor",
        "ConditionalSurvivalForest",
        "ID3Classifier",
    ],
)
def test_small_forests_are_right_on_every_runtime(name, tmp_path):
    for seed in range(12):
        random = np.random.default_rng(seed)
        codes = random.integers(0, [3, 7], (120, 2))
        signal = random.normal(size=7)[codes].sum(axis=1) + random.normal(size=120) / 4
        X = pd.DataFrame(codes, columns=["few", "more"]).map("level {}".format)
        if seed % 2:
            X["number"] = signal + random.normal(size=120)
        X = X.mask(random.random(X.shape) < 0.1)
        y = np.digitize(signal, np.quantile(signal, [0.3, 0.7])) if "Class" in name else signal
        if "Surv" in name:
            y = shulin.survival_target(np.exp(signal), random.random(120) < 0.8)
        params = {} if "ID3" in name else {"n_estimators": 5, "max_depth": 2 + seed % 3}
        model = getattr(shulin, name)(**params, random_state=seed).fit(X, y)
        model.to_onnx(tmp_path / "model.onnx")

        new = pd.concat([X, X[:20].assign(more="unseen")])
        expected = model.predict_proba(new) if "Class" in name else model.predict(new)
        assert_allclose(run_onnx(tmp_path / "model.onnx", new)[-1], expected, atol=1e-12)
        assert_no_runtime_misreads(tmp_path / "model.onnx")


def test_a_graph_that_would_stall_older_runtimes_is_one_that_they_refuse(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 80, (300, 2)), columns=["a", "b"]).map("level {}".format)
    forest = shulin.ExtraTreesRegressor(n_estimators=5, random_state=0)
    forest.fit(X, random.normal(size=300)).to_onnx(tmp_path / "model.onnx")
    assert onnx.load(tmp_path / "model.onnx").ir_version == 11
    if onnxruntime.__version__.startswith(("1.21.", "1.22.")):
        with pytest.raises(Exception, match="Unsupported model IR version"):
            onnxruntime.InferenceSession(tmp_path / "model.onnx")
    else:
        assert_allclose(run_onnx(tmp_path / "model.onnx", X)[0], forest.predict(X), atol=1e-12)


@pytest.mark.parametrize("levels", ["", ",c"])
def test_the_graph_takes_the_models_markers_as_missing(command, tmp_path, levels):
    rows = ["1,0.5,a", "2,10.5,b", "-999,20.5,b", "0,20.5,a", "2,5.5,a"]
    rows = rows if levels else [row[:-2] for row in rows]
    (tmp_path / "data.csv").write_text("\n".join([f"x,y{levels}", *rows * 30]))
    command("train", "data.csv", "--target", "y", "--na", "-999", "--na", "0", "-o", "model")
    command("export", "model", "-o", "model.onnx")
    expected = [row["prediction"] for row in command("predict", "model", "data.csv")["predictions"]]
    shulin.load(tmp_path / "model").to_onnx(tmp_path / "python.onnx")
    assert (tmp_path / "python.onnx").read_bytes() == (tmp_path / "model.onnx").read_bytes()
    X = pd.read_csv(tmp_path / "data.csv").drop(columns="y")
    assert_allclose(
        run_onnx(tmp_path / "model.onnx", X if levels else X.to_numpy(float))[0], expected
    )


def test_ties_between_pure_leaves_have_shulins_winner(numbers, tmp_path):
    random = np.random.default_rng(0)
    forest = shulin.RandomForestClassifier(n_estimators=100, random_state=0)
    forest.fit(numbers[0], random.choice(list("abc"), 300)).to_onnx(tmp_path / "model.onnx")
    new = random.normal(size=(2000, 5))
    shares = np.sort(forest.predict_proba(new))
    assert (shares[:, -1] == shares[:, -2]).sum() > 10
    assert_array_equal(run_onnx(tmp_path / "model.onnx", new)[0], forest.predict(new))


def test_the_probabilities_of_ordered_classes_follow_classes(numbers, tmp_path):
    X, y = numbers
    grades = pd.cut(y, [-99, -0.5, 0.5, 98, 99], labels=["low", "mid", "high", "unused"])
    forest = shulin.ConditionalForestClassifier(10).fit(X, pd.Series(grades))
    forest.to_onnx(tmp_path / "ordered.onnx")
    labels, shares = onnxruntime.InferenceSession(tmp_path / "ordered.onnx").run(None, {"X": X})
    assert_allclose(shares, forest.predict_proba(X), atol=1e-14)
    assert_array_equal(labels, forest.predict(X))
