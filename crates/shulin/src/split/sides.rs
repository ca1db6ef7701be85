//! Turns the winning cut into a side for each row and a rule for new rows.

use std::borrow::Cow;
use std::sync::LazyLock;

use fearless_simd::{Simd, prelude::*};

use super::candidate::{Candidate, Gaps};
use super::judge::{Best, Judge};
use super::problem::Problem;
use crate::data::{FeatureCodes, GAP};
use crate::options::{Algorithm, Plan};
use crate::tree::{Rule, Split};
use crate::vector::{PADDING, first_lanes, load, make_room};

/// Lent to the splits that list every level.
static FIRST_LEVELS: LazyLock<Vec<u32>> = LazyLock::new(|| (0..256).collect());

/// A node's best split.
#[derive(Clone)]
pub(crate) struct Found {
    pub feature: usize,
    pub boundary: Boundary,
    /// The child that takes missing values.
    pub missing: usize,
    /// How many of the node's rows the searcher has marked as going left, if it has marked them.
    pub left_rows: Option<usize>,
    /// The decrease in weight times impurity, summed over targets, in the bag's units.
    pub gain: f64,
    /// The children's values, if the feature is constrained.
    pub values: Option<[f64; 2]>,
}

#[derive(Clone)]
pub(crate) enum Boundary {
    Rule(Rule<'static>),
    /// The threshold lies between these two values; one may have been drawn.
    Between([f64; 2], Option<f64>),
    /// The same, with the values yet to be fetched from these two rows of the table.
    BetweenRows([u32; 2], Option<f64>),
}

impl Found {
    #[inline]
    pub fn into_split(self, Problem { features, plan, .. }: &Problem) -> Split<'static> {
        let (feature, missing, tidy) = (self.feature, self.missing, plan.tidies_thresholds());
        let rule = match self.boundary {
            Boundary::Rule(rule) => rule,
            Boundary::Between(values, drawn) => {
                Rule::AtMost(threshold_between(values, drawn, tidy))
            }
            Boundary::BetweenRows(rows, drawn) => {
                let values = rows.map(|row| features.value(row as usize, feature));
                Rule::AtMost(threshold_between(values, drawn, tidy))
            }
        };
        Split { feature, rule, missing }
    }
}

/// A threshold with `below <= threshold < above`: the drawn one if it is such, else the midpoint
/// where there is one. Beside an infinity, that leaves every finite value on the finite side.
#[inline]
pub(crate) fn threshold_between([below, above]: [f64; 2], drawn: Option<f64>, tidy: bool) -> f64 {
    if let Some(drawn) = drawn.filter(|drawn| (below..above).contains(drawn)) {
        return drawn + 0.0;
    }
    let middle = if above == f64::INFINITY { f64::MAX } else { below.midpoint(above) };
    let tidied = tidy.then(|| to_fifteen_digits(middle, below.abs().max(above.abs())));
    let fits = |threshold: &f64| (below..above).contains(threshold);
    tidied.filter(fits).or(Some(middle).filter(fits)).unwrap_or(below) + 0.0
}

/// Rounds to fifteen digits of `size`, where the power of ten for that is exact.
fn to_fifteen_digits(value: f64, size: f64) -> f64 {
    let places = 14.0 - libm::log10(size).floor();
    if !(1.0..=22.0).contains(&places) {
        return value;
    }
    let scale = (0..places as u32).fold(1.0, |scale, _| scale * 10.0);
    (value * scale).round() / scale
}

/// Describes a winner that has a child for each level. Missing values in the node get one too.
#[inline(never)]
pub(super) fn list_branches(
    winner: &Candidate,
    coded: &FeatureCodes,
    levels: usize,
    plan: &Plan,
    (best, judge): (Best, &Judge),
) -> Found {
    let level_of = |&code: &u32| coded.values[code as usize] as u32;
    let has_gaps = coded.has_gaps && winner.levels[0] == GAP;
    let listed: Cow<[u32]> = match levels <= plan.most_levels_all_named() {
        true => Cow::Borrowed(&FIRST_LEVELS[..levels]),
        false => winner.levels[usize::from(has_gaps)..].iter().map(level_of).collect(),
    };
    let has_rest = listed.len() < levels;
    let missing = match has_gaps {
        true => listed.len() + usize::from(has_rest),
        false => listed.partition_point(|&level| level < level_of(&(best.cut as u32))),
    };
    Found {
        feature: winner.feature,
        boundary: Boundary::Rule(Rule::EachLevel { listed, has_rest }),
        missing,
        left_rows: None,
        gain: best.gain * judge.gain_unit(),
        values: None,
    }
}

/// Sets a bit in `goes_left` for each row that goes left, and describes the split.
#[inline(always)]
pub(super) fn take_sides<S: Simd>(
    simd: S,
    winner: &Candidate,
    problem: &Problem,
    rows: &[u32],
    (best, judge): (Best, &Judge),
    goes_left: &mut Vec<u16>,
) -> Found {
    let (below, above) = mark_rows(simd, &winner.keys, rows.len(), best.cut, goes_left);
    let (node, coded) = (&judge.node, &problem.codes.features[winner.feature]);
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
        Boundary::Rule(Rule::Levels(list_levels(winner, problem, best.cut, missing).into()))
    } else if problem.plan.algorithm == Algorithm::Conditional {
        Boundary::Rule(Rule::AtMost(coded.values[below as usize]))
    } else if winner.gaps == Gaps::Right && above == winner.high {
        Boundary::Rule(Rule::AtMost(f64::INFINITY))
    } else if !coded.values.is_empty() {
        Boundary::Between([below, above].map(|key| coded.values[key as usize]), winner.threshold)
    } else {
        let (below, above) = (find(simd, &winner.keys, below), find(simd, &winner.keys, above));
        Boundary::BetweenRows([rows[below], rows[above]], winner.threshold)
    };
    let (left_rows, gain) = (Some(node.count(best.left_mass)), best.gain * judge.gain_unit());
    Found { feature: winner.feature, boundary, missing, left_rows, gain, values: best.values }
}

/// The levels of the side that missing values do not go to.
#[inline]
fn list_levels(winner: &Candidate, problem: &Problem, cut: i32, missing: usize) -> Vec<u32> {
    let (left, right) = winner.levels.split_at(cut as usize + 1);
    let values = &problem.codes.features[winner.feature].values;
    let side = |side: usize| [left, right][side].iter().map(|&code| values[code as usize] as u32);
    let levels = problem.schema.features()[winner.feature].width() as u32;
    if winner.absent_go_left == Some(missing == 1)
        && levels as usize <= problem.plan.most_levels_all_named()
    {
        return (0..levels).filter(|&level| side(missing).all(|other| other != level)).collect();
    }
    let mut listed: Vec<u32> = side(1 - missing).collect();
    listed.sort_unstable();
    listed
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
