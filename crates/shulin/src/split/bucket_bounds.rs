//! One pass over a histogram that bounds the gain of every cut in each bucket.

use fearless_simd::{Simd, prelude::*};

use super::bounds::{ClassTerms, Entropy, ROUNDING, entropy_rounding, log_of_share, quadratic};
use super::contributions::Contributions;
use super::formula::Formula;
use super::histogram::{Histogram, load_pairs};
use super::judge::Judge;
use crate::vector::{load_halves, running_sum, store};

const RULED_OUT: f32 = -1.0;

/// The bucket whose upper edge looks like the best cut, and roughly its gain.
pub(super) struct Scan {
    pub best_edge: usize,
    pub best_edge_gain: f32,
}

/// Sets the histogram's bounds.
#[inline(always)]
pub(super) fn scan<S: Simd>(simd: S, histogram: &mut Histogram, judge: &Judge) -> Scan {
    let has_classes = judge.node.has_classes();
    match (judge.formula, histogram.shift > 0) {
        (Formula::Entropy, true) => scan_with::<S, EntropyRule, true>(simd, histogram, judge),
        (Formula::Entropy, false) => scan_with::<S, EntropyRule, false>(simd, histogram, judge),
        (Formula::Largest, true) => scan_with::<S, ClassRule<true>, true>(simd, histogram, judge),
        (Formula::Largest, false) => scan_with::<S, ClassRule<true>, false>(simd, histogram, judge),
        (_, true) if has_classes => scan_with::<S, ClassRule<false>, true>(simd, histogram, judge),
        (_, false) if has_classes => {
            scan_with::<S, ClassRule<false>, false>(simd, histogram, judge)
        }
        (_, true) => scan_with::<S, SquaresRule, true>(simd, histogram, judge),
        (_, false) => scan_with::<S, SquaresRule, false>(simd, histogram, judge),
    }
}

/// A vector of buckets, with the coarse weights inside, up to the end of, and after each.
struct Span<'h, S: Simd> {
    simd: S,
    node: &'h Contributions,
    /// All cells, in rows of `stride` buckets, and the first of these buckets.
    cells: &'h [i64],
    first: usize,
    stride: usize,
    inside: S::i32s,
    left: S::i32s,
    right: S::i32s,
    total: i32,
    /// No side of an allowed cut weighs less.
    least: i32,
    /// The most that truncation takes from any sum of coarse masses.
    mass_error: i32,
    impurity: f32,
}

/// A criterion's bound. Without `WIDE`, a bucket holds one key, and its edge is its only cut.
trait Rule {
    /// The row counts, under other bits, and the coarse masses of a vector of cells.
    #[inline(always)]
    fn masses<S: Simd>(simd: S, cells: &[i64], at: usize) -> (S::i32s, S::i32s) {
        load_halves(simd, cells, at)
    }

    /// The gain at each bucket's upper edge, and an upper bound for all of its cuts.
    fn gains<S: Simd, const WIDE: bool>(span: &Span<S>, carries: &mut [i32]) -> (S::f32s, S::f32s);
}

