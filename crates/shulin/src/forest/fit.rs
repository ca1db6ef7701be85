//! From a table to a forest.

use std::sync::Arc;

use super::roles::{Roles, Target};
use super::sample::Sample;
use super::weights::balance;
use super::{Fingerprint, Forest, ForestBuilder, Origin, Training};
use crate::data::{Codes, Features, Field, Kind, Need, Response, Schema, Table};
use crate::error::{Result, Warning};
use crate::grow::Grower;
use crate::options::{Algorithm, ClassWeight};
use crate::prune::prune_by_cost;
use crate::runtime::{Runtime, Workers};
use crate::split::Problem;

/// A thread is worth starting for about this many cells, summed over trees.
const CELLS_PER_THREAD: usize = 8192;

impl ForestBuilder {
    /// Grows the forest. Every column is a feature, apart from the target and those named by
    /// `weight`, `group` and `ignore`.
    pub fn fit(&self, table: &Table, target: Target) -> Result<Forest> {
        self.options.check()?;
        let Roles { schema, positions, warnings } = Roles::assign(table, &target, &self.options)?;
        let features = Features::at_positions(table, &positions, schema.features())?;
        self.grow(table, features, Arc::new(schema), self.first_tree, warnings)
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
        let training = Training::new(table, &schema, options)?;
        training.check_targets(&schema, options)?;
        warnings.extend(training.truth.warn_of_skipped_rows());

        let cells = (table.rows() * width).saturating_mul(options.trees);
        let workers = Workers::start(
            &self.runtime,
            (cells / CELLS_PER_THREAD).min(options.trees.max(width)),
        )?;
        workers.progress.start(options.trees);
        let need = |field: &Field| match field.kind {
            Kind::Nominal(_) => Need::Values,
            _ if options.algorithm == Algorithm::Extra => Need::Spacing,
            _ => Need::Order,
        };
        let codes = Codes::new(
            &features,
            &schema.features().iter().map(need).collect::<Vec<_>>(),
            &workers,
        )?;
        let response = Response::new(&training.truth, &schema);
        let mut order: Vec<u32> = (0..table.rows() as u32).collect();
        if let Response::Classes(classes) = &response {
            order.sort_by_key(|&row| classes[row as usize]);
        }

        let problem = Problem {
            schema: &schema,
            plan: &training.plan,
            codes: &codes,
            response: &response,
            level: workers.level,
            progress: workers.progress,
        };
        let scratch = || (Grower::new(&problem, &features), Sample::default(), Vec::new());
        let trees =
            workers.map_reusing(0..options.trees, scratch, |(grower, sample, weights), tree| {
                let seed = training.sampler.draw(first_tree + tree, sample);
                weights.clear();
                weights.extend(
                    sample
                        .counts
                        .iter()
                        .zip(&training.weights)
                        .map(|(&count, weight)| f64::from(count) * weight),
                );
                if options.class_weight == Some(ClassWeight::BalancedPerTree) {
                    balance(&schema, &training.truth, weights);
                }
                grower.bag.fill(&order, weights, &response);
                let mut tree = grower.grow(seed)?;
                if options.ccp_alpha > 0.0 {
                    tree =
                        prune_by_cost(&tree, &schema, training.plan.criterion, options.ccp_alpha)?;
                }
                workers.progress.advance(1);
                Ok(Arc::new(tree))
            })?;

        let fingerprint =
            Some(Fingerprint { features: codes.fingerprint, sampling: training.fingerprint });
        let origin = Origin {
            rows: training.rows,
            unused_rows: (0..table.rows() as u32)
                .filter(|&row| training.weights[row as usize] == 0.0)
                .collect(),
            baseline: training.baseline(&schema),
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
            runtime,
        })
    }
}
