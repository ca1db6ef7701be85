//! Cuts a table into blocks of rows whose features lie side by side, in place where possible.

use std::ops::Range;

use super::walk::Walker;
use crate::data::{Features, Schema, Storage};
use crate::error::Result;
use crate::runtime::Workers;

/// Every block reads every tree, so blocks are as large as the caches bear.
const MOST_ROWS: usize = 32_768;
const MOST_COPIED_CELLS: usize = 1 << 19;
const WIDE_BLOCK_CELLS: usize = 1 << 17;
const FEWEST_WIDE_ROWS: usize = 64;
/// Rows with more columns are *wide*: looking for gaps in them costs more than allowing for some.
const WIDEST_SCANNED: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Cells<'b> {
    F32(&'b [f32]),
    F64(&'b [f64]),
}

pub(crate) struct Block<'b> {
    /// Its rows of the table.
    pub rows: Range<usize>,
    pub(super) cells: Cells<'b>,
    pub(super) width: usize,
    pub(super) has_gaps: bool,
    pub(super) has_levels: bool,
}

impl Block<'_> {
    /// `row` counts within the block.
    #[inline]
    pub fn value(&self, row: usize, feature: usize) -> f64 {
        match self.cells {
            Cells::F32(cells) => cells[row * self.width + feature].into(),
            Cells::F64(cells) => cells[row * self.width + feature],
        }
    }
}

pub(crate) struct Blocks<'b> {
    features: &'b Features<'b>,
    /// The rows of each block but the last.
    pub rows: usize,
    in_place: Option<Cells<'b>>,
    has_levels: bool,
}

impl<'b> Blocks<'b> {
    /// The number of blocks is a multiple of `shares`, as far as the rows go round.
    pub fn new(features: &'b Features<'b>, schema: &Schema, shares: usize) -> Self {
        let in_place = features.matrix.and_then(|matrix| match &matrix.0 {
            Storage::F32(array) => array.as_slice().map(Cells::F32),
            Storage::F64(array) => array.as_slice().map(Cells::F64),
            _ => None,
        });
        let widest =
            schema.width().max(if in_place.is_some() { 1 } else { features.columns.len() });
        let most_rows = (MOST_COPIED_CELLS / widest).clamp(1, MOST_ROWS);
        // Wide rows miss the cache more often than the trees do, unless the block is small.
        let most_rows = match features.columns.len() {
            width if width > WIDEST_SCANNED => {
                most_rows.min((WIDE_BLOCK_CELLS / width).max(FEWEST_WIDE_ROWS))
            }
            _ => most_rows,
        };
        let blocks = features.rows.div_ceil(most_rows).max(1).next_multiple_of(shares);
        let has_levels = schema.has_nominal;
        Self { features, rows: features.rows.div_ceil(blocks).max(1), in_place, has_levels }
    }

    /// Calls `work` with each block and its element of `outputs`.
    pub fn run<T: Send, R: Send>(
        &self,
        workers: &Workers,
        outputs: impl Iterator<Item = T>,
        work: impl Fn(&Block, &mut Walker, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (features, width) = (self.features, self.features.columns.len());
        workers.progress.start(features.rows);
        workers.map_reusing(
            outputs.enumerate(),
            <(Walker, Vec<f64>)>::default,
            |(walker, copy), (number, output)| {
                let rows = number * self.rows..features.rows.min((number + 1) * self.rows);
                let own_cells = rows.start * width..rows.end * width;
                let cells = match self.in_place {
                    Some(Cells::F32(cells)) => Cells::F32(&cells[own_cells]),
                    Some(Cells::F64(cells)) => Cells::F64(&cells[own_cells]),
                    None => {
                        copy.resize(own_cells.len(), 0.0);
                        match features.sparse() {
                            Some(sparse) => {
                                sparse.for_each_stored(rows.clone(), |at, value| copy[at] = value)
                            }
                            None => features.copy_rows(rows.clone(), copy),
                        }
                        Cells::F64(copy)
                    }
                };
                let result = work(
                    &Block {
                        rows: rows.clone(),
                        cells,
                        width,
                        has_gaps: self.may_have_gaps(cells),
                        has_levels: self.has_levels,
                    },
                    walker,
                    output,
                );
                if let Some(sparse) = features.sparse() {
                    sparse.for_each_stored(rows.clone(), |at, _| copy[at] = 0.0);
                }
                workers.progress.advance(rows.len());
                result
            },
        )
    }

    fn may_have_gaps(&self, cells: Cells) -> bool {
        match cells {
            _ if self.features.columns.len() > WIDEST_SCANNED => true,
            Cells::F32(cells) => cells.iter().fold(false, |any, cell| any | cell.is_nan()),
            Cells::F64(cells) => cells.iter().fold(false, |any, cell| any | cell.is_nan()),
        }
    }
}
