//! `shulin._data.Data` as a table that borrows its arrays.

use numpy::{
    Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use shulin::{Column, LevelOrder, Matrix, Memory, Table};
use shulin_io::{Conventions, TextCells};

use crate::errors::from_engine;

/// The array, or a copy if Rust may not read it where it lies: a field of a record, or an array
/// that was unpickled in place inside a message.
fn aligned<'py>(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if object.cast::<PyUntypedArray>()?.is_aligned() {
        Ok(object.to_owned())
    } else {
        object.call_method0("copy")
    }
}

/// A copy of a table's column: its numbers, or the positions of its levels.
pub fn column_array<'py>(
    py: Python<'py>,
    table: &Table,
    column: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    Memory::Table.claim([table.rows(), 8]).map_err(from_engine)?;
    Ok(PyArray1::from_iter(py, (0..table.rows()).map(|row| table.value(row, column))))
}

/// A one-dimensional array, copied.
pub struct List<T>(pub Vec<T>);

impl<'py, T: Element + Copy> FromPyObject<'_, 'py> for List<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = aligned(object)?.extract::<PyReadonlyArray1<T>>()?;
        Memory::Table.claim([array.len(), size_of::<T>()]).map_err(from_engine)?;
        Ok(Self(array.as_array().to_vec()))
    }
}

/// A list of small things, such as texts, for which there is room.
struct Items<T>(Vec<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for Items<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Memory::Table.claim([object.len()?, size_of::<T>() + 128]).map_err(from_engine)?;
        object.extract().map(Self)
    }
}

macro_rules! dense_arrays {
    ($($variant:ident($number:ty)),*) => {
        /// A two-dimensional array of any layout.
        enum Dense<'py> {
            $($variant(PyReadonlyArray2<'py, $number>)),*
        }

        // Deriving this would build an error message for each type that it tries.
        impl<'py> FromPyObject<'_, 'py> for Dense<'py> {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                let object = aligned(object)?;
                $(if let Ok(array) = object.extract() {
                    return Ok(Self::$variant(array));
                })*
                Err(PyTypeError::new_err("expected a two-dimensional array of numbers"))
            }
        }

        impl Dense<'_> {
            fn matrix(&self) -> Matrix<'_> {
                match self {
                    $(Self::$variant(array) => array.as_array().into()),*
                }
            }
        }
    };
}

dense_arrays!(
    F64(f64),
    F32(f32),
    I64(i64),
    I32(i32),
    I16(i16),
    I8(i8),
    U64(u64),
    U32(u32),
    U16(u16),
    U8(u8)
);

/// Whether it is compressed by row; its shape; and SciPy's `indptr`, `indices` and `data`.
struct Sparse(bool, (usize, usize), List<usize>, List<u32>, List<f64>);

/// A name, a kind, the values or level codes as one column, and the levels.
pub struct NamedColumn<'py>(String, String, Dense<'py>, Items<String>);

/// A dense or a sparse matrix or neither; the matrix's names; further columns; and as JSON, or
/// empty, the conventions that training data was read by.
pub struct Data<'py>(
    Option<Dense<'py>>,
    Option<Sparse>,
    Option<Items<String>>,
    Items<NamedColumn<'py>>,
    String,
);

/// Reads a tuple's fields. Deriving this would turn a field's `MemoryError` into a `TypeError`.
macro_rules! from_tuple {
    ($type:ty: $($field:ident),*) => {
        impl<'py> FromPyObject<'_, 'py> for $type {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                let ($($field),*) = object.extract()?;
                Ok(Self($($field),*))
            }
        }
    };
}
pub(crate) use from_tuple;

from_tuple!(Sparse: by_row, shape, starts, indices, values);
from_tuple!(NamedColumn<'py>: name, kind, values, levels);
from_tuple!(Data<'py>: dense, sparse, names, columns, conventions);

impl<'py> Data<'py> {
    pub fn columns(&self) -> &[NamedColumn<'py>] {
        &self.3.0
    }

    pub fn conventions(&self) -> Conventions {
        serde_json::from_str(&self.4).unwrap_or_default()
    }

    /// The sparse matrix, if there is one, moves into the table.
    pub fn table(&mut self) -> PyResult<Table<'_>> {
        let Self(dense, sparse, names, Items(columns), _) = self;
        let columns = columns.iter().map(NamedColumn::column).collect::<PyResult<Vec<_>>>()?;
        let matrix = dense
            .as_ref()
            .map(|dense| Ok(dense.matrix()))
            .or_else(|| sparse.take().map(Sparse::into_matrix));
        let table = match (matrix.transpose().map_err(from_engine)?, names) {
            (None, _) => Table::new(columns),
            (Some(matrix), None) if columns.is_empty() => Ok(Table::from_matrix(matrix)),
            (Some(matrix), None) => Table::from_matrix(matrix).with_columns(columns),
            (Some(matrix), Some(Items(names))) => Table::from_named_matrix(matrix, names.clone())
                .and_then(|table| table.with_columns(columns)),
        };
        table.map_err(from_engine)
    }
}

impl Sparse {
    fn into_matrix<'a>(self) -> shulin::Result<Matrix<'a>> {
        let Self(by_row, shape, List(starts), List(indices), List(values)) = self;
        let build = if by_row { Matrix::sparse_rows } else { Matrix::sparse_columns };
        build(shape, starts, indices, values)
    }
}

impl NamedColumn<'_> {
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn kind(&self) -> &str {
        &self.1
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind(), "text" | "number_text" | "time_text" | "nominal" | "categories")
    }

    pub fn column(&self) -> PyResult<Column<'_>> {
        let Self(name, kind, values, _) = self;
        let order = match kind.as_str() {
            "numeric" => return Ok(Column::numeric(name, values.matrix())),
            "time" | "zoned_time" => return Ok(Column::time(name, values.matrix())),
            "categories" => LevelOrder::Declared,
            "ordered" => LevelOrder::Ordered,
            "classes" => LevelOrder::Verbatim,
            _ => LevelOrder::Arbitrary,
        };
        let TextCells { texts, codes } = self.text_cells()?;
        Ok(Column::from_codes(name, texts, codes, order))
    }

    pub fn text_cells(&self) -> PyResult<TextCells> {
        let Self(_, _, Dense::I32(codes), Items(levels)) = self else {
            return Err(PyTypeError::new_err("the positions of levels must be 32-bit integers"));
        };
        Memory::Table.claim([4 * codes.len() + 160 * levels.len()]).map_err(from_engine)?;
        // A negative code, which is a missing value, wraps to beyond the last level.
        let codes = codes.as_array().iter().map(|&code| code as u32).collect();
        Ok(TextCells { texts: levels.clone(), codes })
    }
}
