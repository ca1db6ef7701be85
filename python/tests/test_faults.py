"""Inputs that break other libraries, in each algorithm."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

import shulin

SMALL = {"min_samples_leaf": 1, "min_samples_split": 2}
ANY_EVIDENCE = SMALL | {"alpha": 1.0, "min_share": 0.0}
TREES = {
    "DecisionTreeClassifier": {},
    "DecisionTreeRegressor": {},
    "ExtraTreeClassifier": {"max_features": None},
    "ExtraTreeRegressor": {},
    "ID3Classifier": {},
    "C45Classifier": SMALL | {"prune": None},
    "ConditionalTreeClassifier": ANY_EVIDENCE,
    "ConditionalTreeRegressor": ANY_EVIDENCE,
    "SurvivalTree": SMALL,
    "ConditionalSurvivalTree": ANY_EVIDENCE,
}
FORESTS = [name for name in shulin.__all__ if "Forest" in name or "Trees" in name]
FORESTS.remove("UnsupervisedForest")


@pytest.fixture(params=TREES)
def tree(request):
    return getattr(shulin, request.param)(random_state=0, **TREES[request.param])


@pytest.fixture(params=FORESTS)
def forest(request):
    forest = getattr(shulin, request.param)(30, random_state=0, oob_score=True)
    return forest.set_params(bootstrap=True)


def target(model, groups):
    """Groups 0, 1, … as the kind of `y` that the model takes."""
    groups = np.asarray(groups)
    if is_classifier(model) or is_regressor(model):
        return groups
    return shulin.survival_target(groups + 1, np.ones(len(groups)))


def values(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def assert_tells_apart(model, X, groups):
    model.fit(X, target(model, groups))
    if hasattr(model, "predict_median"):
        # Each curve reads a whole leaf, so only some are asked for.
        assert_array_equal(model.predict_median(X[-50:]) - 1, groups[-50:])
    else:
        assert_array_equal(model.predict(X), groups)


@pytest.mark.parametrize(
    "x",
    [
        [1e-9, 2e-9, 3e-9, 4e-9],
        [1700000001, 1700000002, 1700000003, 1700000004],
        [1e308, 1e308, 1.7e308, 1.7e308],
        [-1.7e308, -1e308, 1e308, 1.7e308],
        [5e-324, 5e-324, 1e-323, 1e-323],
        [-np.inf, 0, np.inf, np.inf],
        [-np.inf, -np.inf, 0, np.inf],
    ],
    ids=str,
)
def test_close_large_and_infinite_values(tree, x):
    assert_tells_apart(tree, np.repeat(x, 10)[:, None], np.repeat([0, 1], 20))


@pytest.mark.parametrize("name", [name for name in TREES if name.endswith("Regressor")])
@pytest.mark.parametrize("ends", [(1e-9, 3e-9), (1e9, 1e9 + 1), (-1e200, 1e200)], ids=str)
def test_the_scale_of_the_target(name, ends):
    X, y = np.repeat([1, 2, 3, 4], 10)[:, None], np.repeat(ends, 20)
    tree = getattr(shulin, name)(random_state=0, **TREES[name]).fit(X, y)
    assert_allclose(tree.predict(X), y, rtol=1e-14)
    assert_array_equal(tree.feature_importances_, [1])
    assert np.isfinite(tree.oob_importance(X, y, held_out=True).importances_mean).all()
    assert_allclose(tree.shap_values(X)[:, 0], y - y.mean(), rtol=1e-6)


def test_a_step_at_the_very_end(tree):
    assert_tells_apart(tree, np.arange(2000)[:, None], (np.arange(2000) > 1996).astype(int))


@pytest.mark.parametrize("levels", [54, 65, 257, 70_000])
def test_many_levels(tree, levels):
    codes = np.arange(3 * levels) % levels
    assert_tells_apart(tree, pd.DataFrame({"g": pd.Categorical(codes)}), codes % 3)


def test_levels_match_by_text_and_survive_saving(tree, tmp_path):
    names = ["a,b", "x y", '"q"', "晴", "<b>", "=1+1"]
    X, groups = pd.DataFrame({"g": names * 10}), np.arange(60) % 3
    assert_tells_apart(tree, X, groups)
    tree.save(tmp_path / "m")
    loaded, expected = shulin.load(tmp_path / "m"), values(tree, X)
    assert_array_equal(values(loaded, X.astype(pd.CategoricalDtype(names[::-1]))), expected)
    assert_array_equal(values(loaded, X[5:6] + " "), expected[5:6])
    with pytest.warns(shulin.UnseenLevelWarning):
        unseen = values(loaded, pd.DataFrame({"g": ["zzz", None]}))
    assert_array_equal(unseen[0], unseen[1])


def test_random_levels_predict_nothing(forest):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"g": pd.Categorical(random.integers(400, size=3000))})
    score = forest.fit(X, target(forest, random.integers(2, size=3000))).oob_score_
    assert score < (0.02 if is_regressor(forest) else 0.54)


def test_renaming_levels_changes_no_prediction(tree):
    if "Extra" in type(tree).__name__:
        pytest.skip("its cuts are drawn by the levels' positions")
    random = np.random.default_rng(1)
    codes, x, weights = random.integers(7, size=600), random.random(600), 1 + random.random(600)
    y = target(tree, (x + codes % 3 / 2 + random.random(600) > 1.4).astype(int))

    def predictions(names):
        X = pd.DataFrame({"g": np.array(list(names))[codes], "x": x})
        return values(tree.set_params(max_depth=3).fit(X, y, weights), X)

    assert_allclose(predictions("abcdefg"), predictions("qzamkbt"))


def test_columns_match_by_name_and_every_row_is_answered(forest, cars):
    X = cars[["Price", "Type", "Country"]]
    forest.fit(X, target(forest, cars["Mileage"].isna().astype(int)))
    assert_array_equal(values(forest, cars.iloc[:, ::-1]), values(forest, X))
    with pytest.raises(shulin.DataError, match="Type"):
        forest.predict(X.drop(columns="Type"))
    assert np.isfinite(values(forest, X[:3].assign(Price=[1, np.nan, 3]))).all()
    assert len(forest.predict(X[:0])) == len(forest.shap_values(X[:0])) == 0
    assert forest.proximity(X[:0]).shape == (0, 0)
    assert np.isfinite(forest.effect(X.mask(np.eye(*X.shape, dtype=bool)), "Price").average).all()


@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csr_matrix, pd.DataFrame])
def test_a_wholly_blank_feature_is_warned_of(convert, numbers):
    X, y = numbers
    tree = shulin.DecisionTreeRegressor().fit(X, y)
    with pytest.warns(shulin.DataWarning, match='300 rows given: "x2"'):
        tree.predict(convert(X * [1, 1, np.nan, 1, 1]))


@pytest.mark.parametrize("weight", [np.nan, np.inf, -1])
def test_a_bad_weight_is_refused_with_its_row(tree, weight):
    with pytest.raises(shulin.DataError, match="row"):
        tree.fit([[1], [2], [3]], target(tree, [0, 1, 1]), [1, weight, 1])


def test_weights_grow_the_tree_of_repeated_rows(tree):
    X, y = np.arange(6.0)[:, None], target(tree, [0, 1, 1, 2, 3, 3])
    weights = [4, 0, 1, 1, 2, 1]
    if type(tree).__name__.startswith(("C45", "Conditional")):
        tree.set_params(frequency_weights=True)
    repeated = values(tree.fit(X.repeat(weights, axis=0), y.repeat(weights)), X)
    assert_allclose(values(tree.fit(X, y, weights), X), repeated)


def test_equal_weights_are_no_weights(forest, numbers):
    X, y = numbers[0], target(forest, numbers[1] > 0)
    expected = values(forest.fit(X, y), X)
    for weight in 1000, 0.001:
        assert_array_equal(values(forest.fit(X, y, np.full(len(X), weight)), X), expected)


@pytest.mark.parametrize("name", [name for name in FORESTS if name.endswith("Classifier")])
def test_only_the_ratio_of_class_weights_matters(name, numbers):
    X, y = numbers[0], (numbers[1] > 2).astype(int)
    small, large = (
        getattr(shulin, name)(20, random_state=0, class_weight={0: unit, 1: 3 * unit}).fit(X, y)
        for unit in (0.125, 1)
    )
    assert_allclose(small.predict_proba(X), large.predict_proba(X))
    assert_allclose(small.feature_importances_, large.feature_importances_)


@pytest.mark.parametrize("name", [name for name in TREES if name.endswith("Classifier")])
def test_a_tie_goes_to_the_first_class(name):
    tree = getattr(shulin, name)().fit([[0], [0]], ["b", "a"])
    assert (tree.predict([[0]]), tree.predict_proba([[0]]).tolist()) == ("a", [[0.5, 0.5]])


def test_a_single_tree_gets_every_row(tree, numbers):
    X, signal = numbers
    assert tree.fit(X, target(tree, signal > 0)).tree_.n_node_samples[0] == len(X)


def test_survival_times_are_for_survival_models_and_are_numbers(tree):
    if is_classifier(tree) or is_regressor(tree):
        with pytest.raises(shulin.DataError, match="RandomSurvivalForest"):
            tree.fit([[0], [1]], shulin.survival_target([1, 2], [1, 0]))
    else:
        with pytest.raises(shulin.DataError, match="unit"):
            tree.fit(
                [[0], [1]], pd.DataFrame({"event": True, "time": pd.to_timedelta([1, 2], "D")})
            )


def test_a_diagram_keeps_its_meaning_and_its_size():
    name = "a very long name of a feature " * 4
    tree = shulin.DecisionTreeClassifier().fit(pd.DataFrame({name: [0.1, 0.2]}), [0, 1])
    assert "≤" in re.sub("<title>.*?</title>", "", tree.to_svg())
    X = pd.DataFrame({"g": pd.Categorical(np.arange(10_000) % 5000)})
    wide = shulin.ID3Classifier().fit(X, [0, 1] * 5000)
    assert "the first 256 of 5000 branches" in wide.to_svg()
    assert len(wide.to_svg()) < 300_000
