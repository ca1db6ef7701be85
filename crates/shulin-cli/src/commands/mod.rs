//! The subcommands: arguments to options, files to tables, results to output.

mod apply;
mod describe;
mod train;

pub use apply::{evaluate, predict};
pub use describe::{export, show};
pub use train::train;
