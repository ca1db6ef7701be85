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
use crate::memory::Memory;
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
        let mut values = Memory::Result.zeroed([features.rows, width])?;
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
        Memory::Result.claim([self.trees().iter().map(|tree| tree.leaf_count()).sum(), 8])?;
        let numbers = workers.map(self.trees(), |tree| tree.leaf_numbers())?;
        let trees = numbers.len();
        let mut leaves = Memory::Result.zeroed([table.rows(), trees])?;
        let blocks = Blocks::new(&features, self, workers.count());
        blocks.run(&workers, leaves.chunks_mut(blocks.rows * trees), |block, walker, leaves| {
            walker.select_all(block);
            for (at, (tree, numbers)) in self.trees().iter().zip(&numbers).enumerate() {
                workers.progress.check()?;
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
        let (leaves, workers) = (self.apply(table)?, self.start_workers(table.rows())?);
        Memory::Result.claim([self.trees().iter().map(|tree| tree.node_count()).sum(), 16])?;
        let lineages = workers.map(self.trees(), |tree| tree.parents_and_depths())?;
        let first_nodes = self
            .trees()
            .iter()
            .scan(0, |end, tree| Some(std::mem::replace(end, *end + tree.node_count())));
        let trees: Vec<_> = lineages.iter().zip(first_nodes).collect();

        // Counting first lets the result be refused, or else allocated once.
        let mut starts: Vec<usize> = Memory::Result.zeroed([table.rows() + 1])?;
        for (row, leaves) in leaves.chunks(trees.len()).enumerate() {
            workers.progress.check()?;
            let lengths = leaves
                .iter()
                .zip(&lineages)
                .map(|(&leaf, nodes)| nodes[leaf as usize].1 as usize + 1);
            starts[row + 1] = starts[row] + lengths.sum::<usize>();
        }
        let mut nodes: Vec<usize> = Memory::Result.zeroed([starts[table.rows()]])?;
        let mut rest = &mut nodes[..];
        let of_rows = starts.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0]));
        workers.map(leaves.chunks(trees.len()).zip(of_rows), |(leaves, mut path)| {
            for (&leaf, &(lineage, first_node)) in leaves.iter().zip(&trees) {
                let (mut node, length) = (leaf, lineage[leaf as usize].1 as usize + 1);
                for place in path.split_off_mut(..length).into_iter().flatten().rev() {
                    *place = first_node + node as usize;
                    node = lineage[node as usize].0;
                }
            }
        })?;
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
