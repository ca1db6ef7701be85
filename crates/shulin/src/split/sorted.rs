//! The plain search: sort rows by key and judge every cut. It serves the criteria that have no
//! vector bound, and the few rows that the other searches leave undecided.

use super::candidate::Candidate;
use super::judge::{Entrant, Judge};

/// A key and a row's position in the node, which sort in that order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    #[inline]
    pub fn key(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline]
    pub fn row(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Default)]
pub(super) struct Entries {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    places: Vec<u32>,
}

impl Entries {
    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    #[inline]
    pub fn push(&mut self, key: i32, row: usize) {
        self.entries.push(Entry((key as u64) << 32 | row as u64));
    }

    /// In order of key, once [`sort`](Self::sort) has been called.
    #[inline]
    pub fn sorted(&self) -> &[Entry] {
        &self.entries
    }

    pub fn sort(&mut self) {
        const FEW: usize = 32;
        if self.entries.len() <= FEW {
            return self.entries.sort_unstable();
        }
        let keys = self.entries.iter().map(|entry| entry.key());
        let (low, high) =
            keys.fold((i32::MAX, 0), |(low, high), key| (low.min(key), high.max(key)));
        let span = (high - low) as usize + 1;
        if span > 4 * self.entries.len() {
            return self.entries.sort_unstable();
        }
        self.places.clear();
        self.places.resize(span, 0);
        self.entries.iter().for_each(|entry| self.places[(entry.key() - low) as usize] += 1);
        self.places.iter_mut().fold(0, |next, place| next + std::mem::replace(place, next));
        self.spare.resize(self.entries.len(), Entry::default());
        for &entry in &self.entries {
            let place = &mut self.places[(entry.key() - low) as usize];
            self.spare[*place as usize] = entry;
            *place += 1;
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
    }
}

/// Offers the judge every cut of a candidate.
pub(super) fn search(candidate: &Candidate, entries: &mut Entries, judge: &mut Judge) {
    entries.clear();
    candidate.keys[..judge.node.len]
        .iter()
        .enumerate()
        .for_each(|(row, &key)| entries.push(key, row));
    entries.sort();
    judge.clear_left();
    sweep(entries.sorted(), candidate.entrant, judge);
}

/// Moves rows to the left side in order, offering a cut after the last row with each key.
pub(super) fn sweep(entries: &[Entry], entrant: Entrant, judge: &mut Judge) {
    for (index, entry) in entries.iter().enumerate() {
        judge.add_to_left(entry.row());
        if entries.get(index + 1).is_none_or(|next| next.key() != entry.key()) {
            judge.offer(entrant, entry.key());
        }
    }
}
