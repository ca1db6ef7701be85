"""A data frame's text, zones and units mean what they mean in a file."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import shulin

ROWS = 120
AMOUNTS = np.random.default_rng(0).integers(1000, 90_000, ROWS)
Y = AMOUNTS / 1000 + np.random.default_rng(1).normal(size=ROWS)
DAYS = pd.Timestamp("2020-01-13") + pd.to_timedelta(AMOUNTS // 100, "D")
SPELLINGS = {
    "dollars": ([f"${own:,}" for own in AMOUNTS], AMOUNTS),
    "percent": ([f"{own / 1000}%" for own in AMOUNTS], AMOUNTS / 1000),
    "euros": ([f"{own / 100:.2f} €".replace(".", ",") for own in AMOUNTS], AMOUNTS / 100),
    "kilograms": ([f"{own} kg" for own in AMOUNTS], AMOUNTS),
    "wan": ([f"{own}万" for own in AMOUNTS], AMOUNTS),
    "clock": (
        [f"{own // 3600}:{own // 60 % 60:02}:{own % 60:02}" for own in AMOUNTS // 2],
        AMOUNTS // 2,
    ),
    "iso": (list(DAYS.strftime("%Y-%m-%d")), DAYS),
    "day first": (list(DAYS.strftime("%d/%m/%Y")), DAYS),
}
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]
notes_units = pytest.mark.filterwarnings("ignore:column .* is read as numbers")


def forest(**params):
    return shulin.RandomForestRegressor(30, random_state=0, **params)


@notes_units
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("name", SPELLINGS)
def test_text_gives_the_model_of_its_values(library, name):
    texts, values = SPELLINGS[name]
    expected = forest().fit(X := pd.DataFrame({"x": values}), Y).predict(X)
    fitted = pickle.loads(pickle.dumps(forest(oob_score=True).fit(library({"x": texts}), Y)))
    assert_array_equal(fitted.predict(library({"x": texts})), expected)
    # One cell alone could often be read in two ways.
    alone = [fitted.predict(library({"x": [text]}))[0] for text in texts[:20]]
    assert_array_equal(alone, expected[:20])


@notes_units
@pytest.mark.parametrize("name", SPELLINGS)
def test_the_command_and_python_share_what_they_learn(command, tmp_path, name):
    table = pd.DataFrame({"x": SPELLINGS[name][0], "y": Y})
    table.to_csv(tmp_path / "d.csv", index=False)
    fitted = forest().fit(table[["x"]], table["y"])
    fitted.save(tmp_path / "python")
    found = [row["prediction"] for row in command("predict", "python", "d.csv")["predictions"]]
    assert_array_equal(found, fitted.predict(table))
    command("train", "d.csv", "--target", "y", "--trees", 10, "-o", "command")
    found = [row["prediction"] for row in command("predict", "command", "d.csv")["predictions"]]
    assert_array_equal(found, shulin.load(tmp_path / "command").predict(table))


def test_another_unit_is_refused():
    dollars = forest().fit(pd.DataFrame({"x": SPELLINGS["dollars"][0]}), Y)
    with pytest.raises(shulin.DataError, match=r"row 1.*in €, but training had \$"):
        dollars.predict(pd.DataFrame({"x": ["$5", "5 €"]}))
    assert dollars.predict(pd.DataFrame({"x": [5000]})) == dollars.predict(
        pd.DataFrame({"x": ["$5,000"]})
    )
    percent = forest().fit(pd.DataFrame({"x": SPELLINGS["percent"][0]}), Y)
    with pytest.raises(shulin.DataError, match="no clear scale"):
        percent.predict(pd.DataFrame({"x": [0.05]}))


def test_the_units_of_a_file_reach_the_model(tmp_path):
    for name in ("percent", "dollars"):
        pd.DataFrame({"x": SPELLINGS[name][0], "y": SPELLINGS["dollars"][0]}).to_csv(
            tmp_path / name, index=False
        )
    X = shulin.read_table(tmp_path / "percent")
    y = X.pop("y")
    fitted = forest().fit(X, y)
    again = shulin.read_table(tmp_path / "percent", model=fitted)
    assert_array_equal(fitted.predict(again), fitted.predict(pd.DataFrame({"x": AMOUNTS / 1000})))
    with pytest.raises(shulin.DataError, match="but training had %"):
        shulin.read_table(tmp_path / "dollars", model=fitted)
    with pytest.raises(shulin.DataError, match="but training had %"):
        fitted.predict(shulin.read_table(tmp_path / "dollars"))
    (tmp_path / "fractions").write_text("x\n0.15\n")
    with pytest.raises(shulin.DataError, match="no clear scale"):
        shulin.read_table(tmp_path / "fractions", model=fitted)


def test_explanations_hold_the_amounts_as_numbers():
    X = pd.DataFrame({"x": SPELLINGS["percent"][0], "level": LEVELS})
    data = forest().fit(X, Y).explain(X[["level", "x"]])["data"]
    assert (list(data[:, 1]), data[0, 0]) == (list(AMOUNTS / 1000), LEVELS[0])


@pytest.mark.parametrize(
    ("texts", "advice"),
    [(["5,000", "7,100"], "to_numeric"), (["01/01/2020", "01/02/2020"], "to_datetime")],
)
def test_what_could_be_read_two_ways_is_refused_with_advice(texts, advice):
    with pytest.raises(shulin.DataError, match=advice):
        forest().fit(pd.DataFrame({"x": texts}), [0, 1])


@notes_units
def test_survival_times_may_have_a_unit():
    assert shulin.survival_target(["5 days", "7 days"], [1, 0])["time"].tolist() == [5, 7]


def test_a_target_may_be_amounts():
    X, texts = Y.reshape(-1, 1), pd.Series(SPELLINGS["dollars"][0])
    fitted, expected = forest(oob_score=True).fit(X, texts), forest(oob_score=True).fit(X, AMOUNTS)
    assert (fitted.oob_score_, fitted.score(X, texts)) == (
        expected.oob_score_,
        expected.score(X, AMOUNTS),
    )
    with pytest.raises(shulin.DataError, match="training had"):
        fitted.score(X, SPELLINGS["kilograms"][0])


def test_a_warm_start_and_impute_read_text_too():
    X = pd.DataFrame({"x": SPELLINGS["dollars"][0], "y": Y})
    warm = forest(warm_start=True).fit(X, Y).set_params(n_estimators=40).fit(X, Y)
    assert_array_equal(warm.predict(X), forest().set_params(n_estimators=40).fit(X, Y).predict(X))
    X.loc[::4, "x"] = None
    filled = shulin.impute(X, n_estimators=20)["x"].str.replace("[$,]", "", regex=True).astype(int)
    assert np.corrcoef(filled[::4], AMOUNTS[::4])[0, 1] > 0.95


def test_digits_are_numbers_unless_they_are_categorical():
    X = pd.DataFrame({"zip": (AMOUNTS % 4 + 94100).astype(str)})
    with pytest.warns(shulin.DataWarning, match='holds as text: "zip"'):
        assert not shulin.DecisionTreeRegressor().fit(X, Y).tree_.listed_levels
    assert shulin.DecisionTreeRegressor().fit(X.astype("category"), Y).tree_.listed_levels


@pytest.mark.parametrize(
    "table",
    [
        lambda times: pd.DataFrame({"t": times}),
        lambda times: pd.DataFrame({"t": times.astype(object)}, dtype=object),
        lambda times: pd.DataFrame({"t": times.astype(str)}),
        lambda times: pl.from_arrow(pa.table({"t": times})),
        lambda times: pa.table({"t": times}),
    ],
)
def test_times_with_and_without_a_zone_do_not_mix(table):
    local = DAYS + pd.Timedelta(hours=9)
    zoned = local.tz_localize("Asia/Shanghai")
    with_zone, without = forest().fit(table(zoned), Y), forest().fit(table(local), Y)
    assert_array_equal(
        with_zone.predict(table(zoned.tz_convert("UTC"))), without.predict(table(local))
    )
    with pytest.raises(shulin.DataError, match="have no time zone"):
        with_zone.predict(table(local))
    with pytest.raises(shulin.DataError, match="have a time zone"):
        without.predict(table(zoned))


def test_pythons_times_of_day_are_seconds():
    X = pd.DataFrame({"t": [datetime.time(9, 30), None, datetime.time(10, 30, 0, 500_000)]})
    assert 36_000.25 in shulin.DecisionTreeRegressor().fit(X, [0, 9, 1]).tree_.threshold


def test_a_far_date_is_a_date():
    dates = [datetime.date(2020, 1, 1), None, datetime.date(9999, 12, 31)]
    X = pd.DataFrame({"t": dates})
    assert_array_equal(shulin.DecisionTreeRegressor().fit(X, [0, 1, 2]).predict(X), [0, 1, 2])


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_stand_in_for_missing_is_warned_of(form):
    X = np.c_[np.where(np.arange(ROWS) % 10, Y, -999)]
    with pytest.warns(shulin.DataWarning, match="(?s)-999 is used as a number.*NaN"):
        forest().fit(form(X), Y)


LEVELS = [None if own % 7 == 0 else "abc"[own % 3] for own in AMOUNTS]
DICTIONARY = pa.array(LEVELS).dictionary_encode(null_encoding="encode")


@pytest.mark.parametrize(
    ("column", "plain"),
    [
        (pa.array(LEVELS, pa.string_view()), pa.array(LEVELS)),
        (pa.array(DAYS.date, pa.date64()), pa.array(DAYS.date, pa.date32())),
        (DICTIONARY, pa.array(LEVELS).dictionary_encode()),
        (
            pa.chunked_array([DICTIONARY[:50], pa.array(LEVELS[50:]).dictionary_encode()]),
            pa.array(LEVELS).dictionary_encode(),
        ),
        (pa.array(AMOUNTS * 10**5, pa.time64("us")), pa.array(AMOUNTS / 10)),
        (pa.array((AMOUNTS % 999).astype(np.float16)), pa.array(AMOUNTS % 999)),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        lambda own: own,
        lambda own: own.to_batches()[0] if own["x"].num_chunks == 1 else own,
        lambda own: own.to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_arrows_rarer_types_are_read(column, plain, form):
    X, expected = form(pa.table({"x": column})), pa.table({"x": plain})
    tree = shulin.DecisionTreeRegressor().fit(X, Y)
    assert tree.to_text() == shulin.DecisionTreeRegressor().fit(expected, Y).to_text()
    assert_array_equal(tree.predict(X), tree.predict(expected))
