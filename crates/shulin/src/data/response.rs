//! The targets as the grower reads them.

use super::column::Kind;
use super::schema::{Schema, Task};
use super::truth::Truth;
use crate::stats::{cumulative_hazards, time_labels};
use crate::vector::scale_to_bits;

/// What each row contributes to a split: its numbers if it has any, and otherwise its label.
pub(crate) struct Response {
    pub labels: Labels,
    /// Divided by `unit`, so that their squares neither overflow nor vanish. Several targets of
    /// classes become a column of zeros and ones per class: Gini impurity is the sum of those
    /// columns' variances.
    pub numbers: Vec<Vec<f64>>,
    pub unit: f64,
    /// The rows that have weight, by label.
    pub order: Vec<u32>,
}

pub(crate) enum Labels {
    None,
    Classes(Vec<u32>),
    /// As [`time_labels`] gives them.
    Times(Vec<u32>),
}

impl Response {
    /// With `scored`, ordered classes and survival times also get a number each, as a test needs.
    pub fn new(truth: &Truth, weights: &[f64], schema: &Schema, scored: bool) -> Self {
        let order = (0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        let mut response = Self { labels: Labels::None, numbers: Vec::new(), unit: 1.0, order };
        match (schema.task(), truth.targets.as_slice()) {
            (Task::Classification, [classes]) => {
                response.labels =
                    Labels::Classes(classes.iter().map(|&class| class as u32).collect());
                let is_ordinal =
                    matches!(&schema.targets()[0].kind, Kind::Ordered(own) if own.len() > 2);
                response.numbers.extend((scored && is_ordinal).then(|| classes.clone()));
            }
            (Task::Classification, targets) => {
                for (classes, field) in targets.iter().zip(schema.targets()) {
                    let indicator =
                        |k| classes.iter().map(|&class| f64::from(class == k as f64)).collect();
                    response.numbers.extend((0..field.width()).map(indicator));
                }
            }
            (Task::Regression, targets) => {
                let largest =
                    targets.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest));
                let scale = scale_to_bits(largest, 64);
                let scaled = |values: &Vec<f64>| values.iter().map(|value| value * scale).collect();
                (response.numbers, response.unit) =
                    (targets.iter().map(scaled).collect(), 1.0 / scale);
            }
            (Task::Survival, targets) => {
                response.labels = Labels::Times(time_labels(&targets[0], &truth.events))
            }
        }
        if let Labels::Classes(labels) | Labels::Times(labels) = &response.labels {
            response.order.sort_by_key(|&row| labels[row as usize]);
        }
        if let (Labels::Times(labels), true) = (&response.labels, scored) {
            response.numbers.push(log_rank_scores(labels, weights, &response.order));
        }
        response
    }

    pub fn classes(&self) -> Option<&[u32]> {
        match &self.labels {
            Labels::Classes(classes) => Some(classes),
            _ => None,
        }
    }

    /// The labels of times, unless scores stand in for them.
    pub fn unscored_times(&self) -> Option<&[u32]> {
        match &self.labels {
            Labels::Times(labels) if self.numbers.is_empty() => Some(labels),
            _ => None,
        }
    }
}

/// The events expected of each row less those seen: the larger, the longer it lives.
fn log_rank_scores(labels: &[u32], weights: &[f64], order: &[u32]) -> Vec<f64> {
    let in_order = order.iter().map(|&row| (labels[row as usize], weights[row as usize]));
    let (sorted, weights): (Vec<u32>, Vec<f64>) = in_order.unzip();
    let (mut hazards, mut scores) = (vec![0.0; order.len()], vec![0.0; labels.len()]);
    cumulative_hazards(&sorted, &weights, &mut hazards);
    for ((&row, label), hazard) in order.iter().zip(sorted).zip(hazards) {
        scores[row as usize] = hazard - f64::from(label & 1);
    }
    scores
}
