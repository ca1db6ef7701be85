//! All that the samples depend on. Fitting builds it, and out-of-bag work builds it again.

use super::sample::{Sampler, Units};
use super::weights::{class_totals, training_weights};
use super::{Fingerprint, Forest, WeightScale};
use crate::data::{Codes, Features, NameIndex, Schema, Table, Task, Truth, combine_hashes};
use crate::error::{Error, Result, Warning, WarningKind, quote_some};
use crate::memory::Memory;
use crate::options::{Criterion, Options, Plan};
use crate::runtime::Workers;

pub(crate) struct Training {
    pub truth: Truth,
    /// Row weights times class weights.
    pub weights: Vec<f64>,
    pub weight_scale: WeightScale,
    /// How many of the weights are positive.
    pub rows: usize,
    pub plan: Plan,
    pub sampler: Sampler,
    pub fingerprint: u64,
}

impl Forest {
    /// How often each row of the training table is in each tree's sample. That table must be given
    /// if the forest has strata or groups.
    pub fn samples(&self, table: Option<&Table>) -> Result<Vec<Vec<u32>>> {
        let workers = self.start_workers(self.origin.rows)?;
        let sampler = self.sampler(table, &workers)?;
        Memory::Result.claim([self.trees.len() + 1, self.origin.table_rows(), 4])?;
        workers.map(0..self.trees.len(), |tree| sampler.counts(self.origin.first_tree + tree))
    }

    /// Only with strata or groups does this need more of the training table than its features.
    pub(crate) fn sampler(&self, table: Option<&Table>, workers: &Workers) -> Result<Sampler> {
        let features = table.map(|table| Features::bind(table, &self.schema)).transpose()?;
        if self.options.strata.is_some() || self.options.group.is_some() {
            let problem = "the samples depend on the strata and groups of the training table";
            let (table, features) =
                table.zip(features).ok_or_else(|| Error::data(problem, "pass that table"))?;
            return Ok(Training::recall(self, table, &features, workers)?.sampler);
        }
        self.fingerprint()?;
        if let Some(features) = features {
            self.check_training_features(Codes::fingerprint_of(&features, workers)?)?;
        }
        Memory::Table.claim([self.origin.table_rows(), 8 + 8 * workers.count()])?;
        let used = (0..self.origin.table_rows() as u32)
            .filter(|row| self.origin.unused_rows.binary_search(row).is_err());
        Sampler::new(
            Units::of_rows(self.origin.table_rows(), used.collect()),
            &self.plan,
            &self.options,
        )
    }

    /// The targets of rows to score, weighted if the table has the weight column of training.
    pub(crate) fn bind_truth(&self, table: &Table) -> Result<Truth> {
        let is_there = |name: &&str| NameIndex::new(table.names()).find(name).is_some();
        let weight = self.options.weight.as_deref().filter(is_there);
        Truth::bind(table, &self.schema, weight, self.options.skip_missing_targets)
    }

    pub(crate) fn check_training_features(&self, fingerprint: u64) -> Result<()> {
        let is_same = fingerprint == self.fingerprint()?.features;
        if is_same {
            Ok(())
        } else {
            self.check_supervised().and(Err(self.refuse_other_table("features")))
        }
    }

    pub(crate) fn warn_if_training(&self, rows: usize, fingerprint: u64) -> Option<Warning> {
        let is_same =
            rows == self.origin.table_rows() && self.origin.fingerprint?.features == fingerprint;
        let message =
            "these are the training rows, so the results look better than they would for new rows";
        let remedy = if self.options.single_tree { "" } else { "for honest ones, use `oob`" };
        is_same.then(|| Warning::new(WarningKind::TrainingData, message, remedy))
    }

    fn refuse_other_table(&self, what: &str) -> Error {
        let remedy = match self.options.single_tree {
            true => "give the training rows unchanged and in the same order",
            false => "give the training rows unchanged and in the same order, or do without `oob`",
        };
        Error::data(
            format!("this needs the training table, but the {what} of this one differ"),
            remedy,
        )
    }

    fn fingerprint(&self) -> Result<Fingerprint> {
        let problem = "this model was merged from unlike parts or pruned on other rows, so its training cannot be repeated";
        self.origin.fingerprint.ok_or_else(|| Error::data(problem, "score it on held-out rows"))
    }
}

