//! Extremely randomised trees: one threshold per feature, uniform over its range in the node.

use fearless_simd::Simd;

use super::candidate::{Candidate, Gaps};
use super::judge::{Formula, Judge};
use crate::random::Stream;

/// A threshold and the cut that it makes, given the value of each code. `None` if the node has
/// one value beside its gaps, so that only gaps can be split from values.
pub(super) fn draw(
    candidate: &Candidate,
    values: &[f64],
    stream: &mut Stream,
) -> Option<(f64, i32)> {
    let high = candidate.high - i32::from(candidate.gaps == Gaps::Right);
    let values = &values[candidate.low as usize..=high as usize];
    let &[lowest, .., highest] = values else { return None };
    // An infinite end would leave nothing to draw from, so the nearest finite value stands in.
    let from = if lowest.is_finite() { lowest } else { values[1].min(f64::MAX) };
    let to = if highest.is_finite() { highest } else { values[values.len() - 2].max(f64::MIN) };
    let share = stream.fraction();
    let threshold = from * (1.0 - share) + to * share;
    let threshold = if (lowest..highest).contains(&threshold) { threshold } else { lowest };
    Some((
        threshold,
        candidate.low + values.partition_point(|&value| value <= threshold) as i32 - 1,
    ))
}

#[inline(always)]
pub(super) fn offer<S: Simd>(simd: S, candidate: &Candidate, cut: i32, judge: &mut Judge) {
    if judge.formula == Formula::Absolute {
        judge.clear_left();
        (0..judge.node.len)
            .filter(|&row| candidate.keys[row] <= cut)
            .for_each(|row| judge.add_to_left(row));
    } else {
        judge.node.sum_left(simd, &candidate.keys, cut, &mut judge.left);
    }
    judge.offer(candidate.entrant, cut);
}
