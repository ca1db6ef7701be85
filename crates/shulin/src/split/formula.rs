//! The arithmetic of each criterion: a node's impurity, and the exact gain of a split.

use std::sync::LazyLock;

use super::contributions::Contributions;
use super::judge::Judge;
use super::problem::Problem;
use super::totals::Totals;
use crate::options::{Algorithm, Criterion};
use crate::vector::{power_of_two, scale_to_bits};

/// Gains are rounded to this many bits of the node's impurity, so that the tie rule, and not the
/// last bits of a sum, decides between splits that are equally good.
const GAIN_BITS: u32 = 40;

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

impl Judge {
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

    /// `None` if the split cannot win. Each formula gives the same bits when the sides are swapped.
    #[inline]
    pub(super) fn gain(&self, left: f64, right: f64) -> Option<f64> {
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
    pub(super) fn values(&self, left: f64, right: f64) -> [f64; 2] {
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

    /// x·ln(x) of a coarse weight, with the logarithm taken of the real weight, which is most
    /// often a small whole number.
    #[inline]
    pub(super) fn x_log_x(&self, coarse: f64) -> f64 {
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
