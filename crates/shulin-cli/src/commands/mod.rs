//! The subcommands: arguments to options, files to tables, results to output.

mod apply;
mod curves;
mod describe;
mod explain;
mod importance;
mod impute;
mod input;
mod learning;
mod manual;
mod predict;
mod proximity;
mod report;
mod schema;
mod showing;
mod train;
mod tree;

pub use apply::{evaluate, neighbours};
pub use curves::curves;
pub use describe::{export, show};
pub use explain::{effects, explain};
pub use importance::importance;
pub use impute::impute;
pub use manual::{completions, man};
pub use predict::predict;
pub use proximity::proximity;
pub use report::report;
pub use schema::schema;
pub use train::train;
pub use tree::tree;
