//! Each row's weight and response as fixed-point integers, scaled afresh for every node.
//!
//! A node's masses add up to between 2^61 and 2^62, and its amounts, without their signs, to less
//! than 2^62. The top halves of such numbers are the *coarse* values that the kernels work with,
//! and gains are in units to match. Whole-number weights are held exactly.
//!
//! The lowest bits of a mass count its row, so that one addition yields weight and row count.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*};

use super::totals::Totals;
use crate::data::Bag;
use crate::vector::{first_lanes, load, make_room, power_of_two, scale_to_bits, store};

const TOTAL_BITS: u32 = 62;
/// The widest integers that can be read off a float's mantissa.
const MANTISSA_BITS: u32 = 51;
const ROUNDER: f64 = 1.5 * power_of_two(52);
pub(super) const TO_COARSE: f64 = power_of_two(-32);

/// What some of a node's rows add up to.
#[derive(Clone, Default)]
pub(super) struct Sums {
    pub mass: i64,
    /// For classes, these are masses too.
    pub channels: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Contributions {
    pub len: usize,
    /// Padded with zeros to a whole vector, like `amounts`.
    pub masses: Vec<i64>,
    /// Per numeric channel; empty for classes.
    pub amounts: Vec<Vec<i64>>,
    /// Where each class's rows end; empty for numbers.
    pub class_ends: Vec<usize>,
    pub whole: Sums,
    /// For the conditional cut of classes, one over the variance of each.
    pub precisions: Vec<f64>,
    /// The bits of a mass that count rows.
    pub count_mask: i64,
    pub lightest_mass: i64,
    /// Whether the coarse masses lose nothing but the counts.
    pub coarse_is_exact: bool,
    /// The weight of one coarse unit of mass, and the weighted value of one of amount.
    pub weight_unit: f64,
    pub amount_unit: f64,
}

impl Sums {
    #[inline]
    pub fn clear(&mut self, channels: usize) {
        self.mass = 0;
        self.channels.clear();
        self.channels.resize(channels, 0);
    }
}

impl Contributions {
    /// `centred` amounts are deviations from the mean; others are the values themselves.
    #[inline(always)]
    pub fn prepare<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        start: usize,
        totals: &Totals,
        centred: bool,
    ) {
        let len = totals.rows;
        self.len = len;
        self.class_ends.clear();
        self.whole.channels.clear();
        make_room(&mut self.masses, len);
        let count_bits = usize::BITS - len.leading_zeros();
        let weight_bits = MANTISSA_BITS.min(TOTAL_BITS - count_bits);
        let (scale, shift) = (scale_to_bits(totals.weight, weight_bits), TOTAL_BITS - weight_bits);
        self.count_mask = (1 << shift) - 1;
        self.weight_unit = power_of_two(32 - shift as i32) / scale;
        (self.coarse_is_exact, self.lightest_mass) = (true, i64::MAX);

        let weights = &bag.weights[start..];
        if totals.numbers.is_empty() {
            let mut first = 0;
            for &end in &totals.class_ends {
                let mass = self.write_masses(simd, weights, first..end, scale, shift);
                self.whole.channels.push(mass);
                self.class_ends.push(end);
                first = end;
            }
            self.whole.mass = self.whole.channels.iter().sum();
        } else {
            self.whole.mass = self.write_masses(simd, weights, 0..len, scale, shift);
            self.write_amounts(simd, bag, start, totals, centred);
        }
        for values in self.amounts.iter_mut().chain([&mut self.masses]) {
            store(S::i64s::splat(simd, 0), values, len);
            store(S::i64s::splat(simd, 0), values, len + S::i64s::LEN);
        }
    }

    #[inline(always)]
    fn write_masses<S: Simd>(
        &mut self,
        simd: S,
        weights: &[f64],
        rows: Range<usize>,
        scale: f64,
        shift: u32,
    ) -> i64 {
        let zero = S::i64s::splat(simd, 0);
        let heaviest = S::f64s::splat(simd, power_of_two(MANTISSA_BITS as i32) - 1.0);
        let (mut sum, mut all_bits, mut lightest) = (zero, zero, heaviest);
        for at in rows.clone().step_by(S::f64s::LEN) {
            // No row may vanish, however light it is.
            let scaled = (load::<S, S::f64s>(simd, weights, at) * scale).max(1.0);
            let present: S::mask64s = first_lanes(simd, rows.end - at);
            let masses = present.select(round::<S>(scaled) << shift | 1, zero);
            store(masses, &mut self.masses, at);
            sum += masses;
            all_bits |= masses;
            lightest = lightest.min(present.select(scaled, heaviest));
        }
        self.lightest_mass = self.lightest_mass.min((lightest.reduce_min() as i64) << shift);
        self.coarse_is_exact &= (all_bits & 0xffff_fffe).simd_eq(0).all_true();
        sum.reduce_sum()
    }

