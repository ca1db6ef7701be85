"""pandas, Polars and Arrow tables, column by column, by what their types mean."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_into_dataframe, is_pandas_dataframe
from scipy import sparse

from . import _arrow
from ._data import Array, Column, Data, Kind, level_column, number_column, readable, seconds
from ._errors import DataError

_WIDE = 32
_FEW_ROWS = 64


def is_frame(X: Any) -> bool:
    return type(X) is not np.ndarray and (
        is_pandas_dataframe(X) or is_into_dataframe(X) or _arrow.is_batch(X)
    )


def as_frame(X: Any) -> nw.DataFrame[Any]:
    frame: nw.DataFrame[Any] = nw.from_native(_arrow.plain_table(X), eager_only=True)
    return frame


def column_names(X: Any) -> list[Any]:
    if is_pandas_dataframe(X):
        return list(X.columns)
    return list(getattr(X, "column_names", None) or as_frame(X).columns)


def from_frame(X: Any, positions: list[int], names: list[str]) -> Data:
    """The columns of `X` at `positions`, under `names`."""
    if not is_pandas_dataframe(X):
        frame = as_frame(X)
        own_names = frame.columns
        pairs = zip(names, positions, strict=True)
        return Data(
            None, None, None, [_column(n, frame.get_column(own_names[p])) for n, p in pairs]
        )
    if positions != list(range(X.shape[1])):
        X = X.iloc[:, positions]
    # Visiting each column is slow, and pandas usually holds those of one type as one array.
    types = set(X.dtypes.tolist())
    is_cheap = X.size and (len(X) <= _FEW_ROWS or (X.shape[1] > _WIDE and len(types) == 1))
    if is_cheap and all(map(_is_plain_number, types)):
        return Data(readable(X.to_numpy()), None, names, [])
    series = (column for _, column in X.items())
    return Data(None, None, None, list(map(_pandas_column, names, series)))


def cells(X: Any, positions: list[int]) -> Array:
    """A copy of some columns of a table or matrix as they were given, in one dense array."""
    if is_pandas_dataframe(X):
        return np.array(X.iloc[:, positions])
    if is_frame(X):
        frame = as_frame(X)
        columns = [frame[:, at].to_numpy() for at in positions]
        are_numbers = all(column.dtype.kind in "fiu" for column in columns)
        return np.stack(columns, axis=1, dtype=None if are_numbers else object)
    return np.array(X.toarray() if sparse.issparse(X) else X)[:, positions]


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _pandas_column(name: str, series: Any) -> Column:
    import pandas as pd

    if _is_plain_number(series.dtype):
        return number_column(name, series.values)
    if isinstance(series.dtype, pd.CategoricalDtype):
        kind: Kind = "ordered" if series.dtype.ordered else "categories"
        return level_column(name, kind, series.array.codes, series.dtype.categories.tolist())
    if isinstance(series.dtype, pd.ArrowDtype):
        plain = _arrow.plain_column(series.array.__arrow_array__())
        return _column(name, nw.from_native(plain, series_only=True))
    if isinstance(series.dtype, pd.SparseDtype):
        return _pandas_column(name, series.sparse.to_dense())
    if isinstance(series.dtype, pd.PeriodDtype):
        return _pandas_column(name, series.dt.start_time)
    is_text = isinstance(series.dtype, pd.StringDtype)
    content = "string" if is_text else pd.api.types.infer_dtype(series, skipna=True)
    if content in ("string", "boolean", "empty"):
        codes, levels = series.array.factorize()
        return level_column(
            name, "text" if content == "string" else "nominal", codes, levels.tolist()
        )
    if content in ("integer", "integer-na", "floating", "mixed-integer-float", "decimal"):
        return number_column(name, series.to_numpy(np.float64, na_value=np.nan))
    if series.dtype == object:
        if series.isna().all():
            return number_column(name, np.full(len(series), np.nan))
        if content == "time":
            return _pandas_column(
                name, series.map(_seconds_of_day, na_action="ignore").astype(float)
            )
        if content not in ("date", "datetime", "timedelta"):
            types = sorted({type(value).__name__ for value in series.dropna()})
            raise _unusable(name, "values of type " + " and ".join(types))
        series = pd.to_timedelta(series) if content == "timedelta" else _as_times(name, series)
    return _column(name, nw.from_native(series, series_only=True))


def _seconds_of_day(time: Any) -> float:
    return float(3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6)


def _as_times(name: str, series: Any) -> Any:
    """A pandas column of Python's dates or times as one of its own."""
    import pandas as pd

    has_zone = {getattr(time, "tzinfo", None) is not None for time in series.dropna()}
    if len(has_zone) > 1:
        raise DataError(
            f'column "{name}": some of its times have a time zone, and some have none\n'
            "  give every time its zone or offset, or none"
        )
    if True in has_zone:
        return pd.to_datetime(series, utc=True)
    # Counting microseconds reaches 9999-12-31, which pandas' nanoseconds do not.
    return pd.Series(np.array(series.where(series.notna(), None), "datetime64[us]"))


def _column(name: str, series: nw.Series[Any]) -> Column:
    if _arrow.is_dictionary(series.to_native()):
        return _arrow.dictionary_column(name, series.to_native())
    dtype = series.dtype
    if dtype.is_numeric():
        is_plain = not series.null_count() and dtype not in (nw.Decimal, nw.Int128, nw.UInt128)
        return number_column(name, series.to_numpy() if is_plain else _floats(series))
    if dtype in (nw.Date, nw.Datetime):
        times = _floats(series.dt.timestamp("us")) / 1e6
        return number_column(
            name, times, "zoned_time" if getattr(dtype, "time_zone", None) else "time"
        )
    if dtype == nw.Time and series.implementation.is_polars():
        return number_column(name, _floats(series.cast(nw.Int64)) / 1e9)
    if dtype == nw.Duration:
        return number_column(name, seconds(series.to_numpy()))
    if series.null_count() == len(series):
        return number_column(name, np.full(len(series), np.nan))
    if dtype not in (nw.String, nw.Boolean, nw.Categorical, nw.Enum):
        raise _unusable(name, f"values of type {dtype}")
    kind: Kind
    # Polars' own categoricals share their levels with other columns, and so declare nothing.
    if dtype == nw.Enum or (dtype == nw.Categorical and not series.implementation.is_polars()):
        kind = "ordered" if nw.is_ordered_categorical(series) else "categories"
        levels = series.cat.get_categories().cast(nw.String)
    else:
        kind = "text" if dtype == nw.String else "nominal"
        levels = series.drop_nulls().unique().cast(nw.String)
    texts = levels.to_list()
    codes = series.cast(nw.String).replace_strict(texts, range(len(texts)), return_dtype=nw.Int32)
    if dtype == nw.Boolean:
        texts = [text.capitalize() for text in texts]
    return level_column(name, kind, codes.fill_null(-1).to_numpy(), texts)


def _floats(series: nw.Series[Any]) -> Array:
    if series.dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        series = series.cast(nw.Float64)
    # Arrow refuses to cast a whole number that a float would round.
    values = series.fill_null(0).to_numpy().astype(np.float64)
    return np.where(series.is_null().to_numpy(), np.nan, values)


def _unusable(name: str, content: str) -> DataError:
    return DataError(
        f'column "{name}": it holds {content}, which cannot be a feature\n'
        "  make it all numbers, text, booleans or dates, or drop it"
    )
