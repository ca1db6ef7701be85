//! One tree: its nodes, its leaves, and plain routing of a row.

mod builder;
mod describe;
mod leaves;
mod node;

pub use builder::TreeBuilder;
pub use describe::NodeReport;
pub(crate) use describe::class_impurity;
pub use leaves::Leaf;
pub(crate) use leaves::{Leaves, first_largest};
pub(crate) use node::Node;
pub use node::{Rule, Split};

use crate::data::{Schema, Task};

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
    depth: usize,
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

    /// The number of each leaf among all nodes.
    pub(crate) fn leaf_numbers(&self) -> Vec<u32> {
        self.pre_order().zip(0..).filter_map(|(node, number)| node.leaf().map(|_| number)).collect()
    }

    /// The number of each node's parent.
    pub(crate) fn parents(&self) -> Vec<Option<usize>> {
        let mut pending = Vec::new();
        let parent = |(number, node): (usize, Node)| {
            let parent = pending.pop();
            pending.extend(node.children().map(|_| number));
            parent
        };
        self.pre_order().enumerate().map(parent).collect()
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
            let value = value_of(node.feature());
            let branch = match self.sets.is_empty() {
                true => node.branch::<true, true, false>(value, &[]),
                false => node.branch::<true, true, true>(value, &self.sets),
            };
            node = self.nodes[node.first_child() + branch];
        }
        node
    }

    fn pre_order(&self) -> impl Iterator<Item = Node> {
        let mut pending = vec![0];
        std::iter::from_fn(move || {
            let node = self.nodes[pending.pop()?];
            pending.extend(node.children().rev());
            Some(node)
        })
    }
}
