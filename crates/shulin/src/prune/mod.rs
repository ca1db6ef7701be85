//! Pruning. Every rule works on one list of a grown tree's nodes, which keep their numbers, and
//! the smaller tree is built from it at the end.

mod error_based;
mod held_out;
mod weakest_link;

pub(crate) use error_based::Estimator;
pub(crate) use held_out::{HeldOut, Loss};
use serde::Serialize;
pub use weakest_link::{PruningStep, Subtree};

use crate::data::{Schema, Task};
use crate::error::Result;
use crate::options::Criterion;
use crate::tree::{Leaf, NodeReport, Part, Tree, TreeBuilder};
use crate::vector::first_largest;

/// One comparison of a subtree with the leaf that could replace it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The node's number in the tree as it grew.
    pub node: usize,
    /// What was compared.
    pub measure: Measure,
    /// That of the node as a leaf.
    pub as_leaf: f64,
    /// That of the leaves below it.
    pub as_subtree: f64,
    /// The number of its heaviest child, and the measure with that child in its place.
    pub as_branch: Option<(usize, f64)>,
    /// What was done.
    pub outcome: Outcome,
}

impl Comparison {
    /// The same comparison in another unit of weight.
    pub(crate) fn times(self, unit: f64) -> Self {
        let as_branch = self.as_branch.map(|(child, measure)| (child, measure * unit));
        Self { as_leaf: self.as_leaf * unit, as_subtree: self.as_subtree * unit, as_branch, ..self }
    }
}

/// What a [`Comparison`] compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// C4.5 always collapses a subtree that makes no fewer of these than a leaf.
    TrainingErrors,
    /// The pessimistic estimates of error-based pruning.
    EstimatedErrors,
    /// For numbers, these are squared or absolute errors.
    HeldOutErrors,
}

/// What a [`Comparison`] led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The subtree stays.
    Kept,
    /// The node becomes a leaf.
    MadeLeaf,
    /// The heaviest child's subtree takes its place, and is pruned again.
    Raised,
}

pub(crate) struct Pruner<'t> {
    tree: &'t Tree,
    schema: &'t Schema,
    criterion: Criterion,
    /// The rows that a weight of one stands for, in a cost that counts rows.
    effective_rows: f64,
    /// Those that were cut off stay, out of reach. A child's number is above its parent's.
    nodes: Vec<NodeReport<'t>>,
    pub comparisons: Vec<Comparison>,
}

impl<'t> Pruner<'t> {
    pub fn new(
        tree: &'t Tree,
        schema: &'t Schema,
        criterion: Criterion,
        effective_rows: f64,
    ) -> Self {
        let nodes = tree.describe(schema, criterion);
        Self { tree, schema, criterion, effective_rows, nodes, comparisons: Vec::new() }
    }

