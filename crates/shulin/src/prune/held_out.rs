//! Pruning by the errors on rows that the tree was not grown on.

use std::iter::Sum;
use std::ops::{Add, Sub};

use super::weakest_link::ROUNDING;
use super::{Comparison, Measure, Outcome, Pruner, Subtree};
use crate::data::{Features, Task, Truth};
use crate::error::Result;
use crate::options::Criterion;
use crate::vector::first_largest;

/// Rows of a table, by their weights; those of weight zero take no part.
pub(crate) struct HeldOut<'h> {
    pub features: &'h Features<'h>,
    pub truth: &'h Truth,
    pub weights: &'h [f64],
}

/// Over rows of weight w and loss l: Σ w·l, Σ w²·l and Σ w²·l², which give a standard error.
#[derive(Clone, Copy, Default)]
pub(crate) struct Loss([f64; 3]);

impl Loss {
    /// The mean loss and its standard error, given Σ w and Σ w².
    pub fn mean(self, total: f64, spread: f64) -> (f64, f64) {
        let Self([sum, weighted, squares]) = self;
        let mean = sum / total;
        let variance = squares - 2.0 * mean * weighted + mean * mean * spread;
        (mean.max(0.0), variance.max(0.0).sqrt() / total)
    }
}

impl Add for Loss {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Sub for Loss {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] - other.0[at]))
    }
}

impl Sum for Loss {
    fn sum<I: Iterator<Item = Self>>(losses: I) -> Self {
        losses.fold(Self::default(), Add::add)
    }
}

impl Pruner<'_> {
    /// What each node would lose, as a leaf, on the rows that reach it.
    fn losses(&self, HeldOut { features, truth, weights }: &HeldOut) -> Vec<Loss> {
        let (has_classes, targets) =
            (self.schema.task() == Task::Classification, truth.targets.len());
        let guesses = self.nodes.iter().flat_map(|node| {
            let guess = move |value: &[f64]| {
                if has_classes { first_largest(value) as f64 } else { value[0] }
            };
            self.schema.spans().map(move |span| guess(&node.value[span]))
        });
        let guesses: Vec<f64> = guesses.collect();
        let loss_of = |guess: f64, truth: f64| match self.criterion {
            _ if has_classes => f64::from(guess != truth),
            Criterion::AbsoluteError => (guess - truth).abs(),
            _ => (guess - truth).powi(2),
        };
        let (mut losses, mut pending) = (vec![Loss::default(); self.nodes.len()], Vec::new());
        for (row, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            pending.push((0, weight));
            while let Some((number, part)) = pending.pop() {
                let (node, pairs) =
                    (&self.nodes[number], guesses[number * targets..].iter().zip(&truth.targets));
                let loss = pairs.map(|(&guess, truth)| loss_of(guess, truth[row])).sum::<f64>()
                    / targets as f64;
                losses[number] =
                    losses[number] + Loss([1.0, weight, weight * loss].map(|by| by * part * loss));
                let Some(split) = &node.split else { continue };
                match features.value(row, split.feature) {
                    value if value.is_nan() && self.tree.shares_gaps() => {
                        let share =
                            |&child: &usize| (child, part * self.nodes[child].weight / node.weight);
                        pending.extend(node.children.iter().map(share));
                    }
                    value => pending.push((node.children[split.child_for(value)], part)),
                }
            }
        }
        losses
    }

    /// Reduced-error pruning: from the leaves up, drops each split that does not lower the loss.
    pub fn reduce_errors(&mut self, held_out: &HeldOut) -> Result<()> {
        self.check_scale()?;
        let mut least: Vec<f64> = self.losses(held_out).iter().map(|loss| loss.0[0]).collect();
        for node in self.below(0).collect::<Vec<_>>().into_iter().rev() {
            let children = self.nodes[node].children.iter().map(|&child| least[child]);
            let Some(as_subtree) = children.reduce(Add::add) else { continue };
            let as_leaf = least[node];
            let helps = as_subtree < as_leaf * (1.0 - ROUNDING);
            let outcome = if helps { Outcome::Kept } else { Outcome::MadeLeaf };
            least[node] = as_leaf.min(as_subtree);
            let measure = Measure::HeldOutErrors;
            self.settle(Comparison {
                node,
                measure,
                as_leaf,
                as_subtree,
                as_branch: None,
                outcome,
            });
        }
        Ok(())
    }

    /// The loss of this tree, whose subtrees are `own`, where it is pruned as far as each of the
    /// `whole` tree's: at the geometric middle of that one's range of α, relative to the root's cost.
    pub fn losses_along(
        mut self,
        own: &[Subtree],
        whole: &[Subtree],
        held_out: &HeldOut,
    ) -> Vec<Loss> {
        let at_nodes = self.losses(held_out);
        let mut total: Loss = self.leaves_below(0).map(|leaf| at_nodes[leaf]).sum();
        let mut totals = Vec::new();
        for subtree in own {
            for &node in &subtree.nodes {
                total = total + at_nodes[node]
                    - self.leaves_below(node).map(|leaf| at_nodes[leaf]).sum();
                self.make_leaf(node);
            }
            totals.push(total);
        }
        let scale = own[own.len() - 1].cost / whole[whole.len() - 1].cost;
        let middles =
            whole.windows(2).map(|pair| pair[0].alpha.sqrt() * pair[1].alpha.sqrt() * scale);
        middles
            .chain([f64::INFINITY])
            .map(|alpha| totals[Subtree::selected_by(own, alpha)])
            .collect()
    }
}
