//! Absolute error: the weighted medians of both sides, in logarithmic time per row moved.

use std::ops::{Range, Sub};

use super::contributions::{Contributions, Sums, TO_COARSE};
use super::totals::{NumberTotals, Totals};
use crate::data::Bag;

/// Per target, the node's rows in order of value, with Fenwick trees over that order.
#[derive(Default)]
pub(super) struct Medians {
    targets: Vec<Ranked>,
    whole_cost: f64,
}

#[derive(Default)]
struct Ranked {
    /// Each row's place in the order, from 1.
    places: Vec<u32>,
    /// The values and rows in order.
    sorted: Vec<(f64, u32)>,
    totals: NumberTotals,
    whole: Vec<Pair>,
    left: Vec<Pair>,
}

/// A weight without the row count, and an amount.
#[derive(Clone, Copy, Default)]
struct Pair(i64, i64);

impl Sub for Pair {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Medians {
    pub fn prepare(&mut self, bag: &Bag, start: usize, totals: &Totals, node: &Contributions) {
        self.targets.resize_with(bag.numbers.len(), Ranked::default);
        self.whole_cost = 0.0;
        for (target, (ranked, totals)) in self.targets.iter_mut().zip(&totals.numbers).enumerate() {
            ranked.totals = *totals;
            ranked.sorted.clear();
            ranked
                .sorted
                .extend(bag.numbers[target][start..start + node.len].iter().copied().zip(0..));
            ranked.sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            ranked.places.resize(node.len, 0);
            ranked.whole.clear();
            ranked.whole.resize(node.len + 1, Pair::default());
            for (&(_, row), place) in ranked.sorted.iter().zip(1..) {
                ranked.places[row as usize] = place;
                add(&mut ranked.whole, place, pair_of(node, target, row as usize));
            }
            self.whole_cost +=
                ranked.cost(node, sum_of(node, &node.whole, target), |at| ranked.whole[at]);
        }
    }

    pub fn whole_cost(&self) -> f64 {
        self.whole_cost
    }

    pub fn clear_left(&mut self) {
        for ranked in &mut self.targets {
            ranked.left.clear();
            ranked.left.resize(ranked.whole.len(), Pair::default());
        }
    }

    pub fn add_to_left(&mut self, node: &Contributions, row: usize) {
        for (target, ranked) in self.targets.iter_mut().enumerate() {
            add(&mut ranked.left, ranked.places[row], pair_of(node, target, row));
        }
    }

    /// The weighted distance of the rows from their own side's median, in coarse units.
    pub fn split_cost(&self, node: &Contributions, left: &Sums) -> f64 {
        let cost = |(target, ranked): (usize, &Ranked)| {
            let (left, whole) = (sum_of(node, left, target), sum_of(node, &node.whole, target));
            ranked.cost(node, left, |at| ranked.left[at])
                + ranked.cost(node, whole - left, |at| ranked.right(at))
        };
        self.targets.iter().enumerate().map(cost).sum()
    }

    /// The first target's median on each side, as [`median_and_deviation`] defines it.
    pub fn values(&self, node: &Contributions, left: &Sums) -> [f64; 2] {
        let (ranked, left, whole) =
            (&self.targets[0], sum_of(node, left, 0), sum_of(node, &node.whole, 0));
        let median = |total: Pair, cell: &dyn Fn(usize) -> Pair| {
            ranked.reach(total.0 / 2, cell).0.midpoint(ranked.reach(total.0 / 2 + 1, cell).0)
        };
        [median(left, &|at| ranked.left[at]), median(whole - left, &|at| ranked.right(at))]
    }
}

impl Ranked {
    #[inline]
    fn right(&self, at: usize) -> Pair {
        self.whole[at] - self.left[at]
    }

    /// The value at which a side's running weight first reaches `goal`, and the sums before it.
    #[inline]
    fn reach(&self, goal: i64, cell: impl Fn(usize) -> Pair) -> (f64, Pair) {
        let (len, mut place, mut below) = (self.sorted.len(), 0, Pair::default());
        for step in (0..=len.ilog2()).rev() {
            let next = place + (1 << step);
            let Pair(weight, amount) = cell(next.min(len));
            let is_short = (next <= len) & (below.0 + weight < goal);
            let further = (next, Pair(below.0 + weight, below.1 + amount));
            (place, below) = std::hint::select_unpredictable(is_short, further, (place, below));
        }
        (self.sorted[place].0, below)
    }

    #[inline]
    fn cost(&self, node: &Contributions, total: Pair, cell: impl Fn(usize) -> Pair) -> f64 {
        let (median, below) = self.reach(total.0 / 2, cell);
        let excess = total - below - below;
        let residual = median - self.totals.rough_mean - self.totals.correction;
        (excess.1 as f64 - residual * node.weight_unit / node.amount_unit * excess.0 as f64)
            * TO_COARSE
    }
}

fn pair_of(node: &Contributions, target: usize, row: usize) -> Pair {
    Pair(node.masses[row] & !node.count_mask, node.amounts[target][row])
}

fn sum_of(node: &Contributions, sums: &Sums, target: usize) -> Pair {
    Pair(sums.mass & !node.count_mask, sums.channels[target])
}

fn add(tree: &mut [Pair], place: u32, pair: Pair) {
    let mut at = place as usize;
    while let Some(cell) = tree.get_mut(at) {
        *cell = Pair(cell.0 + pair.0, cell.1 + pair.1);
        at += at & at.wrapping_neg();
    }
}

/// One target's weighted median in a node, and the weighted sum of distances from it. If half of
/// the weight lies on each side of a gap between values, the median is the middle of the gap.
pub(crate) fn median_and_deviation(bag: &Bag, node: Range<usize>, target: usize) -> (f64, f64) {
    let (values, weights) = (&bag.numbers[target][node.clone()], &bag.weights[node]);
    let mut rows: Vec<(f64, f64)> = values.iter().copied().zip(weights.iter().copied()).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let half = rows.iter().map(|row| row.1).sum::<f64>() / 2.0;
    let (mut middle, mut reached) = (0, rows[0].1);
    while reached < half && middle + 1 < rows.len() {
        middle += 1;
        reached += rows[middle].1;
    }
    let median = match rows.get(middle + 1) {
        Some(next) if reached == half => rows[middle].0.midpoint(next.0),
        _ => rows[middle].0,
    };
    (median, rows.iter().map(|(value, weight)| weight * (value - median).abs()).sum())
}
