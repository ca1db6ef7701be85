//! The definitions, with no cleverness: every split is tried, and each side is summed afresh.

use super::generate::Case;
use crate::{Criterion, NodeReport, Rule, Split};

/// Each split must be as good as any allowed one, and each leaf must be pure or have none.
pub fn check_tree(case: &Case, nodes: &[NodeReport]) {
    let min_weight = case.min_leaf_weight * nodes[0].weight;
    let is_allowed = |rows: &[usize]| {
        let has_events = |values: &Vec<f64>| {
            case.criterion != Criterion::Poisson || rows.iter().any(|&row| values[row] > 0.0)
        };
        rows.len() >= case.min_leaf
            && weight(case, rows) >= min_weight
            && case.targets.iter().all(has_events)
    };
    let reached = check_counts(case, nodes);
    for (node, (rows, depth)) in nodes.iter().zip(&reached) {
        if *depth == case.max_depth {
            continue;
        }
        let allowed =
            all_splits(case, rows).filter(|(left, right)| is_allowed(left) && is_allowed(right));
        let least =
            allowed.map(|(left, right)| cost(case, &left) + cost(case, &right)).reduce(f64::min);
        let is_pure = case
            .targets
            .iter()
            .all(|values| rows.iter().all(|&row| values[row] == values[rows[0]]));
        assert_eq!(
            node.split.is_none(),
            is_pure || least.is_none(),
            "seed {}: {node:?}",
            case.seed
        );
        if let Some(least) = least.filter(|_| !is_pure) {
            let sides = node.children.iter().map(|&child| reached[child].0.as_slice());
            assert!(sides.clone().all(is_allowed), "seed {}: {node:?}", case.seed);
            let achieved: f64 = sides.map(|rows| cost(case, rows)).sum();
            assert!(
                achieved <= least + tolerance(case, rows),
                "seed {}: {achieved} > {least} at {node:?}",
                case.seed
            );
        }
    }
}

/// Each node's statistics must equal a recount of the rows that its rules send there. Returns
/// those rows, and the node's depth.
pub fn check_counts(case: &Case, nodes: &[NodeReport]) -> Vec<(Vec<usize>, usize)> {
    let mut reached = vec![(Vec::new(), 0); nodes.len()];
    reached[0].0 = (0..case.weights.len()).filter(|&row| case.weights[row] > 0.0).collect();
    for (number, node) in nodes.iter().enumerate() {
        let (rows, depth) = reached[number].clone();
        assert_eq!(node.rows, rows.len(), "seed {}: {node:?}", case.seed);
        assert!(
            (node.weight / weight(case, &rows) - 1.0).abs() < 1e-12,
            "seed {}: {node:?}",
            case.seed
        );
        // A split's impurity comes from its leaves' means, which are only as precise as the targets are small.
        let largest = case
            .targets
            .iter()
            .flat_map(|values| rows.iter().map(|&row| values[row].abs()))
            .fold(1e-100, f64::max);
        let slack = 1e-5 * cost(case, &rows) + node.weight * (1e-12 * largest).powi(2);
        let stated = node.impurity * node.weight * case.targets.len() as f64;
        assert!(
            (stated - cost(case, &rows)).abs() <= slack + tolerance(case, &rows),
            "seed {}: {node:?}",
            case.seed
        );
        for (&child, side) in node.children.iter().zip(0..) {
            let goes_there = |row: &usize| {
                node.split.as_ref().is_some_and(|split| child_of(case, split, *row) == side)
            };
            reached[child] = (rows.iter().copied().filter(goes_there).collect(), depth + 1);
        }
    }
    reached
}

fn child_of(case: &Case, split: &Split, row: usize) -> usize {
    let value = case.features[split.feature].values[row];
    match &split.rule {
        _ if value.is_nan() => split.missing,
        Rule::AtMost(threshold) => usize::from(value > *threshold),
        Rule::Levels(listed) => split.missing ^ usize::from(listed.contains(&(value as u32))),
        Rule::EachLevel { .. } => unreachable!("CART's splits are two-way"),
    }
}

fn all_splits<'c>(
    case: &'c Case,
    rows: &'c [usize],
) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> + 'c {
    case.features.iter().flat_map(move |feature| {
        let mut choices: Vec<f64> = match feature.levels {
            0 => rows
                .iter()
                .map(|&row| feature.values[row])
                .filter(|value| !value.is_nan())
                .collect(),
            levels => (0..1 << levels).map(f64::from).collect(),
        };
        choices.sort_by(f64::total_cmp);
        choices.dedup();
        let gap_sides = if rows.iter().any(|&row| feature.values[row].is_nan()) {
            &[false, true][..]
        } else {
            &[false]
        };
        choices.into_iter().flat_map(move |choice| {
            gap_sides.iter().map(move |&gaps_go_left| {
                rows.iter().partition(|&&row| match feature.values[row] {
                    value if value.is_nan() => gaps_go_left,
                    value if feature.levels == 0 => value <= choice,
                    level => choice as u32 >> level as u32 & 1 == 1,
                })
            })
        })
    })
}

fn weight(case: &Case, rows: &[usize]) -> f64 {
    rows.iter().map(|&row| case.weights[row]).sum()
}

/// The rounding of gains, and the rounding and underflow of the sums here.
fn tolerance(case: &Case, rows: &[usize]) -> f64 {
    let is_relative = matches!(case.criterion, Criterion::SquaredError | Criterion::AbsoluteError);
    1e-10 * cost(case, rows)
        + if is_relative { f64::MIN_POSITIVE } else { 1e-10 * weight(case, rows) }
}

/// Weight times impurity, summed over targets.
fn cost(case: &Case, rows: &[usize]) -> f64 {
    let total = weight(case, rows);
    let of_target = |values: &Vec<f64>| {
        let sum = |term: &dyn Fn(f64) -> f64| {
            rows.iter().map(|&row| case.weights[row] * term(values[row])).sum::<f64>()
        };
        let shares = || {
            let mut shares = vec![0.0; case.classes];
            rows.iter().for_each(|&row| shares[values[row] as usize] += case.weights[row] / total);
            shares.into_iter().filter(|&share| share > 0.0)
        };
        match case.criterion {
            Criterion::LogRank => unreachable!("survival has its own tests"),
            Criterion::Gini => total * (1.0 - shares().map(|share| share * share).sum::<f64>()),
            Criterion::Entropy => -total * shares().map(|share| share * share.log2()).sum::<f64>(),
            Criterion::SquaredError => {
                let origin = sum(&|y| y) / total;
                let offset = sum(&|y| y - origin) / total;
                sum(&|y| (y - origin - offset).powi(2))
            }
            Criterion::AbsoluteError => {
                let mut sorted = rows.to_vec();
                sorted.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
                let mut below = 0.0;
                let passes_half = |&&row: &&usize| {
                    below += case.weights[row];
                    below >= total / 2.0
                };
                let median = values[*sorted.iter().find(passes_half).unwrap()];
                sum(&|y| (y - median).abs())
            }
            Criterion::Poisson => {
                let mean = sum(&|y| y) / total;
                sum(&|y| if y > 0.0 { y * (y / mean).ln() } else { 0.0 })
            }
        }
    };
    case.targets.iter().map(of_target).sum()
}
