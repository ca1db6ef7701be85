//! Small nodes, without a sort: each lane takes one row's key as its cut, and every row is
//! compared with it. That is quadratic, but has no branches, and most nodes of a tree are small.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::{Simd, prelude::*};

use super::bounds::{ClassTerms, Entropy, Gini, ROUNDING, entropy_rounding, quadratic};
use super::candidate::Candidate;
use super::contributions::Contributions;
use super::formula::Formula;
use super::judge::Judge;
use crate::vector::{first_lanes, load, load_halves, store};

/// The lowest bits of a coarse mass count its row here, which caps the size of a node.
const COUNT_MASK: i32 = 127;
pub(super) const MOST_ROWS: usize = COUNT_MASK as usize;
/// Candidates bounded together. They share loads and loop overhead, and hide each other's latency.
pub(super) const BATCH: usize = 4;
const RULED_OUT: f32 = -1.0;

/// Above this many rows, buckets are faster.
pub(super) fn most_worthwhile_rows<S: Simd>() -> usize {
    match S::i32s::LEN {
        16 => MOST_ROWS,
        8 => 64,
        _ => 32,
    }
}

type Rows<T> = [T; MOST_ROWS + 1];

pub(super) struct Pairs {
    masses: Rows<i32>,
    amounts: Vec<Rows<i32>>,
    /// The most by which the coarse masses differ from the true ones, in all.
    mass_error: f32,
    bounds: [Rows<f32>; BATCH],
}

impl Default for Pairs {
    fn default() -> Self {
        Self { masses: [0; _], amounts: Vec::new(), mass_error: 0.0, bounds: [[0.0; _]; _] }
    }
}

impl Pairs {
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, node: &Contributions) {
        self.amounts.resize_with(node.amounts.len(), || [0; _]);
        let mut all_bits = S::i32s::splat(simd, 0);
        for at in (0..node.len).step_by(S::i32s::LEN) {
            let coarse = load_halves(simd, &node.masses, at).1;
            all_bits |= coarse;
            store(coarse & !COUNT_MASK | 1, &mut self.masses, at);
            for (coarse, amounts) in self.amounts.iter_mut().zip(&node.amounts) {
                store(load_halves(simd, amounts, at).1, coarse, at);
            }
        }
        let is_exact = node.coarse_is_exact && (all_bits & COUNT_MASK).simd_eq(0).all_true();
        self.mass_error = (node.len as i32 * if is_exact { 2 } else { COUNT_MASK + 3 }) as f32;
    }

    /// Offers the judge every cut of these candidates that could win.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        slots: &[Candidate],
        batch: &[usize],
        judge: &mut Judge,
    ) {
        match *batch {
            [a] => self.search_batch(simd, [&slots[a]], judge),
            [a, b] => self.search_batch(simd, [&slots[a], &slots[b]], judge),
            [a, b, c] => self.search_batch(simd, [&slots[a], &slots[b], &slots[c]], judge),
            [a, b, c, d] => {
                self.search_batch(simd, [&slots[a], &slots[b], &slots[c], &slots[d]], judge)
            }
            _ => debug_assert!(batch.is_empty()),
        }
    }

    #[inline(always)]
    fn search_batch<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        batch: [&Candidate; N],
        judge: &mut Judge,
    ) {
        let keys: [&Rows<i32>; N] =
            batch.map(|candidate| candidate.keys.first_chunk().expect("keys have room"));
        let node = &judge.node;
        let len = node.len;
        let mut top = if !node.has_classes() {
            self.bound(simd, keys, judge, NumberBound)
        } else if judge.formula == Formula::Largest {
            self.bound(simd, keys, judge, LargestBound)
        } else if judge.formula == Formula::Entropy {
            self.bound(
                simd,
                keys,
                judge,
                ClassBound::<Entropy>(entropy_rounding(node.channels()), PhantomData),
            )
        } else {
            self.bound(
                simd,
                keys,
                judge,
                ClassBound::<Gini>(ROUNDING * (4 + node.channels()) as f32, PhantomData),
            )
        };
        // Judging the highest bound first usually leaves no other worth a look.
        while top >= judge.floor {
            let (member, row) = self.find::<S, N>(simd, len, top);
            let cut = keys[member][row];
            judge.offer_cut(simd, batch[member], cut);
            let ruled_out = S::f32s::splat(simd, RULED_OUT);
            let mut highest = ruled_out;
            for other in 0..N {
                let judged_cut = if other == member { cut } else { -1 };
                let is_settled =
                    S::mask32s::splat(simd, judge.is_settled_before(batch[other].entrant.order));
                for at in (0..len).step_by(S::i32s::LEN) {
                    let is_done =
                        load::<S, S::i32s>(simd, keys[other], at).simd_eq(judged_cut) | is_settled;
                    let bounds = is_done.select(ruled_out, load(simd, &self.bounds[other], at));
                    store(bounds, &mut self.bounds[other], at);
                    highest = highest.max(bounds);
                }
            }
            top = highest.reduce_max();
        }
    }

    /// The first candidate, and a row of it, with this bound.
    #[inline(always)]
    fn find<S: Simd, const N: usize>(&self, simd: S, len: usize, bound: f32) -> (usize, usize) {
        let mut found = (0, 0);
        for member in (0..N).rev() {
            for at in (0..len).step_by(S::f32s::LEN) {
                let lanes =
                    load::<S, S::f32s>(simd, &self.bounds[member], at).simd_eq(bound).to_bitmask();
                let here = (member, at + lanes.trailing_zeros() as usize);
                found = std::hint::select_unpredictable(lanes != 0, here, found);
            }
        }
        found
    }

    /// Bounds the gain of cutting at each row's key, and returns the highest bound.
    #[inline(always)]
    fn bound<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        keys: [&Rows<i32>; N],
        judge: &Judge,
        rule: impl Bound,
    ) -> f32 {
        let (len, min_rows) = (judge.node.len, judge.limits.min_rows as i32);
        let ruled_out = S::f32s::splat(simd, RULED_OUT);
        let mut top = ruled_out;
        for at in (0..len).step_by(S::i32s::LEN) {
            let mut limits = [S::i32s::splat(simd, 0); N];
            for member in 0..N {
                limits[member] = load::<S, S::i32s>(simd, keys[member], at) + 1;
            }
            let (masses, bounds) = rule.at_cuts(simd, self, &judge.node, Cuts { keys, limits });
            let present: S::mask32s = first_lanes(simd, len - at);
            for member in 0..N {
                let rows = masses[member] & COUNT_MASK;
                let mut is_allowed =
                    present & rows.simd_ge(min_rows) & rows.simd_le(len as i32 - min_rows);
                if judge.min_weight > 0.0 {
                    let least = (judge.min_weight as f32 - self.mass_error - ROUNDING) as i32;
                    let most = (judge.node.whole.mass >> 32) as i32 - least;
                    is_allowed &= masses[member].simd_ge(least) & masses[member].simd_le(most);
                }
                let bounds = is_allowed.select(bounds[member].max(0.0), ruled_out);
                store(bounds, &mut self.bounds[member], at);
                top = top.max(bounds);
            }
        }
        top.reduce_max()
    }
}

