//! The area under the ROC curve.

/// The chance that a positive case scores above a negative one, with ties counting half. Each case
/// is a score, whether it is positive, and a weight. `None` unless both kinds are present.
///
/// ```
/// let cases = [(0.1, false, 1.0), (0.4, false, 1.0), (0.4, true, 1.0), (0.8, true, 1.0)];
/// assert_eq!(shulin::roc_auc(cases.into_iter()), Some(0.875));
/// ```
pub fn roc_auc(cases: impl Iterator<Item = (f64, bool, f64)> + Clone) -> Option<f64> {
    // Only the positives are sorted: with many classes, each has few.
    let mut positives: Vec<(f64, f64)> =
        cases.clone().filter(|case| case.1).map(|(score, _, weight)| (score, weight)).collect();
    positives.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut scores, mut weight_above) = (Vec::new(), vec![0.0]);
    for tied in positives.chunk_by(|a, b| a.0 == b.0) {
        weight_above.push(weight_above[scores.len()] + tied.iter().map(|case| case.1).sum::<f64>());
        scores.push(tied[0].0);
    }
    let (mut wins, mut negative_weight) = (0.0, 0.0);
    for (score, _, weight) in cases.filter(|case| !case.1) {
        let above = scores.partition_point(|&positive| positive > score);
        let above_or_tied = above + usize::from(scores.get(above) == Some(&score));
        wins += weight * (weight_above[above] + weight_above[above_or_tied]) / 2.0;
        negative_weight += weight;
    }
    let pairs = negative_weight * weight_above[scores.len()];
    (pairs > 0.0).then(|| wins / pairs)
}
