//! Turns the winning cut into a side for each row and a rule for new rows.

use fearless_simd::{Simd, prelude::*};

use super::candidate::{Candidate, Gaps};
use super::judge::{Best, Judge};
use crate::data::{FeatureCodes, GAP};
use crate::vector::{PADDING, first_lanes, load, make_room};

/// A node's best split.
pub(crate) struct Found {
    pub feature: usize,
    pub boundary: Boundary,
    /// The child that takes missing values.
    pub missing: usize,
    pub left_rows: usize,
    /// The decrease in weight times impurity, summed over targets, in the bag's units.
    pub gain: f64,
    /// The children's values, if the feature is constrained.
    pub values: Option<[f64; 2]>,
}

pub(crate) enum Boundary {
    Threshold(f64),
    /// The threshold lies between the values of these two rows of the table; one may have been drawn.
    BetweenRows([u32; 2], Option<f64>),
    /// As in [`Rule::Levels`](crate::Rule::Levels).
    Levels(Vec<u32>),
}

/// A threshold with `below <= threshold < above`: the drawn one if it is such, else the midpoint
/// where there is one. Beside an infinity, that leaves every finite value on the finite side.
#[inline]
pub(crate) fn threshold_between(below: f64, above: f64, drawn: Option<f64>) -> f64 {
    if let Some(drawn) = drawn.filter(|drawn| (below..above).contains(drawn)) {
        return drawn + 0.0;
    }
    let middle = if above == f64::INFINITY { f64::MAX } else { below.midpoint(above) };
    if middle < above { middle + 0.0 } else { below + 0.0 }
}

/// Sets a bit in `goes_left` for each row that goes left, and describes the split.
#[inline(always)]
pub(super) fn take_sides<S: Simd>(
    simd: S,
    winner: &Candidate,
    coded: &FeatureCodes,
    rows: &[u32],
    (best, judge): (Best, &Judge),
    goes_left: &mut Vec<u16>,
) -> Found {
    let (below, above) = mark_rows(simd, &winner.keys, rows.len(), best.cut, goes_left);
    let node = &judge.node;
    let gap_level = winner.levels.iter().position(|&code| coded.has_gaps && code == GAP);
    let missing = match (winner.gaps, gap_level) {
        (Gaps::Left, _) => 0,
        (Gaps::Right, _) => 1,
        (_, Some(position)) => usize::from(position as i32 > best.cut),
        // With none to learn from, they follow the weight.
        (_, None) => usize::from(
            node.weight(best.left_mass) <= node.weight(node.whole.mass - best.left_mass),
        ),
    };
    let boundary = if !winner.levels.is_empty() {
        let (left, right) = winner.levels.split_at(best.cut as usize + 1);
        let mut listed: Vec<u32> =
            [right, left][missing].iter().map(|&code| coded.values[code as usize] as u32).collect();
        listed.sort_unstable();
        Boundary::Levels(listed)
    } else if winner.gaps == Gaps::Right && above == winner.high {
        Boundary::Threshold(f64::INFINITY)
    } else if !coded.values.is_empty() {
        Boundary::Threshold(threshold_between(
            coded.values[below as usize],
            coded.values[above as usize],
            winner.threshold,
        ))
    } else {
        let (below, above) = (find(simd, &winner.keys, below), find(simd, &winner.keys, above));
        Boundary::BetweenRows([rows[below], rows[above]], winner.threshold)
    };
    let (left_rows, gain) = (node.count(best.left_mass), best.gain * judge.gain_unit());
    Found { feature: winner.feature, boundary, missing, left_rows, gain, values: best.values }
}

/// Returns the nearest keys on either side of the cut.
#[inline(always)]
fn mark_rows<S: Simd>(
    simd: S,
    keys: &[i32],
    len: usize,
    cut: i32,
    goes_left: &mut Vec<u16>,
) -> (i32, i32) {
    make_room(goes_left, len / PADDING);
    let (mut below, mut above) = (S::i32s::splat(simd, 0), S::i32s::splat(simd, i32::MAX));
    for (word, first) in goes_left.iter_mut().zip((0..len).step_by(PADDING)) {
        *word = 0;
        for offset in (0..PADDING).step_by(S::i32s::LEN) {
            let keys: S::i32s = load(simd, keys, first + offset);
            let present: S::mask32s = first_lanes(simd, len.saturating_sub(first + offset));
            let is_left = keys.simd_le(cut);
            below = (is_left & present).select(below.max(keys), below);
            above = (!is_left & present).select(above.min(keys), above);
            *word |= (is_left.to_bitmask() as u16) << offset;
        }
    }
    (below.reduce_max(), above.reduce_min())
}

/// The first position of a key that is known to be there.
#[inline(always)]
fn find<S: Simd>(simd: S, keys: &[i32], key: i32) -> usize {
    let mut at = 0;
    loop {
        match load::<S, S::i32s>(simd, keys, at).simd_eq(key).to_bitmask() {
            0 => at += S::i32s::LEN,
            lanes => return at + lanes.trailing_zeros() as usize,
        }
    }
}
