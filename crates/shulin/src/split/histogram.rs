//! Exact sums of a node's rows over ranges of keys.
//!
//! A row is added with a single store, since stores are what limits the speed here.

use std::ops::RangeInclusive;

use fearless_simd::{Simd, i64x2, prelude::*};

use super::contributions::{Contributions, Sums};
use crate::vector::{PADDING, first_bits, load, load_halves, make_room, store};

/// A node's contributions, arranged for adding to histograms. Rows past the end add nothing.
#[derive(Default)]
pub(super) struct Addends {
    /// Which row of cells each row of the node adds to: for classes one list, and for numbers one
    /// per channel, which sets negative amounts apart.
    cell_rows: Vec<Vec<i32>>,
    /// Per numeric channel, each row's mass and amount, side by side.
    pairs: Vec<Vec<i64>>,
}

impl Addends {
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, node: &Contributions) {
        self.cell_rows.resize(node.amounts.len().max(1), Vec::new());
        self.cell_rows.iter_mut().for_each(|cell_rows| make_room(cell_rows, node.len));
        for class in 0..node.class_ends.len() {
            for at in node.channel(class).0.step_by(S::i32s::LEN) {
                store(S::i32s::splat(simd, class as i32), &mut self.cell_rows[0], at);
            }
        }
        if node.has_classes() {
            store(S::i32s::splat(simd, 0), &mut self.cell_rows[0], node.len);
        }
        self.pairs.resize(node.amounts.len(), Vec::new());
        for ((pairs, cell_rows), amounts) in
            self.pairs.iter_mut().zip(&mut self.cell_rows).zip(&node.amounts)
        {
            make_room(pairs, 2 * (node.len + PADDING));
            for at in (0..node.len).step_by(S::i32s::LEN) {
                store(load_halves(simd, amounts, at).1 >> 31 & 1, cell_rows, at);
                for at in [at, at + S::i64s::LEN] {
                    let (first, second) = load::<S, S::i64s>(simd, &node.masses, at)
                        .interleave(load::<S, S::i64s>(simd, amounts, at));
                    store(first, pairs, 2 * at);
                    store(second, pairs, 2 * at + S::i64s::LEN);
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Histogram {
    pub low: i32,
    /// A bucket spans `2^shift` keys.
    pub shift: u32,
    /// A multiple of the widest vector.
    pub buckets: usize,
    /// Rows of `buckets` cells. A class has one row, whose cells are masses. A numeric channel has
    /// two, for positive and negative amounts, whose cells are a mass and an amount.
    pub cells: Vec<i64>,
    /// An upper bound on the gain of each bucket's cuts, and the largest of them.
    pub bounds: Vec<f32>,
    pub top_bound: f32,
    /// Per channel, scratch for running sums.
    pub carries: Vec<i32>,
}

impl Histogram {
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        keys: &[i32],
        range: RangeInclusive<i32>,
        most_buckets: usize,
        addends: &Addends,
        node: &Contributions,
    ) {
        let (low, span) = (*range.start(), range.end() - range.start());
        self.low = low;
        self.shift = (32 - span.leading_zeros()).saturating_sub(most_buckets.ilog2());
        self.buckets = ((span >> self.shift) as usize + 1).next_multiple_of(PADDING);
        let (shift, buckets) = (self.shift, self.buckets);
        let per_channel = buckets * if node.has_classes() { 1 } else { 4 };
        self.cells.clear();
        self.cells.resize(per_channel * node.channels(), 0);
        make_room(&mut self.bounds, buckets);

        let mut places = [0; BLOCK];
        for (channel, cell_rows) in addends.cell_rows.iter().enumerate() {
            for first in (0..node.len).step_by(BLOCK) {
                let rows = (node.len - first).min(BLOCK).next_multiple_of(UNROLLED);
                for at in (0..rows).step_by(S::i32s::LEN) {
                    // Keys past the end are arbitrary, so they are brought into range.
                    let offsets = (load::<S, S::i32s>(simd, keys, first + at) - low)
                        .bitcast::<S::u32s>()
                        .min(span as u32);
                    let starts = load::<S, S::i32s>(simd, cell_rows, first + at) * buckets as i32;
                    store((offsets >> shift) + starts.bitcast::<S::u32s>(), &mut places, at);
                }
                let places = places[..rows].as_chunks::<UNROLLED>().0;
                if node.has_classes() {
                    let cells = self.cells.as_mut_slice();
                    for (places, masses) in
                        places.iter().zip(node.masses[first..].as_chunks::<UNROLLED>().0)
                    {
                        for (&place, mass) in places.iter().zip(masses) {
                            cells[place as usize] += mass;
                        }
                    }
                    continue;
                }
                let cells = self.cells[channel * per_channel..].as_chunks_mut::<2>().0;
                let pairs = addends.pairs[channel][2 * first..].as_chunks::<2>().0;
                for (places, pairs) in places.iter().zip(pairs.as_chunks::<UNROLLED>().0) {
                    for (&place, pair) in places.iter().zip(pairs) {
                        let cell = &mut cells[place as usize];
                        (i64x2::load_array_ref(simd, cell) + i64x2::load_array_ref(simd, pair))
                            .store_array(cell);
                    }
                }
            }
        }
    }

    /// Adds the buckets `first..end` to `sums`.
    #[inline(always)]
    pub fn add_buckets<S: Simd>(
        &self,
        simd: S,
        first: usize,
        end: usize,
        node: &Contributions,
        sums: &mut Sums,
    ) {
        let odd_lanes = S::mask64s::from_bitmask(simd, 0xaa);
        for (channel, sum) in sums.channels.iter_mut().enumerate() {
            if node.has_classes() {
                let mass =
                    sum_cells(simd, &self.cells[channel * self.buckets..], first, end).reduce_sum();
                (*sum, sums.mass) = (*sum + mass, sums.mass + mass);
                continue;
            }
            let (positive, negative) =
                self.cells[4 * channel * self.buckets..].split_at(2 * self.buckets);
            let pairs = sum_cells(simd, positive, 2 * first, 2 * end)
                + sum_cells(simd, negative, 2 * first, 2 * end);
            *sum += odd_lanes.select(pairs, S::i64s::splat(simd, 0)).reduce_sum();
            if channel == 0 {
                sums.mass += odd_lanes.select(S::i64s::splat(simd, 0), pairs).reduce_sum();
            }
        }
    }

    #[inline(always)]
    pub fn bucket_of(&self, key: i32) -> usize {
        ((key - self.low) >> self.shift) as usize
    }

    pub fn last_key(&self, bucket: usize) -> i32 {
        self.low + (((bucket + 1) << self.shift) - 1) as i32
    }
}

/// Rows whose places are worked out together, and rows added without a loop's test between them.
const BLOCK: usize = 512;
const UNROLLED: usize = 4;

#[inline(always)]
fn sum_cells<S: Simd>(simd: S, cells: &[i64], first: usize, end: usize) -> S::i64s {
    let (lanes, zero) = (S::i64s::LEN, S::i64s::splat(simd, 0));
    let mut sum = zero;
    for at in (first / lanes * lanes..end).step_by(lanes) {
        let wanted = first_bits(end - at) & !first_bits(first.saturating_sub(at));
        sum += S::mask64s::from_bitmask(simd, wanted).select(load(simd, cells, at), zero);
    }
    sum
}

/// The masses' low and high halves, and the amounts' high halves, of a vector of numeric cells.
#[inline(always)]
pub(super) fn load_pairs<S: Simd>(simd: S, cells: &[i64], at: usize) -> [S::i32s; 3] {
    let (first_low, first_high) = load_halves(simd, cells, 2 * at);
    let (second_low, second_high) = load_halves(simd, cells, 2 * at + S::i32s::LEN);
    let (masses, amounts) = first_high.deinterleave(second_high);
    [first_low.unzip_low(second_low), masses, amounts]
}
