"""Arrays, sparse matrices and tables, as users have them."""

import datetime
import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import shulin


def forest():
    return shulin.RandomForestRegressor(5, random_state=0)


def unaligned(X):
    records = np.zeros(X.shape, dtype=[("pad", "u1"), ("value", "f8")])
    records["value"] = X
    return records["value"]


def with_duplicates(X):
    half = sparse.csr_matrix(X / 2)
    return sparse.csr_matrix(
        (half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), X.shape
    )


FORMS = [
    *(lambda X, code=code: X.astype(code) for code in [*"efgbhiqBHIQ", ">f8", object]),
    np.asfortranarray,
    lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    lambda X: X.repeat(2, axis=1)[:, ::2],
    unaligned,
    np.ndarray.tolist,
    pd.DataFrame,
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    with_duplicates,
]


@pytest.mark.parametrize("form", FORMS)
def test_any_type_and_layout_gives_the_same_forest(numbers, form):
    X, y = np.maximum(numbers[0] * 9, 0).round(), numbers[1]
    assert_array_equal(forest().fit(form(X), y).predict(form(X)), forest().fit(X, y).predict(X))


def test_masked_cells_are_missing(numbers):
    X, y = numbers
    masked, gaps = np.ma.masked_less(X, -1), np.where(X < -1, np.nan, X)
    assert_array_equal(forest().fit(masked, y).predict(masked), forest().fit(gaps, y).predict(gaps))


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda X: X.astype(np.int16), lambda X: X > 0, pd.DataFrame]
)
def test_arrays_are_not_copied(form):
    X = form(np.random.default_rng(0).normal(size=(2000, 500)))
    tracemalloc.start()
    forest().set_params(max_depth=1).fit(X, np.arange(2000)).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_a_sparse_matrix_stays_sparse():
    """Dense, this would take 160 GB."""
    rows = np.arange(100_000)
    X = sparse.csr_array(
        (np.ones(100_000), (rows, np.where(rows % 2, 7, rows * 2))), shape=(100_000, 200_000)
    )
    tree = shulin.DecisionTreeClassifier().fit(X, rows % 2)
    assert tree.get_n_leaves() == 2
    assert_array_equal(tree.predict(X), rows % 2)


