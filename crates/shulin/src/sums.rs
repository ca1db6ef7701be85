//! Sums by key, handed back in order of key without a sort.

use std::ops::{AddAssign, Range};

use crate::vector::{for_each_bit, make_room};

/// Everything is zero between uses.
#[derive(Default)]
pub(crate) struct OrderedSums<T> {
    sums: Vec<T>,
    /// A bit for each key in use, and a bit for each word of those.
    marks: Vec<u64>,
    marked_words: Vec<u64>,
    keys: Range<usize>,
    /// Whether so many keys will be used that looking at all beats marking them.
    is_dense: bool,
}

impl<T: Copy + Default + PartialEq + AddAssign> OrderedSums<T> {
    /// Starts on about `additions` amounts, none of them zero, with keys in this range.
    pub fn begin(&mut self, keys: Range<usize>, additions: usize) {
        make_room(&mut self.sums, keys.end);
        make_room(&mut self.marks, keys.end / 64);
        make_room(&mut self.marked_words, keys.end / 4096);
        (self.is_dense, self.keys) = (keys.len() <= 2 * additions, keys);
    }

    #[inline]
    pub fn add(&mut self, amounts: impl Iterator<Item = (usize, T)>) {
        let (sums, marks, words) =
            (&mut self.sums[..], &mut self.marks[..], &mut self.marked_words[..]);
        if self.is_dense {
            return amounts.for_each(|(key, amount)| sums[key] += amount);
        }
        for (key, amount) in amounts {
            sums[key] += amount;
            marks[key / 64] |= 1 << (key % 64);
            words[key / 4096] |= 1 << (key / 64 % 64);
        }
    }

    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(usize, T)) {
        let Self { sums, marks, marked_words, keys, is_dense } = self;
        let mut take = |word: usize, bits: u64, sums: &mut [T]| {
            for_each_bit(bits, |bit| visit(word + bit, std::mem::take(&mut sums[word + bit])));
        };
        if *is_dense {
            for first in keys.clone().step_by(64) {
                let run = sums[first..keys.end.min(first + 64)].iter();
                take(
                    first,
                    run.rfold(0, |bits, sum| bits << 1 | u64::from(*sum != T::default())),
                    sums,
                );
            }
            return;
        }
        let groups = keys.start / 4096..keys.end / 4096 + 1;
        for (group, words) in groups.clone().zip(&mut marked_words[groups]) {
            for_each_bit(std::mem::take(words), |word| {
                let word = 64 * group + word;
                take(64 * word, std::mem::take(&mut marks[word]), sums);
            });
        }
    }
}
