//! The training rows in each leaf, from which neighbour weights follow.

use std::ops::Range;

/// The low bits of an entry hold its count less one. A larger count takes several entries.
const COUNT_BITS: u32 = 3;
const MOST_PER_ENTRY: u32 = 1 << COUNT_BITS;

/// For each leaf, in pre-order: positions in the [`Responses`](crate::Responses), ascending, and
/// how often each was drawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members {
    entries: Vec<u32>,
    ends: Vec<u32>,
}

impl Members {
    /// Room for this many members and leaves.
    pub fn with_capacity(members: usize, leaves: usize) -> Self {
        Self { entries: Vec::with_capacity(members), ends: Vec::with_capacity(leaves) }
    }

    /// Adds the next leaf: positions below 2^29, in any order, with counts of 1 or more.
    #[inline]
    pub fn push_leaf(&mut self, members: impl Iterator<Item = (u32, u32)>) {
        let start = self.entries.len();
        for (position, mut count) in members {
            while count > MOST_PER_ENTRY {
                self.entries.push(position << COUNT_BITS | (MOST_PER_ENTRY - 1));
                count -= MOST_PER_ENTRY;
            }
            self.entries.push(position << COUNT_BITS | (count.max(1) - 1));
        }
        if !self.entries[start..].is_sorted() {
            self.entries[start..].sort_unstable();
        }
        self.ends.push(self.entries.len() as u32);
    }

    /// The members of some neighbouring leaves. One with a count above 8 comes in parts.
    #[inline]
    pub fn of(
        &self,
        leaves: Range<usize>,
    ) -> impl ExactSizeIterator<Item = (u32, u32)> + Clone + '_ {
        let end_of =
            |leaves: usize| leaves.checked_sub(1).map_or(0, |last| self.ends[last] as usize);
        let entries = self.entries[end_of(leaves.start)..end_of(leaves.end)].iter();
        entries.map(|entry| (entry >> COUNT_BITS, entry % MOST_PER_ENTRY + 1))
    }

    /// How many members all leaves have together.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn leaves(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn fit(&self, leaves: usize, responses: usize) -> bool {
        self.leaves() == leaves
            && self.ends[0] > 0
            && self.ends.is_sorted_by(|a, b| a < b)
            && self.of(0..leaves).all(|(position, _)| (position as usize) < responses)
    }

    /// Gives back the room that was not needed.
    #[must_use]
    pub fn shrink(mut self) -> Self {
        self.entries.shrink_to_fit();
        self.ends.shrink_to_fit();
        self
    }
}
