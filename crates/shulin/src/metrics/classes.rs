//! Scores for classes.

use serde::Serialize;

use super::Case;
use super::auc::roc_auc;
use crate::vector::first_largest;

const MOST_CLASSES_IN_CONFUSION: usize = 1000;

/// Scores for classes, defined as in scikit-learn. They are NaN if no row was scored.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// The share of rows whose most probable class is right.
    pub accuracy: f64,
    /// The mean of −ln(probability of the right class), that probability being at least 2.2e-16.
    pub log_loss: f64,
    /// The mean squared error of the probabilities, summed over classes; halved for two classes.
    pub brier: f64,
    /// The area under the ROC curve; with more than two classes, the mean of each against the rest.
    pub auc: Option<f64>,
    /// 2·AUC − 1.
    pub gini: Option<f64>,
    /// In the order of the target's classes.
    pub classes: Vec<PerClass>,
    /// The weight of rows by true class, then predicted class. Empty above 1,000 classes.
    pub confusion: Vec<Vec<f64>>,
}

/// Scores for one class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PerClass {
    /// The class.
    pub class: String,
    /// The weight of its rows.
    pub support: f64,
    /// The share of its rows that were predicted as it.
    pub recall: Option<f64>,
    /// The share of the rows predicted as it that are its rows.
    pub precision: Option<f64>,
}

impl ClassScores {
    pub(super) fn new<'p>(names: &[String], cases: impl Iterator<Item = Case<'p>> + Clone) -> Self {
        let count = names.len();
        let (mut support, mut predicted, mut right) =
            (vec![0.0; count], vec![0.0; count], vec![0.0; count]);
        let mut confusion = if count <= MOST_CLASSES_IN_CONFUSION {
            vec![vec![0.0; count]; count]
        } else {
            Vec::new()
        };
        let (mut total, mut log_loss, mut brier) = (0.0, 0.0, 0.0);
        for Case { truth, weight, prediction } in cases.clone() {
            let guess = first_largest(prediction);
            let class = (!truth.is_nan()).then_some(truth as usize);
            let probability = class.map_or(0.0, |class| prediction[class]);
            let others = prediction.iter().enumerate().filter(|&(other, _)| Some(other) != class);
            total += weight;
            predicted[guess] += weight;
            log_loss -= weight * libm::log(probability.max(f64::EPSILON));
            brier += weight
                * (others.map(|(_, p)| p * p).sum::<f64>()
                    + (1.0 - probability) * (1.0 - probability));
            let Some(class) = class else { continue };
            support[class] += weight;
            right[class] += if guess == class { weight } else { 0.0 };
            if let Some(row) = confusion.get_mut(class) {
                row[guess] += weight;
            }
        }
        let against_rest =
            |class: usize| {
                roc_auc(cases.clone().map(move |case| {
                    (case.prediction[class], case.truth == class as f64, case.weight)
                }))
            };
        let aucs: Vec<f64> = (usize::from(count == 2)..count).filter_map(against_rest).collect();
        let auc = (!aucs.is_empty()).then(|| aucs.iter().sum::<f64>() / aucs.len() as f64);
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let per_class = |(k, name): (usize, &String)| PerClass {
            class: name.clone(),
            support: support[k],
            recall: share(right[k], support[k]),
            precision: share(right[k], predicted[k]),
        };
        Self {
            accuracy: right.iter().sum::<f64>() / total,
            log_loss: log_loss / total,
            brier: brier / total / if count == 2 { 2.0 } else { 1.0 },
            auc,
            gini: auc.map(|auc| 2.0 * auc - 1.0),
            classes: names.iter().enumerate().map(per_class).collect(),
            confusion,
        }
    }
}
