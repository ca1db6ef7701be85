//! How far off predictions are for their spread, which sets the width of intervals.

use super::Predictions;
use super::leaves::{NO_LEAF, Scope, Walk};
use crate::data::{Features, Table, Task, Truth, spread_evenly};
use crate::error::Result;
use crate::forest::{Calibration, Forest};
use crate::memory::Memory;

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
    fn of_misses(
        misses: impl ExactSizeIterator<Item = Miss> + Clone,
        forest: &Forest,
    ) -> Option<Self> {
        // A row whose neighbours all agree can still be wrong.
        let count = misses.len() as f64;
        let floor = misses
            .clone()
            .map(|(error, _)| 0.1 * error / count)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let has_one_width = !forest.plan().monotone.is_empty();
        let unscored = Self { scores: Vec::new(), floor, has_one_width };
        let scores = misses.map(|(error, spread)| error / unscored.unit_of(spread)).collect();
        Self { scores, ..unscored }.sorted()
    }

    /// `None` if a score has overflowed.
    fn sorted(mut self) -> Option<Self> {
        self.scores.sort_unstable_by(f64::total_cmp);
        (self.floor.is_finite() && self.scores.iter().all(|score| score.is_finite()))
            .then_some(self)
    }

    /// The error that scores 1 for a row with this spread.
    pub(super) fn unit_of(&self, spread: f64) -> f64 {
        if self.has_one_width { self.floor } else { spread + self.floor }
    }

    /// The score that a new row exceeds with a chance of at most 1 − level.
    pub(super) fn score_at(&self, level: f64) -> Option<f64> {
        let rank = ((self.scores.len() + 1) as f64 * level - 1e-9).ceil().max(1.0) as usize;
        self.scores.get(rank - 1).copied()
    }
}

/// At most [`MOST_ROWS`] of the rows that have a weight and a prediction.
fn sample_scored(truth: &Truth, is_predicted: impl Fn(usize) -> bool) -> Vec<usize> {
    let rows =
        (0..truth.weights.len()).filter(|&row| truth.weights[row] > 0.0 && is_predicted(row));
    spread_evenly(rows, MOST_ROWS)
}

impl Forest {
    /// As [`calibrated`](Self::calibrated), from the training table itself. For numbers it predicts
    /// only the rows that calibration takes, and so costs far less than out-of-bag scores do.
    pub fn calibrate(self, table: &Table) -> Result<Self> {
        let calibration = self.calibration_from(table, None)?;
        Ok(self.with_calibration(calibration))
    }

    /// `None` for survival and for several targets.
    pub(crate) fn calibration_from(
        &self,
        table: &Table,
        out_of_bag: Option<&Predictions>,
    ) -> Result<Option<Calibration>> {
        Ok(match (self.schema().task(), self.schema().targets().len(), out_of_bag) {
            (Task::Regression, 1, _) => {
                Calibration::of_misses(self.misses(table, Scope::OutOfBag)?.into_iter(), self)
            }
            (Task::Classification, 1, None) => {
                self.calibration_from(table, Some(&self.predict_out_of_bag(table)?.0))?
            }
            (Task::Classification, 1, Some(predictions)) => {
                let truth = self.bind_truth(table)?;
                let rows = sample_scored(&truth, |row| !predictions.row(row)[0].is_nan());
                let doubt = |row: usize| 1.0 - predictions.row(row)[truth.targets[0][row] as usize];
                let scores = rows.into_iter().map(doubt).collect();
                Calibration { scores, floor: 0.0, has_one_width: false }.sorted()
            }
            _ => None,
        })
    }

    /// New rows check the forest's own calibration. Otherwise every other row sets the widths, and
    /// the rest check them.
    pub(crate) fn coverage(&self, table: &Table, scope: Scope) -> Result<Vec<Coverage>> {
        let mut misses = self.misses(table, scope)?;
        let own =
            self.origin().calibration.as_deref().filter(|_| scope == Scope::AllTrees).cloned();
        let calibration = own.or_else(|| {
            let calibration = Calibration::of_misses(misses.iter().copied().step_by(2), self);
            misses = misses.iter().copied().skip(1).step_by(2).collect();
            calibration
        });
        let check = |level| {
            let calibration = calibration.as_ref().filter(|_| misses.len() >= 10)?;
            let (multiple, rows) = (calibration.score_at(level)?, misses.len());
            let reach = |own: &Miss| multiple * calibration.unit_of(own.1);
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

    fn misses(&self, table: &Table, scope: Scope) -> Result<Vec<Miss>> {
        let (features, workers) =
            (Features::bind(table, self.schema())?, self.start_workers(table.rows())?);
        let (truth, absent) = match scope {
            Scope::AllTrees => (self.bind_truth(table)?, Vec::new()),
            Scope::OutOfBag => {
                let training = self.recall_for_out_of_bag(table, &features, &workers)?;
                let absent =
                    self.absent_from(0..self.trees().len(), &training.sampler, &workers)?;
                (training.truth, absent)
            }
        };
        let is_predicted = |row: usize| {
            absent.is_empty() || absent.iter().any(|bits| bits[row / 64] >> (row % 64) & 1 == 1)
        };
        let rows = sample_scored(&truth, is_predicted);
        let found = self.means_and_spreads(Walk {
            features: &features,
            rows: Some(&rows),
            absent: &absent,
        })?;
        let miss = |(&row, (mean, spread)): (&usize, (f64, f64))| {
            ((truth.targets[0][row] - mean).abs(), spread)
        };
        Ok(rows.iter().zip(found).map(miss).collect())
    }

    /// Each row's prediction, and the standard deviation of the responses under its neighbour weights.
    pub(super) fn means_and_spreads(&self, walk: Walk) -> Result<Vec<(f64, f64)>> {
        // The parts, their concatenation, and the ends of the intervals.
        Memory::Result.claim([walk.rows.map_or(walk.features.rows, <[usize]>::len), 64])?;
        let parts = self.fold_leaves(
            walk,
            &self.start_workers(walk.features.rows)?,
            |part: &mut Vec<(f64, f64)>, reached: &mut Vec<(f64, f64)>, _, leaves| {
                let speaking =
                    self.trees().iter().zip(leaves).filter(|(_, leaf)| **leaf != NO_LEAF);
                reached.clear();
                reached.extend(
                    speaking.map(|(tree, &leaf)| tree.leaves.mean_and_spread(leaf as usize)),
                );
                let count = reached.len() as f64;
                let mean: f64 = reached.iter().map(|(value, _)| value / count).sum();
                // Squares are taken in this unit, so that they cannot overflow.
                let size = reached.iter().fold(f64::MIN_POSITIVE, |size, (value, spread)| {
                    size.max(*spread).max((value - mean).abs())
                });
                let squares = reached.iter().map(|(value, spread)| {
                    (spread / size).powi(2) + ((value - mean) / size).powi(2)
                });
                part.push((mean, (squares.sum::<f64>() / count).sqrt() * size));
                Ok(())
            },
        )?;
        Ok(parts.concat())
    }
}
