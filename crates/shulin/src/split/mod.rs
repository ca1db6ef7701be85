//! Finds a node's best split.
//!
//! Glossary:
//! - *key*: a row's code for one feature. A *cut* sends the rows with `key <= cut` left.
//! - *candidate*: one feature's keys for the node's rows. A feature with gaps gives two, with the
//!   gaps below all other keys and above them.
//! - *channel*: one sum that a side of a split carries: a class's weight, or a target's weighted
//!   deviations.
//! - *mass* and *amount*: a row's weight and its part of a channel, as fixed-point integers.
//! - *gain*: the decrease in weight times impurity.
//!
//! Vector kernels ([`pairs`] for small nodes, [`buckets`] for large ones) only compute upper
//! bounds on gains, in single precision. Every cut whose bound reaches the best gain so far is
//! then judged from integer sums, which are the same in any order. So the winner is exact, and does
//! not depend on the kernel or the instruction set.
//!
//! Of equal gains, the feature drawn first wins; then gaps going right; then the lowest cut.

mod association;
mod bounds;
mod bucket_bounds;
mod buckets;
mod candidate;
mod conditional;
mod contributions;
mod cut_count;
mod draws;
mod formula;
mod gain_ratio;
mod histogram;
mod judge;
mod log_rank;
mod medians;
mod nominal;
mod pairing;
mod pairs;
mod problem;
mod random_cut;
mod search;
mod sides;
mod sorted;
mod sparse;
mod survey;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use conditional::Finding;
pub(crate) use gain_ratio::{AVERAGE_SLACK, SLACK};
pub(crate) use judge::Limits;
pub(crate) use log_rank::LogRankScores;
pub(crate) use medians::median_and_deviation;
pub(crate) use pairing::Pairing;
pub(crate) use problem::{Problem, Site};
pub(crate) use search::{Among, Searcher};
pub(crate) use sides::{Boundary, Found, threshold_between};
pub(crate) use survey::{Proposal, Surveyor};
pub(crate) use totals::Totals;
