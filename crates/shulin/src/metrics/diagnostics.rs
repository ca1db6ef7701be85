//! Where predictions are right and wrong, in more detail than a score.

use super::{Scored, roc_auc};
use crate::data::spread_evenly;
use crate::stats::{Curve, Observation};
use crate::vector::first_largest;

const MOST_CURVE_POINTS: usize = 300;
const MOST_SCATTERED: usize = 1200;
const THRESHOLDS: [f64; 9] = [0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9];
/// Of about 95% intervals.
const Z: f64 = 1.96;

/// Details of the first target's predictions.
#[derive(Clone, Debug)]
pub enum Diagnostics {
    /// For classes.
    Classes(ClassDiagnostics),
    /// For numbers.
    Numbers(NumberDiagnostics),
    /// For survival.
    Survival(SurvivalDiagnostics),
}

/// How well the rarest class is found, and whether probabilities can be taken at their word.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassDiagnostics {
    /// The position of the rarest class among the scored rows; of equals, the last.
    pub class: usize,
    /// Its share of them.
    pub prevalence: f64,
    /// From the highest threshold to the lowest, thinned. Empty if the rows have one class.
    pub curve: Vec<Cut>,
    /// At some round thresholds.
    pub thresholds: Vec<Cut>,
    /// The area under the whole ROC curve.
    pub auc: Option<f64>,
    /// The mean precision, over the class's rows, at their own probability.
    pub average_precision: f64,
    /// With two classes, of the rare one's probability; with more, of the predicted one's.
    pub calibration: Vec<Bin>,
}

/// What comes of flagging the rows whose probability of a class is at least a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// The threshold.
    pub threshold: f64,
    /// The share of all rows that is flagged.
    pub flagged: f64,
    /// The share of the class's rows that is.
    pub recall: f64,
    /// The share of the other rows that is.
    pub false_alarms: f64,
    /// The share of the flagged rows that has the class; NaN if there is none.
    pub precision: f64,
}

/// Rows with like predicted chances.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// Their mean.
    pub predicted: f64,
    /// How often it came true.
    pub observed: f64,
    /// Wilson's 95% interval of that.
    pub interval: [f64; 2],
}

/// Predictions against the truth.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NumberDiagnostics {
    /// Predicted and actual, of at most 1,200 rows taken evenly.
    pub points: Vec<[f64; 2]>,
    /// For a forest with enough rows.
    pub coverage: Vec<crate::predict::Coverage>,
}

/// Predicted against observed survival.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SurvivalDiagnostics {
    /// For each of some times, groups of rows by their chance of no event; what is observed is
    /// the group's Kaplan-Meier estimate.
    pub calibration: Vec<(f64, Vec<Bin>)>,
    /// The thirds of the rows, from the lowest risk to the highest; fewer if risks tie.
    pub groups: Vec<RiskGroup>,
}

/// Rows of like risk.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RiskGroup {
    /// What happened to them.
    pub curve: Curve,
    times: Vec<f64>,
}

impl RiskGroup {
    /// How many of them were still followed at a time.
    pub fn at_risk(&self, time: f64) -> usize {
        self.times.len() - self.times.partition_point(|&own| own < time)
    }
}

impl Bin {
    fn new(predicted: f64, observed: f64, rows: f64) -> Self {
        let shrink = 1.0 + Z * Z / rows;
        let centre = (observed + Z * Z / (2.0 * rows)) / shrink;
        let half =
            Z * (observed * (1.0 - observed) / rows + (Z / (2.0 * rows)).powi(2)).sqrt() / shrink;
        Self {
            predicted,
            observed,
            interval: [(centre - half).clamp(0.0, observed), (centre + half).clamp(observed, 1.0)],
        }
    }
}

/// A chance, whether it came true, and a weight.
type Forecast = (f64, bool, f64);

