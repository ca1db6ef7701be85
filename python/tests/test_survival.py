"""Conditional and survival estimators."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score

import shulin


def reference(name):
    return json.loads((ROOT / "reference" / f"{name}.json").read_text())


def as_in_r(name):
    frame = pd.read_csv(ROOT / "data" / f"{name}.csv")
    return frame.astype(
        {
            column["name"]: pd.CategoricalDtype(column["levels"], column["kind"] == "ordered")
            for column in reference("schema")[name]["columns"]
            if "levels" in column
        }
    )


@pytest.fixture
def patients():
    X = as_in_r("GBSG2")
    return X, shulin.survival_target(X.pop("time"), X.pop("cens"))


def test_an_ordered_target_is_ordinal_as_in_party():
    X, file = as_in_r("mammoexp"), reference("cforest_fixed_mammoexp")
    y = X.pop("ME")
    for target in (y, y.array, pl.Series(y.astype(str)).cast(pl.Enum(list(y.dtype.categories)))):
        forest = shulin.ConditionalForestClassifier(oob_score=True)
        forest.fit_on_samples(X, target, file["in_bag"])
        assert forest.classes_.tolist() == ["Never", "Over a Year", "Within a Year"]
        found = {"all_trees": forest.predict_proba(X), "oob": forest.oob_decision_function_}
        for scope, shares in found.items():
            assert_allclose(shares[:, [0, 2, 1]], file[scope]["probability"], atol=1e-9)


def test_curves_and_weights_are_partys(patients):
    (X, y), file = patients, reference("cforest_fixed_GBSG2")
    forest = shulin.ConditionalSurvivalForest(max_features=None).fit_on_samples(
        X, y, file["in_bag"]
    )
    for oob, expected in [(False, file["all_trees"]), (True, file["oob"])]:
        found = forest.predict_survival_function(X, expected["times"], oob=oob)
        assert_allclose(found, expected["survival_at_times"], atol=1e-9)
        weights = np.array(expected["row_1_weights"])
        assert_allclose(
            forest.neighbour_weights(X, oob=oob)[0].toarray()[0], weights / weights.sum()
        )
    medians = np.array(file["all_trees"]["median"], float)
    assert_array_equal(forest.predict_median(X), np.nan_to_num(medians, nan=np.inf))
    with pytest.raises(shulin.DataError, match="training table"):
        forest.predict_median(X[:2], oob=True)


def test_statistics_without_a_model_are_rs(patients):
    (X, y), expected = patients, reference("survival")["GBSG2"]
    curve = shulin.kaplan_meier(y)
    assert (curve.median, curve.survival[-1]) == (
        1807,
        pytest.approx(expected["curve"]["kaplan_meier"][-1]),
    )
    assert shulin.log_rank(y, X["tgrade"]).p_value == pytest.approx(
        expected["logrank"][1]["p_value"]
    )
    assert shulin.concordance(y, X["pnodes"]) == pytest.approx(
        expected["concordance"][0]["c_index"]
    )


def test_brier_scores_are_scikit_survivals(patients):
    expected = reference("brier")["cases"][0]
    scores = (
        shulin.ConditionalSurvivalTree().fit(*patients).brier_score(*patients, expected["times"])
    )
    assert_allclose(scores.brier, expected["tree"]["brier"])
    assert scores.baseline.integrated == pytest.approx(expected["kaplan_meier"]["integrated"])


@pytest.mark.parametrize(
    "estimator",
    [
        shulin.RandomSurvivalForest(30),
        shulin.RandomSurvivalForest(30, splitter="random"),
        shulin.ConditionalSurvivalForest(30),
        shulin.ConditionalSurvivalTree(),
        shulin.SurvivalTree(max_depth=2),
    ],
    ids=repr,
)
def test_survival_models_score_pickle_and_load(patients, estimator, tmp_path):
    X, y = patients
    assert cross_val_score(estimator, X, y, cv=3).mean() > 0.59
    fitted = clone(estimator).fit(X, y)
    fitted.save(tmp_path / "model")
    loaded = shulin.load(tmp_path / "model")
    curves = fitted.predict_survival_function(X[:9])
    assert curves.shape == (9, len(fitted.unique_times_))
    assert np.all(np.exp(-fitted.predict_cumulative_hazard_function(X[:9])) >= curves)
    for other in (loaded, pickle.loads(pickle.dumps(fitted)), clone(loaded).fit(X, y)):
        assert type(other) is type(fitted)
        assert_array_equal(other.predict_survival_function(X[:9]), curves)
    assert fitted.predict_survival_function(X[:0], [1, 2]).shape == (0, 2)


def test_python_and_the_command_agree(command, tmp_path):
    path = ROOT / "data" / "GBSG2.csv"
    trained = command("train", path, "--time", "time", "--event", "cens", "--trees", 40, "-o", "m")
    frame = pd.read_csv(path)
    X, y = frame.drop(columns=["time", "cens"]), frame[["cens", "time"]]
    forest = shulin.RandomSurvivalForest(25, warm_start=True).fit(X, y)
    forest.set_params(n_estimators=40, oob_score=True).fit(X, y).save(tmp_path / "python")
    assert forest.oob_score_ == trained["oob"]["concordance"]
    assert command("evaluate", "python", path, "--oob")["scores"] == trained["oob"]
    assert_array_equal(shulin.load(tmp_path / "m").predict(X), forest.predict(X))


def test_bad_targets_are_refused(patients):
    X, y = patients
    cases = {
        "survival_target": y["time"],
        "which value is the event": pd.DataFrame({"status": y["event"] + 1, "time": y["time"]}),
        "the time is negative": shulin.survival_target(-y["time"], y["event"]),
        "no row has an event": shulin.survival_target(y["time"], np.zeros(len(y))),
    }
    for message, target in cases.items():
        with pytest.raises(shulin.DataError, match=message):
            shulin.RandomSurvivalForest(2).fit(X, target)


def test_a_model_can_be_saved_without_its_responses(numbers, tmp_path):
    X, y = numbers
    forest = shulin.RandomForestRegressor(9, min_samples_leaf=9).fit(X, y)
    assert_allclose(forest.neighbour_weights(X) @ y, forest.predict(X))
    forest.save(tmp_path / "model", keep_responses=False)
    with pytest.raises(shulin.DataError, match="does not hold its training responses"):
        shulin.load(tmp_path / "model").neighbour_weights(X)


def test_events_in_other_codes():
    times, status = [1, 2, 3, 4], ["dead", "alive", "lost", "dead"]
    for codes in {"censored": ["alive", "lost"]}, {"event_value": "dead", "censored": status[1:3]}:
        y = shulin.survival_target(times, status, **codes)
        assert y["event"].tolist() == [True, False, False, True]
    assert shulin.survival_target(times, [1, 2, 2, 1], censored=1)["event"].sum() == 2
    with pytest.raises(shulin.DataError, match="competing event overstates"):
        shulin.survival_target(times, status, event_value="dead")
    with pytest.raises(shulin.DataError, match="row 1"):
        shulin.survival_target(times, ["dead", None, "alive", "dead"], event_value="dead")


@pytest.mark.parametrize("codes", [("alive", "dead"), (1, 2), (1, 0)], ids=str)
def test_the_commands_event_codes_do_not_apply_to_y(codes, command, tmp_path):
    random = np.random.default_rng(0)
    X, time, event = random.random((200, 1)), random.random(200), random.random(200) < 0.7
    table = pd.DataFrame({"x": X[:, 0], "t": time, "e": np.take(codes, event.astype(int))})
    table.to_csv(tmp_path / "d.csv", index=False)
    line = "train d.csv --time t --event e --trees 50 -o m --event-value"
    expected = command(*line.split(), codes[1])["oob"]["brier"]
    model, y = shulin.load(tmp_path / "m"), shulin.survival_target(time, event)
    assert_allclose(model.brier_score(table, y, oob=True).brier, expected)


ORDER = ["low", "mid", "high"]


@pytest.fixture
def graded(numbers):
    X = pd.DataFrame(numbers[0]).add_prefix("x")
    return X, pd.cut(X["x0"] + X["x1"] / 4, [-9, -0.5, 0.5, 9], labels=ORDER).rename("grade")


@pytest.mark.parametrize("source", ["fit", "unused level", "pickle", "command"])
def test_ordered_classes_come_out_sorted(source, graded, command, tmp_path):
    X, y = graded
    forest = shulin.ConditionalForestClassifier(40, oob_score=True)
    if source == "command":
        X.assign(grade=y).to_csv(tmp_path / "d.csv", index=False)
        command(
            *[
                "train",
                "d.csv",
                "--target",
                "grade",
                "--trees",
                "40",
                "--ordered",
                "grade=low<mid<high",
                "-o",
                "m",
            ]
        )
        forest = shulin.load(tmp_path / "m")
    else:
        forest.fit(X, y.cat.add_categories("extreme") if source == "unused level" else y)
        out_of_bag = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
        assert np.mean(out_of_bag == y) == pytest.approx(forest.oob_score_)
    if source == "pickle":
        forest = pickle.loads(pickle.dumps(forest))
    chances = forest.predict_proba(X)
    assert list(forest.classes_) == ["high", "low", "mid"]
    assert get_scorer("roc_auc_ovr")(forest, X, np.asarray(y)) > 0.97
    assert_array_equal(forest.classes_[chances.argmax(axis=1)], forest.predict(X))
    assert_allclose(np.mean([tree.predict_proba(X) for tree in forest], axis=0), chances)
    assert_allclose(np.mean([tree.tree_.predict(X.to_numpy()) for tree in forest], axis=0), chances)
    explained = forest.explain(X)
    assert_allclose(explained["values"].sum(axis=1) + explained["base_values"], chances, atol=1e-12)
    assert forest.predict_set(X)[np.arange(len(X)), chances.argmax(axis=1)].all()
    assert forest.effect(X, "x0").average[[-1, 0]].argmax(axis=1).tolist() == [0, 1]


def test_the_declared_order_stays_inside_the_model(graded):
    X, y = graded

    def chances(y):
        return shulin.ConditionalForestClassifier(9).fit(X, y).predict_proba(X)

    ordinal = chances(y.cat.rename_categories(range(3)))[:, [2, 0, 1]]
    assert_array_equal(chances(y), ordinal)
    assert_array_equal(chances(pl.Series(list(y), dtype=pl.Enum(ORDER))), ordinal)
    with pytest.warns(DataConversionWarning):
        assert_array_equal(chances(y.to_frame()), ordinal)
    assert not np.allclose(chances(y.astype(str)), ordinal)


def test_a_misspelt_censored_value_does_not_make_events():
    with pytest.raises(shulin.DataError, match="no row has a censored value"):
        shulin.survival_target([1, 2], ["alive", "alive"], censored="Alive")
    y = shulin.survival_target([1, 2], ["dead", "dead"], event_value="dead", censored="alive")
    assert y["event"].all()
