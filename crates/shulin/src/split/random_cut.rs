//! Extremely randomised trees: one threshold per feature, uniform over its range in the node.

use super::candidate::{Candidate, Gaps};
use crate::data::FeatureCodes;
use crate::random::Stream;

/// A threshold and the cut that it makes. `None` if the node has one value beside its gaps, so
/// that only gaps can be split from values.
#[inline]
pub(super) fn draw(
    candidate: &Candidate,
    coded: &FeatureCodes,
    stream: &mut Stream,
) -> Option<(f64, i32)> {
    let (low, high) = (candidate.low, candidate.high - i32::from(candidate.gaps == Gaps::Right));
    if low == high {
        return None;
    }
    let share = stream.fraction();
    let between = |from: f64, to: f64| from * (1.0 - share) + to * share;
    if let Some(spacing) = &coded.spacing {
        let threshold = between(spacing.value(low), spacing.value(high));
        return Some((threshold, spacing.code(threshold).clamp(low, high - 1)));
    }
    let values = &coded.values[low as usize..=high as usize];
    let (lowest, highest) = (values[0], values[values.len() - 1]);
    // An infinite end would leave nothing to draw from, so the nearest finite value stands in.
    let from = if lowest.is_finite() { lowest } else { values[1].min(f64::MAX) };
    let threshold = between(
        from,
        if highest.is_finite() { highest } else { values[values.len() - 2].max(f64::MIN) },
    );
    let threshold = if (lowest..highest).contains(&threshold) { threshold } else { lowest };
    Some((threshold, low + values.partition_point(|&value| value <= threshold) as i32 - 1))
}
