//! Prediction: blocks of rows walk one tree after another, and the leaves' answers add up.

mod blocks;
mod calibration;

mod intervals;
mod leaves;
mod neighbours;
mod new_rows;
mod out_of_bag;
mod predictions;
mod survival;
mod tally;
mod walk;
mod watch;

pub(crate) use blocks::{Block, Blocks};
pub use calibration::Coverage;
pub use intervals::{ClassSets, Intervals};
pub use leaves::Scope;
pub(crate) use leaves::{NO_LEAF, Walk};
pub use neighbours::SparseRows;
pub use predictions::Predictions;
pub use survival::{Reading, SurvivalPredictions};
pub(crate) use tally::Tally;
pub(crate) use walk::Walker;
pub use watch::Watch;

use crate::data::{Features, Table};
use crate::error::Result;
use crate::forest::Forest;
use crate::options::Vote;
use crate::tree::NodeReport;
use crate::vector::first_largest;

impl Forest {
    /// Predicts each row. Features are matched by name, other columns are ignored, and a level
    /// that training did not have counts as missing. For survival this is the risk: the cumulative
    /// hazard, summed over the times of the training events and averaged over the trees.
    pub fn predict(&self, table: &Table) -> Result<Predictions> {
        self.predict_bound(self.bind(table)?)
    }

    pub(crate) fn predict_bound(&self, features: Features) -> Result<Predictions> {
        let workers = self.start_workers(features.rows)?;
        let (tally, width) = (Tally::new(self), self.schema.width());
        let mut values = vec![0.0; features.rows * width];
        let blocks = Blocks::new(&features, self, workers.count());
        blocks.run(&workers, values.chunks_mut(blocks.rows * width), |block, walker, sums| {
            // Reading a fresh page before writing it would fault it in twice.
            sums.fill(0.0);
            walker.select_all(block);
            for tree in self.trees() {
                workers.progress.check()?;
                tally.add(tree, block, walker, sums);
            }
            tally.average(sums, self.trees().len());
            Ok(())
        })?;
        Ok(Predictions::new(self.schema.clone(), values, features.warnings))
    }

    /// [`predict`](Self::predict) or [`predict_out_of_bag`](Self::predict_out_of_bag).
    pub fn predict_in(&self, table: &Table, scope: Scope) -> Result<Predictions> {
        match scope {
            Scope::AllTrees => self.predict(table),
            Scope::OutOfBag => Ok(self.predict_out_of_bag(table)?.0),
        }
    }

    /// The number of the leaf that each row reaches in each tree: rows by trees, row after row.
    /// Where C4.5 shares a row among children, this follows the largest share.
    pub fn apply(&self, table: &Table) -> Result<Vec<u32>> {
        let features = Features::bind(table, &self.schema)?;
        let workers = self.start_workers(table.rows())?;
        let numbers = workers.map(self.trees(), |tree| tree.leaf_numbers())?;
        let trees = numbers.len();
        let mut leaves = vec![0; table.rows() * trees];
        let blocks = Blocks::new(&features, self, workers.count());
        blocks.run(&workers, leaves.chunks_mut(blocks.rows * trees), |block, walker, leaves| {
            walker.select_all(block);
            for (at, (tree, numbers)) in self.trees().iter().zip(&numbers).enumerate() {
                walker.walk(tree, block, |row, leaf| {
                    leaves[row * trees + at] = numbers[leaf.leaf_index()]
                });
            }
            Ok(())
        })?;
        Ok(leaves)
    }

    /// The nodes on each row's path through each tree, as a sparse matrix of rows by nodes, with
    /// the trees' nodes side by side: where each row's entries start, and their columns.
    pub fn paths(&self, table: &Table) -> Result<(Vec<usize>, Vec<usize>)> {
        let (leaves, mut parents, mut roots) = (self.apply(table)?, Vec::new(), Vec::new());
        for tree in self.trees() {
            let root = parents.len();
            roots.push(root);
            parents.extend(tree.parents().into_iter().map(|parent| Some(root + parent?)));
        }
        let (mut starts, mut nodes) = (vec![0], Vec::new());
        for leaves in leaves.chunks(roots.len()) {
            for (&leaf, root) in leaves.iter().zip(&roots) {
                let start = nodes.len();
                nodes.extend(std::iter::successors(Some(root + leaf as usize), |&node| {
                    parents[node]
                }));
                nodes[start..].reverse();
            }
            starts.push(nodes.len());
        }
        Ok((starts, nodes))
    }

    /// What a tree answers for a row that ends at this node: its value, or under majority voting a
    /// one for its most probable class. A prediction is the mean of the trees' answers.
    pub fn answer_of(&self, node: &NodeReport) -> Vec<f64> {
        if self.options().vote == Vote::Probability {
            return node.value.clone();
        }
        let mut votes = vec![0.0; node.value.len()];
        self.schema
            .spans()
            .for_each(|span| votes[span.start + first_largest(&node.value[span.clone()])] = 1.0);
        votes
    }
}
