//! What a search is given: the table, and one node of it.

use std::ops::Range;

use fearless_simd::Level;

use super::judge::Limits;
use super::totals::Totals;
use crate::data::{Bag, Codes, Features, Response, Schema, Truth};
use crate::options::Plan;
use crate::runtime::Progress;

/// What every tree of a forest is grown from.
pub(crate) struct Problem<'p> {
    pub schema: &'p Schema,
    pub plan: &'p Plan,
    pub features: &'p Features<'p>,
    pub codes: &'p Codes,
    pub truth: &'p Truth,
    pub response: &'p Response,
    /// Each row's weight when it is drawn once, if a test must allow for those being unequal.
    pub relative_weights: Option<&'p [f64]>,
    /// What a weight of one is shown as, and the effective rows that it stands for.
    pub shown_weight: f64,
    pub effective_rows: f64,
    /// How many threads grow trees at once, each with its own claims on memory.
    pub threads: usize,
    pub level: Level,
    pub progress: &'p Progress,
}

impl Problem<'_> {
    /// The sample size of a test on these rows: their weight if that counts rows, and otherwise
    /// Kish's (Σw)² / Σw². A row that was drawn twice is two rows in both sums.
    pub fn sample_size(&self, bag: &Bag, site: &Site) -> f64 {
        let total = site.totals.weight;
        self.relative_weights.map_or(total, |weights| {
            let rows = bag.row_ids(site.rows.clone()).iter().zip(&bag.weights[site.rows.clone()]);
            total / rows.map(|(&row, drawn)| drawn / total * weights[row as usize]).sum::<f64>()
        })
    }
}

/// A node whose split is sought. It must be impure.
#[derive(Clone)]
pub(crate) struct Site<'s> {
    pub rows: Range<usize>,
    pub totals: &'s Totals,
    pub limits: Limits,
    /// Weights and numbers, from position 0, to search by in place of the rows' own.
    pub scores: Option<&'s Bag>,
}
