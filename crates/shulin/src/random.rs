//! Seeded random streams. Saved models rebuild their samples from these, so the sequence of
//! every function here is part of the model format.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

#[derive(Clone)]
pub(crate) struct Stream(SplitMix64);

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    /// The stream of one tree, which depends on no other tree.
    pub fn for_tree(seed: u64, tree: usize) -> Self {
        let forest_key = Self::new(seed).next_seed();
        Self::new(Self::new(forest_key ^ tree as u64).next_seed())
    }

    #[inline]
    pub fn next_seed(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on `0..bound`, with a bias below `bound / 2^64`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// Uniform on `[0, 1)`.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}