impl ClassDiagnostics {
    pub(crate) fn new(scored: &Scored, classes: usize) -> Self {
        let (rows, Scored { predictions, truth, .. }) = (scored.rows(), scored);
        let mut totals = vec![0.0; classes];
        for &row in rows.iter().filter(|&&row| !truth.targets[0][row].is_nan()) {
            totals[truth.targets[0][row] as usize] += truth.weights[row];
        }
        let present = (0..classes).rev().filter(|&class| totals[class] > 0.0);
        let class = present.min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
        let forecast = |row: usize, class: usize| {
            (predictions.row(row)[class], truth.targets[0][row] == class as f64, truth.weights[row])
        };
        let mut cases: Vec<Forecast> = rows.iter().map(|&row| forecast(row, class)).collect();
        cases.sort_by(|a, b| b.0.total_cmp(&a.0));

        let total: f64 = cases.iter().map(|case| case.2).sum();
        let (mut hits, mut flagged, mut average_precision) = (0.0, 0.0, 0.0);
        let cut = |threshold, hits: f64, flagged: f64| Cut {
            threshold,
            flagged: flagged / total,
            recall: hits / totals[class],
            false_alarms: (flagged - hits) / (total - totals[class]),
            precision: hits / flagged,
        };
        let mut cuts = vec![cut(f64::INFINITY, 0.0, 0.0)];
        for tied in cases.chunk_by(|a, b| a.0 == b.0) {
            let found: f64 = tied.iter().filter(|case| case.1).map(|case| case.2).sum();
            (hits, flagged) = (hits + found, flagged + tied.iter().map(|case| case.2).sum::<f64>());
            average_precision += found / totals[class] * hits / flagged;
            cuts.push(cut(tied[0].0, hits, flagged));
        }
        let at = |threshold| Cut {
            threshold,
            ..cuts[cuts.partition_point(|own| own.threshold >= threshold) - 1]
        };
        let (auc, thresholds) = (roc_auc(cases.iter().copied()), THRESHOLDS.map(at).into());
        // Steps of one length along the ROC curve keep the rare class's part of it.
        let step =
            |own: &Cut| ((own.recall + own.false_alarms) * (MOST_CURVE_POINTS / 2) as f64).ceil();
        let curve = cuts.chunk_by(|a, b| step(a) == step(b)).map(|run| run[run.len() - 1]);
        let curve = curve.filter(|_| auc.is_some()).collect();
        if classes > 2 {
            cases = rows
                .iter()
                .map(|&row| forecast(row, first_largest(&predictions.row(row)[..classes])))
                .collect();
        }
        Self {
            class,
            prevalence: totals[class] / total,
            curve,
            thresholds,
            auc,
            average_precision,
            calibration: tenths(&cases),
        }
    }
}

fn tenths(cases: &[Forecast]) -> Vec<Bin> {
    let mut sums = [[0.0; 4]; 10];
    for &(chance, came_true, weight) in cases {
        let terms = [weight, weight * chance, weight * f64::from(came_true), weight * weight];
        sums[((chance * 10.0) as usize).min(9)]
            .iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum += term);
    }
    let bin = |[weight, chances, hits, squares]: [f64; 4]| {
        Bin::new(chances / weight, hits / weight, weight * weight / squares)
    };
    sums.into_iter().filter(|own| own[3] > 0.0).map(bin).collect()
}

impl NumberDiagnostics {
    pub(crate) fn new(scored: &Scored, coverage: Vec<crate::predict::Coverage>) -> Self {
        let point = |row: usize| [scored.predictions.row(row)[0], scored.truth.targets[0][row]];
        Self {
            points: spread_evenly(scored.rows(), MOST_SCATTERED).into_iter().map(point).collect(),
            coverage,
        }
    }
}

impl SurvivalDiagnostics {
    /// Calibration is at every time of the grid, or else at three of them.
    pub(crate) fn new(scored: &Scored, is_at_every_time: bool) -> Self {
        let observed = |row: usize| scored.truth.observation(row);
        let risks =
            scored.rows().into_iter().map(|row| (scored.predictions.row(row)[0], observed(row)));
        let group = |rows: &[(f64, Observation)]| {
            let mut times: Vec<f64> = rows.iter().map(|own| own.1.time).collect();
            times.sort_unstable_by(f64::total_cmp);
            RiskGroup { curve: Curve::new(rows.iter().map(|own| own.1)), times }
        };
        let (grid, chances) = scored.curves.as_ref().expect("survival is scored with curves");
        let count = grid.times.len();
        let mut chosen: Vec<usize> = match is_at_every_time {
            true => (0..count).collect(),
            false => [1, 3, 5]
                .map(|sixths| sixths * count / 6)
                .into_iter()
                .filter(|&at| at < count)
                .collect(),
        };
        chosen.dedup();
        let at_time = |at: usize| {
            let rows = grid.rows.iter().zip(chances[at..].iter().step_by(count));
            let rows = rows.filter(|(row, _)| !scored.predictions.row(**row)[0].is_nan());
            let bin = |rows: &[(f64, Observation)]| {
                let weight: f64 = rows.iter().map(|own| own.1.weight).sum();
                let predicted = rows.iter().map(|own| own.0 * own.1.weight / weight).sum();
                let known =
                    rows.iter().filter(|own| own.1.event || own.1.time >= grid.times[at]).count();
                let observed = Curve::new(rows.iter().map(|own| own.1)).survival_at(grid.times[at]);
                Bin::new(predicted, observed, known.max(1) as f64)
            };
            (
                grid.times[at],
                in_groups(rows.map(|(&row, &chance)| (chance, observed(row))).collect(), 5, bin),
            )
        };
        Self {
            calibration: chosen.into_iter().map(at_time).collect(),
            groups: in_groups(risks.collect(), 3, group),
        }
    }
}

/// About equal groups in the order of their keys. Equal keys stay together.
fn in_groups<T, R>(
    mut rows: Vec<(f64, T)>,
    count: usize,
    of_group: impl Fn(&[(f64, T)]) -> R,
) -> Vec<R> {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let group_of = |key: f64| {
        let twice_rank =
            rows.partition_point(|own| own.0 < key) + rows.partition_point(|own| own.0 <= key);
        twice_rank * count / (2 * rows.len())
    };
    rows.chunk_by(|a, b| a.0 == b.0 || group_of(a.0) == group_of(b.0)).map(of_group).collect()
}
