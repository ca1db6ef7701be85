//! Results of [`shulin`] for people: the HTML [`Report`], a tree as text, rules, DOT, JSON or a diagram, the
//! arithmetic of its growing and pruning, and charts of curves, importance, proximity and effects.
//!
//! ```
//! use shulin::{Algorithm, Forest, Target};
//! use shulin_report::TreeView;
//!
//! # std::env::set_current_dir("../..")?;
//! let table = shulin_io::read_table("data/weather_nominal.csv")?;
//! let tree = Forest::single_tree().algorithm(Algorithm::Id3).fit(&table, Target::column("play"))?;
//! let view = TreeView::new(&tree, 0);
//! assert!(view.rules().contains("IF outlook = overcast THEN play = yes"));
//! let png = view.diagram().to_png()?.bytes;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chart;
mod curves;
mod diagnostics;
mod effects;
mod importance;
mod map;
mod picture;
mod pruning;
mod report;
mod steps;
pub mod summary;
pub mod text;
mod tree;

pub use curves::CurvesView;
pub use effects::effects_chart;
pub use importance::ImportanceView;
pub use map::map_chart;
pub use picture::{Picture, PictureError, Rendered};
pub use pruning::PruningView;
pub use report::{Report, ReportOptions, notebook_summary};
pub use steps::StepsView;
pub use tree::TreeView;
