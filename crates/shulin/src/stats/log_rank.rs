//! Log-rank scores, and the log-rank test.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::{Observation, Test};
use crate::error::{Error, Result};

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

/// The variance is a matrix of groups by groups, whose eigenvalues take about a second at this size.
const MOST_GROUPS: usize = 500;

/// The log-rank test of rows in at most 500 groups, numbered from 0, with the hypergeometric variance.
pub fn log_rank(rows: impl IntoIterator<Item = (Observation, usize)>) -> Result<LogRank> {
    let mut rows: Vec<(Observation, usize)> =
        rows.into_iter().filter(|row| row.0.weight > 0.0).collect();
    rows.sort_by(|a, b| b.0.time.total_cmp(&a.0.time));
    let groups = rows.iter().map(|row| row.1.saturating_add(1)).max().unwrap_or(1);
    if groups > MOST_GROUPS {
        let problem = format!("there are {groups}, and the limit is {MOST_GROUPS}");
        return Err(Error::option(
            "groups",
            problem,
            "give each row's group, such as its treatment, and not its identifier",
        ));
    }
    // Going back in time, a row joins the risk set and stays. So its share of every later term is
    // its weight times the sum of those terms' factors, and no term need be visited for each group.
    let (mut total, mut terms) = (0.0, Vec::new());
    for tied in rows.chunk_by(|a, b| a.0.time == b.0.time) {
        total += tied.iter().map(|(row, _)| row.weight).sum::<f64>();
        let events: f64 = tied.iter().map(|(row, _)| row.weight * f64::from(row.event)).sum();
        let spread = if total > 1.0 { events * (total - events) / (total - 1.0) } else { 0.0 };
        terms.push((tied, [events / total, spread / total / total]));
    }
    let mut later = [0.0; 2];
    for (_, factors) in terms.iter_mut().rev() {
        later = [later[0] + factors[0], later[1] + factors[1]];
        *factors = later;
    }
    let [mut at_risk, mut observed, mut expected] = [(); 3].map(|()| DVector::<f64>::zeros(groups));
    let mut products = DMatrix::<f64>::zeros(groups, groups);
    for (tied, [hazard, spread]) in terms {
        for &(Observation { event, weight, .. }, group) in tied {
            observed[group] += weight * f64::from(event);
            expected[group] += weight * hazard;
            products.column_mut(group).axpy(weight * spread, &at_risk, 1.0);
            at_risk[group] += weight;
        }
    }
    // The covariance of two groups is minus their product, and each row of the matrix adds up to zero.
    let mut variance = -(&products + products.transpose());
    variance.fill_diagonal(0.0);
    variance.set_diagonal(&-variance.column_sum());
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
    Ok(LogRank { observed: observed.data.into(), expected: expected.data.into(), test })
}
