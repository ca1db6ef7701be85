//! The permutation test of one feature against the response, in one pass and without a matrix.
//!
//! With n the sample size, the statistic is (n − 1)·r² for two scalars, (n − 1) times the share of the
//! scalar's sum of squares that lies between groups if one side is nominal, and (n − 1)/n times
//! Pearson's X² if both are. Sums run in eight lanes on every instruction set.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, f64x8, mask64x8, prelude::*};

use super::search::Keys;
use super::totals::Totals;
use crate::data::Bag;
use crate::vector::{first_lanes, load, make_room, scale_to_bits};

/// Below this share of the total, a sum of squares between groups is rounding.
const NOTHING: f64 = 1e-20;
/// Up to this many, a vector pass for each level beats adding rows to their levels one by one.
const FEW_LEVELS: i32 = 8;

#[derive(Default)]
pub(crate) struct Association {
    values: Vec<f64>,
    /// By code, and zero between uses: its weight, its sum, and its weight in the class at hand.
    cells: Vec<[f64; 3]>,
    present: Vec<u32>,
}

/// Brings a node's values near zero and below 1 in size, so that units and offsets cost nothing.
#[derive(Clone, Copy)]
struct Frame {
    ends: [f64; 2],
    half_pivot: f64,
    scale: f64,
}

impl Frame {
    /// An infinity counts as lying as far beyond the finite values as they are wide.
    #[inline(always)]
    fn new(values: &[f64], Keys { keys, low, high }: &Keys) -> Self {
        let mut ends = [low, high].map(|&key| values[key as usize]);
        if ends.iter().any(|end| end.is_infinite()) {
            let finite =
                keys.iter().map(|&key| values[key as usize]).filter(|value| value.is_finite());
            let [low, high] =
                [f64::min, f64::max].map(|pick| finite.clone().reduce(pick).unwrap_or(0.0));
            let reach = if high > low { high - low } else { low.abs().max(1.0) };
            ends =
                [ends[0].max(low - reach).max(f64::MIN), ends[1].min(high + reach).min(f64::MAX)];
        }
        let half_pivot = values[keys[0] as usize].clamp(ends[0], ends[1]) / 2.0;
        Self { ends, half_pivot, scale: scale_to_bits(ends[1] / 2.0 - ends[0] / 2.0, 0) }
    }
}

impl Association {
    /// The statistic and its degrees of freedom. `values` are those of the feature's codes.
    /// No key may be a gap.
    pub fn measure(
        &mut self,
        level: Level,
        keys: &Keys,
        (values, is_nominal): (&[f64], bool),
        bag: &Bag,
        start: usize,
        (totals, sample_size): (&Totals, f64),
    ) -> (f64, usize) {
        if keys.low == keys.high || totals.is_pure() {
            return (0.0, 0);
        }
        let (share, df) = match keys.high - keys.low {
            // Two levels are as good as two numbers.
            span if span == 1 || !is_nominal => {
                dispatch!(level, simd => self.of_scalar(simd, keys, values, bag, start, totals))
            }
            ..FEW_LEVELS => {
                dispatch!(level, simd => self.of_few_levels(simd, keys, bag, start, totals))
            }
            _ => self.of_levels(keys, bag, start, totals),
        };
        let df = df * if totals.numbers.is_empty() { totals.classes.len() - 1 } else { 1 };
        (if share > NOTHING { (sample_size - 1.0).max(0.0) * share } else { 0.0 }, df)
    }

    #[inline(always)]
    fn of_scalar<S: Simd>(
        &mut self,
        simd: S,
        keys: &Keys,
        values: &[f64],
        bag: &Bag,
        start: usize,
        totals: &Totals,
    ) -> (f64, usize) {
        let frame = Frame::new(values, keys);
        make_room(&mut self.values, totals.rows);
        self.values
            .iter_mut()
            .zip(keys.keys)
            .for_each(|(value, &key)| *value = values[key as usize]);
        let weights = &bag.weights[start..];
        if let [number] = totals.numbers[..] {
            let response = (&bag.numbers[0][start..], number.rough_mean, number.correction);
            let [sum, squares, products] =
                self.sums(simd, frame, 0..totals.rows, weights, Some(response));
            let spread = squares - sum / totals.weight * sum;
            return (products / spread * (products / number.squares), 1);
        }
        // The classes are merged one by one, which adds up the squares between them.
        let (mut first, mut weight, mut mean, mut between, mut within) = (0, 0.0, 0.0, 0.0, 0.0);
        for (&end, &own) in totals.class_ends.iter().zip(&totals.class_weights) {
            let [sum, squares, _] = self.sums(simd, frame, first..end, weights, None);
            let (distance, part) = (sum / own - mean, own / (weight + own));
            within += (squares - sum / own * sum).max(0.0);
            between += distance * distance * weight * part;
            (first, weight, mean) = (end, weight + own, mean + distance * part);
        }
        (between / (between + within), 1)
    }

