//! From a table to a forest.

use std::sync::Arc;

use super::nursery::Nursery;
use super::roles::{Roles, Target};
use super::sample::Sample;
use super::{Fingerprint, Forest, ForestBuilder, Origin, Training};
use crate::data::{Features, Schema, Table};
use crate::error::{Result, Warning};
use crate::grow::Grower;
use crate::runtime::{Runtime, Workers};

impl ForestBuilder {
    /// Grows the forest. Every column is a feature, apart from the target and those named by
    /// `weight`, `group` and `ignore`.
    pub fn fit(&self, table: &Table, target: Target) -> Result<Forest> {
        self.options.check()?;
        let Roles { schema, positions, warnings } = Roles::assign(table, &target, &self.options)?;
        let features = Features::at_positions(table, &positions, schema.features())?;
        self.grow(table, features, Arc::new(schema), self.first_tree, warnings)
    }

    /// Grows a forest with the columns of `like`, on a table whose columns hold the same kinds.
    pub(crate) fn fit_like(&self, like: &Forest, table: &Table) -> Result<Forest> {
        self.grow(
            table,
            Features::bind(table, &like.schema)?,
            like.schema.clone(),
            self.first_tree,
            Vec::new(),
        )
    }

    /// A warm start: `forest` with [`trees`](Self::trees) more, numbered on from its own. The table
    /// is read by the forest's schema, so it may lack levels and classes but not add classes.
    pub fn extend(&self, forest: &Forest, table: &Table) -> Result<Forest> {
        self.options.check()?;
        self.options.check_task(forest.schema.task())?;
        let mut features = Features::bind(table, &forest.schema)?;
        let (warnings, next) =
            (std::mem::take(&mut features.warnings), forest.origin.first_tree + forest.trees.len());
        Forest::merge(&[
            forest.clone(),
            self.grow(table, features, forest.schema.clone(), next, warnings)?,
        ])
    }

    fn grow(
        &self,
        table: &Table,
        features: Features,
        schema: Arc<Schema>,
        first_tree: usize,
        mut warnings: Vec<Warning>,
    ) -> Result<Forest> {
        let (options, width) = (&self.options, schema.features().len());
        options.check_given_trees(first_tree)?;
        let training = Training::new(table, &schema, options)?;
        training.check_targets(&schema, options)?;
        warnings.extend(training.truth.warnings());

        let workers = Nursery::start_workers(&self.runtime, &features, options)?;
        workers.progress.start(options.trees);
        // The threads share out the trees, or the subtrees and folds of a single one.
        let alone = Workers::start(&self.runtime, 1)?;
        let (outer, inner) =
            if options.trees > 1 { (&workers, &alone) } else { (&alone, &workers) };
        let (raised, fingerprint, gapless, responses) =
            Nursery::open(&features, &schema, options, &training, &workers, |nursery| {
                let scratch = || (Grower::new(&nursery.problem), Sample::default(), Vec::new());
                let raised = outer.map_reusing(
                    0..options.trees,
                    scratch,
                    |(grower, sample, weights), tree| {
                        let seed = nursery.draw(first_tree + tree, sample, weights);
                        let (tree, pruning) = nursery.raise(grower, weights, seed, inner)?;
                        workers.progress.advance(1);
                        Ok((tree, pruning.filter(|_| options.trees == 1).map(Arc::new)))
                    },
                )?;
                let codes = nursery.problem.codes;
                let gapless = (0..width as u32).filter(|&at| !codes.features[at as usize].has_gaps);
                Ok((raised, codes.fingerprint, gapless.collect(), nursery.responses.cloned()))
            })?;
        let (trees, mut prunings): (Vec<_>, Vec<_>) = raised.into_iter().unzip();

        let fingerprint =
            Some(Fingerprint { features: fingerprint, sampling: training.fingerprint });
        let origin = Origin {
            rows: training.rows,
            unused_rows: (0..table.rows() as u32)
                .filter(|&row| training.weights[row as usize] == 0.0)
                .collect(),
            baseline: training.baseline(&schema),
            weight_scale: training.weight_scale,
            gapless,
            calibration: None,
            tuning: None,
            responses,
            first_tree,
            fingerprint,
        };
        let runtime = Runtime { progress: Arc::default(), ..self.runtime.clone() };
        Ok(Forest {
            schema,
            options: options.clone(),
            plan: training.plan,
            trees,
            origin,
            warnings,
            pruning: prunings.swap_remove(0),
            runtime,
        })
    }
}
