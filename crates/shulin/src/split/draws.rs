//! The order in which a node looks at features, and those that it need not look at.

use std::ops::Range;

use crate::options::Plan;
use crate::random::Stream;

/// Draws features without replacement. A single tree that looks at all takes them in column order.
pub(super) struct Draws {
    /// Every feature, in order between nodes, and the swaps that drew this node's.
    features: Vec<u32>,
    swaps: Vec<u32>,
    mtry: usize,
    is_in_order: bool,
}

impl Draws {
    pub fn new(features: usize, plan: &Plan) -> Self {
        Self {
            features: (0..features as u32).collect(),
            swaps: Vec::new(),
            mtry: plan.mtry,
            is_in_order: plan.single_tree && plan.mtry == features,
        }
    }

    #[inline(always)]
    pub fn drawn(&self) -> usize {
        self.swaps.len()
    }

    /// The next feature. Drawing goes past `mtry` unless an earlier one `suffices`.
    #[inline(always)]
    pub fn next(&mut self, stream: &mut Stream, suffices: bool) -> Option<usize> {
        let (draw, count) = (self.drawn(), self.features.len());
        if draw == count || (draw >= self.mtry && suffices) {
            return None;
        }
        let pick = if self.is_in_order { draw } else { draw + stream.below(count - draw) };
        self.features.swap(draw, pick);
        self.swaps.push(pick as u32);
        Some(self.features[draw] as usize)
    }

    /// Undoing the draws makes a node's features depend on its own stream alone.
    #[inline(always)]
    pub fn restart(&mut self) {
        while let Some(pick) = self.swaps.pop() {
            self.features.swap(self.swaps.len(), pick as usize);
        }
    }
}

/// For each feature, the last node in which it was found to have one value, as a range of the bag.
/// It then has one value in every node below.
#[derive(Default)]
pub(super) struct Constants {
    nodes: Vec<(u32, u32)>,
    /// Ranges beyond the sample are reused for other rows, so nothing is noted of them.
    sample: usize,
}

impl Constants {
    pub fn reset(&mut self, features: usize, sample: usize) {
        self.nodes.clear();
        self.nodes.resize(features, (0, 0));
        self.sample = sample;
    }

    #[inline(always)]
    pub fn note(&mut self, feature: usize, node: &Range<usize>) {
        if node.end <= self.sample {
            self.nodes[feature] = (node.start as u32, node.end as u32);
        }
    }

    #[inline(always)]
    pub fn has(&self, feature: usize, node: &Range<usize>) -> bool {
        let (start, end) = self.nodes[feature];
        (start as usize <= node.start) & (node.end <= end as usize)
    }
}
