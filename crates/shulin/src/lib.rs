//! Fast decision trees and random forests with exact splits.
//!
//! Put the data in a [`Table`], grow a [`Forest`], then predict or score:
//!
//! ```
//! use shulin::{Column, Forest, Table, Target};
//!
//! let table = Table::new(vec![
//!     Column::numeric("hours", (0..60).map(f64::from).collect::<Vec<_>>()),
//!     Column::nominal("room", ["north", "south", ""].repeat(20)),
//!     Column::nominal("result", (0..60).map(|hours| if hours < 25 { "fail" } else { "pass" })),
//! ])?;
//! let forest = Forest::builder().trees(100).seed(7).fit(&table, Target::column("result"))?;
//! println!("{}", forest.out_of_bag(&table)?.scores());
//!
//! let new = Table::new(vec![Column::nominal("room", ["south"]), Column::numeric("hours", vec![50.0])])?;
//! assert_eq!(forest.predict(&new)?.class(0), Some("pass"));
//! # Ok::<(), shulin::Error>(())
//! ```
//!
//! This crate touches no files and no terminal; `shulin-io` reads tables and stores models.

mod error;
mod memory;
mod random;
mod runtime;
mod stats;
mod sums;
mod vector;

mod data;
mod options;
mod tree;

mod grow;
mod prune;
mod split;

mod forest;
mod predict;

mod inspect;
mod metrics;

pub use data::{
    Column, EventCodes, Field, Identifier, Kind, LevelOrder, Matrix, NameIndex, Responses, Schema,
    Table, Task, clean_text, find_identifiers, is_missing_marker, read_events,
};
pub use error::{Error, ErrorKind, Result, Warning, WarningKind, count_of, quote_some};
pub use forest::{
    Calibration, Fingerprint, Forest, ForestBuilder, Origin, Pruning, Target, WeightScale,
    beside_shuffled,
};
pub use grow::{Candidate, Group, Information, Step, Stop, Verdict};
pub use inspect::{
    Assessment, Basis, Correlation, Effect, EffectOptions, Explanation, Fill, Importance,
    ImportanceLoss, ImportanceOptions, Map, OutOfBag, Proximity, Scaling, Sketch, Steps, Trial,
    Tuned,
};
pub use memory::Memory;
pub use metrics::{
    Bin, ClassDiagnostics, ClassScores, Cut, Diagnostics, Evaluation, NumberDiagnostics,
    NumberScores, PerClass, RiskGroup, Scores, SurvivalDiagnostics, SurvivalScores, roc_auc,
};
pub use options::{
    Algorithm, ClassWeight, Cost, Criterion, Direction, LogBase, Mtry, Options, Plan, Prune, Size,
    Vote,
};
pub use predict::{
    ClassSets, Coverage, Intervals, Predictions, Reading, Scope, SparseRows, SurvivalPredictions,
    Watch,
};
pub use prune::{Comparison, Measure, Outcome, PruningStep, Subtree};
pub use runtime::{Progress, Runtime, Workers};
pub use stats::{Curve, CurveStep, LogRank, Observation, Test, concordance, log_rank};
pub use tree::{Leaf, Members, NodeReport, Part, Rule, Split, Tree, TreeBuilder};
pub use vector::InstructionSet;
