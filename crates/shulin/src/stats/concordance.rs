//! Harrell's C, in O(n log n).

use super::Observation;

/// The share of comparable pairs in which the row with the earlier event has the higher risk; equal
/// risks count a half. A pair is comparable if one row has an event and the other a later time, or
/// is censored at the same time. It weighs the product of its rows' weights. `None` without any.
///
/// ```
/// use shulin::{Observation, concordance};
///
/// let rows = [(4.0, true, 3.0), (4.0, false, 1.0), (4.0, true, 2.0), (9.0, true, 2.5)];
/// let rows = rows.map(|(time, event, risk)| (Observation { time, event, weight: 1.0 }, risk));
/// assert_eq!(concordance(rows), Some(0.75));
/// ```
pub fn concordance(rows: impl IntoIterator<Item = (Observation, f64)>) -> Option<f64> {
    let mut rows: Vec<(Observation, f64)> = rows.into_iter().collect();
    rows.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let ranks = rows.chunk_by(|a, b| a.1 == b.1).enumerate();
    let mut ranked: Vec<(Observation, usize)> =
        ranks.flat_map(|(rank, tied)| tied.iter().map(move |row| (row.0, rank))).collect();
    // Fenwick's tree of the weight of the rows that outlast those at hand, by rank of risk.
    let mut later = vec![0.0; ranked.last().map_or(0, |last| last.1 + 2)];
    ranked.sort_unstable_by(|a, b| {
        (b.0.time + 0.0).total_cmp(&(a.0.time + 0.0)).then(a.0.event.cmp(&b.0.event))
    });
    let (mut total, mut comparable, mut concordant) = (0.0, 0.0, 0.0);
    for alike in ranked.chunk_by(|a, b| (a.0.time, a.0.event) == (b.0.time, b.0.event)) {
        for &(Observation { weight, .. }, rank) in alike.iter().filter(|row| row.0.event) {
            let below = |mut end: usize| {
                let mut sum = 0.0;
                while end > 0 {
                    (sum, end) = (sum + later[end], end & (end - 1));
                }
                sum
            };
            concordant += weight * (below(rank) + below(rank + 1)) / 2.0;
            comparable += weight * total;
        }
        for &(Observation { weight, .. }, rank) in alike {
            let mut at = rank + 1;
            while at < later.len() {
                later[at] += weight;
                at += at & at.wrapping_neg();
            }
            total += weight;
        }
    }
    (comparable > 0.0).then(|| concordant / comparable)
}
