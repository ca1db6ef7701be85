//! Scores for numbers.

use serde::Serialize;

use super::Case;
use crate::vector::scale_to_bits;

/// Scores for numbers. They are NaN if no row was scored.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NumberScores {
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// One less the squared error's share of the target's variance; `None` if that is zero.
    pub r2: Option<f64>,
}

impl NumberScores {
    pub(super) fn new<'p>(cases: impl Iterator<Item = Case<'p>> + Clone) -> Self {
        // In these units, squares neither overflow nor vanish.
        let largest = cases
            .clone()
            .fold(0.0, |largest, case| case.truth.abs().max(case.prediction[0].abs()).max(largest));
        let scale = scale_to_bits(largest, 0);
        let total: f64 = cases.clone().map(|case| case.weight).sum();
        let mean_of = |term: &dyn Fn(f64, f64) -> f64| {
            cases
                .clone()
                .map(|case| case.weight * term(case.truth * scale, case.prediction[0] * scale))
                .sum::<f64>()
                / total
        };
        let first = cases.clone().next().map_or(0.0, |case| case.truth * scale);
        let offset = mean_of(&|truth, _| truth - first);
        let variance = mean_of(&|truth, _| (truth - first - offset).powi(2));
        let squared_error = mean_of(&|truth, prediction| (truth - prediction).powi(2));
        Self {
            rmse: squared_error.sqrt() / scale,
            mae: mean_of(&|truth, prediction| (truth - prediction).abs()) / scale,
            r2: (variance > 0.0).then(|| 1.0 - squared_error / variance),
        }
    }
}
