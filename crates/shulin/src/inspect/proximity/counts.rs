//! Counts the trees in which pairs of rows share a leaf, without ever holding all pairs. Small
//! leaves are looked up. Where leaves are large, it is faster to compare with every row by vectors.

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::data::Features;
use crate::error::Result;
use crate::forest::Forest;
use crate::memory::Memory;
use crate::predict::{NO_LEAF, Walk};
use crate::runtime::Workers;
use crate::sums::OrderedSums;
use crate::vector::{load, store};

/// The rows that are compared at once, and the rows that they are compared with.
const BLOCK: usize = 32;
const TILE: usize = 128;
/// Looking up one row of a leaf takes as long as comparing this many.
const COMPARED_PER_LOOKUP: usize = 100;
/// These differ, so that two rows in a tree's sample never match.
const SILENT_ROW: u16 = u16::MAX;
const SILENT_OTHER: u16 = u16::MAX - 1;

/// Rows by trees.
pub(super) struct Leaves {
    pub rows: usize,
    trees: usize,
    leaves: Vec<u32>,
    /// Out of bag: for each row, a bit for each tree that speaks for it.
    speakers: Vec<u64>,
}

impl Leaves {
    pub fn new(
        forest: &Forest,
        features: &Features,
        absent: &[Vec<u64>],
        workers: &Workers,
    ) -> Result<Self> {
        let (trees, walk) = (forest.trees().len(), Walk { features, rows: None, absent });
        Memory::Result.claim([features.rows, trees, 8])?;
        let parts =
            forest.fold_leaves(walk, workers, |part: &mut Vec<u32>, (): &mut (), _, leaves| {
                Memory::Result.reserve(part, trees).map(|()| part.extend(leaves))
            })?;
        let mut leaves = Vec::new();
        Memory::Result.reserve(&mut leaves, features.rows * trees)?;
        Memory::Result.claim([features.rows, trees / 4 + 16])?;
        parts.into_iter().for_each(|part| leaves.extend(part));
        let words =
            leaves.chunks(trees).filter(|_| !absent.is_empty()).flat_map(|row| row.chunks(64));
        let speakers = words
            .map(|own| own.iter().rfold(0, |bits, &leaf| bits << 1 | u64::from(leaf != NO_LEAF)))
            .collect();
        Ok(Self { rows: features.rows, trees, leaves, speakers })
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let leaves = rows.iter().flat_map(|&row| self.of(row)).copied().collect();
        let speakers = rows.iter().flat_map(|&row| self.speakers_of(row)).copied().collect();
        Self { rows: rows.len(), trees: self.trees, leaves, speakers }
    }

    fn of(&self, row: usize) -> &[u32] {
        &self.leaves[row * self.trees..][..self.trees]
    }

    fn speakers_of(&self, row: usize) -> &[u64] {
        let words = if self.speakers.is_empty() { 0 } else { self.trees.div_ceil(64) };
        &self.speakers[row * words..][..words]
    }

    /// What a count of all trees is out of, unless that depends on the pair.
    pub fn common_trees(&self) -> Option<usize> {
        self.speakers.is_empty().then_some(self.trees)
    }
}

pub(super) struct Index {
    pub leaves: Leaves,
    lookup: Lookup,
}

enum Lookup {
    /// For each tree: where each leaf's rows start, and the rows.
    ByLeaf(Vec<(Vec<u32>, Vec<u32>)>),
    /// For each tile of rows, trees by rows.
    Tiles(Vec<Vec<u16>>),
}

impl Index {
    pub fn new(forest: &Forest, leaves: Leaves, workers: &Workers) -> Result<Self> {
        let sizes_in = |tree: usize, rows: &mut dyn Iterator<Item = usize>| {
            let mut sizes = vec![0_u32; forest.trees()[tree].leaf_count() + 1];
            rows.for_each(|row| {
                sizes.get_mut(leaves.of(row)[tree] as usize).into_iter().for_each(|size| *size += 1)
            });
            sizes
        };
        let all_leaves: usize = forest.trees().iter().map(|tree| tree.leaf_count() + 16).sum();
        Memory::Result.claim([(leaves.rows + TILE) * leaves.trees + all_leaves, 4])?;
        let sampled = leaves.trees.min(8);
        let sizes = (0..sampled).flat_map(|tree| sizes_in(tree, &mut (0..leaves.rows)));
        let lookups = sizes.map(|size| (size as usize).pow(2)).sum::<usize>() / sampled;
        let fits = |count: usize| count < usize::from(SILENT_OTHER);
        let is_narrow =
            fits(leaves.trees) && forest.trees().iter().all(|tree| fits(tree.leaf_count()));
        let lookup =
            if is_narrow && lookups.saturating_mul(COMPARED_PER_LOOKUP) > leaves.rows.pow(2) {
                Lookup::Tiles(workers.map((0..leaves.rows).step_by(TILE), |first| {
                    let mut tile = vec![SILENT_OTHER; leaves.trees * TILE];
                    for row in first..leaves.rows.min(first + TILE) {
                        let cells = tile[row - first..].iter_mut().step_by(TILE);
                        cells
                            .zip(leaves.of(row))
                            .for_each(|(cell, &leaf)| *cell = leaf.min(SILENT_OTHER.into()) as u16);
                    }
                    tile
                })?)
            } else {
                Lookup::ByLeaf(workers.map(0..leaves.trees, |tree| {
                    let mut starts = sizes_in(tree, &mut (0..leaves.rows));
                    let total = starts.iter_mut().fold(0, |sum, size| {
                        *size += sum;
                        *size
                    });
                    let mut rows = vec![0; total as usize];
                    for row in (0..leaves.rows).rev() {
                        if let Some(start) = starts.get_mut(leaves.of(row)[tree] as usize) {
                            *start -= 1;
                            rows[*start as usize] = row as u32;
                        }
                    }
                    (starts, rows)
                })?)
            };
        Ok(Self { leaves, lookup })
    }

