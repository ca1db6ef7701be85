//! Numbers in any type and layout, borrowed where they lie and read as `f64`.

use std::ops::Range;

use ndarray::{Array2, ArrayBase, ArrayView1, ArrayView2, Axis, CowArray, CowRepr, Ix2};
use num_traits::AsPrimitive;

use super::sparse::Sparse;
use crate::error::Result;

/// A dense or sparse matrix of numbers, in which NaN marks a missing value.
///
/// ```
/// let values = ndarray::array![[1.0_f32, 2.0], [3.0, f32::NAN]];
/// assert_eq!(shulin::Matrix::from(values.view()).shape(), (2, 2));
/// ```
pub struct Matrix<'a>(pub(crate) Storage<'a>);

/// A `CowArray`, spelled so that its lifetime can shrink.
type Grid<'a, T> = ArrayBase<CowRepr<'a, T>, Ix2, T>;

/// The two float types are named so that prediction can walk them in place.
pub(crate) enum Storage<'a> {
    F64(Grid<'a, f64>),
    F32(Grid<'a, f32>),
    Integers(Box<dyn Dense + 'a>),
    Sparse(Sparse),
}

/// Where copied cells go: cell (row, column) of the copied part lands at
/// `row * row_step + column * column_step`.
pub(crate) struct Destination<'o> {
    pub cells: &'o mut [f64],
    pub row_step: usize,
    pub column_step: usize,
}

pub(crate) trait Dense: Send + Sync {
    fn size(&self) -> (usize, usize);
    fn cell(&self, row: usize, column: usize) -> f64;
    fn gaps(&self, column: usize) -> usize;
    fn copy(&self, rows: Range<usize>, columns: Range<usize>, to: Destination);
}

impl<T: AsPrimitive<f64> + Send + Sync> Dense for Grid<'_, T> {
    fn size(&self) -> (usize, usize) {
        self.dim()
    }

    fn cell(&self, row: usize, column: usize) -> f64 {
        self[[row, column]].as_()
    }

    fn gaps(&self, column: usize) -> usize {
        self.column(column).fold(0, |count, value| count + usize::from(value.as_().is_nan()))
    }

    fn copy(&self, rows: Range<usize>, columns: Range<usize>, to: Destination) {
        // Most columns of a table are matrices by themselves, and slicing would cost more than this.
        if let (1, Some(values)) = (self.ncols(), self.as_slice()) {
            let copy = |(cell, value): (&mut f64, &T)| *cell = value.as_();
            return match to.row_step {
                1 => to.cells.iter_mut().zip(&values[rows]).for_each(copy),
                step => to.cells.iter_mut().step_by(step).zip(&values[rows]).for_each(copy),
            };
        }
        // A tile's cache lines stay loaded while its columns are read, whichever the layout.
        const TILE: usize = 256;
        let part = self.slice_axis(Axis(0), rows.into());
        let part = part.slice_axis(Axis(1), columns.into());
        for (tile_number, tile) in part.axis_chunks_iter(Axis(0), TILE).enumerate() {
            for (column, values) in tile.columns().into_iter().enumerate() {
                let cells =
                    &mut to.cells[tile_number * TILE * to.row_step + column * to.column_step..];
                if to.row_step == 1 {
                    let cells = ndarray::aview_mut1(&mut cells[..values.len()]);
                    ndarray::Zip::from(cells)
                        .and(values)
                        .for_each(|cell, value| *cell = value.as_());
                } else {
                    for row in 0..values.len() {
                        cells[row * to.row_step] = values[row].as_();
                    }
                }
            }
        }
    }
}

impl Matrix<'_> {
    /// A sparse matrix in compressed row form: row `r` has `values[starts[r]..starts[r + 1]]` in
    /// the ascending columns that `indices` gives. The other cells are zero.
    pub fn sparse_rows(
        shape: (usize, usize),
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        Ok(Self(Storage::Sparse(Sparse::new(sprs::CSR, shape, starts, indices, values)?)))
    }

    /// A sparse matrix in compressed column form; see [`sparse_rows`](Self::sparse_rows).
    pub fn sparse_columns(
        shape: (usize, usize),
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        Ok(Self(Storage::Sparse(Sparse::new(sprs::CSC, shape, starts, indices, values)?)))
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.cells().size()
    }

    pub(crate) fn cells(&self) -> &dyn Dense {
        match &self.0 {
            Storage::F64(array) => array,
            Storage::F32(array) => array,
            Storage::Integers(array) => array.as_ref(),
            Storage::Sparse(sparse) => sparse,
        }
    }
}

macro_rules! from_arrays {
    ($store:expr; $($number:ty),*) => {$(
        impl<'a> From<ArrayView2<'a, $number>> for Matrix<'a> {
            fn from(view: ArrayView2<'a, $number>) -> Self {
                Self($store(CowArray::from(view)))
            }
        }

        impl From<Array2<$number>> for Matrix<'_> {
            fn from(array: Array2<$number>) -> Self {
                Self($store(CowArray::from(array)))
            }
        }

        /// A single column.
        impl<'a> From<&'a [$number]> for Matrix<'a> {
            fn from(values: &'a [$number]) -> Self {
                ArrayView1::from(values).insert_axis(Axis(1)).into()
            }
        }

        /// A single column.
        impl From<Vec<$number>> for Matrix<'_> {
            fn from(values: Vec<$number>) -> Self {
                ndarray::Array1::from(values).insert_axis(Axis(1)).into()
            }
        }
    )*};
}

from_arrays!(Storage::F64; f64);
from_arrays!(Storage::F32; f32);
from_arrays!(|array| Storage::Integers(Box::new(array)); i8, i16, i32, i64, u8, u16, u32, u64);
