//! Walks many rows down one tree at once. Several rows step together without branching, so their
//! loads overlap; rows that have arrived are dropped between rounds.

use super::blocks::{Block, Cells};
use crate::tree::{Node, Tree};

const ABREAST: usize = 16;
/// Fewer rows than this walk one by one.
const FEWEST_ABREAST: usize = 4;
const STEPS_PER_ROUND: usize = 4;

#[derive(Clone, Copy, Default)]
struct Cursor {
    row: u32,
    node: u32,
}

#[derive(Default)]
pub(crate) struct Walker {
    /// The rows of the block that walk; all are below the length of `reached`.
    selected: Vec<u32>,
    walking: Vec<Cursor>,
    /// By row of the block, the node that it has reached.
    reached: Vec<u32>,
}

impl Walker {
    /// Chooses all of a block's rows for the walks that follow.
    pub fn select_all(&mut self, block: &Block) {
        self.selected.clear();
        self.selected.extend(0..block.rows.len() as u32);
        self.reached.resize(block.rows.len(), 0);
    }

    /// Chooses those of some of the block's rows that come with `true`.
    #[inline]
    pub fn select(&mut self, block: &Block, rows: impl ExactSizeIterator<Item = (usize, bool)>) {
        self.reached.resize(block.rows.len(), 0);
        self.selected.resize(rows.len(), 0);
        let mut kept = 0;
        for (row, is_chosen) in rows {
            assert!(row < block.rows.len());
            self.selected[kept] = row as u32;
            kept += usize::from(is_chosen);
        }
        self.selected.truncate(kept);
    }

    /// Chooses the block's rows whose bit is set, in a bit set over the whole table.
    pub fn select_marked(&mut self, block: &Block, marks: &[u64]) {
        self.select(
            block,
            block.rows.clone().map(|row| marks[row / 64] >> (row % 64) & 1 == 1).enumerate(),
        );
    }

    /// The chosen rows, counted within the block.
    pub fn selected(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.selected.iter().map(|&row| row as usize)
    }

    pub fn walk(&mut self, tree: &Tree, block: &Block) {
        match block.cells {
            Cells::F32(cells) => self.walk_cells(tree, cells, block),
            Cells::F64(cells) => self.walk_cells(tree, cells, block),
        }
    }

    /// Each selected row and the leaf that it reached in `tree`, which must be the last walked.
    #[inline]
    pub fn arrivals<'w>(&'w self, tree: &'w Tree) -> impl Iterator<Item = (usize, Node)> + 'w {
        let (reached, nodes) = (self.reached.as_slice(), &*tree.nodes);
        self.selected().map(move |row| (row, nodes[reached[row] as usize]))
    }

    fn walk_cells<T: Copy + Into<f64>>(&mut self, tree: &Tree, cells: &[T], block: &Block) {
        let width = block.width;
        if self.selected.len() < FEWEST_ABREAST {
            for &row in &self.selected {
                let leaf = tree.route(|feature| cells[row as usize * width + feature].into());
                self.reached[row as usize] = leaf.first_child() as u32;
            }
            return;
        }
        let has_sets = !tree.sets.is_empty();
        match (block.has_gaps, block.has_levels || has_sets, has_sets) {
            (false, false, _) => self.walk_abreast::<T, false, false, false>(tree, cells, width),
            (true, false, _) => self.walk_abreast::<T, true, false, false>(tree, cells, width),
            (false, true, false) => self.walk_abreast::<T, false, true, false>(tree, cells, width),
            (true, true, false) => self.walk_abreast::<T, true, true, false>(tree, cells, width),
            (false, true, true) => self.walk_abreast::<T, false, true, true>(tree, cells, width),
            (true, true, true) => self.walk_abreast::<T, true, true, true>(tree, cells, width),
        }
    }

    /// The flags are those of [`Node::branch`]: each case that it must allow for costs time.
    #[allow(unsafe_code)]
    #[inline(never)]
    fn walk_abreast<
        T: Copy + Into<f64>,
        const GAPS: bool,
        const LEVELS: bool,
        const APART: bool,
    >(
        &mut self,
        tree: &Tree,
        cells: &[T],
        width: usize,
    ) {
        assert!(tree.features <= width && self.reached.len() * width <= cells.len());
        let Self { selected, walking, reached, .. } = self;
        let (nodes, sets, reached) = (&*tree.nodes, &*tree.sets, reached.as_mut_slice());
        walking.clear();
        walking.extend(selected.iter().map(|&row| Cursor { row, node: 0 }));
        // Few rows arrive sooner than they would in a balanced tree.
        let balanced = tree.leaf_count().ilog2() as usize;
        let mut steps = if tree.depth() <= balanced + 2 { tree.depth() } else { balanced };
        while let Some(&last) = walking.last() {
            let count = walking.len();
            walking.resize(count.next_multiple_of(ABREAST), last);
            let mut kept = 0;
            for first in (0..count).step_by(ABREAST) {
                let cursors: [Cursor; ABREAST] =
                    *walking[first..].first_chunk().expect("it was padded");
                let starts = cursors.map(|cursor| cursor.row as usize * width);
                let mut at = cursors.map(|cursor| cursor.node as usize);
                for _ in 0..steps {
                    for lane in 0..ABREAST {
                        // SAFETY: `TreeBuilder` links a split only to nodes that exist and a leaf to
                        // itself, and `branch` gives 0 at a leaf and one of its children elsewhere.
                        let node = unsafe { *nodes.get_unchecked(at[lane]) };
                        // SAFETY: by the assertion above, the row and the feature are in range.
                        let value =
                            unsafe { *cells.as_ptr().add(starts[lane]).add(node.feature()) };
                        at[lane] = node.first_child()
                            + node.branch::<GAPS, LEVELS, APART>(value.into(), sets);
                    }
                }
                for lane in 0..ABREAST {
                    reached[cursors[lane].row as usize] = at[lane] as u32;
                    walking[kept] = Cursor { node: at[lane] as u32, ..cursors[lane] };
                    kept += usize::from(!nodes[at[lane]].is_leaf() & (first + lane < count));
                }
            }
            walking.truncate(kept);
            steps = STEPS_PER_ROUND;
        }
    }
}
