//! How many thresholds C4.5 chose among, which it charges for. Counting them takes no sort.

use super::candidate::Candidate;
use super::judge::Judge;
use crate::data::FeatureCodes;
use crate::vector::{for_each_bit, make_room};

/// C4.5 as published counts no cut between values this close. They may still be cut.
const CLOSE: f64 = 1e-5;
/// In a column that spans less, such values are not close, and every cut counts.
const NARROWEST_SPAN: f64 = 1000.0 * CLOSE;

#[derive(Default)]
pub(super) struct CutCounter {
    /// By key, and all zero between uses: its mass; a bit for it; a bit for each word of those.
    masses: Vec<i64>,
    marks: Vec<u64>,
    marked_words: Vec<u64>,
}

impl CutCounter {
    /// The cuts of a candidate that leave enough weight on both sides; at least one.
    pub fn count(&mut self, candidate: &Candidate, coded: &FeatureCodes, judge: &Judge) -> usize {
        let (Self { masses, marks, marked_words }, values) = (self, &coded.values[..]);
        make_room(masses, values.len());
        make_room(marks, values.len() / 64);
        make_room(marked_words, values.len() / 4096);
        for (&key, mass) in candidate.keys[..judge.node.len].iter().zip(&judge.node.masses) {
            let key = key as usize;
            masses[key] += mass;
            marks[key / 64] |= 1 << (key % 64);
            marked_words[key / 4096] |= 1 << (key / 64 % 64);
        }
        let span = values[values.len() - 1] - values[usize::from(coded.has_gaps)];
        let close = if span >= NARROWEST_SPAN { CLOSE } else { 0.0 };
        let (mut cuts, mut left, mut below) = (0, 0, f64::INFINITY);
        let mut visit = |key: usize| {
            let is_allowed =
                judge.is_large_enough(left) & judge.is_large_enough(judge.node.whole.mass - left);
            cuts += usize::from(is_allowed & (below + close < values[key]));
            (left, below) = (left + std::mem::take(&mut masses[key]), values[key]);
        };
        let groups = candidate.low as usize / 4096..candidate.high as usize / 4096 + 1;
        for (group, words) in groups.clone().zip(&mut marked_words[groups]) {
            for_each_bit(std::mem::take(words), |word| {
                let word = 64 * group + word;
                for_each_bit(std::mem::take(&mut marks[word]), |bit| visit(64 * word + bit));
            });
        }
        cuts.max(1)
    }
}
