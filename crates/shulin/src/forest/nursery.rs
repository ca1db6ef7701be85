//! A training table made ready for growing, and one tree from it: sampled, grown and pruned.

use std::sync::Arc;

use super::membership::Membership;
use super::sample::Sample;
use super::weights::balance;
use super::{Forest, Training};
use crate::data::{Codes, Features, Field, Need, Response, Responses, Schema, Table};
use crate::error::{Error, Result};
use crate::grow::{Grower, Step, Tracing};
use crate::memory::Memory;
use crate::options::{Algorithm, ClassWeight, Cost, Criterion, Options, Prune};
use crate::prune::{Comparison, Estimator, HeldOut, Loss, Pruner, Subtree};
use crate::runtime::{Runtime, Workers};
use crate::split::Problem;
use crate::tree::Tree;

/// What pruning did to a single tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pruning {
    /// The tree as it grew, to whose nodes the rest refers.
    pub grown: Arc<Tree>,
    /// Those of collapsing, error-based and reduced-error pruning, in the order they were made.
    pub comparisons: Vec<Comparison>,
    /// The trees that cost-complexity pruning chose among, largest first; empty if it did not.
    pub subtrees: Vec<Subtree>,
    /// What their costs and α measure.
    pub cost: Cost,
    /// The position of the one that it chose.
    pub chosen: usize,
}

pub(crate) struct Nursery<'n> {
    pub problem: Problem<'n>,
    options: &'n Options,
    pub training: &'n Training,
    pub responses: Option<&'n Arc<Responses>>,
    membership: Option<Membership<'n>>,
}

/// The rows of a tree dealt into parts, of which each is held out in turn.
pub(crate) struct Folds {
    places: Vec<u32>,
    pub count: usize,
}

impl Folds {
    pub fn of_row(&self, row: usize) -> usize {
        self.places[row] as usize % self.count
    }

    /// The weights to grow on, and those held out.
    pub fn split(&self, weights: &[f64], fold: usize) -> (Vec<f64>, Vec<f64>) {
        hold_out(weights, |row| self.of_row(row) == fold)
    }
}

fn hold_out(weights: &[f64], is_held: impl Fn(usize) -> bool) -> (Vec<f64>, Vec<f64>) {
    let part = |(row, &weight)| if is_held(row) { (0.0, weight) } else { (weight, 0.0) };
    weights.iter().enumerate().map(part).unzip()
}

impl Forest {
    /// Runs `work` where this forest's trees can be grown again. `table` must be the training table.
    pub(crate) fn regrow<R>(
        &self,
        table: &Table,
        work: impl FnOnce(&Nursery, &Workers) -> Result<R>,
    ) -> Result<R> {
        let features = Features::bind(table, &self.schema)?;
        let workers = Nursery::start_workers(&self.runtime, &features, &self.options)?;
        let training = Training::recall(self, table, &features, &workers)?;
        Nursery::open(&features, &self.schema, &self.options, &training, &workers, |nursery| {
            work(nursery, &workers)
        })
    }
}