#[inline(always)]
fn scan_with<S: Simd, R: Rule, const WIDE: bool>(
    simd: S,
    histogram: &mut Histogram,
    judge: &Judge,
) -> Scan {
    let (node, buckets) = (&judge.node, histogram.buckets);
    let mass_rows = if node.has_classes() { node.channels() } else { 2 };
    let mass_error = if node.coarse_is_exact {
        0
    } else {
        (node.len.min(mass_rows * buckets) + mass_rows) as i32
    };
    let total = (node.whole.mass >> 32) as i32;
    let (min_rows, max_rows) =
        (judge.limits.min_rows as i32, (node.len - judge.limits.min_rows) as i32);
    let min_weight = (judge.min_weight as i32).saturating_sub(mass_error + 1);
    let least = ((node.lightest_mass >> 32) as i32).saturating_mul(min_rows).max(min_weight);
    histogram.carries.clear();
    histogram.carries.resize(node.channels(), 0);

    let (zero, ruled_out) = (S::i32s::splat(simd, 0), S::f32s::splat(simd, RULED_OUT));
    let (mut top_bounds, mut best_gains, mut best_starts) = (ruled_out, ruled_out, zero);
    let (mut weight_carry, mut row_carry) = (0, 0);
    for at in (0..buckets).step_by(S::i32s::LEN) {
        let cells = histogram.cells.as_slice();
        let (mut rows, mut inside) = (zero, zero);
        for row in 0..mass_rows {
            let (counts, masses) = R::masses(simd, cells, row * buckets + at);
            (rows, inside) = (rows + counts, inside + masses);
        }
        rows &= node.count_mask as i32;
        let left = running_sum::<S>(inside, &mut weight_carry);
        let left_rows = running_sum::<S>(rows, &mut row_carry);
        let right = -left + total;
        let span = Span {
            simd,
            node,
            cells,
            first: at,
            stride: buckets,
            inside,
            left,
            right,
            total,
            least,
            mass_error,
            impurity: judge.impurity as f32,
        };
        let (gains, bounds) = R::gains::<S, WIDE>(&span, &mut histogram.carries);

        let left_suffices =
            rows.simd_gt(0) & left_rows.simd_ge(min_rows) & left.simd_ge(min_weight);
        let edge_is_allowed =
            left_suffices & left_rows.simd_le(max_rows) & right.simd_ge(min_weight);
        let any_is_allowed = match WIDE {
            true => {
                left_suffices
                    & (left_rows - rows).simd_lt(max_rows)
                    & (right + inside).simd_ge(min_weight)
            }
            false => edge_is_allowed,
        };
        let bounds = any_is_allowed.select(bounds.max(0.0), ruled_out);
        store(bounds, &mut histogram.bounds, at);
        top_bounds = top_bounds.max(bounds);
        let is_better = edge_is_allowed & gains.simd_gt(best_gains);
        best_gains = is_better.select(gains, best_gains);
        best_starts = is_better.select(S::i32s::splat(simd, at as i32), best_starts);
    }
    histogram.top_bound = top_bounds.reduce_max();
    let best_edge_gain = best_gains.reduce_max();
    let lane =
        best_gains.simd_eq(best_edge_gain).to_bitmask().trailing_zeros() as usize % S::i32s::LEN;
    Scan { best_edge: best_starts[lane] as usize + lane, best_edge_gain }
}

impl<S: Simd> Span<'_, S> {
    #[inline(always)]
    fn row(&self, row: usize) -> S::i32s {
        load_halves(self.simd, self.cells, row * self.stride + self.first).1
    }

    /// A lower bound on left weight times right weight, at a cut.
    #[inline(always)]
    fn product(&self, left: S::i32s, right: S::i32s) -> S::f32s {
        let largest = self.total - self.least - self.mass_error - 1;
        let left: S::f32s = left.min(largest).max(self.least).to_float();
        left * (right - self.mass_error).min(largest).max(self.least).to_float::<S::f32s>()
    }

    /// The product of the weights is concave, so within a bucket it is least at an end.
    #[inline(always)]
    fn quadratic_gains<const WIDE: bool>(
        &self,
        squares: Squares<S>,
        factor: f32,
    ) -> (S::f32s, S::f32s) {
        let (weight, product) = (factor * self.total as f32, self.product(self.left, self.right));
        if !WIDE {
            let bounds = quadratic::<S>(squares.farthest, product, weight);
            return (bounds, bounds);
        }
        let least_product =
            product.min(self.product(self.left - self.inside, self.right + self.inside));
        (
            quadratic::<S>(squares.at_edge, product, weight),
            quadratic::<S>(squares.farthest, least_product, weight),
        )
    }
}

/// Σ S² over the channels' centred left sums S: at a bucket's edge, and at worst inside it.
#[derive(Clone, Copy)]
struct Squares<S: Simd> {
    at_edge: S::f32s,
    farthest: S::f32s,
}

impl<S: Simd> Squares<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { at_edge: S::f32s::splat(simd, 0.0), farthest: S::f32s::splat(simd, 0.0) }
    }

    /// Going back from the edge, S can fall by the bucket's `up` mass or rise by its `down` mass.
    #[inline(always)]
    fn add<const WIDE: bool>(&mut self, sum: S::f32s, up: S::f32s, down: S::f32s, error: f32) {
        let farthest = if WIDE { (up - sum).max(sum + down) } else { sum.abs() } + error;
        self.at_edge = sum.mul_add(sum, self.at_edge);
        self.farthest = farthest.mul_add(farthest, self.farthest);
    }
}

/// Gini's sum over the classes, or the `LARGEST` of their terms, each times its precision.
struct ClassRule<const LARGEST: bool>;

