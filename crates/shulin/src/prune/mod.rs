//! Pruning, as functions from a tree to a smaller one.

mod collapse;
mod weakest_link;

pub use weakest_link::PruningStep;
pub(crate) use weakest_link::{path, prune_by_cost};
