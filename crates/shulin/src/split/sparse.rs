//! Columns in which most rows share a key, such as the zero of a sparse matrix: finds the other
//! rows, and searches them alone.

use fearless_simd::{Simd, prelude::*};

use super::judge::{Entrant, Judge};
use super::sorted::{Entries, sweep};
use crate::data::SparseCodes;
use crate::vector::{first_bits, for_each_bit, load};

#[derive(Default)]
pub(super) struct SparseReader {
    /// Each of the node's rows' position in it. Other rows' entries are stale.
    positions: Vec<u32>,
}

impl SparseReader {
    pub fn begin(&mut self, rows: &[u32], table_rows: usize) {
        self.positions.resize(table_rows, 0);
        rows.iter().zip(0..).for_each(|(&row, position)| self.positions[row as usize] = position);
    }

    /// Lists the node's rows whose code is not that of zero.
    pub fn collect(&self, column: &SparseCodes, rows: &[u32], entries: &mut Entries) {
        let entry = |code: u32, position, is_here: bool| {
            (code as i32, position, is_here & (code != column.zero))
        };
        if column.rows.len() > 8 * rows.len() {
            let find = |(position, row)| {
                Some(entry(column.codes[column.rows.binary_search(row).ok()?], position, true))
            };
            return entries.set_to(rows.len(), rows.iter().enumerate().filter_map(find));
        }
        let stored = column.rows.iter().zip(&column.codes).map(|(&row, &code)| {
            let position = (self.positions[row as usize] as usize).min(rows.len() - 1);
            entry(code, position, rows[position] == row)
        });
        entries.set_to(column.rows.len(), stored);
    }
}

/// If nearly all of a dense column's keys are one, lists the other rows and returns that key.
#[inline(always)]
pub(super) fn collect_uncommon<S: Simd>(
    simd: S,
    keys: &[i32],
    len: usize,
    entries: &mut Entries,
) -> Option<i32> {
    let [first, middle, last] = [0, len / 2, len - 1].map(|at| keys[at]);
    let common = if middle == last {
        middle
    } else {
        Some(first).filter(|&first| first == middle || first == last)?
    };
    entries.clear();
    for at in (0..len).step_by(S::i32s::LEN) {
        let others =
            load::<S, S::i32s>(simd, keys, at).simd_ne(common).to_bitmask() & first_bits(len - at);
        for_each_bit(others, |lane| entries.push(keys[at + lane], at + lane));
        if !are_few(entries.sorted().len(), len) {
            return None;
        }
    }
    Some(common)
}

/// Whether sorting these rows costs less than a histogram of all.
pub(super) fn are_few(uncommon: usize, len: usize) -> bool {
    6 * uncommon < len
}

/// Returns the lowest and highest key.
pub(super) fn fill_keys(column: &SparseCodes, entries: &Entries, keys: &mut [i32]) -> (i32, i32) {
    keys.fill(column.zero as i32);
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
