//! How far off predictions are for their spread, which sets the width of intervals.

use super::Predictions;
use super::leaves::{NO_LEAF, Scope, Walk};
use crate::data::{Features, Table, Task, Truth, spread_evenly};
use crate::error::Result;
use crate::forest::{Calibration, Forest};

/// More rows would hardly change a percentile.
const MOST_ROWS: usize = 4000;
const CHECKED_LEVELS: [f64; 4] = [0.5, 0.8, 0.9, 0.95];

/// How intervals of one level did on rows that took no part in setting their width.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The share of targets that they should hold.
    pub level: f64,
    /// The share that they held.
    pub covered: f64,
    /// Their mean width.
    pub width: f64,
    /// How many rows were checked.
    pub rows: usize,
}

/// A row's absolute error, and its spread.
type Miss = (f64, f64);

impl Calibration {
    fn of_misses(misses: impl ExactSizeIterator<Item = Miss> + Clone) -> Option<Self> {
        // A row whose neighbours all agree can still be wrong.
        let count = misses.len() as f64;
        let floor =
            misses.clone().map(|own| 0.1 * own.0 / count).sum::<f64>().max(f64::MIN_POSITIVE);
        Self::of_scores(misses.map(|(error, spread)| error / (spread + floor)).collect(), floor)
    }

    fn of_scores(mut scores: Vec<f64>, floor: f64) -> Option<Self> {
        scores.sort_unstable_by(f64::total_cmp);
        let is_finite = scores.iter().chain([&floor]).all(|own| own.is_finite());
        is_finite.then_some(Self { scores, floor })
    }

    /// The score that a new row exceeds with a chance of at most 1 − level.
    pub(super) fn score_at(&self, level: f64) -> Option<f64> {
        let rank = ((self.scores.len() + 1) as f64 * level - 1e-9).ceil().max(1.0) as usize;
        self.scores.get(rank - 1).copied()
    }
}

fn sample_scored(truth: &Truth, predictions: &Predictions) -> Vec<usize> {
    let is_scored = |&row: &usize| truth.weights[row] > 0.0 && !predictions.row(row)[0].is_nan();
    spread_evenly((0..predictions.rows()).filter(is_scored), MOST_ROWS)
}

impl Forest {
    /// `None` for survival and for several targets.
    pub(crate) fn calibration_from(
        &self,
        table: &Table,
        out_of_bag: &Predictions,
    ) -> Result<Option<Calibration>> {
        Ok(match (self.schema().task(), self.schema().targets().len()) {
            (Task::Regression, 1) => {
                Calibration::of_misses(self.misses(table, out_of_bag, Scope::OutOfBag)?.into_iter())
            }
            (Task::Classification, 1) => {
                let truth = self.bind_truth(table)?;
                let doubt = |row: usize| 1.0 - out_of_bag.row(row)[truth.targets[0][row] as usize];
                Calibration::of_scores(
                    sample_scored(&truth, out_of_bag).into_iter().map(doubt).collect(),
                    0.0,
                )
            }
            _ => None,
        })
    }

    /// New rows check the forest's own calibration. Otherwise every other row sets the widths, and
    /// the rest check them.
    pub(crate) fn coverage(
        &self,
        table: &Table,
        predictions: &Predictions,
        scope: Scope,
    ) -> Result<Vec<Coverage>> {
        let mut misses = self.misses(table, predictions, scope)?;
        let own =
            self.origin().calibration.as_deref().filter(|_| scope == Scope::AllTrees).cloned();
        let calibration = own.or_else(|| {
            let calibration = Calibration::of_misses(misses.iter().copied().step_by(2));
            misses = misses.iter().copied().skip(1).step_by(2).collect();
            calibration
        });
        let check = |level| {
            let calibration = calibration.as_ref().filter(|_| misses.len() >= 10)?;
            let (multiple, rows) = (calibration.score_at(level)?, misses.len());
            let reach = |own: &Miss| multiple * (own.1 + calibration.floor);
            let covered =
                misses.iter().filter(|own| own.0 <= reach(own)).count() as f64 / rows as f64;
            Some(Coverage {
                level,
                covered,
                width: misses.iter().map(|own| 2.0 * reach(own) / rows as f64).sum(),
                rows,
            })
        };
        Ok(CHECKED_LEVELS.into_iter().filter_map(check).collect())
    }

    fn misses(&self, table: &Table, predictions: &Predictions, scope: Scope) -> Result<Vec<Miss>> {
        let (features, truth) = (Features::bind(table, self.schema())?, self.bind_truth(table)?);
        let (rows, workers) =
            (sample_scored(&truth, predictions), self.start_workers(table.rows())?);
        let absent = &match scope {
            Scope::AllTrees => Vec::new(),
            Scope::OutOfBag => {
                let training = self.recall_for_out_of_bag(table, &features, &workers)?;
                self.absent_from(0..self.trees().len(), &training.sampler, &workers)?
            }
        };
        let spreads = self.spreads(Walk { features: &features, rows: Some(&rows), absent })?;
        let errors =
            rows.iter().map(|&row| (truth.targets[0][row] - predictions.row(row)[0]).abs());
        Ok(errors.zip(spreads).collect())
    }

    /// The standard deviation of the responses under each row's neighbour weights.
    pub(super) fn spreads(&self, walk: Walk) -> Result<Vec<f64>> {
        let parts = self.fold_leaves(
            walk,
            &self.start_workers(walk.features.rows)?,
            |part: &mut Vec<f64>, (): &mut (), leaves| {
                let reached = self.trees().iter().zip(leaves).filter(|(_, leaf)| **leaf != NO_LEAF);
                let reached = reached.map(|(tree, &leaf)| tree.leaves.get(leaf as usize));
                let count = reached.clone().count() as f64;
                let mean: f64 = reached.clone().map(|leaf| leaf.values[0] / count).sum();
                let size = reached.clone().fold(f64::MIN_POSITIVE, |size, leaf| {
                    size.max(leaf.spread).max((leaf.values[0] - mean).abs())
                });
                let squares = reached.map(|leaf| {
                    (leaf.spread / size).powi(2) + ((leaf.values[0] - mean) / size).powi(2)
                });
                part.push((squares.sum::<f64>() / count).sqrt() * size);
            },
        )?;
        Ok(parts.concat())
    }
}
