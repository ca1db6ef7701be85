//! Builds a tree from its nodes in pre-order. Child links are made here and nowhere else, so
//! every tree is well formed, whether it was grown or read from a file.

use super::{Leaf, Leaves, Node, Part, Rule, Split, Tree};
use crate::data::{Kind, Schema, Task};
use crate::error::{Error, Result};
use crate::memory::Memory;

/// Rebuilds trees from what [`Tree::parts`] and [`Tree::records`] gave, checking every part.
pub struct TreeBuilder<'s> {
    schema: &'s Schema,
    width: usize,
    nodes: Vec<Node>,
    sets: Vec<u32>,
    leaves: Leaves,
    /// The index and depth of each node yet to be given, the next one last.
    open: Vec<(u32, u32)>,
    depth: u32,
    /// The number of nodes at which room for more is next claimed.
    next_claim: usize,
}

/// A smaller tree grows within the room that every claim leaves to spare.
const NODES_UNCLAIMED: usize = 64;

impl<'s> TreeBuilder<'s> {
    /// A builder of trees for a model with this schema.
    pub fn new(schema: &'s Schema) -> Self {
        let (nodes, open) = (vec![Node::default()], vec![(0, 0)]);
        Self {
            schema,
            width: schema.width(),
            nodes,
            sets: Vec::new(),
            leaves: Leaves::default(),
            open,
            depth: 0,
            next_claim: NODES_UNCLAIMED,
        }
    }

    /// Adds the next node.
    pub fn push(&mut self, part: &Part) -> Result<()> {
        self.claim_growth(0, 1)?;
        let has_room = !self.open.is_empty() && self.nodes.len() < i32::MAX as usize;
        match part {
            Part::Split(split) if has_room && self.is_valid_split(split) => {
                _ = self.push_split(split)
            }
            Part::Leaf(leaf) if has_room && self.is_valid_leaf(leaf) => self.push_leaf(*leaf),
            _ => return Err(Error::model("a tree has a node that does not fit the model")),
        }
        Ok(())
    }

    /// Takes the tree, and is then ready for another.
    pub fn finish(&mut self, records: &[f64]) -> Result<Tree> {
        let records_fit =
            records.is_empty() || records.len() == self.nodes.len() * (1 + self.width);
        let has_weight =
            |node: &Node| node.leaf().is_none_or(|at| self.leaves.get(at).weight > 0.0);
        let is_filled = |node: &Node| {
            let mut children = self.nodes[node.children(&self.sets)].iter();
            node.is_leaf() || children.any(has_weight)
        };
        let is_complete = || {
            has_weight(&self.nodes[0])
                && (!self.leaves.has_empty() || self.nodes.iter().all(is_filled))
        };
        if !self.open.is_empty() || !records_fit || !is_complete() {
            return Err(Error::model("a tree is incomplete"));
        }
        Memory::Trees.claim([size_of::<Tree>() + 256 + self.bytes() + size_of_val(records)])?;
        let tree = Tree {
            nodes: self.nodes.as_slice().into(),
            sets: self.sets.as_slice().into(),
            leaves: self.leaves.clone(),
            records: records.into(),
            shares: Box::default(),
            tests: Vec::new(),
            members: Default::default(),
            depth: std::mem::take(&mut self.depth) as usize,
            has_levels: self.schema.has_nominal || !self.sets.is_empty(),
            features: self.schema.features().len(),
            width: self.width,
        };
        self.nodes.truncate(1);
        self.sets.clear();
        self.leaves.clear();
        self.open.push((0, 0));
        Ok(tree)
    }

    /// Each time that the tree outgrows those before it by half, claims the room for that again, on
    /// each of `threads`. The caller keeps `other_bytes` beside the nodes so far.
    #[inline]
    pub(crate) fn claim_growth(&mut self, other_bytes: usize, threads: usize) -> Result<()> {
        if self.nodes.len() < self.next_claim {
            return Ok(());
        }
        self.next_claim = self.nodes.len() + self.nodes.len() / 2;
        // A vector that is full doubles.
        Memory::Trees.claim([self.bytes() + other_bytes, 2, threads])
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.sets[..]) + self.leaves.bytes()
    }

    /// Returns the index that [`set_threshold`](Self::set_threshold) takes.
    #[inline]
    pub(crate) fn push_split(&mut self, split: &Split) -> u32 {
        let (index, depth) = self.open.pop().expect("a node is open");
        let first_child = self.nodes.len() as u32;
        let levels = self.schema.features()[split.feature].kind.levels().map_or(0, <[String]>::len);
        self.nodes[index as usize] = Node::new_split(split, levels, first_child, &mut self.sets);
        for child in (0..split.children() as u32).rev() {
            self.nodes.push(Node::default());
            self.open.push((first_child + child, depth + 1));
        }
        self.depth = self.depth.max(depth + 1);
        index
    }

    #[inline]
    pub(crate) fn push_leaf(&mut self, leaf: Leaf) {
        let (index, _) = self.open.pop().expect("a node is open");
        let sole_class = if let &[class] = leaf.classes { Some(class) } else { None };
        self.nodes[index as usize] = Node::new_leaf(index, self.leaves.len() as u32, sole_class);
        self.leaves.push(leaf);
    }

    pub(crate) fn set_threshold(&mut self, index: u32, threshold: f64) {
        self.nodes[index as usize].set_threshold(threshold);
    }

    fn is_valid_split(&self, split: &Split) -> bool {
        let field = self
            .schema
            .features()
            .get(split.feature)
            .filter(|_| split.feature < Node::MOST_FEATURES);
        field.is_some_and(|field| match (&split.rule, &field.kind) {
            (Rule::EachLevel { listed, has_rest }, kind) => kind.levels().is_some_and(|levels| {
                are_positions(listed, levels.len())
                    && *has_rest == (listed.len() < levels.len())
                    && split.missing <= listed.len() + usize::from(*has_rest)
                    && split.children() > 1
            }),
            _ if split.missing > 1 => false,
            (Rule::Levels(listed), Kind::Nominal(levels)) => are_positions(listed, levels.len()),
            (Rule::Levels(_), _) | (_, Kind::Nominal(_)) => false,
            (Rule::AtMost(threshold), _) => !threshold.is_nan(),
        })
    }

    fn is_valid_leaf(&self, leaf: &Leaf) -> bool {
        let is_weight = |weight: &f64| weight.is_finite() && *weight > 0.0;
        let (has_classes, total) = (!leaf.classes.is_empty(), leaf.total());
        let values_fit = match self.schema.task() {
            Task::Classification => {
                are_positions(leaf.classes, self.width)
                    && leaf.values.len() == leaf.classes.len()
                    && leaf.values.iter().all(|weight| is_weight(weight) && *weight <= total)
            }
            Task::Regression | Task::Survival => {
                leaf.classes.is_empty()
                    && leaf.values.len() == self.width
                    && leaf.values.iter().all(|value| value.is_finite())
            }
        };
        values_fit
            && is_weight(if has_classes { &total } else { &leaf.weight })
            && leaf.spread >= 0.0
    }
}

fn are_positions(positions: &[u32], count: usize) -> bool {
    positions.is_sorted_by(|a, b| a < b)
        && positions.last().is_some_and(|&last| (last as usize) < count)
}
