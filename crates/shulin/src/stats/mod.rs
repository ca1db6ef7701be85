//! Statistics that know nothing of trees.

mod chi_squared;
mod concordance;
mod curve;
mod log_rank;

pub use chi_squared::Test;
pub use concordance::concordance;
pub use curve::{Curve, CurveStep, Observation};
pub use log_rank::{LogRank, log_rank};
pub(crate) use log_rank::{cumulative_hazards, time_labels};
