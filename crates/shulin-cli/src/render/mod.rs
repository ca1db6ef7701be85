//! Results as text for people and as JSON for programs.

mod model;
mod scores;

pub use model::{ColumnReport, columns, forest, forest_json, roles, shape};
pub use scores::{evaluation, out_of_bag, scores_json, tree_scores, trials};
