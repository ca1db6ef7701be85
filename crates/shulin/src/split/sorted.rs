//! The plain search: sort rows by key and judge every cut. It serves the criteria that have no
//! vector bound, and the few rows that the other searches leave undecided.

use super::candidate::Candidate;
use super::formula::Formula;
use super::judge::{Entrant, Judge};

/// A key and a row's position in the node, which sort in that order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    #[inline]
    fn new(key: i32, row: usize) -> Self {
        Self((key as u64) << 32 | row as u64)
    }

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
        self.entries.push(Entry::new(key, row));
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
    let is_last =
        |index: usize| entries.get(index + 1).is_none_or(|next| next.key() != entries[index].key());
    let mut screen = GiniScreen::new(judge, entries.len());
    for (index, entry) in entries.iter().enumerate() {
        match &mut screen {
            Some(screen) => screen.add_to_left(entry.row(), judge),
            None => judge.add_to_left(entry.row()),
        }
        if is_last(index) && screen.as_ref().is_none_or(|screen| screen.lets_pass(judge)) {
            judge.offer(entrant, entry.key());
        }
    }
}

/// Judging a cut visits every class. With many, running sums of squares rule out most cuts first.
struct GiniScreen {
    /// Σ (class weight)² on each side, never below the truth.
    left: f64,
    right: f64,
    /// The whole node's Σ (class weight)² / weight.
    baseline: f64,
}

impl GiniScreen {
    #[inline]
    fn new(judge: &Judge, rows: usize) -> Option<Self> {
        let node = &judge.node;
        if judge.formula != Formula::Quadratic || node.class_ends.len() <= 3 || rows <= 2 {
            return None;
        }
        let weight = node.weight(node.whole.mass);
        let rounding = (rows + node.channels()) as f64 * 4.0 * f64::EPSILON * weight * weight;
        let (mut left, mut right) = (rounding, rounding);
        for (&own, &whole) in judge.left.channels.iter().zip(&node.whole.channels) {
            left += node.weight(own).powi(2);
            right += node.weight(whole - own).powi(2);
        }
        Some(Self { left, right, baseline: weight - judge.impurity })
    }

    #[inline]
    fn add_to_left(&mut self, row: usize, Judge { node, left, .. }: &mut Judge) {
        let (class, mass) = (node.class_of(row), node.masses[row]);
        let (moved, before) = (node.weight(mass), left.channels[class]);
        self.left += moved * (2.0 * node.weight(before) + moved);
        self.right -= moved * (2.0 * node.weight(node.whole.channels[class] - before) - moved);
        left.channels[class] += mass;
        left.mass += mass;
    }

    #[inline]
    fn lets_pass(&self, Judge { node, left, floor, .. }: &Judge) -> bool {
        let (left, right) = (node.weight(left.mass), node.weight(node.whole.mass - left.mass));
        self.left * right + self.right * left >= (self.baseline + f64::from(*floor)) * left * right
    }
}
