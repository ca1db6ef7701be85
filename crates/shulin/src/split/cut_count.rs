//! How many thresholds C4.5 chose among, which it charges for. Counting them takes no sort.

use super::candidate::Candidate;
use super::judge::Judge;
use crate::data::FeatureCodes;
use crate::sums::OrderedSums;

/// C4.5 as published counts no cut between values this close. They may still be cut.
const CLOSE: f64 = 1e-5;
/// In a column that spans less, such values are not close, and every cut counts.
const NARROWEST_SPAN: f64 = 1000.0 * CLOSE;

#[derive(Default)]
pub(super) struct CutCounter(OrderedSums<i64>);

impl CutCounter {
    /// The cuts of a candidate that leave enough weight on both sides; at least one.
    pub fn count(&mut self, candidate: &Candidate, coded: &FeatureCodes, judge: &Judge) -> usize {
        let (keys, values) = (&candidate.keys[..judge.node.len], &coded.values[..]);
        self.0.begin(candidate.low as usize..candidate.high as usize + 1, keys.len());
        self.0.add(keys.iter().zip(&judge.node.masses).map(|(&key, &mass)| (key as usize, mass)));
        let span = values[values.len() - 1] - values[usize::from(coded.has_gaps)];
        let close = if span >= NARROWEST_SPAN { CLOSE } else { 0.0 };
        let (mut cuts, mut left, mut below) = (0, 0, f64::INFINITY);
        self.0.drain(|key, mass| {
            let is_allowed =
                judge.is_large_enough(left) & judge.is_large_enough(judge.node.whole.mass - left);
            cuts += usize::from(is_allowed & (below + close < values[key]));
            (left, below) = (left + mass, values[key]);
        });
        cuts.max(1)
    }
}
