//! Cuts a table into blocks of rows whose features lie side by side, in place where possible.

use std::cell::OnceCell;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::walk::Walker;
use crate::data::{Features, Storage};
use crate::error::Result;
use crate::forest::Forest;
use crate::memory::Memory;
use crate::runtime::Workers;
use crate::vector::{narrow_exactly, preload};

/// Every block reads every tree, so blocks are as large as the caches bear.
const MOST_ROWS: usize = 32_768;
const MOST_COPIED_CELLS: usize = 1 << 19;
const WIDE_BLOCK_CELLS: usize = 1 << 17;
/// Reading this many cells in order takes about as long as the cache misses of one walk.
const CELLS_WORTH_A_WALK: usize = 128;
const FEWEST_WIDE_ROWS: usize = 64;
/// Rows with more columns are *wide*: they miss the cache more often than the trees do.
const WIDEST_NARROW: usize = 64;
/// Rows that are copied and narrowed at a time.
const TILE: usize = 256;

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
    pub(super) level: Level,
    has_gaps: OnceCell<bool>,
}

impl Block<'_> {
    pub fn has_gaps(&self) -> bool {
        *self.has_gaps.get_or_init(|| match self.cells {
            Cells::F32(cells) => cells.iter().any(|cell| cell.is_nan()),
            Cells::F64(cells) => cells.iter().any(|cell| cell.is_nan()),
        })
    }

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
    /// Whether the walks meet so many of a block's cells that all are best read first, in order.
    is_preloaded: bool,
}

/// One thread's room for a block's cells.
#[derive(Default)]
struct Copies {
    single: Vec<f32>,
    double: Vec<f64>,
}

impl<'b> Blocks<'b> {
    /// The number of blocks is a multiple of `shares`, as far as the rows go round.
    pub fn new(features: &'b Features<'b>, forest: &Forest, shares: usize) -> Self {
        let in_place = features.matrix.and_then(|matrix| match &matrix.0 {
            Storage::F32(array) => array.as_slice().map(Cells::F32),
            Storage::F64(array) => array.as_slice().map(Cells::F64),
            _ => None,
        });
        let width = features.columns.len();
        let widest = forest.schema().width().max(if in_place.is_some() { 1 } else { width });
        let mut most_rows = (MOST_COPIED_CELLS / widest).clamp(1, MOST_ROWS);
        if width > WIDEST_NARROW {
            // A cell's place in its block must also fit 32 bits.
            let rows = (WIDE_BLOCK_CELLS / width).max(FEWEST_WIDE_ROWS);
            most_rows = most_rows.min(rows).min(u32::MAX as usize / width);
        }
        let blocks = features.rows.div_ceil(most_rows).max(1).next_multiple_of(shares);
        let is_preloaded =
            features.rows >= FEWEST_WIDE_ROWS && width <= CELLS_WORTH_A_WALK * forest.trees().len();
        Self { features, rows: features.rows.div_ceil(blocks).max(1), in_place, is_preloaded }
    }

    /// Calls `work` with each block and its element of `outputs`.
    pub fn run<T: Send, R: Send>(
        &self,
        workers: &Workers,
        outputs: impl Iterator<Item = T>,
        work: impl Fn(&Block, &mut Walker, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (features, width, level) = (self.features, self.features.columns.len(), workers.level);
        let copied = if self.in_place.is_some() { 0 } else { 12 * width };
        Memory::Result.claim([self.rows, 64 + copied, workers.count()])?;
        workers.progress.start(features.rows);
        workers.map_reusing(
            outputs.enumerate(),
            <(Walker, Copies)>::default,
            |(walker, copies), (number, output)| {
                let rows = number * self.rows..features.rows.min((number + 1) * self.rows);
                let cells = self.cells(rows.clone(), level, copies);
                let block = Block { rows, cells, width, level, has_gaps: OnceCell::new() };
                let (result, rows) = (work(&block, walker, output), block.rows);
                if let Some(sparse) = features.sparse() {
                    sparse.for_each_stored(rows.clone(), |at, _| copies.double[at] = 0.0);
                }
                workers.progress.advance(rows.len());
                result
            },
        )
    }

    fn cells<'c>(&'c self, rows: Range<usize>, level: Level, copies: &'c mut Copies) -> Cells<'c> {
        let width = self.features.columns.len();
        let own = rows.start * width..rows.end * width;
        match (self.in_place, self.features.sparse()) {
            (Some(Cells::F32(cells)), _) => Cells::F32(self.ready(&cells[own])),
            (Some(Cells::F64(cells)), _) => Cells::F64(self.ready(&cells[own])),
            (None, Some(sparse)) => {
                copies.double.resize(own.len(), 0.0);
                sparse.for_each_stored(rows, |at, value| copies.double[at] = value);
                Cells::F64(&copies.double)
            }
            (None, None) => self.copy(rows, level, copies),
        }
    }

    fn ready<'c, T: Copy>(&self, cells: &'c [T]) -> &'c [T] {
        if self.is_preloaded {
            preload(cells);
        }
        cells
    }

    /// In single precision if that loses nothing, since twice as many then stay in the cache.
    fn copy<'c>(&self, rows: Range<usize>, level: Level, copies: &'c mut Copies) -> Cells<'c> {
        let (Copies { single, double }, width) = (copies, self.features.columns.len());
        let copy = |rows: Range<usize>, double: &mut Vec<f64>| {
            double.resize(rows.len() * width, 0.0);
            self.features.copy_rows(rows, double);
        };
        single.clear();
        single.reserve_exact(rows.len() * width);
        let fits = |first: usize| {
            copy(first..rows.end.min(first + TILE), double);
            dispatch!(level, _ => narrow_exactly(double, single))
        };
        if rows.len() >= TILE && rows.clone().step_by(TILE).all(fits) {
            return Cells::F32(single);
        }
        copy(rows, double);
        Cells::F64(double)
    }
}