/// A vector of cuts for each candidate of a batch.
#[derive(Clone, Copy)]
struct Cuts<'k, S: Simd, const N: usize> {
    keys: [&'k Rows<i32>; N],
    /// One more than each cut: every instruction set has a strict comparison.
    limits: [S::i32s; N],
}

impl<S: Simd, const N: usize> Cuts<'_, S, N> {
    /// For each column of values and each cut, the sum over those of `rows` that it sends left.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices address several arrays")]
    fn sum_left<const COLUMNS: usize>(
        self,
        simd: S,
        columns: [&Rows<i32>; COLUMNS],
        rows: Range<usize>,
    ) -> [[S::i32s; N]; COLUMNS] {
        let zero = S::i32s::splat(simd, 0);
        let mut sums = [[zero; N]; COLUMNS];
        for row in rows.start..rows.end.min(MOST_ROWS) {
            for member in 0..N {
                let is_left = self.limits[member].simd_gt(self.keys[member][row]);
                for column in 0..COLUMNS {
                    sums[column][member] +=
                        is_left.select(S::i32s::splat(simd, columns[column][row]), zero);
                }
            }
        }
        sums
    }
}

trait Bound {
    /// The coarse mass left of each cut, and an upper bound on its gain.
    fn at_cuts<S: Simd, const N: usize>(
        &self,
        simd: S,
        pairs: &Pairs,
        node: &Contributions,
        cuts: Cuts<S, N>,
    ) -> ([S::i32s; N], [S::f32s; N]);
}

/// Holds the criterion's rounding error. As rows are grouped by class, each is visited once,
/// however many classes there are.
struct ClassBound<T>(f32, PhantomData<T>);

