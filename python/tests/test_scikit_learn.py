"""The estimators stand in for scikit-learn's."""

import copy
import inspect
import pickle

import joblib
import numpy as np
import pytest
from conftest import is_older
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import accuracy_score, f1_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import shulin

NAMES = [name for name in shulin.__all__ if name.endswith(("Classifier", "Regressor"))]


def few_trees(name, **params):
    estimator = getattr(shulin, name)(**params)
    return estimator.set_params(n_estimators=7) if hasattr(estimator, "n_estimators") else estimator


def expected_failures(estimator):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    reason = "a sample of repeated rows differs from one of weighted rows"
    draws_rows = getattr(estimator, "bootstrap", False) or "ConditionalForest" in repr(estimator)
    return dict.fromkeys(checks, reason) if draws_rows else {}


def counting_weights(name):
    """scikit-learn's checks take a weight of 2 for two rows, in limits and tests too."""
    counts = name.startswith(("C45", "Conditional"))
    return few_trees(name, **{"frequency_weights": True} if counts else {})


@parametrize_with_checks(
    list(map(counting_weights, NAMES)), expected_failed_checks=expected_failures
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [name for name in NAMES if name in dir(ensemble) + dir(tree)])
def test_signatures_match(name):
    def signature(estimator):
        return {
            p.name: (p.kind, p.default) for p in inspect.signature(estimator).parameters.values()
        }

    ours = signature(getattr(shulin, name))
    theirs = signature(getattr(ensemble, name, None) or getattr(tree, name))
    assert theirs.items() <= ours.items()
    assert name.startswith("DecisionTree") or ours == theirs


@pytest.mark.parametrize(
    ("criterion", "outputs"),
    [
        (criterion, outputs)
        for criterion in ("gini", "entropy", "squared_error", "absolute_error", "poisson")
        for outputs in (1, 2)
    ],
)
@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 3},
        {"ccp_alpha": 0.015},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.03},
        {"min_weight_fraction_leaf": 0.15},
        {"min_samples_split": 0.4},
    ],
    ids=str,
)
def test_trees_equal_scikit_learns(numbers, criterion, outputs, limit):
    """Fractional weights and large leaves leave no ties, so there is one right tree."""
    if criterion == "absolute_error" and is_older("scikit-learn", "1.8"):
        pytest.skip("scikit-learn grows other trees for this criterion before 1.8")
    X, signal = numbers[0].astype(np.float32), numbers[1]
    y = np.exp(np.c_[signal, X[:, 3]] / 2)
    name = "DecisionTreeRegressor"
    if criterion in ("gini", "entropy"):
        name, y = (
            "DecisionTreeClassifier",
            np.c_[np.digitize(signal, [-0.5, 0.5]), X[:, 3] + signal > 0],
        )
    y = y[:, 0] if outputs == 1 else y
    weights = np.random.default_rng(1).uniform(0.5, 2, len(X))
    params = {"criterion": criterion, "min_samples_leaf": 0.04} | limit
    ours, theirs = (getattr(module, name)(**params).fit(X, y, weights) for module in (shulin, tree))

    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    paths = [fitted.cost_complexity_pruning_path(X, y, weights) for fitted in (ours, theirs)]
    # Rounding can make scikit-learn split a pure node, which adds a step at an alpha of 1e-17.
    own, other = (
        np.c_[path.ccp_alphas, path.impurities][path.ccp_alphas > 1e-12] for path in paths
    )
    assert_allclose(own, other, atol=1e-9)
    if "max_leaf_nodes" not in limit:
        assert_array_equal(ours.apply(X), theirs.apply(X))
        assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0
        for array in (
            "children_left",
            "children_right",
            "feature",
            "threshold",
            "impurity",
            "value",
            "n_node_samples",
            "weighted_n_node_samples",
        ):
            assert_allclose(
                getattr(ours.tree_, array), getattr(theirs.tree_, array), atol=1e-6, err_msg=array
            )


