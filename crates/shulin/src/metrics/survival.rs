//! Scores for survival.

use serde::Serialize;

use crate::data::{Responses, Truth, spread_evenly};
use crate::error::{Error, Result};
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
    /// is weighted by one over the chance, in training, of not being censored by then.
    pub brier: Vec<f64>,
    /// How many rows the Brier scores are of. Out of bag, a large table is sampled evenly.
    pub brier_rows: usize,
}

/// The rows and times at which curves are scored.
pub(crate) struct BrierGrid {
    pub rows: Vec<usize>,
    pub times: Vec<f64>,
    /// The training curve, and that of staying uncensored.
    baseline: Curve,
    uncensored: Curve,
}

impl BrierGrid {
    pub fn new(
        responses: &Responses,
        truth: &Truth,
        times: Option<&[f64]>,
        most_rows: usize,
    ) -> Result<Self> {
        let rows = spread_evenly(
            (0..truth.weights.len()).filter(|&row| truth.weights[row] > 0.0),
            most_rows,
        );
        let kept = rows.len();
        // An event comes just before any censoring at its time, and so is not at risk of that.
        let censorings = (0..responses.rows.len()).map(|at| {
            let own = responses.observation(at, responses.weights[at]);
            let time = if own.event { own.time.next_down() } else { own.time };
            Observation { time, event: !own.event, ..own }
        });
        let uncensored = Curve::new(censorings);
        let is_followed = |time: &f64| uncensored.survival_at(*time) > 0.0;
        let mut times = match times {
            Some(times) if !times.iter().all(|time| time.is_finite() && is_followed(time)) => {
                let problem = format!(
                    "no training row was followed beyond {}",
                    responses.values[responses.values.len() - 1]
                );
                return Err(Error::option("times", problem, "score earlier times"));
            }
            Some(times) => times.to_vec(),
            None => {
                let mut seen: Vec<f64> = rows.iter().map(|&row| truth.targets[0][row]).collect();
                seen.sort_unstable_by(f64::total_cmp);
                (1..=18)
                    .filter_map(|twentieths| seen.get(twentieths * kept / 20).copied())
                    .filter(is_followed)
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
            let at_its_end =
                if row.event { row.weight / self.uncensored.survival_at(row.time) } else { 0.0 };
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
