//! Sparse columns: finds a node's stored cells, and searches them without visiting the zeros.

use super::judge::{Entrant, Judge};
use super::sorted::{Entries, sweep};
use crate::data::SparseCodes;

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
        entries.clear();
        let mut push = |stored: usize, position| {
            if column.codes[stored] != column.zero {
                entries.push(column.codes[stored] as i32, position);
            }
        };
        if column.rows.len() > 8 * rows.len() {
            for (position, row) in rows.iter().enumerate() {
                column
                    .rows
                    .binary_search(row)
                    .into_iter()
                    .for_each(|stored| push(stored, position));
            }
            return;
        }
        for (stored, row) in column.rows.iter().enumerate() {
            let position = self.positions[*row as usize] as usize;
            if rows.get(position) == Some(row) {
                push(stored, position);
            }
        }
    }
}

/// Returns the lowest and highest key.
pub(super) fn fill_keys(column: &SparseCodes, entries: &Entries, keys: &mut [i32]) -> (i32, i32) {
    keys.fill(column.zero as i32);
    entries.sorted().iter().for_each(|entry| keys[entry.row()] = entry.key());
    keys.iter().fold((i32::MAX, 0), |(low, high), &key| (low.min(key), high.max(key)))
}

/// Offers the judge every cut. The zeros' sums are the node's less those of the stored cells.
pub(super) fn search(
    column: &SparseCodes,
    entries: &mut Entries,
    entrant: Entrant,
    judge: &mut Judge,
) {
    entries.sort();
    let (entries, zero) = (entries.sorted(), column.zero as i32);
    let (negative, positive) =
        entries.split_at(entries.partition_point(|entry| entry.key() < zero));
    judge.clear_left();
    sweep(negative, entrant, judge);
    judge.clear_left();
    positive.iter().for_each(|entry| judge.add_to_left(entry.row()));
    judge.left.mass = judge.node.whole.mass - judge.left.mass;
    judge
        .left
        .channels
        .iter_mut()
        .zip(&judge.node.whole.channels)
        .for_each(|(sum, whole)| *sum = whole - *sum);
    judge.offer(entrant, zero);
    sweep(positive, entrant, judge);
}
