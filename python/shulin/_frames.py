"""pandas, Polars and Arrow tables, column by column, by what their types mean."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_into_dataframe, is_pandas_dataframe
from scipy import sparse

from ._data import Array, Column, Data, Kind, level_column, number_column, readable, seconds
from ._errors import DataError

_WIDE = 32
_FEW_ROWS = 64


def is_frame(X: Any) -> bool:
    return type(X) is not np.ndarray and (is_pandas_dataframe(X) or is_into_dataframe(X))


def column_names(X: Any) -> list[Any]:
    return list(X.columns) if is_pandas_dataframe(X) else nw.from_native(X, eager_only=True).columns


def from_frame(X: Any, positions: list[int], names: list[str]) -> Data:
    """The columns of `X` at `positions`, under `names`."""
    if not is_pandas_dataframe(X):
        frame = nw.from_native(X, eager_only=True)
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
        columns = [nw.from_native(X, eager_only=True)[:, at].to_numpy() for at in positions]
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
    if isinstance(series.dtype, pd.ArrowDtype) and (
        series.dtype.kind == "m" or series.dtype.name.startswith("dictionary")
    ):
        return _column(name, nw.from_native(series.array.__arrow_array__(), series_only=True))
    if isinstance(series.dtype, pd.SparseDtype):
        return _pandas_column(name, series.sparse.to_dense())
    if isinstance(series.dtype, pd.PeriodDtype):
        return _pandas_column(name, series.dt.start_time)
    is_text = isinstance(series.dtype, pd.StringDtype)
    content = "string" if is_text else pd.api.types.infer_dtype(series, skipna=True)
    if content in ("string", "boolean", "empty"):
        codes, levels = series.array.factorize()
        return level_column(name, "text", codes, levels.tolist())
    if content in ("integer", "integer-na", "floating", "mixed-integer-float", "decimal"):
        return number_column(name, series.to_numpy(np.float64, na_value=np.nan))
    if series.dtype == object:
        if series.isna().all():
            return number_column(name, np.full(len(series), np.nan))
        if content not in ("date", "datetime", "timedelta"):
            types = sorted({type(value).__name__ for value in series.dropna()})
            raise _unusable(name, "values of type " + " and ".join(types))
        series = (
            pd.to_timedelta(series) if content == "timedelta" else pd.to_datetime(series, utc=True)
        )
    return _column(name, nw.from_native(series, series_only=True))


def _column(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype.is_numeric():
        is_plain = not series.null_count() and dtype not in (nw.Decimal, nw.Int128, nw.UInt128)
        return number_column(name, series.to_numpy() if is_plain else _floats(series))
    if dtype in (nw.Date, nw.Datetime):
        return number_column(name, _floats(series.dt.timestamp("us")) / 1e6, "time")
    if dtype == nw.Duration:
        return number_column(name, seconds(series.to_numpy()))
    if series.null_count() == len(series):
        return number_column(name, np.full(len(series), np.nan))
    if dtype not in (nw.String, nw.Boolean, nw.Categorical, nw.Enum):
        raise _unusable(name, f"values of type {dtype}")
    kind: Kind = "text"
    # Polars' own categoricals share their levels with other columns, and so declare nothing.
    if dtype == nw.Enum or (dtype == nw.Categorical and not series.implementation.is_polars()):
        kind = "ordered" if nw.is_ordered_categorical(series) else "categories"
        levels = series.cat.get_categories().cast(nw.String)
    else:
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
