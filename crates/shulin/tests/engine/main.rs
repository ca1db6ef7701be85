//! The engine, through its public interface.

mod categories;
mod common;
mod numbers;
mod options;
mod out_of_bag;
mod prediction;
mod pruning;
mod reference;
mod sampling;
mod weights;
