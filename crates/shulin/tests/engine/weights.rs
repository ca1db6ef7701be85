//! Row weights and class weights.

use shulin::{
    Algorithm, ClassWeight, Column, Criterion, Forest, ForestBuilder, LogBase, Prune, Scores,
    Table, Target, Task,
};

use crate::common::*;

#[test]
fn a_bad_weight_is_refused_with_its_row() {
    let fit = |weights: &[f64]| {
        let table = numbers(&[("x", &[1.0, 2.0, 3.0]), ("w", weights), ("y", &[1.0, 2.0, 3.5])]);
        Forest::builder().weight("w").fit(&table, y()).unwrap_err()
    };
    for bad in [NAN, f64::INFINITY, -1.0] {
        let error = fit(&[1.0, bad, 1.0]);
        assert_eq!((error.row, error.column.as_deref()), (Some(1), Some("w")));
    }
    assert!(fit(&[0.0; 3]).problem.contains("zero"));
}

#[test]
fn whole_weights_grow_the_tree_of_repeated_rows() {
    let rows = 300;
    let (a, b) = (
        uniform(1, rows),
        uniform(2, rows).iter().map(|value| (value * 5.0).floor()).collect::<Vec<_>>(),
    );
    let truth: Vec<f64> =
        uniform(3, rows).iter().zip(&a).map(|(noise, a)| (2.0 * noise + 2.0 * a).floor()).collect();
    let weights: Vec<f64> = [4.0, 0.0, 1.0, 1.0, 2.0, 1.0].repeat(rows / 6);
    let repeat = |values: &[f64]| -> Vec<f64> {
        values
            .iter()
            .zip(&weights)
            .flat_map(|(&value, &count)| vec![value; count as usize])
            .collect()
    };
    let weighted = numbers(&[("a", &a), ("b", &b), ("w", &weights), ("y", &truth)]);
    let repeated = numbers(&[("a", &repeat(&a)), ("b", &repeat(&b)), ("y", &repeat(&truth))]);
    for criterion in [
        Criterion::Gini,
        Criterion::Entropy,
        Criterion::SquaredError,
        Criterion::AbsoluteError,
        Criterion::Poisson,
    ] {
        let builder = single_tree(criterion.task()).criterion(criterion);
        let (one, other) = (
            builder.clone().weight("w").fit(&weighted, y()).unwrap(),
            builder.fit(&repeated, y()).unwrap(),
        );
        let outline = |forest: &Forest| {
            forest
                .describe_tree(0)
                .into_iter()
                .map(|node| format!("{:?} {}", node.split, node.weight))
                .collect::<Vec<_>>()
        };
        assert_eq!(outline(&one), outline(&other), "{criterion}");
    }
}

#[test]
fn the_scale_of_weights_changes_no_model() {
    let rows = 300;
    let draws = uniform(7, rows);
    let patterns: [fn(f64) -> f64; 4] = [
        |_| 1.0,
        |draw| (3.0 + 4.0 * draw).floor(),
        |draw| if draw < 0.3 { std::f64::consts::PI } else { 1.0 },
        |draw| (5.0 * draw).exp(),
    ];
    let mut models = every_model(rows).1;
    let (classes, target) =
        (Forest::single_tree().ignore("y").ignore("event"), Target::column("class"));
    let pruned = [Prune::ErrorBased, Prune::OneSe, Prune::ReducedError]
        .map(|rule| classes.clone().prune(rule));
    let others = [
        classes.clone().leaf_cost(4.0),
        classes.clone().algorithm(Algorithm::C45),
        classes.clone().algorithm(Algorithm::Conditional).class_weight(ClassWeight::Balanced),
    ];
    models.extend(pruned.into_iter().chain(others).map(|builder| (builder, target.clone())));
    for pattern in patterns {
        let tables = [1.0, 1000.0, 0.001, 7.3e40].map(|scale| {
            let weights: Vec<f64> = draws.iter().map(|&draw| scale * pattern(draw)).collect();
            every_model(rows).0.with_columns(vec![Column::numeric("w", weights)]).unwrap()
        });
        for (builder, target) in &models {
            let [first, scaled @ ..] = tables.each_ref().map(|table| {
                let forest = builder.clone().weight("w").fit(table, target.clone()).unwrap();
                forest.predict(table).unwrap().into_values()
            });
            for (scaled, expected) in scaled.iter().flat_map(|values| values.iter().zip(&first)) {
                assert_close(*scaled, *expected, 1e-11);
            }
        }
    }
}

#[test]
fn weights_are_shown_in_the_units_that_were_given() {
    let table =
        numbers(&[("x", &[1.0, 2.0, 3.0]), ("w", &[0.5, 1.25, 2.0]), ("y", &[1.0, 2.0, 3.5])]);
    let tree = Forest::single_tree().weight("w").fit(&table, y()).unwrap();
    assert_eq!(tree.describe_tree(0)[0].weight, 3.75);
    assert_eq!(tree.steps(0, &table, LogBase::Two, None).unwrap().nodes[0].group.weight, 3.75);
}

