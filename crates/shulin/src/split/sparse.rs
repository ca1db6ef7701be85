//! Columns in which most rows share a key, such as the zero of a sparse matrix: finds the other
//! rows, and searches them alone.

use fearless_simd::{Simd, prelude::*};

use super::judge::{Entrant, Judge};
use super::sorted::{Entries, sweep};
use crate::data::SparseCodes;
use crate::vector::{first_bits, for_each_bit, load};

/// A search for one row in a list takes as long as reading this many of its entries.
const ENTRIES_PER_SEARCH: usize = 32;

#[derive(Default)]
pub(super) struct SparseReader {
    /// For each of the node's rows, `first` plus its position in the node. Other rows have less.
    stamps: Vec<u32>,
    first: u32,
    next: u32,
    is_ready: bool,
}

impl SparseReader {
    /// Must be called before the rows of another node are looked for.
    pub fn forget(&mut self) {
        self.is_ready = false;
    }

    fn stamp(&mut self, rows: &[u32], table_rows: usize) {
        if self.stamps.is_empty() || self.next.checked_add(rows.len() as u32).is_none() {
            (self.stamps, self.next) = (vec![0; table_rows], 1);
        }
        (self.first, self.next, self.is_ready) = (self.next, self.next + rows.len() as u32, true);
        let stamps = self.stamps.as_mut_slice();
        rows.iter()
            .zip(self.first..self.next)
            .for_each(|(&row, stamp)| stamps[row as usize] = stamp);
    }

    /// Lists the node's rows whose code is not the common one.
    pub fn collect(
        &mut self,
        column: &SparseCodes,
        rows: &[u32],
        table_rows: usize,
        entries: &mut Entries,
    ) {
        entries.clear();
        if column.rows.len() > ENTRIES_PER_SEARCH * rows.len() {
            for (position, row) in rows.iter().enumerate() {
                if let Ok(at) = column.rows.binary_search(row) {
                    entries.push(column.codes[at] as i32, position);
                }
            }
            return;
        } else if !self.is_ready {
            self.stamp(rows, table_rows);
        }
        let (stamps, first) = (self.stamps.as_slice(), self.first);
        let mut take = |rows: &[u32], start: usize| {
            let is_here = |row: &u32| u64::from(stamps[*row as usize] >= first);
            for_each_bit(rows.iter().rfold(0, |bits, row| 2 * bits + is_here(row)), |at| {
                entries.push(
                    column.codes[start + at] as i32,
                    (stamps[rows[at] as usize] - first) as usize,
                );
            });
        };
        column.rows.chunks(64).enumerate().for_each(|(chunk, rows)| take(rows, 64 * chunk));
    }
}

/// A key that many of a node's rows seem to have.
#[inline(always)]
pub(super) fn common_key(keys: &[i32]) -> Option<i32> {
    let mut sample = [0, 1, 2, 3, 4].map(|at| keys[at * (keys.len() - 1) / 4]).into_iter();
    std::iter::from_fn(|| sample.next().map(|key| (key, sample.as_slice().contains(&key))))
        .find_map(|(key, is_repeated)| is_repeated.then_some(key))
}

/// Lists the rows that have another key than `common`, unless they are many.
#[inline(always)]
pub(super) fn collect_uncommon<S: Simd>(
    simd: S,
    keys: &[i32],
    len: usize,
    common: i32,
    entries: &mut Entries,
) -> bool {
    const MARGIN: usize = 64;
    entries.clear();
    for at in (0..len).step_by(S::i32s::LEN) {
        let others =
            load::<S, S::i32s>(simd, keys, at).simd_ne(common).to_bitmask() & first_bits(len - at);
        for_each_bit(others, |lane| entries.push(keys[at + lane], at + lane));
        if !are_few(entries.sorted().len(), len.min(2 * at + MARGIN)) {
            return false;
        }
    }
    true
}

/// Whether sorting these rows costs less than a histogram of all.
pub(super) fn are_few(uncommon: usize, len: usize) -> bool {
    6 * uncommon < len
}

/// Returns the lowest and highest key.
pub(super) fn fill_keys(column: &SparseCodes, entries: &Entries, keys: &mut [i32]) -> (i32, i32) {
    keys.fill(column.common as i32);
    entries.sorted().iter().for_each(|entry| keys[entry.row()] = entry.key());
    keys.iter().fold((i32::MAX, 0), |(low, high), &key| (low.min(key), high.max(key)))
}

/// Offers the judge every cut. The common key's sums are the node's less those of the entries.
pub(super) fn search(common: i32, entries: &mut Entries, entrant: Entrant, judge: &mut Judge) {
    entries.sort();
    let entries = entries.sorted();
    let (below, above) = entries.split_at(entries.partition_point(|entry| entry.key() < common));
    judge.clear_left();
    sweep(below, entrant, judge);
    judge.clear_left();
    above.iter().for_each(|entry| judge.add_to_left(entry.row()));
    judge.left.mass = judge.node.whole.mass - judge.left.mass;
    judge
        .left
        .channels
        .iter_mut()
        .zip(&judge.node.whole.channels)
        .for_each(|(sum, whole)| *sum = whole - *sum);
    judge.offer(entrant, common);
    sweep(above, entrant, judge);
}