impl<'n> Nursery<'n> {
    pub fn start_workers<'r>(
        runtime: &'r Runtime,
        features: &Features,
        options: &Options,
    ) -> Result<Workers<'r>> {
        /// A thread is worth starting for about this many cells, summed over trees.
        const CELLS_PER_THREAD: usize = 8192;
        let width = features.columns.len();
        let cells = (features.rows * width).saturating_mul(options.trees);
        Workers::start(
            runtime,
            (cells / CELLS_PER_THREAD).min(options.trees.max(width).max(options.folds)),
        )
    }

    pub fn open<R>(
        features: &Features,
        schema: &Schema,
        options: &Options,
        training: &Training,
        workers: &Workers,
        work: impl FnOnce(&Nursery) -> Result<R>,
    ) -> Result<R> {
        let plan = &training.plan;
        let need = |field: &Field| match plan.algorithm {
            _ if plan.splits_levels(&field.kind) => Need::Values,
            Algorithm::C45 | Algorithm::Conditional => Need::Values,
            Algorithm::Extra => Need::Spacing,
            _ => Need::Order,
        };
        let needs: Vec<Need> = schema.features().iter().map(need).collect();
        let codes = &Codes::new(features, &needs, workers)?;
        let Training { truth, weights, weight_scale, .. } = training;
        // Several targets of classes take a column for each class.
        let columns = if schema.targets().len() > 1 { schema.width() } else { 1 };
        Memory::Table.claim([features.rows, 64 + 8 * columns])?;
        let response =
            &Response::new(truth, weights, schema, plan.algorithm == Algorithm::Conditional);
        let responses =
            plan.keep_responses.then(|| Arc::new(Responses::new(truth, weights, &response.order)));
        let membership =
            responses.as_ref().map(|own| Membership::new(own, response, features.rows));
        let is_relative = options.has_weights() && !options.frequency_weights;
        let is_unequal = || weights.iter().any(|&weight| weight != 0.0 && weight != 1.0);
        let problem = Problem {
            schema,
            plan,
            features,
            codes,
            truth,
            response,
            relative_weights: (is_relative && is_unequal()).then_some(weights),
            shown_weight: weight_scale.shown,
            effective_rows: weight_scale.effective_rows,
            threads: workers.count(),
            level: workers.level,
            progress: workers.progress,
        };
        let sorts_responses =
            plan.criterion == Criterion::AbsoluteError || schema.event().is_some();
        let per_row = if sorts_responses { 112 } else { 60 };
        // Each thread's sample, bag and search buffers, and its sums for each feature and class.
        let buffers = features.rows * (per_row + 16 * columns)
            + 32 * needs.len()
            + (32 << 10) * schema.width().min(256);
        Memory::Trees.claim([buffers, workers.count()])?;
        work(&Nursery { problem, options, training, responses: responses.as_ref(), membership })
    }

    /// Sets the weights of a tree's rows, and returns its seed.
    pub fn draw(&self, tree: usize, sample: &mut Sample, weights: &mut Vec<f64>) -> u64 {
        let Training { sampler, truth, .. } = self.training;
        let seed = sampler.draw(tree, sample);
        let counts = sample.counts.iter().zip(&self.training.weights);
        weights.clear();
        weights.extend(counts.map(|(&count, weight)| f64::from(count) * weight));
        if self.options.class_weight == Some(ClassWeight::BalancedPerTree) {
            balance(self.problem.schema, truth, weights);
        }
        seed
    }

    /// The finished tree, and what pruning did to it. `workers` share out its subtrees and folds.
    pub fn raise(
        &'n self,
        grower: &mut Grower<'n>,
        weights: &[f64],
        seed: u64,
        workers: &Workers,
    ) -> Result<(Arc<Tree>, Option<Pruning>)> {
        let Problem { plan, features, .. } = self.problem;
        let parts = self.parts_for_pruning(weights, seed)?;
        let kept = parts.as_ref().map_or(weights, |(kept, _)| kept);
        let grown = self.grow(grower, kept, seed, Some(workers))?;
        let price = self.options.fixed_price();
        if plan.prune == Prune::None && price.is_none() && !grown.shares_gaps() {
            return Ok((grown, None));
        }
        let (mut pruner, mut choice) = self.prune_on_own_rows(&grown, grower)?;
        if let Some((_, held)) = &parts {
            pruner.reduce_errors(&self.held_out(held))?;
        } else if matches!(plan.prune, Prune::Cv | Prune::OneSe) && grown.leaf_count() > 1 {
            choice = Some(self.prune_by_validation(&mut pruner, weights, seed, workers)?);
        }
        let mut tree = pruner.build()?;
        if tree.shares_gaps() {
            let rows = grower.bag.row_ids(0..grower.bag.len);
            tree.lower_thresholds(features, rows);
            if self.problem.codes.features.iter().any(|feature| feature.has_gaps) {
                tree.recount_rows(features, rows);
            }
        }
        let (subtrees, cost, chosen) = choice.unwrap_or((Vec::new(), self.options.cost, 0));
        let shown = |comparison: Comparison| comparison.times(self.problem.shown_weight);
        let comparisons = pruner.comparisons.into_iter().map(shown).collect();
        Ok((
            Arc::new(tree),
            Some(Pruning { grown: grown.clone(), comparisons, subtrees, cost, chosen }),
        ))
    }

    /// The tree before pruning, and the arithmetic of its nodes.
    pub fn trace(
        &self,
        weights: &[f64],
        seed: u64,
        tracing: Tracing,
    ) -> Result<(Arc<Tree>, Vec<Step>)> {
        let (parts, mut grower) =
            (self.parts_for_pruning(weights, seed)?, Grower::new(&self.problem));
        grower.trace(tracing);
        let tree =
            self.grow(&mut grower, parts.as_ref().map_or(weights, |(kept, _)| kept), seed, None)?;
        Ok((tree, grower.into_steps()))
    }

    pub fn folds(&self, weights: &[f64], seed: u64) -> Result<Folds> {
        let (places, units) = self.deal(weights, seed)?;
        Ok(Folds { places, count: self.options.folds.min(units) })
    }

    fn deal(&self, weights: &[f64], seed: u64) -> Result<(Vec<u32>, usize)> {
        let (places, units) =
            self.training.sampler.deal(weights, self.problem.response.classes(), seed);
        if units < 2 {
            let problem = "holding rows out needs at least two rows, or two groups";
            return Err(Error::data(
                problem,
                "add rows, or do without `prune` and cross-validation",
            ));
        }
        Ok((places, units))
    }

    /// For reduced-error pruning, the weights to grow on and those to prune by.
    fn parts_for_pruning(
        &self,
        weights: &[f64],
        seed: u64,
    ) -> Result<Option<(Vec<f64>, Vec<f64>)>> {
        if self.problem.plan.prune != Prune::ReducedError {
            return Ok(None);
        }
        let (places, units) = self.deal(weights, seed)?;
        let held =
            ((units as f64 * self.options.holdout).round() as u64).clamp(1, units as u64 - 1);
        let held_before = |place: u32| u64::from(place) * held / units as u64;
        Ok(Some(hold_out(weights, |row| held_before(places[row] + 1) > held_before(places[row]))))
    }

    fn grow(
        &self,
        grower: &mut Grower,
        weights: &[f64],
        seed: u64,
        helpers: Option<&Workers>,
    ) -> Result<Arc<Tree>> {
        grower.bag.fill(weights, self.problem.response);
        let mut tree = grower.grow(seed, helpers)?;
        if let Some(membership) = &self.membership {
            Memory::Trees.claim([grower.bag.len + tree.leaf_count(), 8])?;
            membership.enrol(&mut tree, &grower.bag);
        }
        Ok(Arc::new(tree))
    }

    fn held_out<'h>(&'h self, weights: &'h [f64]) -> HeldOut<'h> {
        HeldOut { features: self.problem.features, truth: &self.training.truth, weights }
    }

    /// The pruning that needs only the rows that `grower` has just grown the tree on.
    fn prune_on_own_rows<'t>(
        &'t self,
        grown: &'t Tree,
        grower: &mut Grower,
    ) -> Result<(Pruner<'t>, Option<Choice>)> {
        let (Problem { schema, plan, progress, .. }, options) = (&self.problem, self.options);
        grown.claim_description(2 * self.problem.threads)?;
        let mut pruner = Pruner::new(grown, schema, plan.criterion, self.problem.effective_rows);
        if plan.algorithm == Algorithm::C45 {
            pruner.collapse();
        }
        if plan.prune == Prune::ErrorBased {
            let estimator =
                Estimator::new(&mut grower.bag, &mut grower.divider, options.confidence);
            pruner.prune_by_estimates(estimator, options.raising, progress)?;
        }
        let Some((cost, alpha)) = options.fixed_price() else { return Ok((pruner, None)) };
        let subtrees = pruner.subtrees(cost, options.log_base)?;
        let chosen = Subtree::selected_by(&subtrees, alpha);
        pruner.take(&subtrees[..=chosen]);
        Ok((pruner, Some((subtrees, cost, chosen))))
    }

    fn prune_by_validation(
        &'n self,
        pruner: &mut Pruner,
        weights: &[f64],
        seed: u64,
        workers: &Workers,
    ) -> Result<Choice> {
        let (&Options { cost, log_base, .. }, folds) = (self.options, self.folds(weights, seed)?);
        let mut subtrees = pruner.subtrees(cost, log_base)?;
        let new_grower = || Grower::new(&self.problem);
        let losses = workers.map_reusing(0..folds.count, new_grower, |grower, fold| {
            let (kept, held) = folds.split(weights, fold);
            let grown = self.grow(grower, &kept, seed, None)?;
            let (pruner, _) = self.prune_on_own_rows(&grown, grower)?;
            let own = pruner.subtrees(cost, log_base)?;
            Ok(pruner.losses_along(&own, &subtrees, &self.held_out(&held)))
        })?;
        let (total, spread) =
            weights.iter().fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
        let estimate =
            |at: usize| losses.iter().map(|own| own[at]).sum::<Loss>().mean(total, spread);
        let estimates: Vec<(f64, f64)> = (0..subtrees.len()).map(estimate).collect();
        let (least, its_error) =
            *estimates.iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a root");
        let allowance = if self.problem.plan.prune == Prune::OneSe { its_error } else { 0.0 };
        let is_good = |&(error, _): &(f64, f64)| error <= (least + allowance) * (1.0 + 1e-9);
        let chosen = estimates.iter().rposition(is_good).unwrap_or(0);
        for (subtree, (error, standard_error)) in subtrees.iter_mut().zip(estimates) {
            (subtree.cv_error, subtree.cv_standard_error) = (Some(error), Some(standard_error));
        }
        pruner.take(&subtrees[..=chosen]);
        Ok((subtrees, cost, chosen))
    }
}

/// The last three fields of [`Pruning`].
type Choice = (Vec<Subtree>, Cost, usize);
