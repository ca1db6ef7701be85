//! C4.5's error-based pruning, with subtree raising.

use std::ops::Range;

use statrs::distribution::{ContinuousCDF, Normal};

use super::{Comparison, Measure, Outcome, Pruner};
use crate::data::{Bag, Portion};
use crate::error::Result;
use crate::runtime::Progress;
use crate::split::SLACK;
use crate::tree::{Divider, class_impurity};

/// A simpler tree is taken unless it is worse by more than this many errors.
const MARGIN: f64 = 0.1 + SLACK;

/// The rows of a tree, and the estimates of its nodes' errors on new ones.
pub(crate) struct Estimator<'e, 'd> {
    bag: &'e mut Bag,
    divider: &'e mut Divider<'d>,
    confidence: f64,
    /// The normal deviate with `confidence` above it.
    z: f64,
    /// By node, for the subtree: its estimate, and whether any of its splits shares rows.
    estimates: Vec<f64>,
    shares_rows: Vec<bool>,
}

/// `top` is the length of the bag when the job was made.
enum Job {
    Visit {
        node: usize,
        portion: Portion,
        top: usize,
    },
    /// After the node's children; `heaviest` is one's position and own rows.
    Compare {
        node: usize,
        rows: Range<usize>,
        heaviest: (usize, Range<usize>),
        top: usize,
    },
}

impl<'e, 'd> Estimator<'e, 'd> {
    pub fn new(bag: &'e mut Bag, divider: &'e mut Divider<'d>, confidence: f64) -> Self {
        let z = -Normal::standard().inverse_cdf(confidence);
        Self { bag, divider, confidence, z, estimates: Vec::new(), shares_rows: Vec::new() }
    }

    /// The upper confidence limit on the errors of a leaf with these class weights.
    fn of_leaf(&self, class_weights: &[f64]) -> f64 {
        let weight: f64 = class_weights.iter().sum();
        let errors = weight - class_weights.iter().copied().fold(0.0, f64::max);
        let without_errors = || weight * (1.0 - libm::pow(self.confidence, 1.0 / weight));
        let with_errors = |errors: f64| {
            if errors + 0.5 >= weight {
                return weight.max(errors);
            }
            let (rate, z, n) = ((errors + 0.5) / weight, self.z, weight);
            let reach = z * (rate * (1.0 - rate) / n + z * z / (4.0 * n * n)).sqrt();
            n * (rate + z * z / (2.0 * n) + reach) / (1.0 + z * z / n)
        };
        match errors {
            _ if weight == 0.0 => 0.0,
            ..1.0 => without_errors() * (1.0 - errors) + with_errors(1.0) * errors,
            _ => with_errors(errors),
        }
    }

    fn add_rows(&self, rows: Range<usize>, mut class_weights: Vec<f64>) -> Vec<f64> {
        let rows = self.bag.classes[rows.clone()].iter().zip(&self.bag.weights[rows]);
        rows.for_each(|(&class, weight)| class_weights[class as usize] += weight);
        class_weights
    }
}

fn whole(own: Range<usize>) -> Portion {
    Portion { own, ..Portion::default() }
}

