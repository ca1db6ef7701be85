//! The engine, through its public interface.

mod categories;
mod common;
mod conditional;
mod explanations;
mod importance;
mod imputation;
mod multiway;
mod numbers;
mod options;
mod out_of_bag;
mod plain_multiway;
mod prediction;
mod proximity;
mod pruning;
mod reference;
mod sampling;
mod steps;
mod survival;
mod uncertainty;
mod unchanged;
mod weights;
