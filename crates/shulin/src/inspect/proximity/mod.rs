//! How alike rows are to a forest: the share of the trees in which they reach the same leaf.

mod counts;
mod eigen;
mod scaling;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use counts::{Index, Leaves};
pub use scaling::Scaling;

use crate::data::{Features, Table, Task};
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::predict::{Scope, SparseRows};
use crate::runtime::Workers;

/// 2 GB of dense cells, and about as much of sparse ones while they are gathered.
const MOST_DENSE_CELLS: usize = 1 << 28;
const MOST_SPARSE_CELLS: usize = 1 << 26;

/// The proximities of a table's rows, worked out as they are asked for.
///
/// Each method takes `new`: other rows to compare with these, or `None` to compare these with
/// themselves.
pub struct Proximity<'f> {
    forest: &'f Forest,
    index: Index,
    /// What was noticed about the table.
    pub warnings: Vec<Warning>,
}

impl Forest {
    /// Out of bag, a pair counts only the trees that saw neither row, and `table` must be the
    /// training table.
    ///
    /// ```
    /// use shulin::{Forest, Scope, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/iris.csv")?;
    /// let forest = Forest::builder().fit(&table, Target::column("Species"))?;
    /// let map = forest.proximity(&table, Scope::AllTrees)?.scaling(2)?;
    /// assert_eq!(map.points.len(), 150 * 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn proximity(&self, table: &Table, scope: Scope) -> Result<Proximity<'_>> {
        let (features, workers) = (self.bind(table)?, self.start_workers(table.rows())?);
        let absent = match scope {
            Scope::AllTrees => Vec::new(),
            Scope::OutOfBag => {
                let sampler = self.sampler(Some(table), &workers)?;
                self.check_some_are_left(&sampler)?;
                self.absent_from(0..self.trees().len(), &sampler, &workers)?
            }
        };
        let index = Index::new(self, Leaves::new(self, &features, &absent, &workers)?, &workers)?;
        Ok(Proximity { forest: self, index, warnings: features.warnings })
    }
}