VALUES = {
    "text": ["b", None, "a", "晴"],
    "truth": [True, False, None, True],
    "count": [3, None, 1, 2],
    "size": [0.5, 1.5, None, -2.0],
    "money": [decimal.Decimal("1.5"), None, decimal.Decimal("2.5"), decimal.Decimal("0.5")],
    "day": [datetime.date(2024, 1, 2), datetime.date(1999, 5, 1), None, datetime.date(2030, 1, 1)],
    "moment": [
        None,
        *(datetime.datetime(2024, 1, 1, hour, tzinfo=datetime.UTC) for hour in (3, 1, 2)),
    ],
    "wait": [
        datetime.timedelta(seconds=5),
        None,
        datetime.timedelta(days=1),
        datetime.timedelta(0),
    ],
    "nothing": [None] * 4,
}
TABLES = {
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("name", VALUES)
def test_every_library_reads_a_column_alike(table, name):
    columns, y = {name: VALUES[name]}, [1, 2, 4, 8]
    expected = {"truth": [4.5, 2, 4, 4.5], "nothing": [3.75] * 4}.get(name, y)
    fitted = shulin.DecisionTreeRegressor().fit(table(columns), y)
    for other in TABLES.values():
        assert_array_equal(fitted.predict(other(columns)), expected)
    assert fitted.predict(table(columns)[:0]).shape == (0,)


@pytest.mark.parametrize(
    "column",
    [
        lambda values, order: pd.DataFrame({"g": pd.Categorical(values, order, ordered=True)}),
        lambda values, order: pl.DataFrame({"g": pl.Series(values, dtype=pl.Enum(order))}),
        lambda values, order: pa.table({"g": pd.Categorical(values, order, ordered=True)}),
    ],
)
def test_a_declared_order_is_kept(column):
    X = column(["low", "high"], ["low", "fair", "good", "high"])
    tree = shulin.DecisionTreeRegressor().fit(X, [0, 1])
    assert_array_equal(tree.predict(pd.DataFrame({"g": ["good", "fair"]})), [1, 0])


@pytest.mark.parametrize(
    "X",
    [
        np.array([["2020-01-01"], ["NaT"], ["2021-01-01"]], dtype="datetime64[D]"),
        pd.DataFrame({"g": pd.to_timedelta([100, None, 200], unit="ns")}),
        pa.table({"g": [datetime.date(2020, 1, 1), None, datetime.date(9999, 12, 31)]}),
        pa.table({"g": [5, None, 2**60]}),
        pa.table({"g": pa.array(["a", None, "b"]).dictionary_encode()}).to_pandas(
            types_mapper=pd.ArrowDtype
        ),
    ],
)
def test_extreme_values_stay_apart_and_gaps_stay_gaps(X):
    tree = shulin.DecisionTreeRegressor(max_depth=1).fit(X, [0, 1, 1])
    assert_array_equal(tree.predict(X), [0, 1, 1])


def test_levels_match_by_value_and_new_ones_warn():
    tree = shulin.DecisionTreeRegressor().fit(
        pd.DataFrame({"g": pd.Categorical([1, 2, 3])}), [0, 10, 20]
    )
    for new in (pd.Categorical([3], [3, 1]), [3.0], ["3"], pl.Series(["3"], dtype=pl.Categorical)):
        assert tree.predict((pl if isinstance(new, pl.Series) else pd).DataFrame({"g": new})) == [
            20
        ]
    with pytest.warns(shulin.UnseenLevelWarning, match="zzz") as caught:
        unseen, missing = tree.predict(pd.DataFrame({"g": ["zzz", None]}))
    assert unseen == missing
    assert caught[0].filename == __file__


def test_columns_match_by_name(cars):
    X = cars.drop(columns="Price")
    fitted = forest().fit(X, cars["Price"])
    assert list(fitted.feature_names_in_) == list(X)
    shuffled = cars[cars.columns[::-1]].assign(extra=[[1]] * len(cars))
    assert_array_equal(fitted.predict(shuffled), fitted.predict(X))
    with pytest.raises(shulin.DataError, match='needs: "Type"'):
        fitted.predict(X.drop(columns="Type"))
    with pytest.raises(shulin.DataError, match='"Mileage": "high" is not a number'):
        fitted.predict(X.assign(Mileage="high"))


def test_a_wide_table_matches_by_name_too():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40))).add_prefix("c")
    fitted = forest().fit(X, X["c3"])
    assert_array_equal(fitted.predict(X[X.columns[::-1]]), fitted.predict(X))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_array_equal(fitted.predict(X.to_numpy()), fitted.predict(X))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"a": [1, "12k"]}), [0, 1], '"a": it holds values of type int and str'),
        (pl.DataFrame({"a": [[1], [2]]}), [0, 1], '"a": it holds values of type List'),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1], 'share a name: "a"'),
        ([[1], [2]], pd.Series(["a", None]), "row 1.*missing"),
        ([[1], [2]], pd.Series([1, None], dtype="Int64"), "row 1.*missing"),
        ([[1], [2]], [0.5, 1], "Unknown label type"),
        ([[1], [2]], [0], "X has 2 rows, but y has 1"),
    ],
)
def test_bad_data_is_refused_with_its_place(X, y, message):
    with pytest.raises(shulin.DataError, match=message):
        shulin.DecisionTreeClassifier().fit(X, y)


def test_suspicious_columns_warn():
    X = pd.DataFrame({"id": range(30), "income": ["12k", *map(str, np.arange(29) // 2)]})
    with pytest.raises(shulin.DataError, match='"12k" is not a number'):
        forest().fit(X, range(30))
    with pytest.warns(shulin.DataWarning) as caught:
        forest().fit(X.astype({"income": "category"}), range(30))
    assert ["identifier" in str(caught[0].message), "12k" in str(caught[1].message)] == [True, True]


@pytest.mark.parametrize(
    "y",
    [
        ["b", "a ", "a"],
        [True, False, True],
        [7, -1, 3],
        [2.0, 1.0, 3.0],
        pd.Series(["z", "y", "x"], dtype="category"),
        pl.Series(["z", "y", "x"]),
    ],
)
def test_labels_come_back_as_they_were_given(y):
    tree = shulin.DecisionTreeClassifier().fit([[0], [1], [2]], y)
    assert tree.predict([[0], [1], [2]]).tolist() == list(y)
    assert tree.classes_.tolist() == sorted(set(y))
