"""The Arrow tables and types that narwhals does not read."""

import sys
from typing import Any

import numpy as np

from ._data import Column, Kind, level_column


def is_batch(X: Any) -> bool:
    return "pyarrow" in sys.modules and isinstance(X, sys.modules["pyarrow"].RecordBatch)


def plain_table(X: Any) -> Any:
    """An Arrow table or batch as a table of usual types. Anything else is returned as it is."""
    pa = sys.modules.get("pyarrow")
    if pa is None or not isinstance(X, pa.Table | pa.RecordBatch):
        return X
    columns = [plain_column(column) for column in X.columns]
    return pa.table(columns, names=X.schema.names)


def plain_column(column: Any) -> Any:
    """An array or chunked array as a chunked one of a usual type."""
    import pyarrow as pa
    import pyarrow.compute as pc

    column = pa.chunked_array([column]) if isinstance(column, pa.Array) else column
    types, own = pa.types, column.type
    if types.is_run_end_encoded(own):
        return plain_column(pc.run_end_decode(column))
    if types.is_string_view(own):
        # Not every release of Arrow can cast these.
        return pa.chunked_array([pa.array(column.to_numpy(), pa.large_string())])
    if types.is_time(own):
        ticks = column.cast(pa.int32() if types.is_time32(own) else pa.int64()).cast(pa.int64())
        return ticks.cast(pa.duration(own.unit))
    if types.is_date64(own):
        return column.cast(pa.timestamp("ms"))
    return column.cast(pa.float64()) if types.is_float16(own) else column


def is_dictionary(column: Any) -> bool:
    return hasattr(getattr(column, "type", None), "index_type")


def dictionary_column(name: str, column: Any) -> Column:
    """Each chunk may have its own dictionary, and a null may be in that or among the indices."""
    positions: dict[Any, int] = {}
    parts = [np.empty(0, np.intp)]
    for chunk in column.chunks:
        known = [
            -1 if level is None or level != level else positions.setdefault(level, len(positions))
            for level in chunk.dictionary.to_pylist()
        ]
        indices = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        parts.append(np.array([*known, -1])[indices])
    kind: Kind = "ordered" if column.type.ordered else "categories"
    return level_column(name, kind, np.concatenate(parts), positions)
