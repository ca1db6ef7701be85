"""Files that other programs wrote, and the faults of reading in each algorithm."""

import datetime
import decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import shulin


@pytest.fixture
def table(cars):
    days = pd.to_datetime("2024-01-01") + pd.to_timedelta(np.arange(len(cars)) * 5, "h")
    return cars.assign(day=days, new=np.arange(len(cars)) % 3 == 0, share=np.arange(len(cars)) / 8)


WRITERS = {
    "t.parquet": lambda table, path: table.set_axis(table.index[::-1] ** 2).to_parquet(path),
    "groups.parquet": lambda table, path: table.to_parquet(path, row_group_size=7),
    "zstd.parquet": lambda table, path: pl.from_pandas(table).write_parquet(path),
    "brotli.parquet": lambda table, path: table.to_parquet(path, compression="brotli"),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "t.csv.gz": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_table_of_the_csv(table, tmp_path, name):
    table["new"] = table["new"].map({True: "true", False: "false"}) if "csv" in name else table.new
    table.assign(new=table.new.astype(str).str.lower()).to_csv(tmp_path / "t.csv", index=False)
    table["share"] += 0.01
    WRITERS[name](table, tmp_path / name)
    expected = shulin.read_table(tmp_path / "t.csv").assign(share=table.share)
    assert_frame_equal(shulin.read_table(tmp_path / name), expected)
    assert expected.day.tolist() == table.day.tolist()
    assert expected.Country.isna().tolist() == table.Country.isna().tolist()
    polars = shulin.read_table(tmp_path / name, backend="polars")
    assert polars.null_count().row(0) == tuple(table.isna().sum())


def test_parquet_types_keep_their_meaning(tmp_path):
    order = ["small", "medium", "large"]
    sizes = ["large", "small", None, "large"] * 3
    columns = {
        "size": pa.array(pd.Categorical(sizes, order, ordered=True)),
        "zip": pa.array(pd.Categorical([10, 20, 10, 30] * 3).rename_categories(str)),
        "when": pa.array([3600] * 12, pa.timestamp("s", "Asia/Tokyo")),
        "took": pa.array([datetime.timedelta(minutes=1)] * 12),
        "price": pa.array([decimal.Decimal("1.25")] * 12),
        "key": pa.array([2**62, 2**62 + 1] * 6),
        "tags": pa.array([[1]] * 12),
    }
    pq.write_table(pa.table(columns), tmp_path / "t", row_group_size=5)
    with pytest.raises(shulin.DataError, match=r'"tags": it holds lists'):
        shulin.read_table(tmp_path / "t")
    read = shulin.read_table(tmp_path / "t", ignore="tags")
    assert read["size"].cat.categories.tolist() == order
    expected = ["large", "10", pd.Timestamp("1970-01-01 01:00Z"), 60, 1.25, str(2**62)]
    assert read.iloc[0].tolist() == expected
    pl.DataFrame({"size": sizes}, {"size": pl.Enum(order)}).write_parquet(tmp_path / "t")
    assert shulin.read_table(tmp_path / "t")["size"].cat.categories.tolist() == order

    pd.DataFrame({"x": ["1", "2", "12k", "4"]}).to_parquet(tmp_path / "t")
    with pytest.raises(shulin.DataError, match='row 3, column "x": "12k" is not a number'):
        shulin.read_table(tmp_path / "t")
    with pytest.warns(shulin.DataWarning, match="stores as text"):
        assert shulin.read_table(tmp_path / "t", na="12k").x.sum() == 7


def test_a_formula_without_a_result_is_no_gap(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["x", "y"], [1, 2], [3, "=A3*2"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(shulin.DataError, match="row 3: a formula here has never been calculated"):
        shulin.read_table(tmp_path / "t.xlsx")


def test_predictions_in_parquet_keep_their_types(cars, command, tmp_path):
    cars.assign(id=np.arange(len(cars))[::-1]).to_parquet(tmp_path / "cars.parquet")
    command("train", "cars.parquet", "--target", "Type", "--trees", 9, "-o", "model")
    rows = command("predict", "model", "cars.parquet", "--keep", "id")["predictions"]
    command("predict", "model", "cars.parquet", "--keep", "id", "-o", "p.parquet", as_json=False)
    assert_frame_equal(
        pd.read_parquet(tmp_path / "p.parquet"), pd.DataFrame(rows).astype({"id": int})
    )


@pytest.mark.parametrize("algorithm", ["cart", "extra", "id3", "c45", "conditional"])
def test_new_files_are_read_by_the_models_schema(algorithm, command, tmp_path):
    levels = {"01": "z", "02": "a", "X3": "m", "NA": "z", "None": "a", "yes": "m", "é": "z"}
    rows = [f"{code},{at % 2 or '?'},{y}" for at in range(40) for code, y in levels.items()]
    (tmp_path / "t.csv").write_text("\n".join(["code,x,y", *rows, "01,1,"]), "utf-8")
    trained = command("tree", "t.csv", "--target", "y", "--algorithm", algorithm, "-o", "model")
    assert "1 row" in trained["warnings"][0]
    model = shulin.load(tmp_path / "model")
    for codes, expected in [(["01", "02"], "za"), (["None", "yes ", "e\u0301", "NA"], "amzz")]:
        lines = ["extra;X;Code", *(f"12k;#N/A;{code}" for code in codes)]
        (tmp_path / "new.csv").write_text("\r\n".join(lines), "utf-8-sig")
        found = command("predict", "model", "new.csv")["predictions"]
        assert list(found[0]) == ["prediction", "p_a", "p_m", "p_z"]
        assert "".join(row["prediction"] for row in found) == expected
        assert (
            "".join(model.predict(shulin.read_table(tmp_path / "new.csv", model=model))) == expected
        )
    (tmp_path / "new.csv").write_text("x,code\n")
    assert command("predict", "model", "new.csv")["predictions"] == []
