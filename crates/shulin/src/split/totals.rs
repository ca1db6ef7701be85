//! A node's weight, class weights and means. Sums run in eight lanes on every instruction set, so
//! they round the same way everywhere.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, f64x8, mask64x8, prelude::*, u32x8};

use crate::data::Bag;
use crate::vector::{first_bits, first_lanes, load};

const LANES: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Totals {
    pub rows: usize,
    pub weight: f64,
    /// The classes present, their weights, and where their rows end within the node.
    pub classes: Vec<u32>,
    pub class_weights: Vec<f64>,
    pub class_ends: Vec<usize>,
    pub numbers: Vec<NumberTotals>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NumberTotals {
    /// The mean is `rough_mean + correction`, kept apart so that a large offset costs no precision.
    pub rough_mean: f64,
    pub correction: f64,
    /// The weighted sums of absolute and of squared deviations; zero if the values are all equal.
    pub deviation: f64,
    pub squares: f64,
}

impl NumberTotals {
    pub fn mean(&self) -> f64 {
        self.rough_mean + self.correction
    }
}

impl Totals {
    #[inline]
    pub fn measure(&mut self, level: Level, bag: &Bag, node: Range<usize>) {
        self.rows = node.len();
        if bag.has_times {
            self.numbers.resize(1, NumberTotals::default());
            self.weight = bag.weights[node].iter().sum();
            return;
        }
        dispatch!(level, simd => {
            if !bag.numbers.is_empty() {
                self.measure_numbers(simd, bag, node.start);
            }
            if !bag.classes.is_empty() {
                self.measure_classes(simd, &bag.classes[node.start..], &bag.weights[node.start..]);
            }
        });
    }

    /// Whether no split could lower the impurity. Times without scores do not count.
    #[inline]
    pub fn is_pure(&self) -> bool {
        self.classes.len() <= 1 && self.numbers.iter().all(|number| number.deviation == 0.0)
    }

    #[inline(always)]
    fn measure_classes<S: Simd>(&mut self, simd: S, classes: &[u32], weights: &[f64]) {
        self.classes.clear();
        self.class_weights.clear();
        self.class_ends.clear();
        self.weight = 0.0;
        let zero = f64x8::splat(simd, 0.0);
        let mut at = 0;
        while at < self.rows {
            let (class, mut sum) = (classes[at], zero);
            loop {
                let same = load::<S, u32x8<S>>(simd, classes, at).simd_eq(class).to_bitmask()
                    & first_bits(self.rows - at);
                sum += mask64x8::from_bitmask(simd, same).select(load(simd, weights, at), zero);
                // A branch, so that the next load need not wait for this count.
                if same != first_bits(LANES) {
                    at += same.count_ones() as usize;
                    break;
                }
                at += LANES;
            }
            let weight = sum.reduce_sum();
            self.classes.push(class);
            self.class_weights.push(weight);
            self.class_ends.push(at);
            self.weight += weight;
        }
    }

    #[inline(always)]
    fn measure_numbers<S: Simd>(&mut self, simd: S, bag: &Bag, start: usize) {
        self.numbers.clear();
        let (weights, zero) = (&bag.weights[start..], f64x8::splat(simd, 0.0));
        for values in &bag.numbers {
            let values = &values[start..];
            let (mut weight, mut sum, mut differs) = (zero, zero, mask64x8::splat(simd, false));
            for at in (0..self.rows).step_by(LANES) {
                let present: mask64x8<S> = first_lanes(simd, self.rows - at);
                let row_weights = present.select(load(simd, weights, at), zero);
                let row_values: f64x8<S> = load(simd, values, at);
                weight += row_weights;
                sum += row_weights * row_values;
                differs |= present & row_values.simd_ne(values[0]);
            }
            self.weight = weight.reduce_sum();
            if !differs.any_true() {
                self.numbers
                    .push(NumberTotals { rough_mean: values[0], ..NumberTotals::default() });
                continue;
            }
            let rough_mean = sum.reduce_sum() / self.weight;
            let (mut excess, mut deviation, mut squares) = (zero, zero, zero);
            for at in (0..self.rows).step_by(LANES) {
                let residuals = load::<S, f64x8<S>>(simd, values, at) - rough_mean;
                let present: mask64x8<S> = first_lanes(simd, self.rows - at);
                let weighted =
                    present.select(residuals * load::<S, f64x8<S>>(simd, weights, at), zero);
                excess += weighted;
                deviation += weighted.abs();
                squares += weighted * residuals;
            }
            let excess = excess.reduce_sum();
            let correction = excess / self.weight;
            let squares = (squares.reduce_sum() - excess * correction).max(0.0);
            self.numbers.push(NumberTotals {
                rough_mean,
                correction,
                deviation: deviation.reduce_sum(),
                squares,
            });
        }
    }
}
