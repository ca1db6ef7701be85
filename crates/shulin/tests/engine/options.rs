//! Limits on growth, constraints, defaults, and what is refused.

use shulin::{
    Algorithm, ClassWeight, Column, Criterion, Direction, ErrorKind, Forest, ForestBuilder, Mtry,
    NodeReport, Rule, Table, Target, Task, Vote, WarningKind,
};

use crate::common::*;

fn gain(nodes: &[NodeReport], node: &NodeReport) -> f64 {
    let cost = |node: &NodeReport| node.weight * node.impurity / nodes[0].weight;
    cost(node) - node.children.iter().map(|&child| cost(&nodes[child])).sum::<f64>()
}

#[test]
fn every_limit_holds_and_bites() {
    let table = mixed_table(1, 500);
    type Limit = fn(ForestBuilder) -> ForestBuilder;
    type Holds = fn(&[NodeReport], &NodeReport) -> bool;
    let limits: [(Limit, Holds); 5] = [
        (|builder| builder.min_leaf(0.05), |_, node| node.rows >= 25),
        (|builder| builder.min_split(40), |_, node| node.split.is_none() || node.rows >= 40),
        (|builder| builder.min_leaf_weight(0.1), |_, node| node.weight >= 50.0),
        (
            |builder| builder.min_gain(0.01),
            |nodes, node| node.split.is_none() || gain(nodes, node) >= 0.01,
        ),
        (|builder| builder.max_leaves(6), |nodes, _| nodes.len() <= 11),
    ];
    for (builder, target) in both_tasks() {
        for algorithm in [Algorithm::Cart, Algorithm::Extra] {
            let builder = builder.clone().trees(3).mtry(Mtry::All).algorithm(algorithm);
            let fit = |builder: ForestBuilder| builder.fit(&table, target.clone()).unwrap();
            for (limit, holds) in limits {
                let all_hold = |forest: &Forest| {
                    (0..3)
                        .map(|tree| forest.describe_tree(tree))
                        .all(|nodes| nodes.iter().all(|node| holds(&nodes, node)))
                };
                let limited = fit(limit(builder.clone()));
                assert!(
                    all_hold(&limited) && limited.trees().iter().any(|tree| tree.leaf_count() > 1)
                );
                assert!(!all_hold(&fit(builder.clone())));
            }
            assert_eq!(fit(builder.clone().max_depth(2)).trees()[0].depth(), 2);
            assert!(same_trees(&fit(builder.clone().max_leaves(10_000)), &fit(builder)));
        }
    }
}

#[test]
fn monotone_constraints_hold_everywhere() {
    let (a, b, noise) = (uniform(1, 500), uniform(2, 500), uniform(3, 500));
    let truth: Vec<f64> =
        (0..500).map(|i| 2.0 + a[i] - b[i] + (12.0 * a[i]).sin() / 2.0 + noise[i]).collect();
    let classes: Vec<f64> = truth.iter().map(|&value| f64::from(value > 2.5)).collect();
    let gappy: Vec<f64> = a
        .iter()
        .map(|&value| if ((value * 1e4) as u32).is_multiple_of(9) { NAN } else { value })
        .collect();
    let (grid_a, grid_b): (Vec<f64>, Vec<f64>) =
        (0..900).map(|at| (f64::from(at / 30) / 29.0, f64::from(at % 30) / 29.0)).unzip();
    for criterion in [
        Criterion::SquaredError,
        Criterion::AbsoluteError,
        Criterion::Poisson,
        Criterion::Gini,
        Criterion::Entropy,
    ] {
        let table = numbers(&[
            ("a", &gappy),
            ("b", &b),
            ("noise", &noise),
            ("y", if criterion.task() == Task::Regression { &truth } else { &classes }),
        ]);
        let is_monotone = |builder: ForestBuilder| {
            let forest = builder.trees(5).criterion(criterion).fit(&table, y()).unwrap();
            let predictions = forest
                .predict(&numbers(&[("a", &grid_a), ("b", &grid_b), ("noise", &[0.4; 900])]))
                .unwrap();
            let value = |at: usize| *predictions.row(at).last().unwrap();
            assert!(value(870) > value(29));
            (0..870).all(|at| {
                value(at) <= value(at + 30) + 1e-12
                    && (at % 30 == 29 || value(at) + 1e-12 >= value(at + 1))
            })
        };
        for algorithm in [Algorithm::Cart, Algorithm::Extra] {
            assert!(
                is_monotone(
                    Forest::builder()
                        .algorithm(algorithm)
                        .monotone("a", Direction::Increasing)
                        .monotone("b", Direction::Decreasing)
                ),
                "{criterion}"
            );
        }
        assert!(!is_monotone(Forest::builder()));
    }
}