    #[inline(always)]
    fn write_amounts<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        start: usize,
        totals: &Totals,
        centred: bool,
    ) {
        const SHIFT: u32 = TOTAL_BITS - MANTISSA_BITS;
        let mut largest = 0.0_f64;
        for number in &totals.numbers {
            let uncentred = number.mean() * totals.weight;
            largest = largest.max(if centred {
                number.deviation + number.correction.abs() * totals.weight
            } else {
                uncentred
            });
        }
        let scale = scale_to_bits(largest, MANTISSA_BITS - 1);
        self.amount_unit = power_of_two(32 - SHIFT as i32) / scale;
        self.amounts.resize_with(totals.numbers.len(), Vec::new);
        let zero = S::i64s::splat(simd, 0);
        for ((amounts, values), number) in
            self.amounts.iter_mut().zip(&bag.numbers).zip(&totals.numbers)
        {
            make_room(amounts, self.len);
            let (centre, correction) =
                if centred { (number.rough_mean, number.correction) } else { (0.0, 0.0) };
            let mut sum = zero;
            for at in (0..self.len).step_by(S::f64s::LEN) {
                let residuals = load::<S, S::f64s>(simd, values, start + at) - centre - correction;
                let scaled = residuals * load::<S, S::f64s>(simd, &bag.weights, start + at) * scale;
                let present: S::mask64s = first_lanes(simd, self.len - at);
                let rounded = present.select(round::<S>(scaled) << SHIFT, zero);
                store(rounded, amounts, at);
                sum += rounded;
            }
            self.whole.channels.push(sum.reduce_sum());
        }
    }

    #[inline]
    pub fn channels(&self) -> usize {
        self.whole.channels.len()
    }

    #[inline]
    pub fn has_classes(&self) -> bool {
        !self.class_ends.is_empty()
    }

    /// The rows that take part in a channel, and what each of the node's rows would add to it.
    #[inline(always)]
    pub fn channel(&self, channel: usize) -> (Range<usize>, &[i64]) {
        match self.has_classes() {
            true => (
                channel.checked_sub(1).map_or(0, |before| self.class_ends[before])
                    ..self.class_ends[channel],
                &self.masses,
            ),
            false => (0..self.len, &self.amounts[channel]),
        }
    }

    #[inline]
    pub fn count(&self, mass: i64) -> usize {
        (mass & self.count_mask) as usize
    }

    /// A mass's weight in coarse units.
    #[inline]
    pub fn weight(&self, mass: i64) -> f64 {
        (mass & !self.count_mask) as f64 * TO_COARSE
    }

    /// A channel's sum in coarse units.
    #[inline]
    pub fn amount(&self, sum: i64) -> f64 {
        if self.has_classes() { self.weight(sum) } else { sum as f64 * TO_COARSE }
    }

    #[inline]
    pub fn class_of(&self, row: usize) -> usize {
        self.class_ends.partition_point(|&end| end <= row)
    }

    #[inline]
    pub fn add_row(&self, row: usize, sums: &mut Sums) {
        sums.mass += self.masses[row];
        if self.has_classes() {
            sums.channels[self.class_of(row)] += self.masses[row];
        }
        for (sum, amounts) in sums.channels.iter_mut().zip(&self.amounts) {
            *sum += amounts[row];
        }
    }

    /// Sets `sums` to those of the rows left of a cut.
    #[inline(always)]
    pub fn sum_left<S: Simd>(&self, simd: S, keys: &[i32], cut: i32, sums: &mut Sums) {
        sums.channels.clear();
        for channel in 0..self.channels() {
            let (rows, values) = self.channel(channel);
            sums.channels.push(sum_left(simd, keys, cut, values, rows));
        }
        sums.mass = match self.has_classes() {
            true => sums.channels.iter().sum(),
            false => sum_left(simd, keys, cut, &self.masses, 0..self.len),
        };
    }
}

#[inline(always)]
fn sum_left<S: Simd>(simd: S, keys: &[i32], cut: i32, values: &[i64], rows: Range<usize>) -> i64 {
    let zero = S::i64s::splat(simd, 0);
    let mut sum = zero;
    for at in rows.clone().step_by(S::i32s::LEN) {
        let is_left =
            load::<S, S::i32s>(simd, keys, at).simd_le(cut) & first_lanes(simd, rows.end - at);
        let (first, second) = is_left.widen();
        sum += first.select(load(simd, values, at), zero)
            + second.select(load(simd, values, at + S::i64s::LEN), zero);
    }
    sum.reduce_sum()
}

/// Rounds lanes below 2^51 in size to integers; few instruction sets can do so directly.
#[inline(always)]
fn round<S: Simd>(lanes: S::f64s) -> S::i64s {
    (lanes + ROUNDER).bitcast::<S::i64s>() - ROUNDER.to_bits() as i64
}
