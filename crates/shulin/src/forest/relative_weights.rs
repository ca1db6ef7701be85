//! Weights of which only the ratios matter, as with survey weights.
//!
//! Multiplying every weight by 0.1 rounds each differently, which is enough to break a tie between
//! two splits the other way. So trees are grown on weights in a form that has no trace of the scale.

use serde::{Deserialize, Serialize};

/// What a weight of one in a forest's trees stands for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeightScale {
    /// The weight that is shown for it: in the units that the user gave, or in effective rows for
    /// an algorithm whose limits and tests count those.
    pub shown: f64,
    /// The rows of equal weight that hold as much information.
    pub effective_rows: f64,
}

impl WeightScale {
    /// For weights that are counts of rows already.
    pub const COUNTS: Self = Self { shown: 1.0, effective_rows: 1.0 };
}

/// Whole weights up to this leave room for exact sums of many.
const LARGEST_WHOLE: f64 = (1_u64 << 36) as f64;
/// The search for whole weights ends when the lightest would pass this.
const LARGEST_LIGHTEST: f64 = 65_536.0;
/// A ratio of two weights that were each rounded, times a count, is off by at most 2^-51 of itself.
/// This leaves room for a few more operations by whoever scaled the weights.
const RATIO_ROUNDING: f64 = 1.0 / (1_u64 << 47) as f64;

/// Divides the weights by a unit, which it returns, so that any multiple of them gives the same
/// result. They become the smallest whole numbers in the same ratios if there are such, which keeps
/// a weight of 2 exactly equal to two rows. Otherwise the heaviest becomes 1.
pub(super) fn remove_scale(weights: &mut [f64]) -> f64 {
    let positive = || weights.iter().copied().filter(|&weight| weight > 0.0);
    let Some(lightest) = positive().reduce(f64::min) else { return 1.0 };
    let heaviest = positive().fold(0.0, f64::max);
    let multiple = least_whole_multiple(positive().map(|weight| weight / lightest))
        .filter(|multiple| heaviest / lightest * multiple <= LARGEST_WHOLE);
    for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
        *weight = match multiple {
            Some(multiple) => (*weight / lightest * multiple).round(),
            None => to_forty_bits(*weight / heaviest).max(f64::MIN_POSITIVE),
        };
    }
    multiple.map_or(heaviest, |multiple| lightest / multiple)
}

/// The least whole number by which all the ratios become whole, if it is small.
fn least_whole_multiple(mut ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let is_whole = |value: f64| (value - value.round()).abs() <= value * RATIO_ROUNDING;
    ratios.try_fold(1.0, |so_far, ratio| {
        let multiples = (1..).map(|factor| f64::from(factor) * so_far);
        let mut small = multiples.take_while(|&multiple| multiple <= LARGEST_LIGHTEST);
        small.find(|multiple| is_whole(ratio * multiple))
    })
}

/// Rounds away the last 12 of a float's 52 bits, in which the scale has left its trace.
fn to_forty_bits(value: f64) -> f64 {
    f64::from_bits((value.to_bits() + (1 << 11)) & !((1 << 12) - 1))
}

/// The factor that makes the weights add up to Kish's effective sample size, (Σw)² / Σw². That many
/// rows of equal weight give a mean as precise as these rows do.
pub(super) fn effective_rows_per_weight(weights: &[f64]) -> f64 {
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let shares = weights.iter().map(|weight| weight / heaviest);
    shares.clone().sum::<f64>() / shares.map(|share| share * share).sum::<f64>() / heaviest
}
