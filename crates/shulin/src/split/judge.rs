//! Whether a split is allowed, and the best one so far.

use fearless_simd::Simd;

use super::candidate::Candidate;
use super::contributions::{Contributions, Sums};
use super::formula::Formula;
use super::medians::Medians;
use crate::options::Direction;
use crate::vector::power_of_two;

/// What each child of a split must satisfy.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub min_rows: usize,
    pub min_weight: f64,
    /// The range that monotone constraints above the node leave for its children's values.
    pub lowest: f64,
    pub highest: f64,
}

/// Which candidate a cut belongs to, and what the judge needs to know of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Entrant {
    pub slot: usize,
    /// Its place in the tie rule.
    pub order: usize,
    /// A lower cut would repeat another candidate's.
    pub lowest_cut: i32,
    pub direction: Option<Direction>,
}

#[derive(Clone, Copy)]
pub(super) struct Best {
    pub gain: f64,
    pub slot: usize,
    pub order: usize,
    pub cut: i32,
    pub left_mass: i64,
    /// The children's values, if the feature is constrained.
    pub values: Option<[f64; 2]>,
}

pub(super) struct Judge {
    pub formula: Formula,
    pub node: Contributions,
    /// The left side of the split to be judged. For absolute error `medians` holds it too.
    pub left: Sums,
    pub medians: Medians,
    pub best: Option<Best>,
    /// No cut whose upper bound is below this can win.
    pub floor: f32,
    pub limits: Limits,
    /// The least weight of a child, in coarse units.
    pub min_weight: f64,
    /// The node's weight times its impurity; for deviance, a number of that size.
    pub impurity: f64,
    /// The whole node's term in the formulas that take differences.
    pub baseline: f64,
    /// The gain of a split into pure children, if it is known.
    pub ceiling: f64,
    pub rounder: f64,
    pub mean: f64,
}

impl Judge {
    pub fn new(formula: Formula) -> Self {
        let (node, left, medians, limits) = Default::default();
        Self {
            formula,
            node,
            left,
            medians,
            best: None,
            floor: 0.0,
            limits,
            min_weight: 0.0,
            impurity: 0.0,
            baseline: 0.0,
            ceiling: 0.0,
            rounder: 0.0,
            mean: 0.0,
        }
    }

    /// Starts a search of that node.
    #[inline]
    pub fn open(&mut self, limits: Limits) {
        (self.best, self.floor, self.limits) = (None, 0.0, limits);
        self.min_weight = limits.min_weight / self.node.weight_unit;
    }

    /// Whether no cut of a candidate at this place in the tie rule can win any more.
    #[inline]
    pub fn is_settled_before(&self, order: usize) -> bool {
        self.best.is_some_and(|best| best.gain >= self.ceiling && best.order < order)
    }

    #[inline]
    pub fn clear_left(&mut self) {
        self.left.clear(self.node.channels());
        if self.formula == Formula::Absolute {
            self.medians.clear_left();
        }
    }

    #[inline]
    pub fn add_to_left(&mut self, row: usize) {
        self.node.add_row(row, &mut self.left);
        if self.formula == Formula::Absolute {
            self.medians.add_to_left(&self.node, row);
        }
    }

    /// Sums the rows left of one cut of a candidate, and judges it.
    #[inline(always)]
    pub fn offer_cut<S: Simd>(&mut self, simd: S, candidate: &Candidate, cut: i32) {
        if self.formula == Formula::Absolute {
            self.clear_left();
            let lefts = (0..self.node.len).filter(|&row| candidate.keys[row] <= cut);
            lefts.for_each(|row| self.add_to_left(row));
        } else {
            self.node.sum_left(simd, &candidate.keys, cut, &mut self.left);
        }
        self.offer(candidate.entrant, cut);
    }

    /// Judges the split whose left side is `left`, and keeps it if it is the best so far.
    #[inline]
    pub fn offer(&mut self, entrant: Entrant, cut: i32) {
        let node = &self.node;
        let (left_mass, right_mass) = (self.left.mass, node.whole.mass - self.left.mass);
        let (left, right) = (node.weight(left_mass), node.weight(right_mass));
        if !self.is_large_enough(left_mass)
            || !self.is_large_enough(right_mass)
            || cut < entrant.lowest_cut
        {
            return;
        }
        let Some(gain) = self.gain(left, right).and_then(|gain| self.winning(gain, entrant, cut))
        else {
            return;
        };
        let values = entrant.direction.map(|_| self.values(left, right));
        if entrant
            .direction
            .zip(values)
            .is_some_and(|(direction, values)| !self.is_monotone(direction, values))
        {
            return;
        }
        self.keep(Best { gain, slot: entrant.slot, order: entrant.order, cut, left_mass, values });
    }

    /// Judges by entropy a split into any number of children, given their masses and the masses of
    /// each one's classes. In place of a cut it has the code of its `heaviest` level.
    pub fn offer_branches(
        &mut self,
        entrant: Entrant,
        heaviest: i32,
        children: impl Iterator<Item = i64>,
        classes: impl Iterator<Item = i64>,
    ) {
        let term = |mass| self.x_log_x(self.node.weight(mass));
        let gain = classes.map(term).sum::<f64>() - children.map(term).sum::<f64>() - self.baseline;
        if let Some(gain) = self.winning(gain, entrant, heaviest) {
            let Entrant { slot, order, .. } = entrant;
            self.keep(Best { gain, slot, order, cut: heaviest, left_mass: 0, values: None });
        }
    }

    #[inline]
    pub fn is_large_enough(&self, mass: i64) -> bool {
        self.node.count(mass) >= self.limits.min_rows && self.node.weight(mass) >= self.min_weight
    }

    /// The rounded gain, unless the best so far beats it.
    #[inline]
    fn winning(&self, gain: f64, entrant: Entrant, cut: i32) -> Option<f64> {
        let gain = self.round(gain.max(0.0)).min(self.ceiling);
        let loses_to = |best: Best| {
            gain < best.gain
                || (gain == best.gain && (entrant.order, cut) >= (best.order, best.cut))
        };
        (!self.best.is_some_and(loses_to)).then_some(gain)
    }

    #[inline]
    fn keep(&mut self, best: Best) {
        self.best = Some(best);
        // Allows for the rounding of gains, and for that of the kernels' last few operations.
        self.floor =
            ((best.gain - self.rounder * power_of_two(-50)) * (1.0 - 1e-5)).max(0.0) as f32;
    }

    fn is_monotone(&self, direction: Direction, [left, right]: [f64; 2]) -> bool {
        let (low, high) =
            if direction == Direction::Increasing { (left, right) } else { (right, left) };
        self.limits.lowest <= low && low <= high && high <= self.limits.highest
    }

    #[inline]
    pub fn round(&self, gain: f64) -> f64 {
        (gain + self.rounder) - self.rounder
    }
}
