//! Scores for survival.

use serde::Serialize;

use crate::data::{Responses, Truth, spread_evenly};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::stats::{Curve, Observation, concordance};

/// Scores for survival.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SurvivalScores {
    /// Harrell's C of the risks; `None` if no two rows can be compared.
    pub concordance: Option<f64>,
    /// The area under `brier`, over the span of `times`; `None` without two times.
    pub integrated_brier: Option<f64>,
    /// Ascending. By default, every fifth percentile of the rows' times up to the 90th.
    pub times: Vec<f64>,
    /// At each time, the mean squared error of the chance of survival. A row whose fate is known
    /// is weighted by one over the chance, among the scored rows, of still being followed.
    pub brier: Vec<f64>,
    /// How many rows the Brier scores are of. Out of bag, a large table is sampled evenly.
    pub brier_rows: usize,
}

/// The rows and times at which curves are scored.
pub(crate) struct BrierGrid {
    pub rows: Vec<usize>,
    pub times: Vec<f64>,
    /// The Kaplan-Meier curve of the training rows.
    baseline: Curve,
    /// The chance that a scored row is not yet censored. New rows may have been followed for much
    /// longer or shorter than the training rows were, so those cannot stand in for them.
    uncensored: Curve,
}

/// The Kaplan-Meier curve of censoring. An event comes just before any censoring at its time, and so
/// is not at risk of that.
fn censoring_curve(rows: impl Iterator<Item = Observation>) -> Curve {
    Curve::new(rows.map(|row| {
        let time = if row.event { row.time.next_down() } else { row.time };
        Observation { time, event: !row.event, ..row }
    }))
}

impl BrierGrid {
    pub fn new(
        responses: &Responses,
        truth: &Truth,
        times: Option<&[f64]>,
        most_rows: usize,
    ) -> Result<Self> {
        // Three curves, and the sorted rows that each is made from.
        Memory::Result.claim([truth.weights.len() + 2 * responses.rows.len(), 96])?;
        let rows = spread_evenly(
            (0..truth.weights.len()).filter(|&row| truth.weights[row] > 0.0),
            most_rows,
        );
        let kept = rows.len();
        let uncensored =
            censoring_curve((0..truth.weights.len()).map(|row| truth.observation(row)));
        let in_training = censoring_curve(
            (0..responses.rows.len()).map(|at| responses.observation(at, responses.weights[at])),
        );
        let lost_by = |time: f64| {
            [("training", &in_training), ("scored", &uncensored)]
                .into_iter()
                .find(|(_, curve)| !time.is_finite() || curve.survival_at(time) == 0.0)
        };
        if let Some((which, curve)) = times.into_iter().flatten().find_map(|&time| lost_by(time)) {
            let problem = format!("no {which} row was followed beyond {}", curve.end as f32);
            return Err(Error::option("times", problem, "score earlier times"));
        }
        let mut times = match times {
            Some(times) => times.to_vec(),
            None => {
                let mut seen: Vec<f64> = rows.iter().map(|&row| truth.targets[0][row]).collect();
                seen.sort_unstable_by(f64::total_cmp);
                (1..=18)
                    .filter_map(|twentieths| seen.get(twentieths * kept / 20).copied())
                    .filter(|&time| lost_by(time).is_none())
                    .collect()
            }
        };
        times.sort_unstable_by(f64::total_cmp);
        times.dedup();
        Ok(Self { rows, times, baseline: responses.curve(), uncensored })
    }

    /// The scores of some risks and of `survival`, which is rows by times, and then the baseline's.
    pub fn scores(&self, truth: &Truth, risks: &[f64], survival: &[f64]) -> [SurvivalScores; 2] {
        let scored =
            (0..risks.len()).filter(|&row| truth.weights[row] > 0.0 && !risks[row].is_nan());
        let own = concordance(scored.map(|row| (truth.observation(row), risks[row])));
        let baseline: Vec<f64> =
            self.times.iter().map(|&time| self.baseline.survival_at(time)).collect();
        let uncensored: Vec<f64> =
            self.times.iter().map(|&time| self.uncensored.survival_at(time)).collect();
        let (mut sums, mut total, mut brier_rows) =
            ([(); 2].map(|()| vec![0.0; self.times.len()]), 0.0, 0);
        let curves = self.rows.iter().zip(survival.chunks(self.times.len().max(1)));
        for (&row, curve) in curves.filter(|(row, _)| !risks[**row].is_nan()) {
            let row = truth.observation(row);
            // An event is seen even if follow-up ends at that very time.
            let followed = self.uncensored.survival_at(row.time.next_down());
            let at_its_end = if row.event { row.weight / followed } else { 0.0 };
            for (at, &time) in self.times.iter().enumerate() {
                let (alive, weight) = if row.time > time {
                    (1.0, row.weight / uncensored[at])
                } else {
                    (0.0, at_its_end)
                };
                sums[0][at] += weight * (alive - curve[at]).powi(2);
                sums[1][at] += weight * (alive - baseline[at]).powi(2);
            }
            (total, brier_rows) = (total + row.weight, brier_rows + 1);
        }
        let mut concordances = [own, own.map(|_| 0.5)].into_iter();
        sums.map(|sums| {
            let (times, brier) =
                (self.times.clone(), sums.iter().map(|sum| sum / total).collect::<Vec<f64>>());
            let areas = times
                .windows(2)
                .zip(brier.windows(2))
                .map(|(t, score)| (t[1] - t[0]) * score[0].midpoint(score[1]));
            let integrated_brier =
                areas.reduce(|a, b| a + b).map(|area| area / (times[times.len() - 1] - times[0]));
            SurvivalScores {
                concordance: concordances.next().flatten(),
                integrated_brier,
                times,
                brier,
                brier_rows,
            }
        })
    }
}
