//! Cost-complexity pruning: the subtree with the least cost + α · leaves, for every α at once.

use std::collections::BinaryHeap;

use super::collapse::collapse;
use crate::data::Schema;
use crate::error::Result;
use crate::options::Criterion;
use crate::tree::{NodeReport, Tree};

/// One tree in the sequence that cost-complexity pruning passes through as α rises.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PruningStep {
    /// The least α that prunes this far.
    pub alpha: f64,
    /// The sum over the leaves of impurity times share of the tree's weight.
    pub impurity: f64,
    /// How many leaves are left.
    pub leaves: usize,
    /// The number of the node that this step makes a leaf; `None` for the whole tree.
    pub node: Option<usize>,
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
        let mut added_cost = if saved.is_nan() { f64::INFINITY } else { saved.max(0.0) + 0.0 };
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

/// The whole tree, then one step per collapse, down to the root alone.
pub(crate) fn path(nodes: &[NodeReport]) -> Vec<PruningStep> {
    let cost = |node: &NodeReport| node.weight / nodes[0].weight * node.impurity;
    let leaves = nodes.iter().filter(|node| node.split.is_none());
    let mut steps = vec![PruningStep {
        alpha: 0.0,
        impurity: leaves.clone().map(cost).sum(),
        leaves: leaves.count(),
        node: None,
    }];
    for link in links(nodes, cost) {
        let last = steps[steps.len() - 1];
        steps.push(PruningStep {
            alpha: f64::from_bits(link.alpha),
            impurity: last.impurity + f64::from_bits(link.added_cost),
            leaves: last.leaves - link.removed_leaves,
            node: Some(link.node),
        });
    }
    steps
}

/// Takes every step of the path whose α is at most `alpha`.
pub(crate) fn prune_by_cost(
    tree: &Tree,
    schema: &Schema,
    criterion: Criterion,
    alpha: f64,
) -> Result<Tree> {
    let nodes = tree.describe(schema, criterion);
    let mut is_collapsed = vec![false; nodes.len()];
    for node in
        path(&nodes).iter().take_while(|step| step.alpha <= alpha).filter_map(|step| step.node)
    {
        is_collapsed[node] = true;
    }
    collapse(tree, &nodes, &is_collapsed, schema)
}
