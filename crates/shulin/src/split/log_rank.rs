//! The log-rank split as a squared-error one, so that the same kernels score a cut in constant time.
//!
//! A row of weight w, with δ events and a cumulative hazard γ in the node, is expected to have w·γ
//! events. Taking that as its weight, and δ/γ as its number, the decrease in squared error is
//! (O − E)² · (1/E_left + 1/E_right): the exact log-rank numerator over a Poisson variance.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::totals::Totals;
use crate::data::Bag;
use crate::stats::cumulative_hazards;
use crate::vector::make_room;

#[derive(Default)]
pub(crate) struct LogRankScores {
    pub scores: Bag,
    pub totals: Totals,
}

impl LogRankScores {
    /// Returns whether the node has any event.
    pub fn measure(&mut self, level: Level, bag: &Bag, node: Range<usize>) -> bool {
        let (labels, weights, len) =
            (&bag.classes[node.clone()], &bag.weights[node.clone()], node.len());
        let Bag { weights: expected, numbers, .. } = &mut self.scores;
        numbers.resize(1, Vec::new());
        make_room(expected, len);
        make_room(&mut numbers[0], len);
        let (expected, ratios) = (&mut expected[..len], &mut numbers[0][..len]);
        cumulative_hazards(labels, weights, expected);
        if expected[len - 1] == 0.0 {
            return false;
        }
        dispatch!(level, _ => for row in 0..len {
            ratios[row] = f64::from(labels[row] as i32 & 1) / (expected[row] + f64::MIN_POSITIVE);
            expected[row] *= weights[row];
        });
        self.totals.measure(level, &self.scores, 0..len);
        true
    }
}