    /// A node and all below it, in pre-order.
    fn below(&self, top: usize) -> impl Iterator<Item = usize> + '_ {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            pending.pop().inspect(|&next| pending.extend(self.nodes[next].children.iter().rev()))
        })
    }

    fn leaves_below(&self, top: usize) -> impl Iterator<Item = usize> + '_ {
        self.below(top).filter(|&number| self.nodes[number].split.is_none())
    }

    fn make_leaf(&mut self, number: usize) {
        (self.nodes[number].split, self.nodes[number].children) = (None, Vec::new());
    }

    fn settle(&mut self, comparison: Comparison) {
        match comparison {
            Comparison { node, outcome: Outcome::MadeLeaf, .. } => self.make_leaf(node),
            Comparison { node, outcome: Outcome::Raised, as_branch: Some((child, _)), .. } => {
                self.nodes[node].split = self.nodes[child].split.take();
                self.nodes[node].children = std::mem::take(&mut self.nodes[child].children);
            }
            _ => {}
        }
        self.comparisons.push(comparison);
    }

    /// The weight of a node's rows that are not of the class it predicts; for numbers, their
    /// summed impurity.
    fn errors(&self, node: &NodeReport) -> f64 {
        if self.schema.task() != Task::Classification {
            return node.weight * node.impurity;
        }
        let wrong = self.schema.spans().map(|span| {
            let predicted = span.start + first_largest(&node.value[span.clone()]);
            span.filter(|&class| class != predicted)
                .map(|class| node.class_weights[class])
                .sum::<f64>()
        });
        wrong.sum::<f64>() / self.schema.targets().len() as f64 + 0.0
    }

    /// C4.5's collapsing: from the root down, drops the subtrees that fix no training errors.
    pub fn collapse(&mut self) {
        let as_leaves: Vec<f64> = self.nodes.iter().map(|node| self.errors(node)).collect();
        let mut as_subtrees = as_leaves.clone();
        for (number, node) in
            self.nodes.iter().enumerate().rev().filter(|(_, node)| node.split.is_some())
        {
            as_subtrees[number] = node.children.iter().map(|&child| as_subtrees[child]).sum();
        }
        let mut pending = vec![0];
        while let Some(node) = pending.pop() {
            let (as_leaf, as_subtree) = (as_leaves[node], as_subtrees[node]);
            if self.nodes[node].split.is_some() && as_subtree >= as_leaf - 1e-3 {
                let (measure, outcome) = (Measure::TrainingErrors, Outcome::MadeLeaf);
                self.settle(Comparison {
                    node,
                    measure,
                    as_leaf,
                    as_subtree,
                    as_branch: None,
                    outcome,
                });
            }
            pending.extend(self.nodes[node].children.iter().rev());
        }
    }

    /// The tree that is left.
    pub fn build(&self) -> Result<Tree> {
        let (grown, stride) = (self.tree.parts().collect::<Vec<Part>>(), 1 + self.schema.width());
        let (mut builder, mut records) = (TreeBuilder::new(self.schema), Vec::new());
        let mut parents = vec![0; self.nodes.len()];
        // Class weights may have been redistributed. Other leaves are as they grew.
        let has_plain_classes =
            self.schema.task() == Task::Classification && self.tree.records().is_empty();
        for number in self.below(0) {
            let node = &self.nodes[number];
            records.extend(self.tree.records().chunks(stride).nth(number).unwrap_or_default());
            node.children.iter().for_each(|&child| parents[child] = number);
            let (rows, weight) = (node.rows as u32, node.weight);
            let weights = match (&node.split, &grown[number]) {
                (Some(split), _) => {
                    builder.push(&Part::Split(split.clone()))?;
                    continue;
                }
                _ if weight == 0.0 => self.nodes[parents[number]].value.clone(),
                _ if has_plain_classes => {
                    node.class_weights.iter().map(|own| own.min(weight)).collect()
                }
                (_, leaf @ Part::Leaf(_)) => {
                    builder.push(leaf)?;
                    continue;
                }
                _ if self.schema.task() == Task::Regression => {
                    let (values, spread) = (&node.value, node.impurity.sqrt());
                    builder.push(&Part::Leaf(Leaf {
                        rows,
                        weight,
                        classes: &[],
                        values,
                        spread,
                    }))?;
                    continue;
                }
                _ => node.value.iter().map(|share| share * weight).collect::<Vec<f64>>(),
            };
            let (classes, values): (Vec<u32>, Vec<f64>) =
                (0..).zip(weights).filter(|&(_, weight)| weight > 0.0).unzip();
            let (classes, values) = (&classes, &values);
            builder.push(&Part::Leaf(Leaf { rows, weight, classes, values, spread: 0.0 }))?;
        }
        let mut tree = builder.finish(&records)?;
        for node in self.below(0).map(|number| &self.nodes[number]) {
            if node.split.is_some() {
                tree.tests.extend(node.test);
            } else if self.tree.members.leaves() > 0 {
                tree.members.push_leaf(self.tree.members.of(node.leaves.clone()));
            }
        }
        if self.tree.shares_gaps() {
            tree.share_gaps();
        }
        Ok(tree)
    }
}
