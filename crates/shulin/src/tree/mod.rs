//! One tree: its nodes, its leaves, and plain routing of a row.

mod builder;
mod descent;
mod describe;
mod leaves;
mod members;
mod node;
mod observed;
mod split;

pub use builder::TreeBuilder;
pub(crate) use descent::{Descent, Party};
pub use describe::NodeReport;
pub(crate) use describe::{class_impurity, entropy_of};
pub use leaves::Leaf;
pub(crate) use leaves::Leaves;
pub use members::Members;
pub(crate) use node::Node;
pub(crate) use split::Divider;
pub use split::{Rule, Split};

use crate::data::{Schema, Task};
use crate::stats::Test;

/// A decision tree. [`Forest::describe_tree`](crate::Forest::describe_tree) gives its nodes with
/// their statistics.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The root is first, and a split's children are neighbours.
    pub(crate) nodes: Box<[Node]>,
    /// The sets of levels that are too large for their nodes.
    pub(crate) sets: Box<[u32]>,
    pub(crate) leaves: Leaves,
    records: Box<[f64]>,
    /// Each node's share of its parent's weight, if the tree shares gaps.
    shares: Box<[f64]>,
    /// For a single conditional tree, the test of each split, in pre-order. Otherwise empty.
    pub tests: Vec<Test>,
    /// Empty unless the forest keeps its responses.
    pub members: Members,
    depth: usize,
    /// Whether any feature is nominal or any split has a set.
    has_levels: bool,
    /// The number of features, and the width of a prediction, that the nodes were checked against.
    pub(crate) features: usize,
    width: usize,
}

/// A node as the tree stores it.
#[derive(Clone, Debug, PartialEq)]
pub enum Part<'t> {
    /// A node with children, which follow it.
    Split(Split<'t>),
    /// A node without.
    Leaf(Leaf<'t>),
}

impl Tree {
    /// The number of nodes, leaves included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.leaves.len()
    }

    /// About how much memory its nodes take.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.nodes)
            + size_of_val(&*self.sets)
            + size_of_val(&*self.records)
            + self.leaves.bytes()
    }

    /// The most splits on a path from the root.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The nodes in pre-order: a split, then all under its first child, then its next child.
    /// A node's position in this order is its number everywhere.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.pre_order().map(|node| match node.leaf() {
            Some(leaf) => Part::Leaf(self.leaves.get(leaf)),
            None => Part::Split(node.split(&self.sets)),
        })
    }

    /// Each node's impurity and then its value, in pre-order, if they cannot be worked out from
    /// the leaves: with medians, Poisson deviance or monotone constraints. Otherwise empty.
    pub fn records(&self) -> &[f64] {
        &self.records
    }

    /// Whether a row without a value goes to every child of a split, in proportion to their
    /// weights, as in C4.5.
    pub fn shares_gaps(&self) -> bool {
        !self.shares.is_empty()
    }

    pub(crate) fn share_gaps(&mut self) {
        self.shares = self.shares_of_parents().into();
    }

    /// By position in `nodes`. The root's is its weight.
    pub(crate) fn shares_of_parents(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let children = &mut weights[node.children(&self.sets)];
            let own = node.leaf().map(|leaf| self.leaves.get(leaf).weight);
            let weight = own.unwrap_or_else(|| children.iter().sum());
            children.iter_mut().for_each(|child| *child /= weight);
            weights[index] = weight;
        }
        weights
    }

    /// The number of each leaf among all nodes.
    pub(crate) fn leaf_numbers(&self) -> Vec<u32> {
        self.pre_order().zip(0..).filter_map(|(node, number)| node.leaf().map(|_| number)).collect()
    }

    /// The number of each node's parent, and its depth. The root is its own parent.
    pub(crate) fn parents_and_depths(&self) -> Vec<(u32, u32)> {
        let mut pending = Vec::new();
        let visit = |(node, number): (Node, u32)| {
            let (parent, depth) = pending.pop().unwrap_or((0, 0));
            pending.extend(node.children(&self.sets).map(|_| (number, depth + 1)));
            (parent, depth)
        };
        self.pre_order().zip(0..).map(visit).collect()
    }

    pub(crate) fn fits(&self, schema: &Schema) -> bool {
        let has_classes = !self.leaves.get(0).classes.is_empty();
        (self.features, self.width, has_classes)
            == (schema.features().len(), schema.width(), schema.task() == Task::Classification)
    }

    /// The leaf that a row reaches, given a function from a feature to the row's bound value.
    #[inline]
    pub(crate) fn route(&self, value_of: impl Fn(usize) -> f64) -> Node {
        let mut node = self.nodes[0];
        while !node.is_leaf() {
            node = self.nodes[node.first_child() + self.branch(node, value_of(node.feature()))];
        }
        node
    }

    /// Calls `arrive` with each leaf that a row reaches, and the share of the row that gets there.
    pub(crate) fn spread(
        &self,
        value_of: impl Fn(usize) -> f64,
        mut arrive: impl FnMut(usize, f64),
    ) {
        let (mut next, mut pending) = (Some((0, 1.0)), Vec::new());
        while let Some((index, share)) = next.take().or_else(|| pending.pop()) {
            let node = self.nodes[index];
            let value = value_of(node.feature());
            if let Some(leaf) = node.leaf() {
                arrive(leaf, share);
            } else if value.is_nan() && self.shares_gaps() {
                let children = node.children(&self.sets).rev().filter(|&at| self.shares[at] > 0.0);
                pending.extend(children.map(|child| (child, share * self.shares[child])));
            } else {
                next = Some((node.first_child() + self.branch(node, value), share));
            }
        }
    }

    #[inline(always)]
    pub(crate) fn branch(&self, node: Node, value: f64) -> usize {
        node.branch(value, &self.sets)
    }

    fn pre_order(&self) -> impl Iterator<Item = Node> {
        let mut pending = vec![0];
        std::iter::from_fn(move || {
            let node = self.nodes[pending.pop()?];
            pending.extend(node.children(&self.sets).rev());
            Some(node)
        })
    }
}
