//! Each row's leaf in every tree, for methods that need them side by side.

use std::sync::Mutex;

use super::blocks::Blocks;
use crate::data::{Features, Table};
use crate::error::{Error, Result};
use crate::forest::{Forest, Sample, Sampler, Training};
use crate::memory::Memory;
use crate::runtime::Workers;

/// Each of a block's rows has a leaf for every tree, so blocks are small.
const BLOCK_ROWS: usize = 512;
/// For a tree that does not speak for a row.
pub(crate) const NO_LEAF: u32 = u32::MAX;

/// The trees that speak for a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of them.
    AllTrees,
    /// Those that did not see it. The table must be the training table, which is checked.
    OutOfBag,
}

/// The rows to walk.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'w> {
    pub features: &'w Features<'w>,
    /// Ascending; by default all.
    pub rows: Option<&'w [usize]>,
    /// For each tree, a bit for each row that it speaks for. Empty if all speak for all.
    pub absent: &'w [Vec<u64>],
}

/// A matrix whose rows are each written once, by whichever thread walks that row.
pub(crate) struct SharedRows<'m>(Vec<Mutex<&'m mut [f64]>>);

impl<'m> SharedRows<'m> {
    pub fn new(cells: &'m mut [f64], width: usize) -> Result<Self> {
        let rows = cells.chunks_mut(width.max(1));
        Memory::Result.claim([rows.len(), size_of::<Mutex<&mut [f64]>>()])?;
        Ok(Self(rows.map(Mutex::new).collect()))
    }

    pub fn write(&self, row: usize, values: impl Iterator<Item = f64>) {
        if let Some(Ok(mut cells)) = self.0.get(row).map(Mutex::lock) {
            cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
        }
    }
}

/// A bit for each row that is not in the sample.
fn absent_rows(counts: &[u32]) -> Vec<u64> {
    counts
        .chunks(64)
        .map(|counts| counts.iter().rfold(0, |bits, &count| bits << 1 | u64::from(count == 0)))
        .collect()
}

impl Forest {
    /// Whether a forest without strata or groups can predict some training rows out of bag.
    pub fn has_out_of_bag(&self) -> bool {
        let sampler = self.start_workers(1).and_then(|workers| self.sampler(None, &workers));
        sampler.is_ok_and(|sampler| !sampler.takes_everything())
    }

    /// The training table's weights and samples. It is refused if no row is ever out of bag.
    pub(crate) fn recall_for_out_of_bag(
        &self,
        table: &Table,
        features: &Features,
        workers: &Workers,
    ) -> Result<Training> {
        let training = Training::recall(self, table, features, workers)?;
        self.check_some_are_left(&training.sampler).map(|()| training)
    }

    pub(crate) fn check_some_are_left(&self, sampler: &Sampler) -> Result<()> {
        let problem = "every tree was grown on all rows, so none is out of bag";
        match sampler.takes_everything() {
            true if self.options().single_tree => {
                Err(Error::option("oob", problem, "use held-out rows"))
            }
            true => Err(Error::option(
                "sample_size",
                problem,
                "draw fewer rows, draw with `replace`, or score on held-out rows",
            )),
            false => Ok(()),
        }
    }

    /// [`absent_rows`] for some of the trees.
    pub(crate) fn absent_from(
        &self,
        trees: std::ops::Range<usize>,
        sampler: &Sampler,
        workers: &Workers,
    ) -> Result<Vec<Vec<u64>>> {
        let rows = self.origin().table_rows();
        Memory::Result.claim([trees.len() * (rows / 8 + 32) + 8 * rows * workers.count()])?;
        workers.map_reusing(trees, Sample::default, |sample, tree| {
            sampler.draw(self.origin().first_tree + tree, sample);
            Ok(absent_rows(&sample.counts))
        })
    }

    /// Calls `visit` with each row's position among those walked and its leaves, in order within
    /// blocks, and returns what it made of each block. Blocks hand their scratch on to each other.
    pub(crate) fn fold_leaves<A: Default + Send, Scratch: Default + Send>(
        &self,
        Walk { features, rows: wanted, absent }: Walk,
        workers: &Workers,
        visit: impl Fn(&mut A, &mut Scratch, usize, &[u32]) -> Result<()> + Sync,
    ) -> Result<Vec<A>> {
        let (trees, rows) = (self.trees(), wanted.map_or(features.rows, <[usize]>::len));
        let blocks = Blocks::new(features, self, rows.div_ceil(BLOCK_ROWS).max(workers.count()));
        let spare = Mutex::new(Vec::new());
        blocks.run(workers, (0..features.rows).step_by(blocks.rows), |block, walker, first| {
            let before = wanted.map_or(first, |all| all.partition_point(|&row| row < first));
            let own: Vec<usize> = match wanted {
                None => (0..block.rows.len()).collect(),
                Some(all) => all[before..]
                    .iter()
                    .take_while(|row| block.rows.contains(row))
                    .map(|row| row - first)
                    .collect(),
            };
            Memory::Result.claim([own.len(), trees.len(), 4, workers.count()])?;
            let (mut leaves, mut places) =
                (vec![NO_LEAF; own.len() * trees.len()], vec![0; block.rows.len()]);
            own.iter().enumerate().for_each(|(place, &row)| places[row] = place * trees.len());
            for (at, tree) in trees.iter().enumerate() {
                let speaks = |row: usize| {
                    absent.get(at).is_none_or(|bits| bits[row / 64] >> (row % 64) & 1 == 1)
                };
                walker.select(own.iter().map(|&row| (row, speaks(first + row))));
                walker.walk(tree, block, |row, leaf| {
                    leaves[places[row] + at] = leaf.leaf_index() as u32
                });
            }
            let mut scratch =
                spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
            let mut part = A::default();
            for (leaves, position) in leaves.chunks(trees.len()).zip(before..) {
                workers.progress.check()?;
                visit(&mut part, &mut scratch, position, leaves)?;
            }
            if let Ok(mut spare) = spare.lock() {
                spare.push(scratch);
            }
            Ok(part)
        })
    }
}