#[test]
fn extra_trees_draw_thresholds_evenly_over_values() {
    let table = numbers(&[("x", &[0.0, 1.0, 2.0, 100.0]), ("y", &[0.5, 1.0, 2.0, 3.0])]);
    let forest = single_tree(Task::Regression)
        .algorithm(Algorithm::Extra)
        .trees(2000)
        .fit(&table, y())
        .unwrap();
    let is_low = |&tree: &usize| matches!(forest.describe_tree(tree)[0].split.as_ref().unwrap().rule, Rule::AtMost(at) if at < 25.0);
    assert_close((0..2000).filter(is_low).count() as f64 / 2000.0, 0.25, 0.04);
}

#[test]
fn extra_trees_on_many_values_are_even_and_route_their_own_rows() {
    let even = uniform(1, 2000);
    let squares: Vec<f64> = even.iter().map(|value| 1e9 + value * value).collect();
    let builder = single_tree(Task::Regression).algorithm(Algorithm::Extra);
    let stumps = builder
        .clone()
        .trees(2000)
        .max_depth(1)
        .fit(&numbers(&[("x", &squares), ("y", &even)]), y())
        .unwrap();
    let is_low = |&tree: &usize| matches!(stumps.describe_tree(tree)[0].split.as_ref().unwrap().rule, Rule::AtMost(at) if at < 1e9 + 0.25);
    assert_close((0..2000).filter(is_low).count() as f64 / 2000.0, 0.25, 0.04);

    let clustered = (0..2000).map(|row| f64::from(row % 2) + f64::from(row) * 1e-15);
    let far_apart = even.iter().map(|value| (1400.0 * value - 700.0).exp());
    for mut x in [clustered.collect::<Vec<f64>>(), far_apart.collect()] {
        x[..5].copy_from_slice(&[f64::NEG_INFINITY, f64::INFINITY, NAN, f64::MAX, f64::MIN]);
        let table = numbers(&[("x", &x), ("y", &even)]);
        assert_eq!(builder.fit(&table, y()).unwrap().predict(&table).unwrap().values(), even);
    }
}

#[test]
fn features_are_drawn_evenly_and_constant_ones_do_not_end_growth() {
    let x = uniform(1, 30);
    let table = numbers(&[("a", &x), ("b", &x), ("flat", &[1.0; 30]), ("c", &x), ("y", &x)]);
    for mtry in [1, 4] {
        let forest =
            Forest::builder().trees(1500).mtry(mtry).max_depth(1).fit(&table, y()).unwrap();
        for (found, expected) in
            forest.impurity_importance().unwrap().into_iter().zip([1.0, 1.0, 0.0, 1.0])
        {
            assert_close(found, expected / 3.0, 0.04);
        }
        assert!(forest.trees().iter().all(|tree| tree.leaf_count() == 2));
    }
}

#[test]
fn the_task_and_defaults_follow_the_target() {
    let fit = |name, target| {
        Forest::builder()
            .skip_missing_targets(true)
            .fit(&data(name), Target::column(target))
            .unwrap()
    };
    let summary = |forest: &Forest| {
        (forest.schema().task(), forest.trees().len(), forest.plan().mtry, forest.plan().min_leaf)
    };
    assert_eq!(summary(&fit("Sonar", "Class")), (Task::Classification, 500, 7, 1));
    assert_eq!(summary(&fit("diabetes", "progression")), (Task::Regression, 500, 3, 5));
    let glass = fit("Glass", "Type");
    assert_eq!(
        (glass.schema().task(), glass.warnings()[0].kind),
        (Task::Classification, WarningKind::TaskGuessed)
    );
}

