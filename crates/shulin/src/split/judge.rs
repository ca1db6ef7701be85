//! The exact gain of a split, whether it is allowed, and the best one so far.

use std::sync::LazyLock;

use super::contributions::{Contributions, Sums};
use super::medians::Medians;
use super::search::Problem;
use super::totals::Totals;
use crate::options::{Algorithm, Criterion, Direction};
use crate::vector::{power_of_two, scale_to_bits};

/// Gains are rounded to this many bits of the node's impurity, so that the tie rule, and not the
/// last bits of a sum, decides between splits that are equally good.
const GAIN_BITS: u32 = 40;

/// What each child of a split must satisfy.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub min_rows: usize,
    pub min_weight: f64,
    /// The range that monotone constraints above the node leave for its children's values.
    pub lowest: f64,
    pub highest: f64,
}

/// The arithmetic behind a criterion, given how the response is held.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Formula {
    /// Gini impurity and squared error.
    Quadratic,
    Entropy,
    /// Poisson deviance, which is also the entropy of columns of zeros and ones.
    Deviance {
        allows_zero: bool,
    },
    Absolute,
    /// The conditional cut of several classes: the largest of their squared correlations with the
    /// side, times the weight. For one number or two classes, that cut is the quadratic one.
    Largest,
}

impl Formula {
    pub fn new(Problem { plan, schema, response, .. }: &Problem) -> Self {
        let has_classes = response.classes().is_some() && response.numbers.is_empty();
        match plan.criterion {
            _ if plan.algorithm == Algorithm::Conditional && has_classes && schema.width() > 2 => {
                Self::Largest
            }
            Criterion::Gini | Criterion::SquaredError | Criterion::LogRank => Self::Quadratic,
            Criterion::Entropy if has_classes => Self::Entropy,
            Criterion::Entropy => Self::Deviance { allows_zero: true },
            Criterion::Poisson => Self::Deviance { allows_zero: false },
            Criterion::AbsoluteError => Self::Absolute,
        }
    }

    pub fn is_centred(self) -> bool {
        !matches!(self, Self::Deviance { .. })
    }

    /// Whether the vector kernels can bound it.
    pub fn has_bounds(self) -> bool {
        matches!(self, Self::Quadratic | Self::Entropy | Self::Largest)
    }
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
    baseline: f64,
    /// The gain of a split into pure children, if it is known.
    ceiling: f64,
    rounder: f64,
    mean: f64,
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

    /// Starts on the node whose contributions, and medians if needed, have been prepared.
    #[inline]
    pub fn begin(&mut self, totals: &Totals) {
        if self.formula == Formula::Largest {
            let mut precisions = std::mem::take(&mut self.node.precisions);
            let (node, whole) = (&self.node, self.node.whole.mass);
            let variance = |&class: &i64| {
                node.weight(class) * node.weight(whole - class) / node.weight(whole).powi(2)
            };
            precisions.clear();
            precisions
                .extend(node.whole.channels.iter().map(|class| 1.0 / variance(class).max(1e-18)));
            self.node.precisions = precisions;
        }
        let node = &self.node;
        self.mean = totals.numbers.first().map_or(0.0, |number| number.mean());
        let weight = node.weight(node.whole.mass);
        let amounts = node.whole.channels.iter().map(|&sum| node.amount(sum));
        self.baseline = match self.formula {
            Formula::Quadratic | Formula::Largest => 0.0,
            Formula::Entropy => {
                amounts.clone().map(|amount| self.x_log_x(amount)).sum::<f64>()
                    - self.x_log_x(weight)
            }
            Formula::Deviance { .. } => {
                amounts.clone().map(|amount| deviance_term(amount, weight)).sum()
            }
            Formula::Absolute => self.medians.whole_cost(),
        };
        let impurity = match self.formula {
            Formula::Quadratic if node.has_classes() => {
                amounts.map(|class| class * (weight - class)).sum::<f64>() / weight
            }
            Formula::Quadratic => {
                totals.numbers.iter().map(|number| number.squares).sum::<f64>() / self.gain_unit()
            }
            Formula::Largest => weight,
            Formula::Entropy => -self.baseline,
            Formula::Deviance { .. } => amounts.sum(),
            Formula::Absolute => self.baseline,
        };
        self.impurity = impurity;
        self.rounder = 1.5 * power_of_two(52) / scale_to_bits(impurity, GAIN_BITS);
        let is_attainable = node.has_classes() || self.formula == Formula::Quadratic;
        self.ceiling = if is_attainable { self.round(impurity.max(0.0)) } else { f64::INFINITY };
    }

    /// Starts a search of that node.
    #[inline]
    pub fn open(&mut self, limits: Limits) {
        (self.best, self.floor, self.limits) = (None, 0.0, limits);
        self.min_weight = limits.min_weight / self.node.weight_unit;
    }

