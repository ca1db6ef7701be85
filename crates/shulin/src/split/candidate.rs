//! One feature's keys for the rows of a node.

use fearless_simd::{Simd, prelude::*};

use super::histogram::Histogram;
use super::judge::Entrant;
use crate::data::GAP;
use crate::vector::{first_lanes, load, store};

/// Which side of every cut a candidate puts the node's missing values on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Gaps {
    /// The node has none, or the feature is nominal and they form a level.
    #[default]
    None,
    Left,
    Right,
}

#[derive(Default)]
pub(super) struct Candidate {
    pub feature: usize,
    pub entrant: Entrant,
    /// Padded for vector reads.
    pub keys: Vec<i32>,
    /// The lowest and highest key.
    pub low: i32,
    pub high: i32,
    pub gaps: Gaps,
    /// For a nominal feature, the codes in the node, in the order that cuts divide: a cut is a
    /// position in this list. Empty for other features.
    pub levels: Vec<u32>,
    /// Set if the levels that the node lacks have a side of their own, not that of missing values.
    pub absent_go_left: Option<bool>,
    /// Whether `keys` is yet to be filled from a sparse column, or turned from a nominal
    /// feature's codes into positions. Only a winner needs that.
    pub lacks_keys: bool,
    /// The threshold of a random cut.
    pub threshold: Option<f64>,
    pub histogram: Histogram,
    /// A key that many rows may have, whose rows are then summed and not sorted.
    pub common: Option<i32>,
}

impl Candidate {
    /// Gives this candidate's gaps the key just above its others, and makes `twin` the same with
    /// the gaps just below. Some keys must be gaps and some not.
    #[inline(always)]
    pub fn place_gaps<S: Simd>(&mut self, simd: S, len: usize, twin: &mut Self) {
        let highest = S::i32s::splat(simd, self.high);
        let mut lowest = highest;
        for at in (0..len).step_by(S::i32s::LEN) {
            let keys: S::i32s = load(simd, &self.keys, at);
            let has_value = keys.simd_ne(GAP as i32) & first_lanes(simd, len - at);
            lowest = lowest.min(has_value.select(keys, highest));
        }
        let lowest = lowest.reduce_min();
        for at in (0..len).step_by(S::i32s::LEN) {
            let keys: S::i32s = load(simd, &self.keys, at);
            store(keys.max(lowest - 1), &mut twin.keys, at);
            store(keys.simd_eq(GAP as i32).select(highest + 1, keys), &mut self.keys, at);
        }
        (twin.low, twin.high, twin.gaps) = (lowest - 1, self.high, Gaps::Left);
        (self.low, self.high, self.gaps) = (lowest, self.high + 1, Gaps::Right);
        twin.entrant.lowest_cut = lowest;
    }
}