CHANGES = {
    "n_estimators": 8,
    "criterion": "entropy",
    "max_depth": 2,
    "min_samples_split": 30,
    "min_samples_leaf": 9,
    "min_weight_fraction_leaf": 0.1,
    "max_features": "log2",
    "max_leaf_nodes": 4,
    "min_impurity_decrease": 0.02,
    "bootstrap": False,
    "random_state": 1,
    "class_weight": {True: 5},
    "ccp_alpha": 0.02,
    "max_samples": 0.5,
    "monotonic_cst": [0, -1, 0, 0] + [0] * 21,
}


def test_no_parameter_is_ignored(numbers):
    X, y = np.tile(numbers[0], 5) + np.arange(25), numbers[1] > 0
    tested_elsewhere = {"oob_score", "n_jobs", "verbose", "warm_start"}
    assert set(CHANGES) | tested_elsewhere == set(shulin.RandomForestClassifier().get_params())
    plain = few_trees("RandomForestClassifier", random_state=0)
    expected = plain.fit(X, y).predict_proba(X + 0.1)
    for name, value in CHANGES.items():
        changed = copy.copy(plain).set_params(**{name: value})
        assert not np.array_equal(changed.fit(X, y).predict_proba(X + 0.1), expected), name
    assert_array_equal(plain.set_params(n_jobs=-1).fit(X, y).predict_proba(X + 0.1), expected)


@pytest.mark.parametrize(
    "params",
    [
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"criterion": "poisson"},
        {"criterion": None},
        {"max_depth": -1},
        {"max_features": "auto"},
        {"max_features": 1.5},
        {"min_samples_leaf": float("nan")},
        {"min_samples_split": 1},
        {"bootstrap": "yes"},
        {"max_samples": 0.5, "bootstrap": False},
        {"oob_score": True, "bootstrap": False},
        {"class_weight": "even"},
        {"class_weight": {"rose": 2}},
        {"monotonic_cst": [1]},
        {"n_jobs": 0},
        {"random_state": -1},
        {"ccp_alpha": -1},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(numbers, params):
    with pytest.raises(shulin.OptionError, match=next(iter(params))):
        shulin.RandomForestClassifier(**params).fit(numbers[0], numbers[1] > 0)


def test_out_of_bag_attributes_follow_from_the_trees_and_samples(numbers):
    X, y = numbers
    weights = np.arange(300) % 4
    forest = shulin.RandomForestRegressor(40, oob_score=True, random_state=0).fit(X, y, weights)
    is_absent = np.array([~np.isin(np.arange(300), rows) for rows in forest.estimators_samples_])
    by_tree = np.array([member.predict(X) for member in forest])
    assert is_absent[:, weights == 0].all()
    assert_allclose(forest.predict(X), by_tree.mean(axis=0))
    assert_allclose(
        forest.oob_prediction_, (by_tree * is_absent).sum(axis=0) / is_absent.sum(axis=0)
    )
    assert_allclose(forest.oob_score_, r2_score(y, forest.oob_prediction_, sample_weight=weights))
    assert forest.oob_error_by_trees_.shape == (40,)

    for given, score in [(True, accuracy_score), (f1_score, f1_score)]:
        forest = shulin.RandomForestClassifier(40, oob_score=given, random_state=0).fit(X, y > 0)
        assert forest.oob_score_ == score(y > 0, forest.oob_decision_function_.argmax(axis=1))
    with pytest.warns(shulin.OutOfBagWarning, match="n_estimators"):
        forest.set_params(n_estimators=1).fit(X, y > 0)
    assert np.isnan(forest.oob_decision_function_[forest.estimators_samples_[0]]).all()
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y > 0), "oob_score_")


def test_a_warm_start_equals_one_fit(numbers):
    params = {"oob_score": True, "random_state": 3}
    whole = shulin.RandomForestRegressor(50, **params).fit(*numbers)
    grown = shulin.RandomForestRegressor(30, warm_start=True, **params).fit(*numbers)
    grown = pickle.loads(pickle.dumps(grown)).set_params(n_estimators=50).fit(*numbers)
    assert_array_equal(grown.oob_prediction_, whole.oob_prediction_)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        grown.fit(*numbers)
    with pytest.raises(shulin.OptionError, match="larger or equal"):
        grown.set_params(n_estimators=10).fit(*numbers)
    with pytest.raises(shulin.DataError, match="merged"):
        grown.set_params(n_estimators=60).fit(numbers[0][1:], numbers[1][1:])


