//! Cost-complexity pruning: the subtree with the least cost + α · leaves, for every α at once.

use std::collections::BinaryHeap;

use serde::Serialize;

use super::Pruner;
use crate::error::{Error, Result};
use crate::options::{Cost, Criterion, LogBase};
use crate::tree::{NodeReport, class_impurity};

/// Costs that differ by less than this share differ only by rounding.
pub(super) const ROUNDING: f64 = 1e-12;

/// One tree in the sequence that cost-complexity pruning passes through as α rises.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PruningStep {
    /// The least α that prunes this far.
    pub alpha: f64,
    /// The sum of the leaves' [`Cost`].
    pub cost: f64,
    /// How many leaves are left.
    pub leaves: usize,
    /// The number of the node that this step makes a leaf; `None` for the whole tree.
    pub node: Option<usize>,
}

/// A tree that some α selects: a row of rpart's cp table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Subtree {
    /// The least α that selects it.
    pub alpha: f64,
    /// The sum of the leaves' [`Cost`].
    pub cost: f64,
    /// How many leaves it has.
    pub leaves: usize,
    /// The numbers of the nodes that are leaves in it, but not in the tree before it.
    pub nodes: Vec<usize>,
    /// Its cross-validated share of wrong classes, or its mean squared or absolute error.
    pub cv_error: Option<f64>,
    /// The standard error of that.
    pub cv_standard_error: Option<f64>,
}

impl Subtree {
    /// Joins the steps of a path that have the same α.
    pub fn along(path: &[PruningStep]) -> Vec<Self> {
        let are_tied = |a: &PruningStep, b: &PruningStep| {
            a.node.is_some() && b.alpha * (1.0 - ROUNDING) <= a.alpha
        };
        let join = |steps: &[PruningStep]| {
            let PruningStep { cost, leaves, .. } = steps[steps.len() - 1];
            let (alpha, nodes) =
                (steps[0].alpha, steps.iter().filter_map(|step| step.node).collect());
            Self { alpha, cost, leaves, nodes, cv_error: None, cv_standard_error: None }
        };
        path.chunk_by(are_tied).map(join).collect()
    }

    /// The position of the subtree that `alpha` selects.
    pub(crate) fn selected_by(subtrees: &[Self], alpha: f64) -> usize {
        subtrees.partition_point(|subtree| subtree.alpha * (1.0 - ROUNDING) <= alpha).max(1) - 1
    }
}

/// The collapse of a node, once everything below it with a lower α has gone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    /// The bits of floats that are never negative, and so sort as the floats do.
    alpha: u64,
    node: usize,
    added_cost: u64,
    removed_leaves: usize,
}

/// The links in the order in which they break.
///
/// Working up from the leaves, a node takes over its subtree's links, and swallows those that would
/// outlast it. Moving the smaller heap into the larger keeps that to O(n log² n).
fn links(nodes: &[NodeReport], cost: impl Fn(&NodeReport) -> f64) -> Vec<Link> {
    let mut heaps: Vec<BinaryHeap<Link>> = vec![BinaryHeap::new(); nodes.len()];
    for (number, node) in nodes.iter().enumerate().rev().filter(|(_, node)| node.split.is_some()) {
        let mut below = BinaryHeap::new();
        node.children
            .iter()
            .for_each(|&child| below.append(&mut std::mem::take(&mut heaps[child])));
        let children_cost: f64 = node.children.iter().map(|&child| cost(&nodes[child])).sum();
        // A cost too large for a float is infinite, and its link the last to break.
        let saved = cost(node) - children_cost;
        let mut added_cost = match saved {
            _ if !saved.is_finite() => f64::INFINITY,
            _ if saved <= ROUNDING * cost(node) => 0.0,
            _ => saved,
        };
        let mut removed_leaves = node.children.len() - 1;
        while let Some(&link) = below
            .peek()
            .filter(|link| f64::from_bits(link.alpha) >= added_cost / removed_leaves as f64)
        {
            added_cost += f64::from_bits(link.added_cost);
            removed_leaves += link.removed_leaves;
            below.pop();
        }
        let alpha = (added_cost / removed_leaves as f64).to_bits();
        below.push(Link { alpha, node: number, added_cost: added_cost.to_bits(), removed_leaves });
        heaps[number] = below;
    }
    heaps.swap_remove(0).into_sorted_vec()
}

impl Pruner<'_> {
    /// The whole tree, then one step per collapse, down to the root alone.
    pub fn path(&self, cost: Cost, base: LogBase) -> Vec<PruningStep> {
        let (root, targets) = (&self.nodes[0], self.schema.targets().len() as f64);
        let of_node = |node: &NodeReport| match cost {
            Cost::Impurity => node.weight / root.weight * node.impurity,
            Cost::Entropy if !node.class_weights.is_empty() => {
                node.weight * class_impurity(Criterion::Entropy, &node.value) / targets * base.bit()
            }
            Cost::Errors | Cost::Entropy => self.errors(node),
        };
        // Dividing last keeps whole errors whole, and so tied links tied.
        let unit = match cost {
            Cost::Errors if of_node(root) > 0.0 => of_node(root),
            Cost::Entropy => 1.0 / self.effective_rows,
            Cost::Errors | Cost::Impurity => 1.0,
        };
        let leaves: Vec<f64> =
            self.leaves_below(0).map(|leaf| of_node(&self.nodes[leaf])).collect();
        let (mut total, mut leaves) = (leaves.iter().sum::<f64>(), leaves.len());
        let mut steps = vec![PruningStep { alpha: 0.0, cost: total / unit, leaves, node: None }];
        for link in links(&self.nodes, of_node) {
            total += f64::from_bits(link.added_cost);
            leaves -= link.removed_leaves;
            let alpha = f64::from_bits(link.alpha) / unit;
            steps.push(PruningStep { alpha, cost: total / unit, leaves, node: Some(link.node) });
        }
        steps
    }

    pub fn subtrees(&self, cost: Cost, base: LogBase) -> Result<Vec<Subtree>> {
        self.check_scale()?;
        Ok(Subtree::along(&self.path(cost, base)))
    }

    pub(super) fn check_scale(&self) -> Result<()> {
        let root = &self.nodes[0];
        if root.split.is_none() || (root.impurity * root.weight).is_normal() {
            return Ok(());
        }
        let problem = "the target's squares are too large or too small to prune by";
        Err(Error::data(problem, "rescale it").in_column(&self.schema.targets()[0].name))
    }

    /// Takes the steps that lead to the last of these subtrees.
    pub fn take(&mut self, subtrees: &[Subtree]) {
        subtrees.iter().flat_map(|subtree| &subtree.nodes).for_each(|&node| self.make_leaf(node));
    }
}
