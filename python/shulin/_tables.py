"""Files as people save them, read as the command reads them."""

import importlib
import json
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from . import _native
from ._base import Estimator
from ._data import Array
from ._errors import warn_of


class Settings(NamedTuple):
    schema: str | PathLike[str] | None
    declared: str
    na: list[str]
    decimal: str | None
    date_format: str | None
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    skip: int | None
    skip_first: int | None
    skip_last: int | None


def read_table(
    path: str | PathLike[str],
    *,
    model: Estimator | None = None,
    schema: str | PathLike[str] | None = None,
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    ordered: Mapping[str, Sequence[str]] | None = None,
    ignore: Iterable[str] = (),
    na: Iterable[str] = (),
    decimal: Literal["point", "comma"] | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    skip: int | None = None,
    skip_first: int | None = None,
    skip_last: int | None = None,
    backend: Literal["pandas", "polars"] = "pandas",
) -> Any:
    """A CSV, TSV, Parquet or Excel file, or a folder of parts, as a data frame.

    The options are the command's flags. What could be read two ways raises `DataError`. With a
    fitted `model`, only its columns are read, each as it was in training. Times with a zone come in
    UTC. A pandas table has the units of its columns, such as "$", in `attrs["units"]`.
    """
    named = {"nominal": nominal, "numeric": numeric, "ignore": ignore}
    kinds: dict[str, Any] = {name: kind for kind, own in named.items() for name in _texts(own)}
    kinds |= {name: _texts(levels) for name, levels in (ordered or {}).items()}
    # JSON's strings and lists are TOML's too.
    entries = (
        " = ".join(json.dumps(part, ensure_ascii=False) for part in own) for own in kinds.items()
    )
    settings = Settings(
        schema, "\n".join(["[columns]", *entries]), _texts(na), decimal, date_format, encoding,
        delimiter, None if sheet is None else str(sheet), skip, skip_first, skip_last,
    )  # fmt: skip
    forest = None if model is None else model._fitted()
    columns, notes = _native.read_table(path, settings, forest)
    warn_of([("read", note.rstrip()) for note in notes])
    series = {column[0]: _series(*column, backend).to_native() for column in columns}
    table = importlib.import_module(backend).DataFrame(series)
    units = {name: labels[0] for name, kind, _, labels in columns if kind == "numeric" and labels}
    if units and backend == "pandas":
        table.attrs["units"] = units
    return table


def _texts(given: Iterable[Any]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _series(name: str, kind: str, values: Array, labels: list[str], backend: Any) -> Any:
    """`labels` are the levels of categories, or the zone of times."""
    if kind == "numeric":
        is_whole = np.all((np.abs(values) < 2**53) & (values == np.round(values)))
        series = nw.new_series(
            name, values.astype(np.int64) if is_whole else values, backend=backend
        )
        return series.fill_nan(None) if backend == "polars" else series
    if kind == "time":
        times = np.round(values * 1e6).astype("datetime64[us]")
        series = nw.new_series(name, times, backend=backend)
        return series.dt.replace_time_zone(labels[0]) if labels else series
    series = nw.new_series(name, [*labels, None], backend=backend)
    series = series.cast(nw.Enum(labels)) if kind == "ordered" else series
    positions = np.where(np.isnan(values), len(labels), values).astype(np.intp)
    return nw.maybe_reset_index(series[positions])
