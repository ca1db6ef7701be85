//! Walks chosen rows of a block down one tree after another.

use super::blocks::{Block, Cells};
use crate::tree::{Descent, Node, Party, Tree};
use crate::vector::preload;

/// Fewer rows than this walk one by one.
const FEWEST_TOGETHER: usize = 8;
/// Reading this many bytes in order takes about as long as one row's cache misses.
const BYTES_WORTH_A_ROW: usize = 512;

#[derive(Default)]
pub(crate) struct Walker {
    /// The rows of the block that walk.
    selected: Vec<u32>,
    descent: Descent,
}

impl Walker {
    /// Chooses all of a block's rows for the walks that follow.
    pub fn select_all(&mut self, block: &Block) {
        self.selected.clear();
        self.selected.extend(0..block.rows.len() as u32);
    }

    /// Chooses those of some of the block's rows that come with `true`.
    #[inline]
    pub fn select(&mut self, rows: impl ExactSizeIterator<Item = (usize, bool)>) {
        self.selected.resize(rows.len(), 0);
        let mut kept = 0;
        for (row, is_chosen) in rows {
            self.selected[kept] = row as u32;
            kept += usize::from(is_chosen);
        }
        self.selected.truncate(kept);
    }

    /// Chooses the block's rows whose bit is set, in a bit set over the whole table.
    pub fn select_marked(&mut self, block: &Block, marks: &[u64]) {
        self.select(
            block.rows.clone().map(|row| marks[row / 64] >> (row % 64) & 1 == 1).enumerate(),
        );
    }

    /// The chosen rows, counted within the block.
    pub fn selected(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.selected.iter().map(|&row| row as usize)
    }

    /// Brings part of a tree into the cache, if the chosen rows are many enough to meet most of it.
    pub fn preload<T: Copy>(&self, part: &[T]) {
        if self.selected.len() >= FEWEST_TOGETHER
            && self.selected.len() * BYTES_WORTH_A_ROW > size_of_val(part)
        {
            preload(part);
        }
    }

    /// Calls `arrive` with each chosen row and the leaf that it reaches, in no particular order.
    #[inline(always)]
    pub fn walk(&mut self, tree: &Tree, block: &Block, mut arrive: impl FnMut(usize, Node)) {
        if self.selected.len() < FEWEST_TOGETHER {
            return self
                .selected()
                .for_each(|row| arrive(row, tree.route(|at| block.value(row, at))));
        }
        self.preload(&tree.nodes);
        self.preload(&tree.sets);
        match block.cells {
            Cells::F32(cells) => self.descend(tree, block, cells),
            Cells::F64(cells) => self.descend(tree, block, cells),
        }
        let nodes = &*tree.nodes;
        for (row, leaf) in self.descent.arrivals() {
            arrive(row, nodes[leaf]);
        }
    }

    #[allow(unsafe_code)]
    fn descend<T: Copy + Default + Into<f64>>(&mut self, tree: &Tree, block: &Block, cells: &[T]) {
        let (rows, width) = (&self.selected[..], block.width as u32);

        let end =
            rows.iter().fold(0, |last, &row| row.max(last)) as usize * block.width + tree.features;
        assert!(end <= cells.len() && u32::try_from(end).is_ok());
        // SAFETY: a place is that of one of these rows and the tree's features, so it is below `end`.
        // Reading as volatile keeps the compiler from the slower gather instructions.
        let value =
            move |_, place: u32| unsafe { cells.as_ptr().add(place as usize).read_volatile() };
        let watch = |_: &[u32], _: &[u32]| ();
        self.descent.run(block.level, tree, Party { rows, starts: None, value, width, watch });
    }
}
