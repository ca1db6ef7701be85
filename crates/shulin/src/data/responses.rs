//! The training responses that a model keeps, to weigh them for each new row.

use super::truth::Truth;
use crate::stats::{Curve, Observation};

/// The first target of each training row that had weight. For survival they are in order of time.
/// A tree's [`Members`](crate::Members) refer to them by position.
#[derive(Clone, Debug, PartialEq)]
pub struct Responses {
    /// Each one's row in the training table.
    pub rows: Vec<u32>,
    /// Its number, time, or position of its class.
    pub values: Vec<f64>,
    /// For survival, whether the time is that of an event. Otherwise empty.
    pub events: Vec<bool>,
    /// Its row weight times its class weight.
    pub weights: Vec<f64>,
}

impl Responses {
    pub(crate) fn new(truth: &Truth, weights: &[f64], order: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
            order.iter().filter_map(|&row| values.get(row as usize).copied()).collect()
        }
        let (values, events) = (pick(&truth.targets[0], order), pick(&truth.events, order));
        Self { rows: order.to_vec(), values, events, weights: pick(weights, order) }
    }

    /// For survival, the Kaplan-Meier curve of all of them.
    pub fn curve(&self) -> Curve {
        Curve::new((0..self.events.len()).map(|at| self.observation(at, self.weights[at])))
    }

    #[inline]
    pub(crate) fn observation(&self, at: usize, weight: f64) -> Observation {
        Observation { time: self.values[at], event: self.events[at], weight }
    }

    pub(crate) fn fit(&self, table_rows: usize, is_survival: bool) -> bool {
        let len = self.rows.len();
        [self.values.len(), self.weights.len()] == [len; 2]
            && self.events.len() == if is_survival { len } else { 0 }
            && self.rows.iter().all(|&row| (row as usize) < table_rows)
            && self.values.iter().all(|value| value.is_finite())
            && self.weights.iter().all(|weight| weight.is_finite() && *weight > 0.0)
            && (!is_survival || self.values.is_sorted())
    }
}