impl<const LARGEST: bool> Rule for ClassRule<LARGEST> {
    #[inline(always)]
    fn gains<S: Simd, const WIDE: bool>(span: &Span<S>, carries: &mut [i32]) -> (S::f32s, S::f32s) {
        // The centred sums of two classes are equal and opposite.
        let (classes, factor) =
            if carries.len() == 2 && !LARGEST { (1, 2.0) } else { (carries.len(), 1.0) };
        let (left, inside): (S::f32s, S::f32s) = (span.left.to_float(), span.inside.to_float());
        let (per_weight, error) =
            (1.0 / span.total as f32, 2.0 * span.mass_error as f32 + 2.0 * ROUNDING);
        let mut squares = Squares::new(span.simd);
        for (class, carry) in carries[..classes].iter_mut().enumerate() {
            let share = (span.node.whole.channels[class] >> 32) as i32 as f32 * per_weight;
            let own = span.row(class);
            let sum = left.mul_add(-share, running_sum::<S>(own, carry).to_float::<S::f32s>());
            let own: S::f32s = own.to_float();
            let mut term = if LARGEST { Squares::new(span.simd) } else { squares };
            term.add::<WIDE>(sum, own * (1.0 - share), (inside - own) * share, error);
            if LARGEST {
                let precision = span.node.precisions[class] as f32;
                term.at_edge = squares.at_edge.max(term.at_edge * precision);
                term.farthest = squares.farthest.max(term.farthest * precision);
            }
            squares = term;
        }
        span.quadratic_gains::<WIDE>(squares, factor)
    }
}

struct SquaresRule;

impl Rule for SquaresRule {
    #[inline(always)]
    fn masses<S: Simd>(simd: S, cells: &[i64], at: usize) -> (S::i32s, S::i32s) {
        let [counts, masses, _] = load_pairs(simd, cells, at);
        (counts, masses)
    }

    #[inline(always)]
    fn gains<S: Simd, const WIDE: bool>(span: &Span<S>, carries: &mut [i32]) -> (S::f32s, S::f32s) {
        let error = (2 * span.stride + 4) as f32 + ROUNDING;
        let mut squares = Squares::new(span.simd);
        for (channel, carry) in carries.iter_mut().enumerate() {
            let at = 2 * channel * span.stride + span.first;
            let (up, down) = (
                load_pairs(span.simd, span.cells, at)[2],
                load_pairs(span.simd, span.cells, at + span.stride)[2],
            );
            let sum = running_sum::<S>(up + down, carry);
            squares.add::<WIDE>(sum.to_float(), up.to_float(), (-down).to_float(), error);
        }
        span.quadratic_gains::<WIDE>(squares, 1.0)
    }
}

/// The gain is Σ φ(class's left weight) − φ(left weight) − a constant, with φ convex. Replacing
/// the second φ by its tangent at the middle of the bucket can only raise the gain, and leaves a
/// sum of convex terms, each of which is largest at an end of the bucket.
struct EntropyRule;

#[inline(always)]
fn both_sides<S: Simd>(left: S::i32s, total: i32) -> S::f32s {
    Entropy::class::<S>(left.to_float()) + Entropy::class::<S>((-left + total).to_float())
}

impl Rule for EntropyRule {
    #[inline(always)]
    fn gains<S: Simd, const WIDE: bool>(span: &Span<S>, carries: &mut [i32]) -> (S::f32s, S::f32s) {
        let half: S::f32s = span.inside.to_float::<S::f32s>() * 0.5;
        let middle_left = ((span.left - span.inside).to_float::<S::f32s>() + half).max(0.5);
        let middle_right = (span.right.to_float::<S::f32s>() + half).max(0.5);
        let (log_left, log_right) =
            (log_of_share::<S>(middle_left), log_of_share::<S>(middle_right));
        let slope = log_left - log_right;
        let mut at_edge = -both_sides::<S>(span.left, span.total);
        let mut at_worst = slope * half - middle_left * log_left - middle_right * log_right;
        for (class, carry) in carries.iter_mut().enumerate() {
            let (own, total) = (span.row(class), (span.node.whole.channels[class] >> 32) as i32);
            let left = running_sum::<S>(own, carry);
            let term = both_sides::<S>(left, total);
            at_edge += term;
            if WIDE {
                at_worst += both_sides::<S>(left - own, total)
                    .max(term - slope * own.to_float::<S::f32s>());
            }
        }
        let margin =
            Entropy::SENSITIVITY * span.mass_error as f32 + entropy_rounding(carries.len());
        let offset = span.impurity + margin;
        (at_edge + offset, if WIDE { at_worst } else { at_edge } + offset)
    }
}
