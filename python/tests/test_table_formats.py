"""Parquet, folders and workbooks as their usual writers make them, and what `read_table` gives."""

import datetime as dt
import subprocess
import sys
import uuid
import zipfile

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import shulin

SIZES = ["small", "medium", "large"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.mark.parametrize(
    ("levels", "use_dictionary"), [(list(range(1, 11)), True), ([3, 1, 2], True), (SIZES, False)]
)
def test_an_order_that_parquet_lost_is_asked_for(levels, use_dictionary, path):
    column = pd.Categorical(levels[::-1], levels, ordered=True)
    pd.DataFrame({"x": column}).to_parquet(path, use_dictionary=use_dictionary)
    with pytest.raises(shulin.DataError, match="does not keep their order"):
        shulin.read_table(path)
    read = shulin.read_table(path, ordered={"x": levels})
    assert read.x.cat.codes.tolist() == column.codes.tolist()


def test_a_polars_enum_keeps_its_order_across_row_groups(path):
    levels = ["小", "a;b", "unused", "10"]
    table = pl.DataFrame({"x": ["10", "10", "a;b", "小"]}, {"x": pl.Enum(levels)})
    table.write_parquet(path, row_group_size=2)
    assert shulin.read_table(path).x.cat.categories.tolist() == levels


def test_int96_times_reach_beyond_nanoseconds(path):
    days = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 2, 3)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"t": days}), path, **options)
    assert shulin.read_table(path, backend="polars")["t"].to_list() == days
    with pq.ParquetWriter(path, pa.table({"t": days}).schema, **options) as writer:
        writer.write(pa.table({"t": days}))
        writer.add_key_value_metadata({"org.apache.spark.sql.parquet.row.metadata": "{}"})
    assert str(shulin.read_table(path).t.dt.tz) == "UTC"


def test_an_index_is_left_out_unless_it_is_asked_for(path, tmp_path):
    table = pd.DataFrame({"x": [1.5, 2.5, 3.5]}, pd.Index([7, 3, 4], name="patient"))
    table.to_parquet(path)
    with pytest.warns(shulin.DataWarning, match='left out the index.*"patient"'):
        assert list(shulin.read_table(path)) == ["x"]
    assert shulin.read_table(path, numeric="patient").patient.tolist() == [7, 3, 4]
    parts = dd.from_pandas(table.rename_axis(None), npartitions=2)
    parts.to_parquet(tmp_path / "parts", compute_kwargs={"scheduler": "sync"})
    assert list(shulin.read_table(tmp_path / "parts")) == ["x"]


def test_a_page_that_fails_its_checksum_is_refused(path):
    table = pa.table({"x": [1.5, 1234.5678]})
    pq.write_table(table, path, compression=None, write_page_checksum=True)
    assert shulin.read_table(path).x.tolist() == [1.5, 1234.5678]
    old, new = np.array([1234.5678]).tobytes(), np.array([7.0]).tobytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(shulin.DataError, match="checksum"):
        shulin.read_table(path)


def test_rarer_parquet_types_are_read(path):
    key = uuid.UUID(int=2**100 + 5)
    columns = {
        "single": pa.array([-999.9, 1.5], pa.float32()),
        "key": pa.array([key.bytes, None], pa.uuid()),
        "view": pa.array(["$5", None], pa.string_view()),
        "day": pa.array([dt.date(2024, 1, 31), None], pa.date64()),
        "clock": pa.array([dt.time(1, 30), None]),
        "level": pa.array(["a", None]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), path)
    read = shulin.read_table(path, na="-999.9", backend="polars")
    first = (None, str(key), 5, dt.datetime(2024, 1, 31), 5400, "a")
    assert read.rows() == [first, (1.5, *[None] * 5)]


FOLDERS = {
    "pandas": lambda table, path: table.to_parquet(path, partition_cols=["year", "city"]),
    "polars": lambda table, path: pl.from_pandas(table).write_parquet(path, partition_by="city"),
    "dask": lambda table, path: dd.from_pandas(table, npartitions=12).to_parquet(
        path, write_metadata_file=True, compute_kwargs={"scheduler": "sync"}
    ),
}


@pytest.mark.parametrize("writer", FOLDERS)
def test_a_folder_of_parts_is_one_table(writer, path):
    table = pd.DataFrame(
        {
            "x": np.arange(24) + 0.5,
            "size": pd.Categorical(SIZES[::-1] * 8, SIZES, ordered=True),
            "year": np.repeat([9, 10], 12),
            "city": np.repeat(["a b", "c/d", "北京"], 8),
        }
    )
    table["size"] = table["size"].astype(str) if writer == "polars" else table["size"]
    FOLDERS[writer](table, path)
    assert_frame_equal(shulin.read_table(path).sort_values("x", ignore_index=True), table)
    assert writer != "dask" or shulin.read_table(path).x.is_monotonic_increasing


def test_parts_must_agree_in_type_unless_one_is_blank(path):
    path.mkdir()
    day = dt.datetime(2024, 1, 31)
    for name, cells in {"0": [None], "1": [day]}.items():
        pq.write_table(pa.table({"x": cells}), path / name)
    assert shulin.read_table(path, backend="polars")["x"].to_list() == [None, day]
    for cells in [[1], ["a"], [day.replace(tzinfo=dt.UTC)]]:
        pq.write_table(pa.table({"x": cells}), path / "2")
        with pytest.raises(shulin.DataError, match='2, column "x": it has another type'):
            shulin.read_table(path)