impl Pruner<'_> {
    /// Sends the rows down again, and compares each node with its subtree once that is pruned.
    pub fn prune_by_estimates(
        &mut self,
        mut estimator: Estimator,
        raising: bool,
        progress: &Progress,
    ) -> Result<()> {
        let sample = estimator.bag.len;
        estimator.estimates = vec![0.0; self.nodes.len()];
        estimator.shares_rows = vec![false; self.nodes.len()];
        let mut jobs = vec![Job::Visit { node: 0, portion: whole(0..sample), top: sample }];
        while let Some(job) = jobs.pop() {
            progress.check()?;
            let (Job::Visit { top, .. } | Job::Compare { top, .. }) = job;
            estimator.bag.len = top;
            match job {
                Job::Visit { node, portion, .. } => {
                    let rows = estimator.bag.assemble(&portion);
                    self.visit(node, rows, &mut estimator, &mut jobs);
                }
                Job::Compare { node, rows, heaviest, .. } => {
                    let branch = raising.then_some(heaviest);
                    if self.compare(node, rows.clone(), branch, &mut estimator) == Outcome::Raised {
                        jobs.push(Job::Visit { node, portion: whole(rows), top });
                    }
                }
            }
        }
        estimator.bag.len = sample;
        Ok(())
    }

    fn visit(
        &mut self,
        number: usize,
        rows: Range<usize>,
        own: &mut Estimator,
        jobs: &mut Vec<Job>,
    ) {
        let node = &mut self.nodes[number];
        let class_weights = own.add_rows(rows.clone(), vec![0.0; node.value.len()]);
        (own.estimates[number], own.shares_rows[number]) = (own.of_leaf(&class_weights), false);
        (node.rows, node.weight) = (rows.len(), class_weights.iter().sum());
        if rows.is_empty() {
            return;
        }
        node.set_class_weights(class_weights);
        node.impurity = class_impurity(self.criterion, &node.value);
        let Some(split) = &mut node.split else { return };
        let portions = own.divider.divide(split, own.bag, rows.clone());
        own.shares_rows[number] = !portions[0].shared.is_empty();
        let largest = portions.iter().map(|portion| portion.share).fold(0.0, f64::max);
        let is_heaviest = |portion: &Portion| (largest - portion.share) * node.weight < SLACK;
        let heaviest = portions.iter().rposition(is_heaviest).unwrap_or(0);
        if own.divider.shares_gaps {
            split.missing = heaviest;
        }
        let (heaviest, top) = ((heaviest, portions[heaviest].own.clone()), own.bag.len);
        jobs.push(Job::Compare { node: number, rows, heaviest, top });
        let children = node.children.iter().zip(portions).rev();
        jobs.extend(children.map(|(&node, portion)| Job::Visit { node, portion, top }));
    }

    fn compare(
        &mut self,
        node: usize,
        rows: Range<usize>,
        heaviest: Option<(usize, Range<usize>)>,
        own: &mut Estimator,
    ) -> Outcome {
        let children = &self.nodes[node].children;
        let as_leaf = own.estimates[node];
        let as_subtree: f64 = children.iter().map(|&child| own.estimates[child]).sum();
        let branch = heaviest.map(|(position, rows)| (children[position], rows));
        let branch = branch.filter(|&(child, _)| self.nodes[child].split.is_some());
        let as_branch = branch.map(|(child, its_rows)| {
            // Where no row was shared, the child's own stay as they are, and only the others move.
            let is_added = !own.shares_rows[node] && !own.shares_rows[child];
            let moved = rows.clone().map(|at| !is_added || !its_rows.contains(&at));
            let moved = own.bag.stack(rows.clone(), moved);
            (child, self.estimate_through(child, moved, is_added, own))
        });
        let raised = as_branch.map_or(f64::INFINITY, |(_, estimate)| estimate);
        let outcome = if as_leaf <= as_subtree.min(raised) + MARGIN {
            own.shares_rows[node] = false;
            Outcome::MadeLeaf
        } else if raised <= as_subtree + MARGIN {
            Outcome::Raised
        } else {
            own.shares_rows[node] |= children.iter().any(|&child| own.shares_rows[child]);
            own.estimates[node] = as_subtree;
            Outcome::Kept
        };
        let measure = Measure::EstimatedErrors;
        self.settle(Comparison { node, measure, as_leaf, as_subtree, as_branch, outcome });
        outcome
    }

    /// A subtree's estimate with these rows, alone or `added` to those that it has.
    fn estimate_through(
        &self,
        top: usize,
        rows: Range<usize>,
        added: bool,
        own: &mut Estimator,
    ) -> f64 {
        let (mut pending, mut estimate) = (vec![(top, whole(rows), own.bag.len)], 0.0);
        while let Some((number, portion, top)) = pending.pop() {
            own.bag.len = top;
            let (node, rows) = (&self.nodes[number], own.bag.assemble(&portion));
            let Some(split) = node.split.as_ref().filter(|_| !rows.is_empty()) else {
                let kept = node.class_weights.iter().map(|weight| weight * f64::from(added));
                estimate += match rows.is_empty() {
                    true => own.estimates[number] * f64::from(added),
                    false => own.of_leaf(&own.add_rows(rows, kept.collect())),
                };
                continue;
            };
            let mut portions = own.divider.divide(split, own.bag, rows.clone());
            if added && !portions[0].shared.is_empty() {
                let weight_of = |rows: Range<usize>| own.bag.weights[rows].iter().sum::<f64>();
                let known = node.weight + weight_of(rows.start..portions[0].shared.start);
                for (portion, &child) in portions.iter_mut().zip(&node.children) {
                    portion.share =
                        (self.nodes[child].weight + weight_of(portion.own.clone())) / known;
                }
            }
            let children = node.children.iter().zip(portions);
            pending.extend(children.map(|(&child, portion)| (child, portion, own.bag.len)));
        }
        estimate
    }
}
