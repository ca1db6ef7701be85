"""What a table's text, zones and units mean. The reader of files decides it."""

from typing import Any

from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pandas_series

from . import _native
from ._data import Array, Column, Data, Kind, number_column
from ._errors import warn_of

_PLAIN_KINDS = frozenset(("numeric", "nominal", "categories", "ordered", "classes"))


def units_of(X: Any, positions: list[int], names: list[str]) -> dict[str, str]:
    """The units that `read_table` noted for some columns of a pandas table, under `names`."""
    units = X.attrs.get("units") if is_pandas_dataframe(X) else None
    if not isinstance(units, dict):
        return {}
    numeric = {
        own: str(units[own])
        for own, dtype in X.dtypes.items()
        if own in units and dtype.kind in "fiu"
    }
    pairs = zip(names, X.columns[positions], strict=True)
    return {name: numeric[own] for name, own in pairs if own in numeric}


def target_unit(y: Any, targets: list[str]) -> dict[str, str]:
    """As `units_of`, for a target that was taken from such a table."""
    table = y.to_frame() if is_pandas_series(y) and y.attrs else y
    return units_of(table, list(range(len(targets))), targets)


def learn(data: Data, units: dict[str, str]) -> Data:
    """Training data with amounts and dates in place of their text, and with its conventions."""
    notes: list[str] = []
    if units or any(column.kind not in _PLAIN_KINDS for column in data.columns):
        converted, conventions, notes = _native.learn_meanings(data, units)
        data = _with(data, converted)._replace(conventions=conventions)
    if data.sparse is None:
        notes += _native.doubt_sentinels(data)
    warn_of([("read", note) for note in notes])
    return data


def survey(columns: list[Column]) -> tuple[dict[str, Kind], str]:
    """For a table that is read in parts: which columns of text hold what, and its conventions."""
    converted, conventions, notes = _native.learn_meanings(Data(None, None, None, columns), {})
    warn_of([("read", note) for note in notes])
    kinds: dict[str, Kind] = {
        columns[at].name: "time_text" if kind == "time" else "number_text"
        for at, kind, _ in converted
    }
    return kinds, conventions


def read_for(forest: _native.Forest, data: Data, units: dict[str, str]) -> Data:
    """New data, read as the forest's training data was."""
    if units or forest.has_units or any(column.kind != "numeric" for column in data.columns):
        return _with(data, _native.read_meanings(data, units, forest))
    return data


def _with(data: Data, converted: list[tuple[int, Kind, Array]]) -> Data:
    columns = list(data.columns)
    for at, kind, values in converted:
        columns[at] = number_column(columns[at].name, values, kind)
    return data._replace(columns=columns)
