//! A sparse matrix, read by column for growing and by row for predicting.

use std::ops::Range;
use std::sync::OnceLock;

use sprs::{CompressedStorage, CsMatI};

use super::matrix::{Dense, Destination};
use crate::error::{Error, Result};

type Compressed = CsMatI<f64, u32, usize>;

pub(crate) struct Sparse {
    given: Compressed,
    /// The same matrix compressed the other way, made when first needed.
    other: OnceLock<Compressed>,
}

impl Sparse {
    pub fn new(
        storage: CompressedStorage,
        shape: (usize, usize),
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        let given = match storage {
            sprs::CSR => Compressed::try_new(shape, starts, indices, values),
            sprs::CSC => Compressed::try_new_csc(shape, starts, indices, values),
        };
        let given = given.map_err(|(.., cause)| {
            let problem = format!("the sparse matrix is malformed: {cause}");
            Error::data(problem, "sort its indices and merge its duplicate entries")
        })?;
        Ok(Self { given, other: OnceLock::new() })
    }

    fn line(&self, storage: CompressedStorage, index: usize) -> (&[u32], &[f64]) {
        let matrix = match self.given.storage() == storage {
            true => &self.given,
            false => self.other.get_or_init(|| self.given.to_other_storage()),
        };
        let stored = matrix.indptr().outer_inds_sz(index);
        (&matrix.indices()[stored.clone()], &matrix.data()[stored])
    }

    /// The bytes of the matrix compressed the other way, unless that has been made.
    pub fn bytes_to_transpose(&self) -> usize {
        let bytes = 12 * self.given.nnz() + 8 * (self.given.rows() + self.given.cols());
        if self.other.get().is_some() { 0 } else { bytes }
    }

    /// The rows and values stored for one column.
    pub fn column(&self, column: usize) -> (&[u32], &[f64]) {
        self.line(sprs::CSC, column)
    }

    /// Visits the stored cells of some rows, with their places in a dense copy of those rows.
    pub fn for_each_stored(&self, rows: Range<usize>, mut visit: impl FnMut(usize, f64)) {
        for (offset, row) in rows.enumerate() {
            let (columns, values) = self.line(sprs::CSR, row);
            columns.iter().zip(values).for_each(|(&column, &value)| {
                visit(offset * self.given.cols() + column as usize, value)
            });
        }
    }
}

impl Dense for Sparse {
    fn size(&self) -> (usize, usize) {
        self.given.shape()
    }

    fn cell(&self, row: usize, column: usize) -> f64 {
        self.given.get(row, column).copied().unwrap_or(0.0)
    }

    fn gaps(&self, column: usize) -> usize {
        self.column(column).1.iter().filter(|value| value.is_nan()).count()
    }

    fn copy(&self, rows: Range<usize>, columns: Range<usize>, to: Destination) {
        for (offset, column) in columns.enumerate() {
            let cells = &mut to.cells[offset * to.column_step..];
            cells.iter_mut().step_by(to.row_step).take(rows.len()).for_each(|cell| *cell = 0.0);
            let (stored_rows, values) = self.column(column);
            let first = stored_rows.partition_point(|&row| (row as usize) < rows.start);
            let stored = stored_rows[first..].iter().map(|&row| row as usize).zip(&values[first..]);
            for (row, &value) in stored.take_while(|&(row, _)| row < rows.end) {
                cells[(row - rows.start) * to.row_step] = value;
            }
        }
    }
}
