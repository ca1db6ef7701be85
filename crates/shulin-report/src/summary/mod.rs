//! A model's columns, settings and scores, as text for people and as JSON for programs.

mod columns;
mod model;
mod scores;

pub use columns::Columns;
pub(crate) use model::settings;
pub use model::{forest, forest_json};
pub(crate) use scores::{error_name, headline};
pub use scores::{evaluation, out_of_bag, scores_json, tree_scores, trials};
