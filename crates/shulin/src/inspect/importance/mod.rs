//! How much each feature matters: by how much a tree's loss rises when the feature is permuted.

mod cells;
mod impurity;
mod loss;
mod null;
mod permute;
mod related;

use cells::Conditioning;
pub use loss::ImportanceLoss;
use loss::Scorer;
use permute::{Job, Permuter, Values};
pub use related::Correlation;

use crate::data::{Features, NameIndex, Table, Task};
use crate::error::{Error, Result, Warning};
use crate::forest::Forest;
use crate::memory::Memory;
use crate::predict::Scope;
use crate::runtime::Workers;

/// The most permutations per tree, and the most refits.
const MOST_REPEATS: usize = 10_000;

/// How to measure permutation importance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImportanceOptions {
    /// Out of bag by default. With all trees, the table should be held-out rows.
    pub scope: Scope,
    /// The error by default.
    pub loss: ImportanceLoss,
    /// Permute a feature only among rows that the tree cannot tell apart by related features.
    pub conditional: bool,
    /// Features are related if 1 − p of their test is above this; 0.2 by default, as in party.
    pub threshold: f64,
    /// Named sets of features to permute together. Every other feature stands alone.
    pub groups: Vec<(String, Vec<String>)>,
    /// Also give each row's importances.
    pub by_row: bool,
    /// Permutations per tree; by default enough to make 30 in all.
    pub repeats: Option<usize>,
    /// Forests to grow on permuted targets, for p-values; none by default.
    pub refits: usize,
    /// Fixes the permutations.
    pub seed: u64,
}

impl Default for ImportanceOptions {
    fn default() -> Self {
        Self {
            scope: Scope::OutOfBag,
            loss: ImportanceLoss::Error,
            conditional: false,
            threshold: 0.2,
            groups: Vec::new(),
            by_row: false,
            repeats: None,
            refits: 0,
            seed: 0,
        }
    }
}

/// For each feature or group, in the order of the columns.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Importance {
    /// Their names.
    pub names: Vec<String>,
    /// The rise in a tree's loss, averaged over the trees.
    pub means: Vec<f64>,
    /// The standard error of that mean, which says how well it is known for this data. For one tree
    /// it is over the repeats.
    pub standard_errors: Vec<f64>,
    /// For one target of classes, the same means on the rows of each class.
    pub by_class: Vec<Vec<f64>>,
    /// If it was asked for: rows by features, row after row. NaN for a row that no tree scored.
    #[serde(skip)]
    pub by_row: Vec<f64>,
    /// With refits: the share of them, counting this forest, with a mean at least as large.
    pub p_values: Vec<f64>,
    /// Strongly correlated pairs with an important feature; unconditional importance credits both.
    pub correlations: Vec<Correlation>,
    /// What was noticed on the way.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// Features that are permuted together.
struct Groups {
    names: Vec<String>,
    of_feature: Vec<u32>,
}

impl Groups {
    fn new(forest: &Forest, given: &[(String, Vec<String>)]) -> Result<Self> {
        let fields = forest.schema().features();
        let index = forest.schema().feature_index();
        let mut named = vec![None; fields.len()];
        for (at, (_, members)) in given.iter().enumerate() {
            for name in members {
                if named[index.require(name)?].replace(at).is_some() {
                    return Err(Error::option(
                        "groups",
                        format!("{name:?} is named twice"),
                        "put it in one group",
                    ));
                }
            }
        }
        let (mut names, mut places) = (Vec::new(), vec![None; given.len()]);
        let group_of = |(field, named): (&crate::Field, Option<usize>)| {
            let mut add = |name: &String| {
                names.push(name.clone());
                names.len() as u32 - 1
            };
            match named {
                Some(at) => *places[at].get_or_insert_with(|| add(&given[at].0)),
                None => add(&field.name),
            }
        };
        let of_feature = fields.iter().zip(named).map(group_of).collect();
        NameIndex::check_distinct(&names).map_err(|_| {
            Error::option(
                "groups",
                "a group has the name of a feature or of another group",
                "rename it",
            )
        })?;
        Ok(Self { names, of_feature })
    }
}