#[test]
fn an_impossible_option_is_named() {
    let (iris, builder) = (data("iris"), Forest::builder);
    let cases = [
        (builder().trees(0), "trees"),
        (builder().mtry(5), "mtry"),
        (builder().mtry(0), "mtry"),
        (builder().min_leaf(1.5), "min_leaf"),
        (builder().min_split(1), "min_split"),
        (builder().min_leaf_weight(NAN), "min_leaf_weight"),
        (builder().min_gain(-1.0), "min_gain"),
        (builder().max_depth(0), "max_depth"),
        (builder().max_leaves(1), "max_leaves"),
        (builder().replace(false).sample_size(151), "sample_size"),
        (builder().task(Task::Classification).criterion(Criterion::Poisson), "criterion"),
        (builder().task(Task::Regression).vote(Vote::Majority), "vote"),
        (
            builder().class_weight(ClassWeight::Given(vec![vec![("rose".into(), 2.0)]])),
            "class_weight",
        ),
        (builder().monotone("Petal.Width", Direction::Increasing), "monotone"),
        (builder().confidence(0.1), "confidence"),
        (builder().algorithm(Algorithm::C45).raising(false), "raising"),
        (builder().prune(shulin::Prune::Cv).holdout(0.2), "holdout"),
        (builder().min_share(0.1), "min_share"),
        (builder().folds(5), "folds"),
        (builder().cost(shulin::Cost::Entropy), "cost"),
        (builder().log_base(shulin::LogBase::E), "log_base"),
        (builder().frequency_weights(true), "frequency_weights"),
        (builder().algorithm(Algorithm::Conditional).criterion(Criterion::Gini), "criterion"),
        (builder().in_bag(vec![vec![1; 150]]).sample_size(0.5), "sample_size"),
    ];
    for (builder, option) in cases {
        let error = builder.fit(&iris, Target::column("Species")).unwrap_err();
        assert_eq!((error.kind, error.option), (ErrorKind::Options, Some(option)));
        assert!(!error.remedy.is_empty());
    }
}

#[test]
fn a_table_with_nothing_to_learn_is_refused() {
    let one_class =
        Table::new(vec![Column::numeric("x", vec![1.0, 2.0]), Column::nominal("y", ["a", "a"])])
            .unwrap();
    assert!(Forest::builder().allow_one_class(true).fit(&one_class, y()).is_ok());
    let cases = [
        (one_class, "only one class"),
        (numbers(&[("x", &[]), ("y", &[])]), "no rows"),
        (numbers(&[("y", &[1.0])]), "no column is left"),
        (numbers(&[("x", &[1.0])]), "no column \"y\""),
        (numbers(&[("x", &[1.0, 2.0]), ("y", &[0.5, f64::INFINITY])]), "infinite"),
    ];
    for (table, expected) in cases {
        let error = Forest::builder().fit(&table, y()).unwrap_err();
        assert!(error.kind == ErrorKind::Data && error.problem.contains(expected), "{error}");
    }
    assert!(
        Table::new(vec![Column::numeric("x", vec![1.0]), Column::numeric("y", vec![1.0, 2.0])])
            .is_err()
    );
    assert!(
        Table::new(vec![Column::numeric("x", vec![1.0]), Column::numeric("x", vec![1.0])]).is_err()
    );
}

#[test]
fn an_option_for_classes_does_not_turn_measurements_into_them() {
    let table = numbers(&[("x", &uniform(1, 30)), ("y", &uniform(2, 30))]);
    let builder = Forest::builder().trees(2).vote(shulin::Vote::Majority);
    assert!(builder.fit(&table, y()).unwrap_err().problem.contains("fractions"));
    assert!(builder.task(shulin::Task::Classification).fit(&table, y()).is_ok());
}
