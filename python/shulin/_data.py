"""Arrays and sparse matrices, in the form that the native module borrows."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

Array = NDArray[Any]
# What "text" holds is for the reader to find out; "number_text" and "time_text" must hold those.
Kind = Literal[
    "numeric",
    "time",
    "zoned_time",
    "text",
    "number_text",
    "time_text",
    "nominal",
    "categories",
    "ordered",
    "classes",
]

_NATIVE_TYPES = frozenset(np.dtype(code) for code in "fdbhilqBHILQ")


class Column(NamedTuple):
    name: str
    kind: Kind
    values: Array
    """One column of numbers, or of int32 positions in `levels`, negative where missing."""
    levels: list[str]


class Data(NamedTuple):
    """A dense or sparse matrix or neither, the matrix's names if it has any, and more columns."""

    dense: Array | None
    sparse: tuple[bool, tuple[int, int], Array, Array, Array] | None
    names: list[str] | None
    columns: list[Column]
    conventions: str = ""
    """For training data, the units, zones and spellings that it was read by, as JSON."""

    @property
    def shape(self) -> tuple[int, int]:
        if self.dense is not None:
            rows, width = self.dense.shape
        else:
            rows, width = self.sparse[1] if self.sparse else (len(self.columns[0].values), 0)
        return rows, width + len(self.columns)


def number_column(name: str, values: Array, kind: Kind = "numeric") -> Column:
    return Column(name, kind, readable(values.reshape(-1, 1)), [])


def level_column(name: str, kind: Kind, codes: Array, levels: Any) -> Column:
    codes = codes.astype(np.int32, copy=False).reshape(-1, 1)
    return Column(name, kind, codes, [label_text(level) for level in levels])


def label_text(label: Any) -> str:
    """A level or class as the command would read it from a file: 1.0 is "1"."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return label.decode("latin-1") if isinstance(label, bytes) else str(label)


def readable(array: Array) -> Array:
    """The same numbers, copied only if the engine cannot read their type."""
    if array.dtype in _NATIVE_TYPES:
        return array
    return array.view(np.uint8) if array.dtype == np.bool_ else array.astype(np.float64)


def seconds(times: Array) -> Array:
    """Durations, or instants since 1970; NaN for NaT."""
    durations = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    return np.asarray(durations / np.timedelta64(1, "s"))


def with_gaps_at(data: Data, markers: list[float]) -> Data:
    """A copy in which these numbers are missing."""

    def mask(values: Array) -> Array:
        # A float32 holds -999.9 only roughly.
        own = np.array(markers, values.dtype if values.dtype.kind == "f" else float)
        return np.where(np.isin(values, own), np.nan, values)

    return Data(
        None if data.dense is None else mask(data.dense),
        None if data.sparse is None else (*data.sparse[:4], mask(data.sparse[4])),
        data.names,
        [
            own._replace(values=mask(own.values)) if own.kind == "numeric" else own
            for own in data.columns
        ],
    )


def from_matrix(X: Any, *, allow_no_rows: bool) -> Data:
    # scikit-learn's checks take far longer than predicting a row, and a plain array needs none.
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub" and X.size:
        return Data(readable(X), None, None, [])
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        X = seconds(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    X = check_array(
        X,
        accept_sparse=("csr", "csc"),
        ensure_all_finite=False,
        ensure_min_samples=0 if allow_no_rows else 1,
        input_name="X",
    )
    if not sparse.issparse(X):
        return Data(readable(X), None, None, [])
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    stored = X.indptr[-1]
    starts, indices = X.indptr.astype(np.uintp), X.indices[:stored].astype(np.uint32)
    values = X.data[:stored].astype(np.float64, copy=False)
    return Data(None, (X.format == "csr", X.shape, starts, indices, values), None, [])


def sparse_rows(arrays: tuple[Array, Array, Array], columns: int) -> Any:
    """A CSR matrix from the engine's values, columns and starts of rows."""
    values, indices, starts = arrays
    shape = len(starts) - 1, columns
    return sparse.csr_matrix((values, indices.view(np.int32), starts.view(np.intp)), shape=shape)