impl Training {
    pub(super) fn new(table: &Table, schema: &Schema, options: &Options) -> Result<Self> {
        let mut truth =
            Truth::bind(table, schema, options.weight.as_deref(), options.skip_missing_targets)?;
        if !truth.unknown_classes.is_empty() {
            let classes = quote_some(truth.unknown_classes.iter().map(String::as_str));
            return Err(Error::data(
                format!("the forest was not grown with these classes: {classes}"),
                "fit a new forest",
            ));
        }
        let (weights, weight_scale) = training_weights(options, schema, &truth)?;
        let rows = weights.iter().filter(|&&weight| weight > 0.0).count();
        if rows == 0 {
            let problem = "every row has a missing target or a weight of zero";
            return Err(Error::data(problem, "check the target and the weights")
                .in_column(&schema.targets()[0].name));
        }
        let plan = Plan::new(options, schema, rows)?;
        let units = Units::new(table, options, &weights)?;
        let fingerprint = combine_hashes([truth.fingerprint(), units.fingerprint()]);
        Ok(Self {
            sampler: Sampler::new(units, &plan, options)?,
            truth,
            weights,
            weight_scale,
            rows,
            plan,
            fingerprint,
        })
    }

    /// Refuses a table that is not the one that `forest` was grown on.
    pub fn recall(
        forest: &Forest,
        table: &Table,
        features: &Features,
        workers: &Workers,
    ) -> Result<Self> {
        forest.check_training_features(Codes::fingerprint_of(features, workers)?)?;
        let training = Self::new(table, &forest.schema, &forest.options)?;
        if training.fingerprint != forest.fingerprint()?.sampling {
            return Err(forest.refuse_other_table("targets, weights, strata or groups"));
        }
        Ok(training)
    }

    /// Refuses targets that there is nothing to learn from, or that the criterion cannot take.
    pub(super) fn check_targets(&self, schema: &Schema, options: &Options) -> Result<()> {
        for (field, values) in schema.targets().iter().zip(&self.truth.targets) {
            let refuse =
                |problem: String, remedy| Error::data(problem, remedy).in_column(&field.name);
            let mut used = (0..values.len()).filter(|&row| self.weights[row] > 0.0);
            if let Some(classes) = field.kind.levels().filter(|_| !options.allow_one_class) {
                let first = used.next().map_or(0.0, |row| values[row]);
                if used.all(|row| values[row] == first) {
                    let problem =
                        format!("the target has only one class, {:?}", classes[first as usize]);
                    return Err(refuse(
                        problem,
                        "add rows of another class, or choose another target",
                    ));
                }
            } else if let Some(event) = schema.event() {
                if !used.any(|row| self.truth.events[row]) {
                    let problem = "no row has an event";
                    let remedy = "if another value means the event, name it with `event_value`";
                    return Err(Error::data(problem, remedy).in_column(&event.name));
                }
            } else if self.plan.criterion == Criterion::Poisson {
                let remedy = "choose another `criterion`";
                if let Some(row) = used.clone().find(|&row| values[row] < 0.0) {
                    return Err(refuse(
                        "Poisson deviance cannot take a negative target".into(),
                        remedy,
                    )
                    .at_row(row));
                } else if used.all(|row| values[row] == 0.0) {
                    return Err(refuse(
                        "Poisson deviance needs a target that is not always zero".into(),
                        remedy,
                    ));
                }
            }
        }
        Ok(())
    }

    /// The class shares or means under the row weights.
    pub(super) fn baseline(&self, schema: &Schema) -> Vec<f64> {
        let weights = &self.truth.weights;
        let total: f64 = weights.iter().sum();
        let per_target = schema.targets().iter().zip(&self.truth.targets).flat_map(
            |(field, values)| match schema.task() {
                Task::Classification => class_totals(field, values, weights)
                    .iter()
                    .map(|weight| weight / total)
                    .collect(),
                Task::Survival => vec![0.0],
                Task::Regression => {
                    let used = values.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
                    vec![used.map(|(value, weight)| weight / total * value).sum()]
                }
            },
        );
        per_target.collect()
    }
}
