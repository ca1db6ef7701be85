//! The subcommands: arguments to options, files to tables, results to output.

mod apply;
mod curves;
mod describe;
mod input;
mod learning;
mod showing;
mod train;
mod tree;

pub use apply::{evaluate, neighbours, predict};
pub use curves::curves;
pub use describe::{export, show};
pub use train::train;
pub use tree::tree;
