//! Adds up the leaves that rows reach. Each row adds its trees in order, so the sums do not depend
//! on how rows are shared among threads.

use super::blocks::Block;
use super::walk::Walker;
use crate::data::{Schema, Task};
use crate::forest::Forest;
use crate::options::Vote;
use crate::tree::{Leaf, Tree};
use crate::vector::first_largest;

pub(crate) struct Tally<'f> {
    schema: &'f Schema,
    vote: Vote,
    width: usize,
    /// A power of two by which numbers are added, so that their sum cannot overflow.
    scale: f64,
}

impl<'f> Tally<'f> {
    pub fn new(forest: &'f Forest) -> Self {
        let schema = forest.schema();
        let scale = match schema.task() {
            Task::Classification => 1.0,
            _ => 1.0 / forest.trees().len().next_power_of_two() as f64,
        };
        Self { schema, vote: forest.options().vote, width: schema.width(), scale }
    }

    /// Adds a tree's answers for the walker's rows to the block's sums.
    pub fn add(&self, tree: &Tree, block: &Block, walker: &mut Walker, sums: &mut [f64]) {
        if tree.shares_gaps() && block.has_gaps() {
            return self.add_shared(tree, block, walker, sums);
        }
        let width = self.width;
        if self.schema.task() != Task::Classification {
            walker.preload(&tree.leaves.values);
            return self.add_rows(&tree.leaves.values, tree, block, walker, sums);
        }
        // A small tree's leaves are each reached many times, so their shares are worked out once.
        if tree.leaf_count() * width <= walker.selected().len() && (width <= 8 || tree.depth() <= 8)
        {
            let mut shares = vec![0.0; tree.leaf_count() * width];
            shares
                .chunks_mut(width)
                .enumerate()
                .for_each(|(leaf, shares)| self.add_mixed(tree.leaves.get(leaf), shares));
            return self.add_rows(&shares, tree, block, walker, sums);
        }
        walker.walk(tree, block, |row, node| match node.sole_class() {
            Some(class) => sums[row * width + class] += 1.0,
            None => self.add_mixed(tree.leaves.get(node.leaf_index()), &mut sums[row * width..]),
        });
    }

    /// For a tree in which a row may reach several leaves.
    fn add_shared(&self, tree: &Tree, block: &Block, walker: &Walker, sums: &mut [f64]) {
        let mut mixture = vec![0.0; self.width];
        for row in walker.selected() {
            let sums = &mut sums[row * self.width..][..self.width];
            let shares = if self.vote == Vote::Majority { &mut *mixture } else { &mut *sums };
            tree.spread(
                |feature| block.value(row, feature),
                |leaf, share| tree.leaves.get(leaf).add_to(shares, share),
            );
            if self.vote == Vote::Majority {
                sums[first_largest(&mixture)] += 1.0;
                mixture.fill(0.0);
            }
        }
    }

    /// Adds each leaf's row of `values`. The usual widths get loops of their own.
    fn add_rows(
        &self,
        values: &[f64],
        tree: &Tree,
        block: &Block,
        walker: &mut Walker,
        sums: &mut [f64],
    ) {
        match self.width {
            1 => self.add_rows_of(1, values, tree, block, walker, sums),
            2 => self.add_rows_of(2, values, tree, block, walker, sums),
            width => self.add_rows_of(width, values, tree, block, walker, sums),
        }
    }

    #[inline(always)]
    fn add_rows_of(
        &self,
        width: usize,
        values: &[f64],
        tree: &Tree,
        block: &Block,
        walker: &mut Walker,
        sums: &mut [f64],
    ) {
        let scale = self.scale;
        walker.walk(tree, block, |row, node| {
            let values = &values[node.leaf_index() * width..][..width];
            sums[row * width..][..width]
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += value * scale);
        });
    }

    /// Sets `answer` to what a leaf adds to a prediction.
    #[inline]
    pub fn answer(&self, leaf: Leaf, answer: &mut [f64]) {
        answer.fill(0.0);
        self.add_mixed(leaf, answer);
    }

    #[inline]
    fn add_mixed(&self, leaf: Leaf, sums: &mut [f64]) {
        if self.vote == Vote::Probability {
            return leaf.add_to(sums, 1.0);
        }
        let mut first = 0;
        for span in self.schema.spans() {
            let end = leaf.classes.partition_point(|&class| (class as usize) < span.end);
            if first < end {
                sums[leaf.classes[first + first_largest(&leaf.values[first..end])] as usize] += 1.0;
            }
            first = end;
        }
    }

    /// What a sum over this many trees is divided by.
    pub fn divisor(&self, trees: usize) -> f64 {
        trees as f64 * self.scale
    }

    /// Turns sums over `trees` trees into means; NaN if there were none.
    pub fn average(&self, sums: &mut [f64], trees: usize) {
        let divisor = self.divisor(trees);
        sums.iter_mut().for_each(|sum| *sum /= divisor);
    }
}
