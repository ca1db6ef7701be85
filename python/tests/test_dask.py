"""Forests on a real cluster of local processes."""

import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal

import shulin
import shulin.dask


@pytest.fixture(scope="module")
def client():
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def sorted_table(seed, rows=3000):
    """Sorted by class, so that most partitions lack most classes and some levels."""
    random = np.random.default_rng(seed)
    x, place = random.normal(size=rows), random.integers(6, size=rows)
    table = pd.DataFrame(
        {"x": np.where(random.random(rows) < 0.05, np.nan, x), "place": [f"p{at}" for at in place]}
    )
    table = table.assign(
        kind=np.where(place == 5, "rare", np.where(x + place % 2 > 0.5, "high", "low")),
        amount=x + place,
    )
    return table.sort_values(["kind", "place"], ignore_index=True)


def test_data_that_fits_gives_the_single_machine_forest(client, cars, tmp_path):
    kind = cars.pop("Type")
    params = {"n_estimators": 41, "oob_score": True, "random_state": 2}
    spread = shulin.dask.fit(
        shulin.RandomForestClassifier(**params),
        cars,
        kind,
        client=client,
        sample_weight=cars["Price"],
    )
    local = shulin.RandomForestClassifier(**params).fit(cars, kind, cars["Price"])
    spread.save(tmp_path / "spread")
    local.save(tmp_path / "local")
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "local").read_bytes()
    assert spread.oob_score_ == local.oob_score_


def test_sorted_partitions_give_a_right_model(client):
    table, new = sorted_table(0).drop(columns="amount"), sorted_table(1)
    table.loc[0, ["place", "kind"]] = "only once", "unique"
    parts = dd.from_pandas(table, npartitions=6)
    forest = shulin.dask.fit(
        shulin.RandomForestClassifier(30, random_state=0), parts, "kind", client=client
    )
    local = shulin.RandomForestClassifier(30, random_state=0).fit(
        table[["x", "place"]], table["kind"]
    )
    assert list(forest.classes_) == ["high", "low", "rare", "unique"]
    assert forest.score(new, new["kind"]) > local.score(new, new["kind"]) - 0.02
    again = shulin.dask.fit(
        shulin.RandomForestClassifier(30, random_state=0), parts, "kind", client=client
    )
    assert_array_equal(again.predict_proba(new), forest.predict_proba(new))

    new_parts = dd.from_pandas(new, npartitions=4)
    labels = shulin.dask.predict(forest, new_parts)
    assert labels.npartitions == 4
    assert client.compute(labels).result().tolist() == forest.predict(new).tolist()
    assert_array_equal(
        client.compute(shulin.dask.predict_proba(forest, new_parts)).result(),
        forest.predict_proba(new),
    )


def test_skewed_partitions_with_their_own_categories(client):
    table, new = sorted_table(0), sorted_table(1)
    pieces = [table[:0], table[:5], table[5:2900], table[2900:]]
    parts = dd.from_map(
        lambda piece: piece.astype({"place": "category"}), pieces, enforce_metadata=False
    )
    forest = shulin.RandomForestRegressor(20, random_state=0)
    shulin.dask.fit(
        forest,
        parts[["x", "place"]],
        parts["amount"],
        client=client,
        sample_weight=parts["amount"].abs(),
    )
    assert forest.score(new, new["amount"]) > 0.95


class DieOnce(WorkerPlugin):
    """Ends the first worker that finishes a range of trees, and the trees with it."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if str(key).startswith("grow") and (start, finish) == ("executing", "memory"):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os._exit(1)


@pytest.mark.parametrize("partitioned", [False, True])
def test_a_worker_may_die_mid_fit(client, tmp_path, partitioned):
    table = sorted_table(0)
    X, y = table[["x", "place"]], table["amount"]
    if partitioned:
        X, y = dd.from_pandas(table.drop(columns="kind"), npartitions=4), "amount"

    def predictions():
        client.wait_for_workers(2)
        return shulin.dask.fit(
            shulin.RandomForestRegressor(24, random_state=0), X, y, client=client
        ).predict(table)

    expected = predictions()
    client.register_plugin(DieOnce(tmp_path / "died"), name="die")
    assert_array_equal(predictions(), expected)
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)
    client.unregister_worker_plugin("die")


def test_what_cannot_be_spread_is_refused(client):
    parts = dd.from_pandas(sorted_table(0), npartitions=6)
    for estimator, y, message in [
        (shulin.DecisionTreeClassifier(), "kind", "only a forest"),
        (shulin.RandomForestClassifier(oob_score=True), "kind", "oob_score"),
        (shulin.RandomSurvivalForest(), ["amount", "x"], "cannot grow on partitions"),
        (shulin.RandomForestClassifier(3), "kind", "partitions unused"),
        (shulin.RandomForestClassifier(), "sort", "must name columns"),
        (shulin.RandomForestClassifier(max_depth=0), "kind", "max_depth"),
    ]:
        with pytest.raises(shulin.ShulinError, match=message):
            shulin.dask.fit(estimator, parts, y, client=client)


@pytest.mark.parametrize("partitioned", [False, True])
def test_an_ordered_target_keeps_its_order(client, command, tmp_path, partitioned):
    table, order = sorted_table(0).drop(columns="amount"), ["low", "rare", "high"]
    table["kind"] = pd.Categorical(table["kind"], order, ordered=True)
    X, y = table[["x", "place"]], table["kind"]
    given = (dd.from_pandas(table, npartitions=3), "kind") if partitioned else (X, y)
    forest = shulin.dask.fit(shulin.ConditionalForestClassifier(9), *given, client=client)
    assert list(forest.classes_) == sorted(order)
    assert forest.score(X, y) > 0.9
    forest.save(tmp_path / "m")
    assert command("show", "m")["columns"][-1]["levels"] == order


def test_a_lazy_prediction_is_of_the_model_as_it_was(client):
    table = sorted_table(0)
    X, y = table[["x", "place"]], table["amount"]
    forest = shulin.RandomForestRegressor(5, random_state=0).fit(X, y)
    expected, lazy = (
        forest.predict(X),
        shulin.dask.predict(forest, dd.from_pandas(X, npartitions=2)),
    )
    forest.fit(X, -y)
    assert_array_equal(client.compute(lazy).result(), expected)


def test_partitions_agree_on_what_text_means(client):
    random = np.random.default_rng(0)
    amounts, days = random.integers(100, 9000, 900), np.sort(random.integers(300, size=900))
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    plain = pd.DataFrame({"price": amounts, "day": dates, "y": amounts + 30 * days})
    texts = plain.assign(
        price=[f"${own:,}" for own in amounts],
        day=dates.strftime("%d/%m/%Y"),
        y=[f"${own}" for own in plain["y"]],
    )
    fitted, expected = (
        shulin.dask.fit(
            shulin.RandomForestRegressor(9, random_state=0),
            dd.from_pandas(own, npartitions=3),
            "y",
            client=client,
        )
        for own in (texts, plain)
    )
    assert_array_equal(fitted.predict(texts), expected.predict(plain))
