//! Chooses the features per split and the size of leaves by the out-of-bag loss of small forests.

use serde::Serialize;

use crate::data::{Table, Task, Truth};
use crate::error::{Error, Result};
use crate::forest::{Forest, ForestBuilder, Target};
use crate::metrics::TUNING_FOLDS as FOLDS;
use crate::metrics::{Evaluation, MOST_BRIER_ROWS};
use crate::options::Algorithm;
use crate::predict::Predictions;
use crate::stats::concordance;
use crate::vector::scale_to_bits;

/// A forest with the best settings that were tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// With the number of trees that was asked for.
    pub forest: Forest,
    /// What was tried, best first.
    pub trials: Vec<Trial>,
    /// The size of each trial's forest.
    pub trial_trees: usize,
    /// Out-of-bag scores that the choice does not flatter: each fifth of the rows is scored by a
    /// full forest with the settings that the other rows chose.
    pub evaluation: Evaluation,
}

/// Settings that were tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// Features drawn at each split.
    pub mtry: usize,
    /// The smallest leaf.
    pub min_leaf: usize,
    /// What to expect of a full forest: the mean squared error, 1 − concordance, or the Brier score
    /// of probabilities that are sharpened by squaring them, which follows the error rate.
    pub loss: f64,
}

impl ForestBuilder {
    /// Fits the forest with the best `mtry` and `min_leaf`. One that is set already is kept.
    pub fn tune(&self, table: &Table, target: Target) -> Result<Tuned> {
        if self.options.in_bag.is_some() {
            return Err(Error::option(
                "in_bag",
                "tuning draws its own samples",
                "do without one or the other",
            ));
        }
        if self.options.mtry.is_some() && self.options.min_leaf.is_some() {
            let problem = "with both `mtry` and `min_leaf` given, there is nothing to choose";
            return Err(Error::option("tune", problem, "leave one of them out"));
        }
        let first = self.clone().trees(1).fit(table, target)?;
        let (truth, trial_trees) =
            (first.bind_truth(table)?, if table.rows() > 20_000 { 24 } else { 60 });
        let fit = |builder: &Self, &(mtry, leaf): &(usize, usize)| {
            let forest = builder.clone().mtry(mtry).min_leaf(leaf).fit_like(&first, table)?;
            Ok(forest.with_runtime(self.runtime.clone()))
        };
        let folds = first.tuning_folds(table)?;
        let fold_of = |row: usize| folds[row];
        let (small, grid) =
            (self.clone().trees(trial_trees).seed(!self.options.seed), self.grid(&first));
        let measure =
            |settings| losses(&fit(&small, settings)?, table, &truth, self.options.trees, &fold_of);
        let losses = grid.iter().map(measure).collect::<Result<Vec<_>>>()?;
        let winners: Vec<usize> = (0..=FOLDS)
            .map(|left_out| {
                (0..grid.len()).fold(0, |best, at| {
                    if losses[at][left_out] < losses[best][left_out] { at } else { best }
                })
            })
            .collect();

        let forest = fit(self, &grid[winners[FOLDS]])?.with_warnings_of(&first);
        let forest = forest.with_tuning(std::array::from_fn(|fold| grid[winners[fold]]));
        let evaluation =
            Evaluation::new(&forest, &forest.score_out_of_bag(table, None, MOST_BRIER_ROWS)?);
        let scale = unit_of(&forest, &truth);
        let trial = |(&(mtry, min_leaf), own): (_, &[f64; FOLDS + 1])| Trial {
            mtry,
            min_leaf,
            loss: own[FOLDS] / scale / scale,
        };
        let mut trials: Vec<Trial> = grid.iter().zip(&losses).map(trial).collect();
        trials.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        Ok(Tuned { forest, trials, trial_trees, evaluation })
    }

