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
    pub level: Level,
    pub progress: &'p Progress,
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