impl<T: ClassTerms> Bound for ClassBound<T> {
    #[inline(always)]
    fn at_cuts<S: Simd, const N: usize>(
        &self,
        simd: S,
        pairs: &Pairs,
        node: &Contributions,
        cuts: Cuts<S, N>,
    ) -> ([S::i32s; N], [S::f32s; N]) {
        let zero = S::f32s::splat(simd, 0.0);
        let mut masses = [S::i32s::splat(simd, 0); N];
        let (mut left_terms, mut right_terms, mut whole_terms) = ([zero; N], [zero; N], zero);
        let (mut first, mut total) = (0, S::i32s::splat(simd, 0));
        for (&end, &class_mass) in node.class_ends.iter().zip(&node.whole.channels) {
            let [lefts] = cuts.sum_left(simd, [&pairs.masses], first..end);
            let class_total =
                S::i32s::splat(simd, (class_mass >> 32) as i32 + (end - first) as i32);
            whole_terms += T::class::<S>(class_total.to_float());
            for member in 0..N {
                masses[member] += lefts[member];
                left_terms[member] += T::class::<S>(lefts[member].to_float());
                right_terms[member] += T::class::<S>((class_total - lefts[member]).to_float());
            }
            (first, total) = (end, total + class_total);
        }
        let baseline = T::side::<S>(whole_terms, total.to_float())
            - (T::SENSITIVITY * pairs.mass_error + self.0);
        let mut bounds = [zero; N];
        for member in 0..N {
            let left = T::side::<S>(left_terms[member], masses[member].to_float());
            bounds[member] = left
                + T::side::<S>(right_terms[member], (total - masses[member]).to_float())
                - baseline;
        }
        (masses, bounds)
    }
}

struct NumberBound;

impl Bound for NumberBound {
    #[inline(always)]
    fn at_cuts<S: Simd, const N: usize>(
        &self,
        simd: S,
        pairs: &Pairs,
        node: &Contributions,
        cuts: Cuts<S, N>,
    ) -> ([S::i32s; N], [S::f32s; N]) {
        let [masses, mut sums] =
            cuts.sum_left(simd, [&pairs.masses, &pairs.amounts[0]], 0..node.len);
        let mut bounds = [S::f32s::splat(simd, 0.0); N];
        for channel in 0..pairs.amounts.len() {
            if channel > 0 {
                [sums] = cuts.sum_left(simd, [&pairs.amounts[channel]], 0..node.len);
            }
            for member in 0..N {
                let farthest: S::f32s = (sums[member].abs() + (node.len as i32 + 2)).to_float();
                bounds[member] = farthest.mul_add(farthest, bounds[member]);
            }
        }
        (masses, quadratic_bounds::<S, N>(bounds, masses, pairs, node))
    }
}

struct LargestBound;

impl Bound for LargestBound {
    #[inline(always)]
    fn at_cuts<S: Simd, const N: usize>(
        &self,
        simd: S,
        pairs: &Pairs,
        node: &Contributions,
        cuts: Cuts<S, N>,
    ) -> ([S::i32s; N], [S::f32s; N]) {
        let [masses] = cuts.sum_left(simd, [&pairs.masses], 0..node.len);
        let (mut squares, error) =
            ([S::f32s::splat(simd, 0.0); N], 2.0 * (pairs.mass_error + ROUNDING));
        for class in 0..node.channels() {
            let [lefts] = cuts.sum_left(simd, [&pairs.masses], node.channel(class).0);
            let share =
                (node.weight(node.whole.channels[class]) / node.weight(node.whole.mass)) as f32;
            for member in 0..N {
                let expected = masses[member].to_float::<S::f32s>() * share;
                let farthest = (lefts[member].to_float::<S::f32s>() - expected).abs() + error;
                squares[member] =
                    squares[member].max(farthest * farthest * node.precisions[class] as f32);
            }
        }
        (masses, quadratic_bounds::<S, N>(squares, masses, pairs, node))
    }
}

#[inline(always)]
fn quadratic_bounds<S: Simd, const N: usize>(
    mut squares: [S::f32s; N],
    masses: [S::i32s; N],
    pairs: &Pairs,
    node: &Contributions,
) -> [S::f32s; N] {
    let (total, error) = ((node.whole.mass >> 32) as i32, pairs.mass_error as i32);
    for member in 0..N {
        let left: S::f32s = (masses[member] - error).max(0).to_float();
        let right: S::f32s = (-masses[member] + (total - error)).max(0).to_float();
        squares[member] = quadratic::<S>(squares[member], left * right, total as f32);
    }
    squares
}
