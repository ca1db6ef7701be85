//! Every node's statistics, added up from the leaves.

use std::ops::Range;

use super::{Leaf, Part, Split, Tree};
use crate::data::{Schema, Task};
use crate::error::Result;
use crate::memory::Memory;
use crate::options::Criterion;
use crate::stats::Test;
use crate::vector::scale_to_bits;

/// A node with the statistics of the training rows that reached it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeReport<'t> {
    /// `None` for a leaf.
    pub split: Option<Split<'t>>,
    /// In a single conditional tree, the test that chose the feature, with any correction.
    pub test: Option<Test>,
    /// The positions among all leaves of those below it, or its own.
    pub leaves: Range<usize>,
    /// The numbers of its children.
    pub children: Vec<usize>,
    /// How many distinct rows there were.
    pub rows: usize,
    /// Their total weight, repeats in the sample included.
    pub weight: f64,
    /// The weight of each class. Empty for numbers.
    pub class_weights: Vec<f64>,
    /// What it predicts: class shares, a number per target, or the risk.
    pub value: Vec<f64>,
    /// By the forest's criterion, averaged over targets.
    pub impurity: f64,
}

impl Tree {
    /// Claims the memory for some copies of the tree's [description](crate::Forest::describe_tree).
    /// Its text, or a picture of it, takes about as much as eight.
    pub fn claim_description(&self, copies: usize) -> Result<()> {
        Memory::Trees.claim([
            self.node_count(),
            size_of::<NodeReport>() + 128 + 16 * self.width,
            copies,
        ])
    }

    /// The nodes in pre-order.
    pub(crate) fn describe(&self, schema: &Schema, criterion: Criterion) -> Vec<NodeReport<'_>> {
        self.describe_in_units(schema, criterion, 1.0)
    }

    /// Each split's feature, and its decrease in impurity times its share of the tree's weight.
    /// Squared errors come in a unit of the tree's own, in which they cannot overflow.
    pub(crate) fn gains(&self, schema: &Schema, criterion: Criterion) -> Vec<(usize, f64)> {
        let largest =
            self.leaves.values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_squared =
            criterion == Criterion::SquaredError && self.records.is_empty() && largest > 0.0;
        let nodes = self.describe_in_units(
            schema,
            criterion,
            if is_squared { scale_to_bits(largest, 0) } else { 1.0 },
        );
        let cost = |node: &NodeReport| node.weight / nodes[0].weight * node.impurity;
        let gain = |node: &NodeReport| {
            cost(node) - node.children.iter().map(|&child| cost(&nodes[child])).sum::<f64>()
        };
        nodes
            .iter()
            .filter_map(|node| Some((node.split.as_ref()?.feature, gain(node).max(0.0))))
            .collect()
    }

    fn describe_in_units(
        &self,
        schema: &Schema,
        criterion: Criterion,
        scale: f64,
    ) -> Vec<NodeReport<'_>> {
        let (width, targets) = (schema.width(), schema.targets().len() as f64);
        let mut nodes: Vec<NodeReport> =
            self.parts().map(|part| NodeReport::new(part, width, scale)).collect();
        let (splits, leaves): (Vec<_>, Vec<_>) =
            nodes.iter_mut().partition(|node| node.split.is_some());
        splits.into_iter().zip(&self.tests).for_each(|(node, &test)| node.test = Some(test));
        leaves.into_iter().enumerate().for_each(|(leaf, node)| node.leaves = leaf..leaf + 1);
        // Read backwards, a node comes just after its subtrees, with its first child's the latest.
        let mut subtrees = Vec::new();
        for number in (0..nodes.len()).rev() {
            let (node, later) = nodes[number..].split_first_mut().expect("the number is in range");
            if let Some(split) = &node.split {
                node.children = subtrees.drain(subtrees.len() - split.children()..).rev().collect();
                let children: Vec<&NodeReport> =
                    node.children.iter().map(|child| &later[child - number - 1]).collect();
                node.add_up(&children, targets);
            }
            if schema.task() == Task::Classification {
                node.impurity = class_impurity(criterion, &node.value) / targets;
            }
            subtrees.push(number);
        }
        for (node, record) in nodes.iter_mut().zip(self.records.chunks(1 + width)) {
            node.impurity = record[0];
            node.value.copy_from_slice(&record[1..]);
        }
        nodes
    }
}

impl<'t> NodeReport<'t> {
    fn new(part: Part<'t>, width: usize, scale: f64) -> Self {
        let mut node = Self {
            split: None,
            test: None,
            leaves: 0..0,
            children: Vec::new(),
            rows: 0,
            weight: 0.0,
            class_weights: Vec::new(),
            value: vec![0.0; width],
            impurity: 0.0,
        };
        match part {
            Part::Split(split) => node.split = Some(split),
            Part::Leaf(leaf @ Leaf { rows, weight, classes, values, spread }) => {
                (node.rows, node.weight, node.impurity) =
                    (rows as usize, weight, (spread * scale).powi(2));
                if classes.is_empty() {
                    node.value.iter_mut().zip(values).for_each(|(own, value)| *own = value * scale);
                    return node;
                }
                node.class_weights = vec![0.0; width];
                for (&class, &value) in classes.iter().zip(values) {
                    node.value[class as usize] = value / leaf.total();
                    node.class_weights[class as usize] = if weight > 0.0 { value } else { 0.0 };
                }
            }
        }
        node
    }

    pub(crate) fn set_class_weights(&mut self, class_weights: Vec<f64>) {
        self.class_weights = class_weights;
        let shares = self.class_weights.iter().map(|weight| weight / self.weight);
        self.value.iter_mut().zip(shares).for_each(|(value, share)| *value = share.min(1.0));
    }

    /// For numbers, the impurity is the squared error: the children's own, plus that between them.
    fn add_up(&mut self, children: &[&Self], targets: f64) {
        self.leaves = children[0].leaves.start..children[children.len() - 1].leaves.end;
        self.rows = children.iter().map(|child| child.rows).sum();
        self.weight = children.iter().map(|child| child.weight).sum();
        if !children[0].class_weights.is_empty() {
            // Adding weights, not shares, keeps tied classes tied.
            let sum = |class| children.iter().map(|child| child.class_weights[class]).sum();
            return self.set_class_weights((0..self.value.len()).map(sum).collect());
        }
        for (k, value) in self.value.iter_mut().enumerate() {
            *value = children.iter().map(|child| child.weight / self.weight * child.value[k]).sum();
        }
        for child in children {
            let distance: f64 =
                child.value.iter().zip(&self.value).map(|(own, all)| (own - all).powi(2)).sum();
            self.impurity += child.weight / self.weight * (child.impurity + distance / targets);
        }
    }
}

/// Summed over targets, whose shares lie side by side.
pub(crate) fn class_impurity(criterion: Criterion, shares: &[f64]) -> f64 {
    let term = |&share: &f64| match criterion {
        _ if share <= 0.0 || share >= 1.0 => 0.0,
        Criterion::Entropy => -share * libm::log2(share),
        _ => share * (1.0 - share),
    };
    shares.iter().map(term).sum()
}

/// The entropy, in bits, of the shares that these weights have of their sum.
pub(crate) fn entropy_of(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    let present = weights.filter(|&weight| weight > 0.0);
    present.map(|weight| class_impurity(Criterion::Entropy, &[weight / total])).sum::<f64>() + 0.0
}
