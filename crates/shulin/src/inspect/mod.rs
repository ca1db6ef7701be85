//! What a forest says about its training data and its features.

mod importance;
mod out_of_bag;

pub use out_of_bag::OutOfBag;