    /// The present settings come first, and so win ties.
    fn grid(&self, like: &Forest) -> Vec<(usize, usize)> {
        let (plan, features) = (like.plan(), like.schema().features().len());
        let root = features.isqrt();
        let mtrys = [root / 2, root, features / 3, 2 * features / 3, features]
            .map(|own| own.clamp(1, 10 * root));
        let leaves: &[usize] = match plan.algorithm {
            _ if like.schema().task() == Task::Survival => &[5, 30, 80],
            Algorithm::Conditional => &[1, 20],
            _ => &[1, 2, 5, 12, 30],
        };
        let with_own = |own: usize, others: &[usize], is_fixed: bool| {
            let mut all = vec![own];
            others
                .iter()
                .filter(|_| !is_fixed)
                .for_each(|other| all.extend(Some(other).filter(|other| !all.contains(other))));
            all
        };
        let mut leaves = with_own(plan.min_leaf, leaves, self.options.min_leaf.is_some());
        leaves.retain(|&leaf| leaf == plan.min_leaf || 8 * leaf <= like.origin().rows);
        let mtrys = with_own(plan.mtry, &mtrys, self.options.mtry.is_some());
        mtrys.into_iter().flat_map(|mtry| leaves.iter().map(move |&leaf| (mtry, leaf))).collect()
    }
}

/// Keeps squared errors from overflowing.
fn unit_of(forest: &Forest, truth: &Truth) -> f64 {
    let largest = truth
        .targets
        .iter()
        .flatten()
        .fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    if forest.schema().task() == Task::Regression { scale_to_bits(largest, 0) } else { 1.0 }
}

/// The loss without each fold, and then with all rows.
///
/// A small forest's noise would favour smooth settings. Its two halves have independent noise, so
/// the product of their errors is free of it; what a forest of `trees` would have is then added.
fn losses(
    forest: &Forest,
    table: &Table,
    truth: &Truth,
    trees: usize,
    fold_of: &impl Fn(usize) -> usize,
) -> Result<[f64; FOLDS + 1]> {
    let (schema, size) = (forest.schema(), forest.trees().len());
    let predict = |trees| Ok(forest.select(trees).predict_out_of_bag(table)?.0);
    let scored = |own: &[&Predictions]| -> Vec<usize> {
        (0..table.rows())
            .filter(|&row| {
                truth.weights[row] > 0.0 && own.iter().all(|own| !own.row(row)[0].is_nan())
            })
            .collect()
    };
    if schema.task() == Task::Survival {
        let risks: Predictions = predict(0..size)?;
        let rows = scored(&[&risks]);
        return Ok(std::array::from_fn(|left_out| {
            let kept = rows.iter().filter(|&&row| fold_of(row) != left_out);
            1.0 - concordance(kept.map(|&row| (truth.observation(row), risks.row(row)[0])))
                .unwrap_or(0.5)
        }));
    }
    let (first, second, scale): (Predictions, Predictions, _) =
        (predict(0..size / 2)?, predict(size / 2..size)?, unit_of(forest, truth));
    // A row is out of bag for about 0.37 of a half's trees.
    let (noise_kept, mut sums) = (0.37 * (size / 2) as f64 / trees as f64, [[0.0; 2]; FOLDS + 1]);
    for row in scored(&[&first, &second]) {
        let mut loss = 0.0;
        for (span, truths) in schema.spans().zip(&truth.targets) {
            let parts = [&first, &second].map(|half| &half.row(row)[span.clone()]);
            let sizes = parts.map(|own| own.iter().map(|chance| chance * chance).sum::<f64>());
            for at in span.clone() {
                let own = if schema.task() == Task::Regression {
                    truths[row]
                } else {
                    f64::from((at - span.start) as f64 == truths[row])
                };
                let [a, b] = [0, 1].map(|half| match parts[half][at - span.start] {
                    value if schema.task() == Task::Regression => value * scale - own * scale,
                    // Plain probabilities would favour bold forests over accurate ones.
                    chance => chance * chance / sizes[half] - own,
                });
                loss += (a * b + noise_kept * (a - b).powi(2) / 2.0)
                    / if span.len() == 2 { 2.0 } else { 1.0 };
            }
        }
        for sum in sums
            .iter_mut()
            .enumerate()
            .filter(|(left_out, _)| *left_out != fold_of(row))
            .map(|own| own.1)
        {
            *sum = [sum[0] + truth.weights[row] * loss, sum[1] + truth.weights[row]];
        }
    }
    Ok(sums.map(|[loss, weight]| loss / weight / truth.targets.len() as f64))
}
