//! What a forest says about its training data and its features.

mod importance;
mod out_of_bag;
mod single_tree;

pub use out_of_bag::OutOfBag;
pub use single_tree::Steps;