def test_a_warm_start_may_lack_levels_but_not_add_classes(cars):
    kind = cars.pop("Type")
    forest = shulin.RandomForestClassifier(5, warm_start=True).fit(cars, kind)
    forest.set_params(n_estimators=9).fit(cars[:30], kind[:30].to_numpy())
    assert (len(forest), forest.predict_proba(cars).shape) == (9, (len(cars), 6))
    with pytest.raises(shulin.DataError, match="not grown with the class Truck"):
        forest.fit(cars, kind.replace("Van", "Truck"))


def test_predictions_follow_changes_to_the_list_of_trees(numbers):
    X, y = numbers
    forest, other = (
        shulin.RandomForestRegressor(4, random_state=seed).fit(X, y) for seed in (0, 1)
    )
    expected = np.mean([member.predict(X) for member in forest[1:] + other[:]], axis=0)
    del forest.estimators_[0]
    forest.estimators_ += other.estimators_
    assert_allclose(forest.predict(X), expected)
    assert_allclose(pickle.loads(pickle.dumps(forest)).predict(X), expected)
    paths, starts = forest.decision_path(X)
    assert (paths.toarray()[np.arange(300)[:, None], starts[:-1] + forest.apply(X)] == 1).all()


def test_a_failed_fit_leaves_the_estimator_unfitted(numbers):
    forest = shulin.RandomForestRegressor()
    with pytest.raises(shulin.DataError, match="row 7"):
        forest.fit(numbers[0], np.where(np.arange(300) == 7, np.nan, 1))
    with pytest.raises(NotFittedError):
        forest.predict(numbers[0])


def test_meta_estimators_and_inspection(numbers, cars, tmp_path):
    X, y = numbers
    forest = shulin.RandomForestClassifier(20, random_state=0)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), forest),
        {"randomforestclassifier__max_depth": [1, None]},
        n_jobs=2,
    )
    assert search.fit(X, y > 0).best_params_ == {"randomforestclassifier__max_depth": None}
    assert CalibratedClassifierCV(forest).fit(X, y > 0).score(X, y > 0) > 0.9
    assert SelectFromModel(forest).fit(X, y > 0).get_support()[0]
    curve = partial_dependence(shulin.RandomForestRegressor(20, random_state=0).fit(X, y), X, [0])[
        "average"
    ][0]
    assert curve[-1] - curve[0] > 2

    price = cars.pop("Price")
    fitted = shulin.RandomForestRegressor(20, random_state=0).fit(cars, price)
    assert permutation_importance(fitted, cars, price, random_state=0).importances_mean.min() > 0
    by_type = partial_dependence(fitted, cars, ["Type"], categorical_features=["Type"])
    assert by_type["grid_values"][0][by_type["average"].argmin()] == "Small"
    joblib.dump(fitted, tmp_path / "model")
    assert_array_equal(joblib.load(tmp_path / "model").predict(cars), fitted.predict(cars))


class Shallow(shulin.RandomForestClassifier):
    def __init__(self, alpha=3):
        super().__init__(20, max_depth=2, random_state=0)
        self.alpha = alpha

    def fit(self, X, y):
        self.mean_ = X.mean()
        return super().fit(X, y)


class Forwarding(shulin.DecisionTreeRegressor):
    def __init__(self, **settings):
        super().__init__(**settings)


def test_a_subclass_keeps_what_it_passes_to_its_base(numbers, tmp_path):
    X, signal = numbers
    y = signal > 0
    forest, plain = (
        Shallow().fit(X, y),
        shulin.RandomForestClassifier(20, max_depth=2, random_state=0),
    )
    expected = plain.fit(X, y).predict_proba(X)
    forest.save(tmp_path / "m")
    for same in forest, pickle.loads(pickle.dumps(forest)), shulin.load(tmp_path / "m"):
        assert_array_equal(same.predict_proba(X), expected)
    assert (forest.get_params(), forest.mean_, forest[0].max_depth) == ({"alpha": 3}, X.mean(), 2)
    assert shulin.tune(Shallow(), X, y)[0].get_depth() <= 2

    tree = Forwarding(max_depth=2).fit(X, signal)
    assert tree.get_depth() == 2
    assert len(tree.cost_complexity_pruning_path(X, signal).ccp_alphas) <= 4
