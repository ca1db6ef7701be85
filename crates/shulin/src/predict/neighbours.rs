//! Neighbour weights: how much each training row counts in the prediction for a row.

use std::sync::Arc;

use super::leaves::{NO_LEAF, Scope, Walk};
use crate::data::{Codes, Features, Responses, Table};
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::runtime::Workers;
use crate::sums::OrderedSums;
use crate::tree::Tree;

/// A matrix that holds only its cells that are not zero, row after row.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SparseRows {
    /// Where each row's cells start, and then where the last row's end.
    pub starts: Vec<usize>,
    /// Each cell's column; they ascend within a row.
    pub columns: Vec<u32>,
    /// Each cell's value.
    pub values: Vec<f64>,
}

impl SparseRows {
    /// A row's columns and values.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        (self.starts[row]..self.starts[row + 1])
            .map(|at| (self.columns[at] as usize, self.values[at]))
    }

    pub(crate) fn push_row(&mut self, cells: &[(u32, f64)]) -> Result<()> {
        self.starts.resize(self.starts.len().max(1), 0);
        Memory::Result.reserve(&mut self.columns, cells.len())?;
        Memory::Result.reserve(&mut self.values, cells.len())?;
        Memory::Result.reserve(&mut self.starts, 1)?;
        self.columns.extend(cells.iter().map(|&(column, _)| column));
        self.values.extend(cells.iter().map(|&(_, value)| value));
        self.starts.push(self.columns.len());
        Ok(())
    }

    /// No rows yet, and room for this many cells.
    pub(crate) fn with_capacity(cells: usize) -> Result<Self> {
        let mut matrix = Self { starts: vec![0], ..Self::default() };
        Memory::Result.claim([cells, 12])?;
        Memory::Result.reserve(&mut matrix.columns, cells)?;
        Memory::Result.reserve(&mut matrix.values, cells)?;
        Ok(matrix)
    }

    fn stacked(parts: Vec<Self>) -> Result<Self> {
        let mut whole = Self::with_capacity(parts.iter().map(|part| part.columns.len()).sum())?;
        for Self { starts, columns, values } in parts {
            Memory::Result.reserve(&mut whole.starts, starts.len())?;
            whole.starts.extend(starts.iter().skip(1).map(|end| whole.columns.len() + end));
            whole.columns.extend(columns);
            whole.values.extend(values);
        }
        Ok(whole)
    }
}

/// What the trees say of one row.
pub(crate) struct Neighbours<'n> {
    /// The row's position among those that were asked for.
    pub position: usize,
    /// Positions among the responses, ascending, with weights that add up to one. Empty if no tree
    /// speaks for the row.
    pub weights: &'n mut [(u32, f64)],
    /// The mean of the leaves' values, which means something only for numbers and risks.
    pub mean: f64,
}

impl Forest {
    /// For each row of `table`, the weight of each row of the training table: its share of the
    /// row's leaf, averaged over the trees. A row's weights add up to one, and the mean or class
    /// shares of the training responses under them are its prediction.
    pub fn neighbour_weights(&self, table: &Table, scope: Scope) -> Result<SparseRows> {
        let rows = &self.responses()?.rows;
        let (parts, _) =
            self.fold_neighbours(table, scope, None, |part: &mut SparseRows, neighbours| {
                neighbours.weights.iter_mut().for_each(|cell| cell.0 = rows[cell.0 as usize]);
                neighbours.weights.sort_unstable_by_key(|cell| cell.0);
                part.push_row(neighbours.weights)
            })?;
        SparseRows::stacked(parts)
    }

    pub(crate) fn responses(&self) -> Result<&Arc<Responses>> {
        let problem = "this model does not hold its training responses";
        let remedy = "train it on one table and one target, with `keep_responses`";
        self.origin().responses.as_ref().ok_or_else(|| Error::data(problem, remedy))
    }

    /// Calls `visit` for each row, or for each of the ascending `wanted`, in order within blocks.
    /// Returns what it made of each block, and the warnings about the table.
    pub(crate) fn fold_neighbours<A: Default + Send>(
        &self,
        table: &Table,
        scope: Scope,
        wanted: Option<&[usize]>,
        visit: impl Fn(&mut A, Neighbours) -> Result<()> + Sync,
    ) -> Result<(Vec<A>, Vec<Warning>)> {
        let (responses, features) = (self.responses()?, self.bind(table)?);
        let rows = wanted.map_or(table.rows(), <[usize]>::len);
        // Weighing a leaf's members takes as long as several walks.
        let workers = self.start_workers(rows.saturating_mul(4))?;
        let absent = match scope {
            Scope::AllTrees => Vec::new(),
            Scope::OutOfBag => self.rows_without_membership(responses, &features, &workers)?,
        };
        let walk = Walk { features: &features, rows: wanted, absent: &absent };
        // Each thread's sums, its list of weights, and a curve or a sorted copy of that.
        Memory::Result.claim([responses.rows.len(), 120, workers.count()])?;
        let parts =
            self.fold_leaves(walk, &workers, |part, scale: &mut Scale, position, leaves| {
                visit(part, scale.weigh(position, self.trees(), leaves, responses))
            })?;
        Ok((parts, features.warnings.clone()))
    }

    /// For each tree, a bit for each training row that is not among its members.
    fn rows_without_membership(
        &self,
        responses: &Responses,
        features: &Features,
        workers: &Workers,
    ) -> Result<Vec<Vec<u64>>> {
        self.check_training_features(Codes::fingerprint_of(features, workers)?)?;
        Memory::Result.claim([self.trees().len(), features.rows / 8 + 32])?;
        workers.map(self.trees(), |tree| {
            let mut bits =
                vec![u64::MAX; features.rows.max(self.origin().table_rows()).div_ceil(64)];
            for (position, _) in tree.members.of(0..tree.leaf_count()) {
                let row = responses.rows[position as usize] as usize;
                bits[row / 64] &= !(1 << (row % 64));
            }
            bits
        })
    }
}

/// Scratch as long as the responses.
#[derive(Default)]
struct Scale {
    sums: OrderedSums<f64>,
    weights: Vec<(u32, f64)>,
}

impl Scale {
    fn weigh(
        &mut self,
        position: usize,
        trees: &[Arc<Tree>],
        leaves: &[u32],
        responses: &Responses,
    ) -> Neighbours<'_> {
        let reached = trees.iter().zip(leaves).filter(|(_, leaf)| **leaf != NO_LEAF);
        let reached = reached.map(|(tree, &leaf)| {
            (tree, leaf as usize, tree.members.of(leaf as usize..leaf as usize + 1))
        });
        let (count, members) =
            reached.clone().fold((0, 0), |(count, sum), own| (count + 1, sum + own.2.len()));
        self.sums.begin(0..responses.rows.len(), members);
        let mut total = 0.0;
        for (tree, leaf, members) in reached {
            let share = 1.0 / tree.leaves.weights[leaf];
            self.sums.add(
                members.map(|(position, count)| (position as usize, f64::from(count) * share)),
            );
            total += tree.leaves.values.get(leaf).unwrap_or(&f64::NAN);
        }
        self.weights.clear();
        let per_tree = 1.0 / f64::from(count);
        self.sums.drain(|at, sum| {
            self.weights.push((at as u32, sum * per_tree * responses.weights[at]))
        });
        Neighbours { position, weights: &mut self.weights, mean: total / f64::from(count) }
    }
}
