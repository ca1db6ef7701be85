//! What is learnt by growing a tree again: its arithmetic, and how it does on rows held out.

use crate::data::Table;
use crate::error::{Error, Result};
use crate::forest::{Forest, Sample};
use crate::grow::{Grower, Step, Tracing};
use crate::metrics::{Evaluation, Scored};
use crate::options::LogBase;
use crate::predict::Scope;
use crate::runtime::Workers;

/// How a tree grew.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Steps {
    /// The forest of that one tree, before any pruning.
    pub grown: Forest,
    /// Its nodes in pre-order, down to the depth that was asked for.
    pub nodes: Vec<Step>,
    /// The unit of their entropies and gains.
    pub base: LogBase,
}

impl Forest {
    /// The arithmetic at each node of a tree, down to `max_depth` if that is given. `table` must be
    /// the training table, which is checked.
    ///
    /// ```
    /// use shulin::{Algorithm, Forest, LogBase, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/weather_nominal.csv")?;
    /// let tree = Forest::single_tree().algorithm(Algorithm::C45).fit(&table, Target::column("play"))?;
    /// let root = &tree.steps(0, &table, LogBase::Two, None)?.nodes[0];
    /// let outlook = root.winner().unwrap().information.unwrap();
    /// assert_eq!(format!("{:.3} {:.3}", outlook.gain, outlook.gain_ratio), "0.247 0.156");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn steps(
        &self,
        tree: usize,
        table: &Table,
        base: LogBase,
        max_depth: Option<usize>,
    ) -> Result<Steps> {
        if self.schema().targets().len() > 1 {
            return Err(Error::data(
                "steps are shown for one target",
                "fit a tree for each target",
            ));
        }
        assert!(tree < self.trees().len(), "there is no such tree");
        let tracing = Tracing { base, max_depth: max_depth.unwrap_or(usize::MAX) };
        let (grown, nodes) = self.regrow(table, |nursery, _| {
            let mut weights = Vec::new();
            let seed =
                nursery.draw(self.origin().first_tree + tree, &mut Sample::default(), &mut weights);
            nursery.trace(&weights, seed, tracing)
        })?;
        Ok(Steps { grown: self.with_tree(grown), nodes, base })
    }

    /// Scores each training row of a single tree by a tree that was grown, and pruned, in the same
    /// way without the row's fold. Folds have like shares of each class, keep groups whole, and
    /// depend only on the rows and the seed, so algorithms can be compared on them.
    pub fn cross_validate(&self, table: &Table) -> Result<Evaluation> {
        if self.trees().len() > 1 {
            let problem = "cross-validation is for single trees";
            return Err(Error::option("trees", problem, "score a forest with `oob`"));
        }
        Ok(Evaluation::new(self, &self.score_across_folds(table, None, usize::MAX)?))
    }

    /// Rows of later folds get no prediction.
    pub(super) fn score_across_folds(
        &self,
        table: &Table,
        times: Option<&[f64]>,
        most_folds: usize,
    ) -> Result<Scored> {
        self.regrow(table, |nursery, workers| {
            let mut weights = Vec::new();
            let seed = nursery.draw(self.origin().first_tree, &mut Sample::default(), &mut weights);
            let (folds, alone) =
                (nursery.folds(&weights, seed)?, Workers::start(self.runtime(), 1)?);
            let count = folds.count.min(most_folds);
            workers.progress.start(count);
            let new_grower = || Grower::new(&nursery.problem);
            let trees = workers.map_reusing(0..count, new_grower, |grower, fold| {
                let (tree, _) =
                    nursery.raise(grower, &folds.split(&weights, fold).0, seed, &alone)?;
                workers.progress.advance(1);
                Ok(tree)
            })?;
            let trees = trees.into_iter().map(|tree| Ok(self.with_tree(tree)));
            Scored::in_parts(
                table,
                (Scope::AllTrees, times, crate::metrics::MOST_BRIER_ROWS),
                trees,
                |row| folds.of_row(row),
            )
        })
    }
}
