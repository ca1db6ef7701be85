//! Values that break tolerances, single precision, and sums of squares.

use shulin::{Algorithm, Criterion, Forest, Part, Rule, Task};

use crate::common::*;

fn thresholds(forest: &Forest) -> Vec<f64> {
    let threshold = |part| {
        if let Part::Split(shulin::Split { rule: Rule::AtMost(at), .. }) = part {
            Some(at)
        } else {
            None
        }
    };
    forest.trees()[0].parts().filter_map(threshold).collect()
}

#[test]
fn close_large_and_infinite_values_are_told_apart() {
    let cases: [(&[f64], &[f64]); 6] = [
        (&[1e-9, 2e-9, 3e-9, 4e-9], &[0.0, 0.0, 1.0, 1.0]),
        (&[1700000001.0, 1700000002.0, 1700000003.0, 1700000004.0], &[0.0, 0.0, 1.0, 1.0]),
        (&[1e308, 1.7e308], &[0.0, 1.0]),
        (&[f64::NEG_INFINITY, 0.0, f64::INFINITY], &[0.0, 1.0, 0.0]),
        (&[f64::NEG_INFINITY, f64::INFINITY], &[0.0, 1.0]),
        (&[1.0, 1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON], &[0.0, 1.0, 0.0]),
    ];
    for (x, truth) in cases {
        let table = numbers(&[("x", x), ("y", truth)]);
        for algorithm in [Algorithm::Cart, Algorithm::Extra] {
            let forest =
                single_tree(Task::Regression).algorithm(algorithm).fit(&table, y()).unwrap();
            assert_eq!(forest.predict(&table).unwrap().values(), truth, "{x:?}");
        }
        let forest = single_tree(Task::Classification).fit(&table, y()).unwrap();
        assert_eq!(forest.evaluate(&table).unwrap().scores().error(), 0.0);
        assert_eq!(forest.trees()[0].leaf_count(), truth.chunk_by(|a, b| a == b).count());
    }
}

#[test]
fn a_threshold_routes_as_predict_does() {
    let table = numbers(&[
        ("x", &[1700000001.0, 1700000002.0, 1700000003.0, 1700000004.0]),
        ("y", &[0.0, 0.0, 1.0, 1.0]),
    ]);
    let forest = single_tree(Task::Regression).fit(&table, y()).unwrap();
    assert_eq!(thresholds(&forest), [1700000002.5]);
    let near = numbers(&[("x", &[1700000002.5, 1700000002.5_f64.next_up()])]);
    assert_eq!(forest.predict(&near).unwrap().values(), [0.0, 1.0]);
}

#[test]
fn the_scale_of_the_target_changes_no_split() {
    for (low, high) in
        [(1e-9, 3e-9), (1e9, 1e9 + 1.0), (-1e200, 1e200), (1e-200, 3e-200), (1e308, 1.7e308)]
    {
        let truth = [low, low, high, high];
        let table = numbers(&[
            ("x", &[1.0, 2.0, 3.0, 4.0]),
            ("other", &[1.0, 2.0, 1.0, 2.0]),
            ("y", &truth),
        ]);
        for criterion in [Criterion::SquaredError, Criterion::AbsoluteError] {
            let forest = single_tree(Task::Regression)
                .criterion(criterion)
                .trees(4)
                .fit(&table, y())
                .unwrap();
            assert_eq!(thresholds(&forest), [2.5]);
            assert_eq!(forest.predict(&table).unwrap().values(), truth);
            assert_eq!(forest.impurity_importance().unwrap(), [1.0, 0.0], "{low} {criterion}");
            assert_close(
                forest.evaluate(&table).unwrap().baseline[0].error() / (high / 2.0 - low / 2.0),
                1.0,
                1e-6,
            );
        }
    }
}

#[test]
fn a_step_at_the_very_end_is_found() {
    let x: Vec<f64> = (0..2000).map(f64::from).collect();
    let truth: Vec<f64> = x.iter().map(|&x| if x >= 1997.0 { 1000.0 } else { 0.0 }).collect();
    let forest =
        single_tree(Task::Regression).fit(&numbers(&[("x", &x), ("y", &truth)]), y()).unwrap();
    assert_eq!(thresholds(&forest), [1996.5]);
}

#[test]
fn a_monotone_change_of_a_feature_changes_no_partition() {
    let (x, z, noise) = (uniform(1, 900), uniform(2, 900), uniform(3, 900));
    let truth: Vec<f64> = (0..900).map(|i| x[i] * z[i] + noise[i]).collect();
    let leaves = |change: fn(f64) -> f64| {
        let table = numbers(&[
            ("x", &x.iter().map(|&x| change(x)).collect::<Vec<_>>()),
            ("z", &z),
            ("y", &truth),
        ]);
        single_tree(Task::Regression).fit(&table, y()).unwrap().apply(&table).unwrap()
    };
    for change in [|x| x * 1e-30, |x| x + 1e6, |x: f64| (200.0 * x).exp()] {
        assert_eq!(leaves(change), leaves(|x| x));
    }
}

#[test]
fn a_tree_thousands_of_levels_deep_needs_no_stack() {
    let x: Vec<f64> = (0..6000).map(f64::from).collect();
    let table = numbers(&[("x", &x), ("y", &x.iter().map(|x| x % 2.0).collect::<Vec<_>>())]);
    let forest = single_tree(Task::Classification).fit(&table, y()).unwrap();
    assert_eq!(forest.trees()[0].depth(), 5999);
    assert_eq!(forest.describe_tree(0)[0].rows, 6000);
    let loaded = shulin_io::Model::from_bytes(
        &shulin_io::Model::from(forest).to_bytes().unwrap(),
        Default::default(),
    )
    .unwrap();
    assert_eq!(loaded.forest.evaluate(&table).unwrap().scores().error(), 0.0);
}