impl Proximity<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.index.leaves.rows
    }

    /// Every proximity: rows of `new` by these rows, row after row.
    pub fn dense(&self, new: Option<&Table>) -> Result<Vec<f64>> {
        let (rows, columns) = (new.map_or(self.rows(), Table::rows), self.rows());
        if rows.saturating_mul(columns) > MOST_DENSE_CELLS {
            return Err(too_many(format!("{rows} × {columns} proximities would take over 2 GB")));
        }
        let mut cells: Vec<f64> = Memory::Result.zeroed([rows, columns])?;
        self.visit(new, cells.chunks_mut(columns.max(1)), |row, _, own| {
            own.iter().for_each(|&(other, share)| row[other as usize] = share);
            Ok(())
        })?;
        Ok(cells)
    }

    /// The proximities that are above zero and at least `least`.
    pub fn sparse(&self, new: Option<&Table>, least: f64) -> Result<SparseRows> {
        if !(0.0..=1.0).contains(&least) {
            return Err(Error::option(
                "least",
                format!("it is {least}"),
                "use a share from 0 to 1",
            ));
        }
        let cells = AtomicUsize::new(0);
        let matrix = self.gather(new, |_, own| {
            own.retain(|cell| cell.1 >= least);
            if cells.fetch_add(own.len(), Relaxed) > MOST_SPARSE_CELLS {
                own.clear();
            }
        })?;
        match cells.into_inner() {
            cells if cells > MOST_SPARSE_CELLS => Err(too_many(format!(
                "{cells} pairs of rows share a leaf, which is too many to list"
            ))),
            _ => Ok(matrix),
        }
    }

    /// For each row, the `count` others of highest proximity; of equals, the first. There are fewer
    /// if fewer share a leaf with it.
    pub fn nearest(&self, new: Option<&Table>, count: usize) -> Result<SparseRows> {
        if count == 0 {
            return Err(Error::option("neighbours", "it is out of range", "use 1 or more"));
        }
        self.gather(new, |row, own| {
            own.retain(|cell| new.is_some() || cell.0 as usize != row);
            if count < own.len() {
                own.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                own.truncate(count);
                own.sort_unstable_by_key(|cell| cell.0);
            }
        })
    }

    /// Breiman's outlier score of each row: one over the sum of its squared proximities within its
    /// class, in robust standard deviations above the class's median. `table` must be the one that
    /// these rows are of; without a target of classes in it, all rows are one class.
    pub fn outliers(&self, table: &Table) -> Result<Vec<f64>> {
        let classes = self.forest.classes_in(table)?.unwrap_or_else(|| vec![None; self.rows()]);
        if classes.len() != self.rows() {
            return Err(Error::data("this is not the table of the proximities", "give that one"));
        }
        Memory::Result.claim([self.rows(), 64])?;
        let mut scores = vec![0.0; self.rows()];
        self.visit(None, scores.iter_mut(), |score, row, own| {
            let alike = own.iter().filter(|cell| classes[cell.0 as usize] == classes[row]);
            *score = 1.0 / alike.map(|cell| cell.1 * cell.1).sum::<f64>();
            Ok(())
        })?;
        let mut order: Vec<usize> = (0..self.rows()).collect();
        order.sort_by_key(|&row| classes[row]);
        for class in order.chunk_by(|&a, &b| classes[a] == classes[b]) {
            let centre = median(class.iter().map(|&row| scores[row]).collect());
            let distances: Vec<f64> =
                class.iter().map(|&row| (scores[row] - centre).abs()).collect();
            // Where most rows are alike the median distance is zero, and the mean stands in.
            let mean = 1.2533 * distances.iter().sum::<f64>() / class.len() as f64;
            let spread = [1.4826 * median(distances), mean, 1.0]
                .into_iter()
                .find(|&own| own > 0.0)
                .unwrap_or(1.0);
            class.iter().for_each(|&row| scores[row] = (scores[row] - centre) / spread);
        }
        Ok(scores)
    }

    fn workers(&self) -> Result<Workers<'_>> {
        self.forest.start_workers(self.rows().saturating_mul(8))
    }

    fn gather(
        &self,
        new: Option<&Table>,
        keep: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
    ) -> Result<SparseRows> {
        let count = new.map_or(self.rows(), Table::rows);
        Memory::Result.claim([count, size_of::<Vec<()>>()])?;
        let mut rows = vec![Vec::new(); count];
        self.visit(new, rows.iter_mut(), |kept, row, own| {
            keep(row, own);
            Memory::Result.reserve(kept, own.len()).map(|()| kept.extend_from_slice(own))
        })?;
        let mut matrix = SparseRows::with_capacity(rows.iter().map(Vec::len).sum())?;
        rows.into_iter().try_for_each(|row| matrix.push_row(&row))?;
        Ok(matrix)
    }

    fn visit<T: Send>(
        &self,
        new: Option<&Table>,
        outputs: impl Iterator<Item = T>,
        visit: impl Fn(T, usize, &mut Vec<(u32, f64)>) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = self.workers()?;
        let new = new.map(|table| {
            Leaves::new(self.forest, &Features::bind(table, self.forest.schema())?, &[], &workers)
        });
        self.index.visit(new.transpose()?.as_ref(), &workers, outputs, visit)
    }
}

impl Forest {
    /// Each row's position among the classes of the first target, if it has classes and the table
    /// has it.
    pub fn classes_in(&self, table: &Table) -> Result<Option<Vec<Option<usize>>>> {
        let target = &self.schema().targets()[0];
        let column = crate::data::NameIndex::new(table.names()).find(&target.name);
        let bound = column.filter(|_| self.schema().task() == Task::Classification).map(|column| {
            let values =
                crate::data::BoundColumn::bind(table, column, target)?.0.to_vec(table.rows());
            Ok(values
                .into_iter()
                .map(|class| (!class.is_nan()).then_some(class as usize))
                .collect())
        });
        bound.transpose()
    }
}

fn too_many(problem: String) -> Error {
    Error::too_large(problem, "ask for each row's nearest `neighbours` instead")
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
