//! The subcommands: arguments to options, files to tables, results to output.

mod apply;
mod describe;
mod learning;
mod showing;
mod train;
mod tree;

pub use apply::{evaluate, predict};
pub use describe::{export, show};
pub use train::train;
pub use tree::tree;
