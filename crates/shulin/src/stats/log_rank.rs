//! Log-rank scores, and the log-rank test.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::{Observation, Test};

/// For each row, twice the rank of its time, plus one for an event.
pub(crate) fn time_labels(times: &[f64], events: &[bool]) -> Vec<u32> {
    // The bits of numbers that are never negative sort as the numbers do.
    let mut order: Vec<(u64, u32)> =
        times.iter().map(|time| (time + 0.0).to_bits()).zip(0..).collect();
    order.sort_unstable();
    let mut labels = vec![0; times.len()];
    for (tied, rank) in order.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        tied.iter().for_each(|&(_, row)| {
            labels[row as usize] = 2 * rank + u32::from(events[row as usize])
        });
    }
    labels
}

/// Sets each row's Nelson-Aalen estimate at its own time: the events to expect of it. `labels`
/// are [`time_labels`], ascending.
#[inline]
pub(crate) fn cumulative_hazards(labels: &[u32], weights: &[f64], hazards: &mut [f64]) {
    let (mut at_risk, mut events) = (0.0, 0.0);
    let len = labels.len().min(weights.len()).min(hazards.len());
    for row in (0..len).rev() {
        at_risk += weights[row];
        events += weights[row] * f64::from(labels[row] & 1);
        let is_first = row == 0 || labels[row - 1] >> 1 != labels[row] >> 1;
        hazards[row] = events * f64::from(is_first) / at_risk;
        events *= f64::from(!is_first);
    }
    hazards[..len].iter_mut().fold(0.0, |sum, hazard| {
        *hazard += sum;
        *hazard
    });
}

/// Whether groups differ in survival.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogRank {
    /// Each group's events.
    pub observed: Vec<f64>,
    /// The events that it would have if all groups were alike.
    pub expected: Vec<f64>,
    /// The test.
    pub test: Test,
}

/// The log-rank test of rows in groups numbered from 0, with the hypergeometric variance.
pub fn log_rank(rows: impl IntoIterator<Item = (Observation, usize)>) -> LogRank {
    let mut rows: Vec<(Observation, usize)> =
        rows.into_iter().filter(|row| row.0.weight > 0.0).collect();
    rows.sort_by(|a, b| b.0.time.total_cmp(&a.0.time));
    let groups = rows.iter().map(|row| row.1 + 1).max().unwrap_or(1);
    let [mut at_risk, mut observed, mut expected] = [(); 3].map(|()| DVector::<f64>::zeros(groups));
    let mut variance = DMatrix::<f64>::zeros(groups, groups);
    for tied in rows.chunk_by(|a, b| a.0.time == b.0.time) {
        let mut events = 0.0;
        for &(Observation { event, weight, .. }, group) in tied {
            at_risk[group] += weight;
            observed[group] += weight * f64::from(event);
            events += weight * f64::from(event);
        }
        let (total, shares) = (at_risk.sum(), &at_risk / at_risk.sum());
        expected += &shares * events;
        if total > 1.0 && events > 0.0 {
            let spread = DMatrix::from_diagonal(&shares) - &shares * shares.transpose();
            variance += spread * (events * (total - events) / (total - 1.0));
        }
    }
    let eigen = variance.symmetric_eigen();
    let along = eigen.eigenvectors.tr_mul(&(&observed - &expected));
    let terms = along
        .iter()
        .zip(&eigen.eigenvalues)
        .filter(|(_, size)| **size > 1e-10 * eigen.eigenvalues.max());
    let test = Test::new(
        terms.clone().map(|(along, size)| along * along / size).sum::<f64>() + 0.0,
        terms.count(),
    );
    LogRank { observed: observed.data.into(), expected: expected.data.into(), test }
}