    /// Calls `visit` with each output, its row of `new` or of these, and that row's proximities.
    pub fn visit<T: Send>(
        &self,
        new: Option<&Leaves>,
        workers: &Workers,
        outputs: impl Iterator<Item = T>,
        visit: impl Fn(T, usize, &mut Vec<(u32, f64)>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (asking, mut outputs) = (new.unwrap_or(&self.leaves), outputs.enumerate().peekable());
        let blocks = std::iter::from_fn(|| {
            outputs.peek().is_some().then(|| outputs.by_ref().take(BLOCK).collect::<Vec<_>>())
        });
        let width = self.leaves.rows.next_multiple_of(TILE);
        // The list of outputs, and each thread's counts and list of a row's proximities.
        Memory::Result.claim([
            asking.rows * (16 + size_of::<T>()) + width * (2 * BLOCK + 40) * workers.count()
        ])?;
        workers.progress.start(asking.rows);
        workers.map_reusing(blocks, <(Vec<u16>, OrderedSums<u32>, Vec<(u32, f64)>)>::default, |(counts, sums, cells), block| {
            workers.progress.advance(block.len());
            if let Lookup::Tiles(tiles) = &self.lookup {
                let own = block.iter().flat_map(|(row, _)| asking.of(*row)).map(|&leaf| leaf.min(SILENT_ROW.into()) as u16);
                let own: Vec<u16> = own.collect();
                counts.resize(BLOCK * width, 0);
                dispatch!(workers.level, simd => compare(simd, tiles, &own, asking.trees, counts));
            }
            for (at, (row, output)) in block.into_iter().enumerate() {
                cells.clear();
                match &self.lookup {
                    Lookup::Tiles(_) => list_counts(&counts[at * width..][..self.leaves.rows], cells),
                    Lookup::ByLeaf(trees) => {
                        let spoken = trees.iter().zip(asking.of(row)).filter(|(_, leaf)| **leaf != NO_LEAF);
                        let sharers = spoken.map(|((starts, rows), &leaf)| &rows[starts[leaf as usize] as usize..starts[leaf as usize + 1] as usize]);
                        sums.begin(0..self.leaves.rows, sharers.clone().map(<[u32]>::len).sum());
                        sharers.for_each(|rows| sums.add(rows.iter().map(|&other| (other as usize, 1))));
                        sums.drain(|other, count| cells.push((other as u32, count.into())));
                    }
                }
                self.turn_into_shares(asking.speakers_of(row), cells);
                if new.is_none() && cells.is_empty() {
                    cells.push((row as u32, 1.0));
                }
                visit(output, row, cells)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn turn_into_shares(&self, speakers: &[u64], cells: &mut [(u32, f64)]) {
        if let Some(trees) = self.leaves.common_trees() {
            return cells.iter_mut().for_each(|cell| cell.1 /= trees as f64);
        }
        for (other, count) in cells {
            let theirs = self.leaves.speakers_of(*other as usize).iter().enumerate();
            *count /= f64::from(
                theirs
                    .map(|(at, word)| (word & speakers.get(at).unwrap_or(word)).count_ones())
                    .sum::<u32>(),
            );
        }
    }
}

fn list_counts(counts: &[u16], cells: &mut Vec<(u32, f64)>) {
    cells.resize(counts.len() + 1, (0, 0.0));
    let mut kept = 0;
    for (&count, other) in counts.iter().zip(0..) {
        cells[kept] = (other, count.into());
        kept += usize::from(count > 0);
    }
    cells.truncate(kept);
}

/// Sets `counts`, which is a block's rows by all rows.
#[inline(always)]
fn compare<S: Simd>(simd: S, tiles: &[Vec<u16>], block: &[u16], trees: usize, counts: &mut [u16]) {
    const ABREAST: usize = 4;
    let lanes = S::u16s::LEN;
    for (number, tile) in tiles.iter().enumerate() {
        for (row, own) in block.chunks(trees).enumerate() {
            for first in (0..TILE).step_by(ABREAST * lanes) {
                let mut sums = [S::u16s::splat(simd, 0); ABREAST];
                for (others, &leaf) in tile.as_chunks::<TILE>().0.iter().zip(own) {
                    for (at, sum) in sums.iter_mut().enumerate() {
                        *sum = load::<S, S::u16s>(simd, others, first + at * lanes)
                            .simd_eq(leaf)
                            .select(*sum + 1, *sum);
                    }
                }
                for (at, sum) in sums.into_iter().enumerate() {
                    store(sum, counts, (row * tiles.len() + number) * TILE + first + at * lanes);
                }
            }
        }
    }
}