def test_zones_of_parquet_and_text_are_held_against_training(command, tmp_path):
    table = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=20), "y": np.arange(20) / 3})
    table.to_parquet(tmp_path / "local")
    table.assign(t=table.t.dt.tz_localize("Asia/Shanghai")).to_parquet(tmp_path / "zoned")
    (tmp_path / "text").write_text("t\n2024-01-01 08:00+08:00\n")
    command("train", "zoned", "--target", "y", "--trees", 5, "-o", "model")
    model = shulin.load(tmp_path / "model")
    for backend in ["pandas", "polars"]:
        read = shulin.read_table(tmp_path / "text", model=model, backend=backend)
        assert read["t"][0] == dt.datetime(2024, 1, 1, tzinfo=dt.UTC)
    with pytest.raises(shulin.DataError, match=r"row 1.*have no time zone"):
        shulin.read_table(tmp_path / "local", model=model)


def test_units_and_doubts_reach_python(path):
    path.write_text("rate,y\n5.5%,a\n7%,NA\n")
    with pytest.warns(shulin.DataWarning, match="a category or a missing value"):
        read = shulin.read_table(path)
    assert (read.rate.tolist(), read.attrs) == ([5.5, 7], {"units": {"rate": "%"}})


@pytest.mark.parametrize("epoch", [dt.datetime(1899, 12, 30), dt.datetime(1904, 1, 1)])
def test_a_workbook_may_have_dates_before_1900(epoch, path):
    days = [dt.datetime(1850, 3, 4, 6), dt.datetime(2024, 1, 31)]
    workbook = openpyxl.Workbook()
    workbook.epoch = epoch
    for cell in ["day", *days]:
        workbook.active.append([cell])
    workbook.save(path)
    assert shulin.read_table(path).day.tolist() == days


def test_opendocument_has_merged_cells_and_times_of_day(path):
    def text(value, more=""):
        return f'<table:table-cell office:string-value="{value}" {more}/>'

    def time(value):
        return f'<table:table-cell office:value-type="time" office:time-value="{value}"/>'

    rows = [
        text("at") + text("region"),
        time("PT01H30M00S") + text("north", 'table:number-rows-spanned="2"'),
        time("PT25H00M00.5S") + "<table:covered-table-cell/>",
        time("PT00H00M01S"),
    ]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    expected = [(5400, "north"), (90000.5, "north"), (1, None)]
    assert shulin.read_table(path, backend="polars").rows() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a named pipe")
def test_ctrl_c_ends_a_first_read_that_would_never_finish(path):
    program = """
import os, signal, sys, threading, time, shulin
os.mkfifo(sys.argv[1])
def interrupt():
    global pipe, sent
    pipe, sent = open(sys.argv[1], "w"), time.monotonic()
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    shulin.read_table(sys.argv[1])
except KeyboardInterrupt:
    print(time.monotonic() - sent)
"""
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, timeout=60)
    assert float(done.stdout) < 1


@pytest.mark.filterwarnings('ignore:.*stores as text. "clock"')
@pytest.mark.parametrize("output", ["filled.csv", "filled.parquet"])
def test_what_impute_writes_needs_no_flags(command, tmp_path, output):
    rows = [
        f"{'' if row % 5 == 0 else f'{row},125'};{row % 7},250;"
        f"{row % 3},375 €;0{row % 9 + 1}/02/2024;"
        f"{'' if row % 4 == 0 else f'0{row % 8}:30'};{['TRUE', 'FALSE'][row % 2]};{row % 6 or -999}"
        for row in range(60)
    ]
    (tmp_path / "d.csv").write_text("\n".join(["a;b;price;day;clock;flag;y", *rows]), "utf-8")
    flags = {"decimal": "comma", "date_format": "%d/%m/%Y", "na": "-999"}
    line = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    command("impute", "d.csv", *line, "--target", "y", "--trees", 9, "-o", output, as_json=False)
    given, filled = (
        shulin.read_table(tmp_path / "d.csv", **flags),
        shulin.read_table(tmp_path / output),
    )
    same = ["b", "price", "day", "y"]
    assert filled[same].equals(given[same])
    assert filled.attrs == given.attrs == {"units": {"price": "€"}}
    for name in ("a", "clock"):
        assert filled[name].where(given[name].notna()).astype(float).equals(given[name])
        assert filled[name].isin(given[name].dropna()).all()
    stored = (pd.read_csv if output.endswith("csv") else pd.read_parquet)(tmp_path / output)
    assert (stored["a"].dtype, stored["flag"].dtype, stored["clock"][1]) == (float, bool, "01:30")


def test_impute_keeps_the_types_and_orders_of_parquet(command, tmp_path):
    grades = pd.Categorical(["mid", "high", None, "low"] * 9, ["low", "mid", "high"], ordered=True)
    given = pd.DataFrame(
        {
            "grade": grades,
            "count": pd.array([2**53 + 1, None, 7] * 12, "Int64"),
            "share": np.float32([0.1, np.nan, 0.7, 0.2] * 9),
            "at": pd.date_range("2024-01-01 09:30", periods=36, tz="UTC", unit="us"),
        }
    )
    given.to_parquet(tmp_path / "d.parquet")
    command("impute", "d.parquet", "--trees", 9, "-o", "filled.parquet", as_json=False)
    stored = pd.read_parquet(tmp_path / "filled.parquet")
    assert (set(stored["count"]), stored["share"].dtype) == ({2**53 + 1, 7}, np.float32)
    assert (stored["at"] == given["at"]).all()
    assert shulin.read_table(tmp_path / "filled.parquet")["grade"].dtype == grades.dtype