#[test]
fn a_test_of_noise_keeps_its_level_under_unequal_weights() {
    let share_split = |builder: ForestBuilder, weight_of: fn(f64) -> f64, share_of_class: f64| {
        let is_split = |seed: &u64| {
            let [x, draws, coins] = [0, 1, 2].map(|at| uniform(3 * seed + at, 400));
            let weights: Vec<f64> = draws.into_iter().map(weight_of).collect();
            let classes: Vec<f64> =
                coins.iter().map(|&coin| f64::from(coin < share_of_class)).collect();
            let table = numbers(&[("x", &x), ("w", &weights), ("y", &classes)]);
            let builder = builder.clone().algorithm(Algorithm::Conditional).weight("w");
            builder.fit(&table, y()).unwrap().trees()[0].leaf_count() > 1
        };
        (0..400).filter(is_split).count() as f64 / 400.0
    };
    let (tree, survey) = (Forest::single_tree, |draw: f64| 100.0 * (4.0 * draw).exp());
    assert_close(share_split(tree(), survey, 0.5), 0.05, 0.03);
    assert!(share_split(tree().frequency_weights(true), survey, 0.5) > 0.9);
    for balance in [ClassWeight::Balanced, ClassWeight::BalancedPerTree] {
        assert_close(share_split(tree().class_weight(balance), |_| 1.0, 0.08), 0.05, 0.03);
    }
}

#[test]
fn a_nodes_test_counts_the_effective_size_of_its_own_rows() {
    // The first split sets a few heavy rows apart. Among themselves their weights are equal.
    let is_heavy: Vec<f64> = (0..460).map(|row| f64::from(row < 60)).collect();
    let (x, noise) = (uniform(1, 460), uniform(2, 460));
    let truth: Vec<f64> = (0..460).map(|row| 9.0 * is_heavy[row] + x[row] + noise[row]).collect();
    let weights: Vec<f64> = is_heavy.iter().map(|heavy| 1.0 + 4.0 * heavy).collect();
    let builder = Forest::single_tree().algorithm(Algorithm::Conditional);
    let table = numbers(&[("heavy", &is_heavy), ("x", &x), ("w", &weights), ("y", &truth)]);
    let tree = builder.clone().weight("w").fit(&table, y()).unwrap();
    let nodes = tree.describe_tree(0);
    let alone = builder.fit(&numbers(&[("x", &x[..60]), ("y", &truth[..60])]), y()).unwrap();
    let [found, expected] =
        [&nodes[nodes[0].children[1]], &alone.describe_tree(0)[0]].map(|node| node.test.unwrap());
    assert_close(found.statistic, expected.statistic, 1e-9);
}

fn rare_class_table() -> Table<'static> {
    let (a, b) = (uniform(1, 600), uniform(2, 600));
    let classes = a
        .iter()
        .zip(uniform(3, 600))
        .map(|(a, noise)| if a + 0.3 * noise > 1.12 { "rare" } else { "usual" })
        .collect::<Vec<_>>();
    Table::new(vec![
        Column::numeric("a", a),
        Column::numeric("b", b),
        Column::nominal("y", classes),
    ])
    .unwrap()
}

#[test]
fn only_the_ratio_of_class_weights_matters() {
    let table = rare_class_table();
    let fit = |rare: f64, usual: f64| {
        let weights =
            ClassWeight::Given(vec![vec![("rare".into(), rare), ("usual".into(), usual)]]);
        let forest =
            Forest::builder().trees(20).min_leaf(3).class_weight(weights).fit(&table, y()).unwrap();
        (forest.predict(&table).unwrap().into_values(), forest.impurity_importance().unwrap())
    };
    assert_eq!(fit(0.375, 0.125), fit(3.0, 1.0));
    assert_ne!(fit(1.0, 1.0), fit(3.0, 1.0));
}

#[test]
fn balancing_raises_recall_and_leaves_rare_rows_out_of_bag() {
    let table = rare_class_table();
    let builder = Forest::builder().trees(60).min_leaf(15);
    let recall = |forest: Forest| {
        let results = forest.out_of_bag(&table).unwrap();
        assert_eq!(results.never_out_of_bag, 0);
        let Scores::Classes(scores) = results.scores() else { panic!("classes") };
        scores.classes[0].recall.unwrap()
    };
    let plain = recall(builder.fit(&table, y()).unwrap());
    assert!(
        recall(builder.clone().class_weight(ClassWeight::Balanced).fit(&table, y()).unwrap())
            > plain + 0.2
    );
    let per_tree = builder.class_weight(ClassWeight::BalancedPerTree).fit(&table, y()).unwrap();
    (0..60).for_each(|tree| assert_close(per_tree.describe_tree(tree)[0].value[0], 0.5, 1e-12));
    assert!(recall(per_tree) > plain + 0.2);
}

#[test]
fn a_missing_target_is_refused_unless_it_may_be_skipped() {
    let (x, truth) = (uniform(1, 40), uniform(2, 40));
    let with_gap =
        numbers(&[("x", &[&[0.5], &x[..]].concat()), ("y", &[&[NAN], &truth[..]].concat())]);
    let builder = Forest::builder().task(Task::Regression).trees(10);
    assert_eq!(builder.fit(&with_gap, y()).unwrap_err().row, Some(0));
    let skipping = builder.clone().skip_missing_targets(true).fit(&with_gap, y()).unwrap();
    assert_eq!(skipping.warnings()[0].message, "left out 1 row with a missing target");
    assert!(same_trees(
        &skipping,
        &builder.fit(&numbers(&[("x", &x), ("y", &truth)]), y()).unwrap()
    ));
    assert_eq!(skipping.out_of_bag(&with_gap).unwrap().predictions.rows(), 41);
}