    /// The entropy in bits of the shares of some coarse weights.
    pub fn entropy_of(&self, weights: impl Iterator<Item = f64>) -> f64 {
        let add = |(total, terms), weight| (total + weight, terms + self.x_log_x(weight));
        let (total, terms) = weights.fold((0.0, 0.0), add);
        (self.x_log_x(total) - terms) / total / std::f64::consts::LN_2
    }

    /// What one unit of gain is in the terms of the bag's weights and numbers.
    #[inline]
    pub fn gain_unit(&self) -> f64 {
        let Contributions { weight_unit, amount_unit, .. } = self.node;
        match self.formula {
            Formula::Quadratic if self.node.has_classes() => weight_unit,
            Formula::Largest => weight_unit,
            Formula::Quadratic => amount_unit / weight_unit * amount_unit,
            Formula::Entropy => weight_unit / std::f64::consts::LN_2,
            Formula::Deviance { allows_zero: true } => amount_unit / std::f64::consts::LN_2,
            Formula::Deviance { .. } | Formula::Absolute => amount_unit,
        }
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

    /// `None` if the split cannot win. Each formula gives the same bits when the sides are swapped.
    #[inline]
    fn gain(&self, left: f64, right: f64) -> Option<f64> {
        let node = &self.node;
        let channels = self.left.channels.iter().zip(&node.whole.channels);
        let mut sides = channels.map(|(&sum, &whole)| (node.amount(sum), node.amount(whole - sum)));
        Some(match self.formula {
            Formula::Quadratic => {
                let contrast: f64 = sides
                    .map(|(l, r)| l * right - r * left)
                    .map(|contrast| contrast * contrast)
                    .sum();
                contrast / (left * right * (left + right))
            }
            Formula::Largest => {
                let terms = sides
                    .zip(&node.precisions)
                    .map(|((l, r), by)| (l * right - r * left).powi(2) * by);
                terms.fold(0.0, f64::max) / (left * right * (left + right))
            }
            Formula::Entropy => {
                let classes: f64 = sides.map(|(l, r)| self.x_log_x(l) + self.x_log_x(r)).sum();
                classes - (self.x_log_x(left) + self.x_log_x(right)) - self.baseline
            }
            Formula::Deviance { allows_zero } => {
                // Spares the logarithms: x·ln(x/e) − x + e ≤ (x − e)² / (e + min(x, e)).
                let at_most = |sum: f64, expected: f64| {
                    (sum - expected).powi(2) / (expected + sum.min(expected)).max(f64::MIN_POSITIVE)
                };
                let both = |(l, r): (f64, f64)| {
                    let mean = (l + r) / (left + right);
                    at_most(l, mean * left) + at_most(r, mean * right)
                };
                if sides.clone().map(both).sum::<f64>() < f64::from(self.floor) {
                    return None;
                }
                let term = |(l, r): (f64, f64)| {
                    (allows_zero || l.min(r) > 0.0)
                        .then(|| deviance_term(l, left) + deviance_term(r, right))
                };
                sides.try_fold(0.0, |sum, side| Some(sum + term(side)?))? - self.baseline
            }
            Formula::Absolute => self.baseline - self.medians.split_cost(&self.node, &self.left),
        })
    }

    /// What the children would predict; for two classes, the share of the second.
    fn values(&self, left: f64, right: f64) -> [f64; 2] {
        let node = &self.node;
        let last = node.channels() - 1;
        let sums = [self.left.channels[last], node.whole.channels[last] - self.left.channels[last]];
        let means = [node.amount(sums[0]) / left, node.amount(sums[1]) / right];
        let centre = if self.formula.is_centred() { self.mean } else { 0.0 };
        match self.formula {
            _ if node.has_classes() => means,
            Formula::Absolute => self.medians.values(node, &self.left),
            _ => means.map(|mean| centre + mean * node.amount_unit / node.weight_unit),
        }
    }

    fn is_monotone(&self, direction: Direction, [left, right]: [f64; 2]) -> bool {
        let (low, high) =
            if direction == Direction::Increasing { (left, right) } else { (right, left) };
        self.limits.lowest <= low && low <= high && high <= self.limits.highest
    }

    #[inline]
    fn round(&self, gain: f64) -> f64 {
        (gain + self.rounder) - self.rounder
    }

    /// x·ln(x) of a coarse weight, with the logarithm taken of the real weight, which is most
    /// often a small whole number.
    #[inline]
    fn x_log_x(&self, coarse: f64) -> f64 {
        static LOGS: LazyLock<Vec<f64>> =
            LazyLock::new(|| (0..4096).map(|whole| libm::log(f64::from(whole.max(1)))).collect());
        let weight = coarse * self.node.weight_unit;
        let whole = weight as u32;
        match LOGS.get(whole as usize) {
            Some(log) if f64::from(whole) == weight => coarse * log,
            _ => coarse * libm::log(weight),
        }
    }
}

fn deviance_term(sum: f64, weight: f64) -> f64 {
    if sum > 0.0 { sum * libm::log(sum / weight) } else { 0.0 }
}