    /// Σ w·x and Σ w·x², and Σ w·x·(h − its mean) if the response h is given with its mean's parts.
    #[inline(always)]
    fn sums<S: Simd>(
        &self,
        simd: S,
        Frame { ends, half_pivot, scale }: Frame,
        rows: Range<usize>,
        weights: &[f64],
        response: Option<(&[f64], f64, f64)>,
    ) -> [f64; 3] {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sum, mut squares, mut products) = (zero, zero, zero);
        for at in rows.clone().step_by(8) {
            let present: mask64x8<S> = first_lanes(simd, rows.end - at);
            let raw = load::<S, f64x8<S>>(simd, &self.values, at).max(ends[0]).min(ends[1]);
            let values = (raw * 0.5 - half_pivot) * scale;
            let weighted = present.select(values * load::<S, f64x8<S>>(simd, weights, at), zero);
            sum += weighted;
            squares += weighted * values;
            if let Some((numbers, rough_mean, correction)) = response {
                products +=
                    weighted * (load::<S, f64x8<S>>(simd, numbers, at) - rough_mean - correction);
            }
        }
        [sum.reduce_sum(), squares.reduce_sum(), products.reduce_sum()]
    }

    #[inline(always)]
    fn of_few_levels<S: Simd>(
        &mut self,
        simd: S,
        keys: &Keys,
        bag: &Bag,
        start: usize,
        totals: &Totals,
    ) -> (f64, usize) {
        make_room(&mut self.values, totals.rows);
        self.values.iter_mut().zip(keys.keys).for_each(|(value, &key)| *value = key.into());
        let (weights, mut levels) = (&bag.weights[start..], [[0.0; 2]; FEW_LEVELS as usize]);
        for (level, key) in levels.iter_mut().zip(keys.low..=keys.high) {
            if let [number] = totals.numbers[..] {
                let response = (&bag.numbers[0][start..], number.rough_mean, number.correction);
                *level = self.sums_of_level(simd, key, 0..totals.rows, weights, Some(response));
                continue;
            }
            let mut first = 0;
            for (&end, class_weight) in totals.class_ends.iter().zip(&totals.class_weights) {
                let [own, _] = self.sums_of_level(simd, key, first..end, weights, None);
                (*level, first) = ([level[0] + own, level[1] + own * (own / class_weight)], end);
            }
        }
        share_between(levels.into_iter().filter(|level| level[0] > 0.0), totals)
    }

    /// A level's Σ w, and Σ w·(h − its mean) if the response is given.
    #[inline(always)]
    fn sums_of_level<S: Simd>(
        &self,
        simd: S,
        key: i32,
        rows: Range<usize>,
        weights: &[f64],
        response: Option<(&[f64], f64, f64)>,
    ) -> [f64; 2] {
        let zero = f64x8::splat(simd, 0.0);
        let (mut weight, mut sum) = (zero, zero);
        for at in rows.clone().step_by(8) {
            let is_own = load::<S, f64x8<S>>(simd, &self.values, at).simd_eq(f64::from(key));
            let own =
                (is_own & first_lanes(simd, rows.end - at)).select(load(simd, weights, at), zero);
            weight += own;
            if let Some((numbers, rough_mean, correction)) = response {
                sum += own * (load::<S, f64x8<S>>(simd, numbers, at) - rough_mean - correction);
            }
        }
        [weight.reduce_sum(), sum.reduce_sum()]
    }

    fn of_levels(
        &mut self,
        Keys { keys, high, .. }: &Keys,
        bag: &Bag,
        start: usize,
        totals: &Totals,
    ) -> (f64, usize) {
        let (Self { cells, present, .. }, weights) = (self, &bag.weights[start..][..keys.len()]);
        make_room(cells, *high as usize + 1);
        make_room(present, keys.len());
        let mut count = 0;
        let mut add = |key: i32, weight: f64, amount: f64| {
            let cell = &mut cells[key as usize];
            present[count] = key as u32;
            count += usize::from(cell[0] == 0.0);
            (cell[0], cell[1]) = (cell[0] + weight, cell[1] + amount);
        };
        let rows = keys.iter().zip(weights);
        if let [number] = totals.numbers[..] {
            for ((&key, &weight), value) in rows.zip(&bag.numbers[0][start..]) {
                add(key, weight, weight * (value - number.rough_mean - number.correction));
            }
        } else {
            rows.for_each(|(&key, &weight)| add(key, weight, 0.0));
            let mut first = 0;
            for (&end, class_weight) in totals.class_ends.iter().zip(&totals.class_weights) {
                let rows = first..end;
                rows.clone().for_each(|row| cells[keys[row] as usize][2] += weights[row]);
                for cell in rows.map(|row| keys[row] as usize) {
                    let own = std::mem::take(&mut cells[cell][2]);
                    cells[cell][1] += own * (own / class_weight);
                }
                first = end;
            }
        }
        let levels = present[..count].iter().map(|&code| std::mem::take(&mut cells[code as usize]));
        share_between(levels.map(|[weight, sum, _]| [weight, sum]), totals)
    }
}

/// From each level's weight and its sum of centred numbers, or of (its weight in a class)² over the
/// class's weight. Also gives the levels less one.
#[inline(always)]
fn share_between(levels: impl Iterator<Item = [f64; 2]>, totals: &Totals) -> (f64, usize) {
    let term =
        |[weight, sum]: [f64; 2]| sum / weight * if totals.numbers.is_empty() { 1.0 } else { sum };
    let (sum, count) = levels.fold((0.0, 0), |(sum, count), level| (sum + term(level), count + 1));
    let share = match totals.numbers[..] {
        [number] => sum / number.squares,
        // The difference leaves rounding where the table shows no association at all.
        _ if sum - 1.0 < 1e-14 => 0.0,
        _ => sum - 1.0,
    };
    (share, count - 1)
}