impl Forest {
    /// Permutation importance. Out of bag, `table` must be the training table.
    ///
    /// ```
    /// use shulin::{Forest, ImportanceOptions, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/iris.csv")?;
    /// let forest = Forest::builder().fit(&table, Target::column("Species"))?;
    /// let importance = forest.importance(&table, &ImportanceOptions::default())?;
    /// assert!(importance.means[2] > 10.0 * importance.means[1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn importance(&self, table: &Table, options: &ImportanceOptions) -> Result<Importance> {
        self.check_importance(options)?;
        let (groups, features) = (Groups::new(self, &options.groups)?, self.bind(table)?);
        let workers = self.start_workers(table.rows().saturating_mul(8))?;
        let conditioning = options
            .conditional
            .then(|| Conditioning::new(self, &features, &groups, options.threshold, &workers));
        let conditioning = conditioning.transpose()?;
        let measure = |forest: &Self, table: &Table, options: &ImportanceOptions| {
            forest.permute(table, options, &groups, conditioning.as_ref(), &workers)
        };
        let mut importance = measure(self, table, options)?;
        if options.refits > 0 {
            importance.p_values = self.p_values(table, options, &importance.means, measure)?;
        }
        if !options.conditional {
            importance.correlations =
                related::strong_pairs(self, &features, &groups, &importance.means, &workers)?;
        }
        importance.warnings.extend(features.warnings.iter().cloned());
        Ok(importance)
    }

    fn check_importance(&self, options: &ImportanceOptions) -> Result<()> {
        let (task, is_held_out) = (self.schema().task(), options.scope == Scope::AllTrees);
        let (name, problem, remedy) = match options.loss {
            ImportanceLoss::Brier if task != Task::Classification => {
                ("loss", "only classes have probabilities", "remove it")
            }
            _ if options.by_row && task == Task::Survival => (
                "by_row",
                "concordance is not a sum over rows",
                "explain rows by their SHAP values",
            ),
            _ if !(0.0..1.0).contains(&options.threshold) => {
                ("threshold", "it is out of range", "use 0 or more, and less than 1")
            }
            _ if !options.conditional
                && options.threshold != ImportanceOptions::default().threshold =>
            {
                (
                    "threshold",
                    "it is only for conditional importance",
                    "remove it, or add `conditional`",
                )
            }
            _ if options.repeats.is_some_and(|repeats| !(1..=MOST_REPEATS).contains(&repeats)) => {
                ("repeats", "it is out of range", "use 1 to 10000")
            }
            _ if options.refits > MOST_REPEATS => {
                ("refits", "it is out of range", "use at most 10000")
            }
            _ if options.refits > 0 && is_held_out => {
                ("refits", "p-values are for out-of-bag importance", "give the training data")
            }
            _ if options.refits > 0 && self.options().group.is_some() => (
                "refits",
                "rows in groups are not exchangeable, so permuting their targets tests nothing",
                "remove it",
            ),
            _ => return Ok(()),
        };
        Err(Error::option(name, problem, remedy))
    }

    fn permute(
        &self,
        table: &Table,
        options: &ImportanceOptions,
        groups: &Groups,
        conditioning: Option<&Conditioning>,
        workers: &Workers,
    ) -> Result<Importance> {
        let (features, truth) = (Features::bind(table, self.schema())?, self.bind_truth(table)?);
        let training = (options.scope == Scope::OutOfBag)
            .then(|| self.recall_for_out_of_bag(table, &features, workers));
        let (training, trees) = (training.transpose()?, self.trees().len());
        let repeats = options.repeats.unwrap_or(30_usize.div_ceil(trees));
        let (values, scorer) = (&Values::new(&features), &Scorer::new(self, &truth, options.loss));
        let is_gap =
            |row| (0..features.columns.len()).any(|feature| features.value(row, feature).is_nan());
        let has_gaps = self.trees()[0].shares_gaps() && (0..features.rows).any(is_gap);
        let job = Job {
            level: workers.level,
            forest: self,
            has_gaps,
            values,
            scorer,
            groups,
            conditioning,
            training: training.as_ref(),
            options,
        };

        let (count, classes) = (groups.names.len(), scorer.classes());
        Memory::Result.claim([count, 128 + 8 * classes])?;
        let (mut sums, mut squares, mut samples) = (vec![0.0; count], vec![0.0; count], 0.0);
        let (mut by_class, mut class_rounds) =
            (vec![vec![0.0; classes]; count], vec![0.0; classes]);
        let rows = if options.by_row { table.rows() } else { 0 };
        let mut by_row: Vec<f64> = Memory::Result.zeroed([rows, count])?;
        let mut row_rounds: Vec<f64> = Memory::Result.zeroed([rows])?;
        // A sample is a tree's repeats together or, for the only tree, one repeat.
        let (per_sample, mut own) = (if trees > 1 { repeats } else { 1 }, vec![0.0; count]);
        let (rounds, mut touched) = (trees * repeats, Vec::new());
        workers.progress.start(rounds);
        let per_batch =
            if options.by_row { 4 * workers.count() } else { 512 }.next_multiple_of(per_sample);
        for first in (0..rounds).step_by(per_batch) {
            let batch = first..rounds.min(first + per_batch);
            let outcomes = workers.map_reusing(batch, Permuter::default, |permuter, round| {
                // Each row's state, and its place in the list of each feature on its path.
                let tree = &self.trees()[round / repeats];
                let met = tree.depth().min(count);
                let per_row = 128 + met * if options.by_row { 32 } else { 8 };
                let per_tree = count.min(tree.node_count()) * (48 + 8 * classes) + 64 * count;
                Memory::Result.claim([table.rows() * per_row + per_tree, workers.count()])?;
                workers.progress.advance(1);
                Ok(permuter.run(&job, round / repeats, round))
            })?;
            for sample in outcomes.chunks(per_sample).filter(|sample| sample[0].is_some()) {
                for outcome in sample.iter().flatten() {
                    for (group, rise, classes) in &outcome.groups {
                        own[*group] += rise / per_sample as f64;
                        touched.push(*group);
                        by_class[*group]
                            .iter_mut()
                            .zip(classes)
                            .for_each(|(sum, rise)| *sum += rise);
                    }
                    class_rounds
                        .iter_mut()
                        .zip(&outcome.class_weights)
                        .for_each(|(sum, &weight)| *sum += f64::from(weight > 0.0));
                    outcome.rows.iter().for_each(|&row| row_rounds[row as usize] += 1.0);
                    outcome.cells.iter().for_each(|&(row, group, rise)| {
                        by_row[row as usize * count + group as usize] += rise
                    });
                }
                for group in touched.drain(..) {
                    let rise = std::mem::take(&mut own[group]);
                    (sums[group], squares[group]) =
                        (sums[group] + rise, squares[group] + rise * rise);
                }
                samples += 1.0;
            }
        }
        if samples == 0.0 {
            return Err(Error::data(
                "no tree has rows to score",
                "give more rows with a target, or grow more trees",
            ));
        }
        let unit = |value: f64| scorer.in_real_units(value);
        let error = |(sum, squares): (&f64, &f64)| {
            ((squares - sum * sum / samples).max(0.0) / (samples - 1.0) / samples).sqrt()
        };
        by_class.iter_mut().for_each(|own| {
            own.iter_mut().zip(&class_rounds).for_each(|(sum, rounds)| *sum /= rounds)
        });
        by_row
            .iter_mut()
            .enumerate()
            .for_each(|(at, sum)| *sum = unit(*sum / row_rounds[at / count]));
        Ok(Importance {
            names: groups.names.clone(),
            means: sums.iter().map(|sum| unit(sum / samples)).collect(),
            standard_errors: sums.iter().zip(&squares).map(error).map(unit).collect(),
            by_class: if classes > 0 { by_class } else { Vec::new() },
            by_row,
            warnings: truth.warnings().collect(),
            ..Importance::default()
        })
    }
}
