//! Pruning as seen from a fitted forest: what was done, and what more could be.

use std::sync::Arc;

use super::{Forest, Origin, Pruning};
use crate::data::{Features, Table};
use crate::error::{Error, Result};
use crate::options::{Cost, LogBase};
use crate::prune::{HeldOut, Pruner, PruningStep};
use crate::tree::Tree;

impl Forest {
    /// What pruning did, for one tree that was pruned or collapsed. A loaded forest has no record.
    pub fn pruning(&self) -> Option<&Pruning> {
        self.pruning.as_deref()
    }

    /// The forest of [`Pruning::grown`], or this one if there is no such record.
    pub fn unpruned(&self) -> Self {
        self.pruning().map_or_else(|| self.clone(), |pruning| self.with_tree(pruning.grown.clone()))
    }

    pub(crate) fn with_tree(&self, tree: Arc<Tree>) -> Self {
        Self { trees: vec![tree], pruning: None, ..self.select(0..1) }
    }

    /// The trees that cost-complexity pruning would make of one tree, from the whole to its root.
    /// Each step's α, as the option that [`Cost`] names, gives that step's tree or a later one with
    /// equal α. Entropies are in the unit of [`Options::log_base`](crate::Options::log_base).
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn pruning_path(&self, tree: usize, cost: Cost) -> Vec<PruningStep> {
        self.pruner(&self.trees[tree]).path(cost, self.options.log_base)
    }

    /// C(T): the sum over a tree's leaves of their effective rows times their entropy, or for numbers
    /// times their impurity.
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn tree_cost(&self, tree: usize, base: LogBase) -> f64 {
        self.pruner(&self.trees[tree]).path(Cost::Entropy, base)[0].cost
    }

    /// Reduced-error pruning: the forest without the splits that do not lower a tree's error on
    /// `held_out`, which has the target and was not trained on. It has no out-of-bag results.
    pub fn prune_on(&self, held_out: &Table) -> Result<Self> {
        if self.schema.event().is_some() {
            return Err(Error::data(
                "a survival tree is not pruned",
                "raise `min_leaf`, or grow a conditional tree",
            ));
        }
        let (features, truth) =
            (Features::bind(held_out, &self.schema)?, self.bind_truth(held_out)?);
        if truth.weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::data("there is no row with a target to prune by", "add rows"));
        }
        let held_out = HeldOut { features: &features, truth: &truth, weights: &truth.weights };
        let pruned = self.start_workers(features.rows)?.map(&self.trees, |grown| {
            grown.claim_description(2)?;
            let mut pruner = self.pruner(grown);
            pruner.reduce_errors(&held_out)?;
            Ok((Arc::new(pruner.build()?), pruner.comparisons))
        })?;
        let (trees, mut comparisons): (Vec<_>, Vec<_>) =
            pruned.into_iter().collect::<Result<_>>()?;
        let pruning = (trees.len() == 1).then(|| Pruning {
            grown: self.trees[0].clone(),
            comparisons: comparisons.swap_remove(0),
            subtrees: Vec::new(),
            cost: self.options.cost,
            chosen: 0,
        });
        let origin = Origin { fingerprint: None, calibration: None, ..self.origin.clone() };
        let warnings = features.warnings.iter().cloned().chain(truth.warnings()).collect();
        Ok(Self { trees, origin, warnings, pruning: pruning.map(Arc::new), ..self.clone() })
    }

    fn pruner<'t>(&'t self, tree: &'t Tree) -> Pruner<'t> {
        Pruner::new(
            tree,
            &self.schema,
            self.plan.criterion,
            self.origin.weight_scale.effective_rows,
        )
    }
}
