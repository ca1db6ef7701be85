//! Conditional inference: unbiased selection, units, weights, and the cut against a brute force.

use shulin::{
    Algorithm, Column, Forest, ForestBuilder, InstructionSet, LogBase, Mtry, Runtime, Scope, Table,
    Target, Test,
};

use crate::common::*;

fn tree() -> ForestBuilder {
    Forest::single_tree().algorithm(Algorithm::Conditional)
}

#[test]
fn features_that_mean_nothing_win_the_root_equally_often() {
    let mut wins = [[0; 3]; 2];
    for seed in 0..600_u64 {
        let levels = |name, at: u64, count: f64| {
            Column::nominal(
                name,
                uniform(4 * seed + at, 200).iter().map(|own| (own * count).floor().to_string()),
            )
        };
        let number = |name, at: u64| Column::numeric(name, uniform(4 * seed + at, 200));
        let table = Table::new(vec![
            levels("two", 0, 2.0),
            levels("twenty", 1, 20.0),
            number("number", 2),
            number("y", 3),
        ])
        .unwrap();
        for (wins, builder) in wins.iter_mut().zip([tree().alpha(1.0), Forest::single_tree()]) {
            let stump = builder.max_depth(1).fit(&table, y()).unwrap();
            wins[stump.describe_tree(0)[0].split.as_ref().unwrap().feature] += 1;
        }
    }
    // The standard deviation of each count is 11.5.
    assert!(wins[0].iter().all(|count| (160..240).contains(count)), "{wins:?}");
    assert!(wins[1][0] < 20 && wins[1][1] > 450, "{wins:?}");
}

#[test]
fn p_values_are_compared_far_below_the_smallest_float() {
    // For two degrees of freedom the tail is e^(−x/2), and for four, (1 + x/2) times that.
    for x in [0.1, 3.0, 80.0, 1e4, 1e7] {
        assert_close(Test::new(x, 2).log_p, -x / 2.0, 1e-12);
        assert_close(Test::new(x, 4).log_p, (x / 2.0).ln_1p() - x / 2.0, 1e-12);
    }
    assert_close(Test::new(1199.999999, 1).log_p, Test::new(1200.0, 1).log_p, 1e-8);
    // A finer division of the same rows has the larger statistic, but says nothing more.
    let (x, noise) = (uniform(1, 20_000), uniform(2, 20_000));
    let levels = |name, count: f64| {
        Column::nominal(name, x.iter().map(|own| (own * count).floor().to_string()))
    };
    let truth: Vec<f64> = x.iter().zip(noise).map(|(x, noise)| x.round() + 2.0 * noise).collect();
    let table =
        Table::new(vec![levels("fine", 200.0), levels("coarse", 2.0), Column::numeric("y", truth)])
            .unwrap();
    let stump = tree().max_depth(1).fit(&table, y()).unwrap();
    let root = &stump.describe_tree(0)[0];
    assert!(root.split.as_ref().unwrap().feature == 1 && root.test.unwrap().log_p < -2000.0);
}

#[test]
fn shifting_and_scaling_change_no_tree() {
    let whole =
        |seed| uniform(seed, 300).iter().map(|own| (own * 50.0).floor()).collect::<Vec<f64>>();
    let (a, b, noise) = (whole(1), whole(2), whole(3));
    let truth: Vec<f64> =
        (0..300).map(|row| a[row] + (b[row] / 9.0).floor() * 4.0 + noise[row]).collect();
    let leaves = |offset: f64, scale: f64| {
        let moved =
            |values: &[f64]| values.iter().map(|value| offset + scale * value).collect::<Vec<_>>();
        let table = numbers(&[("a", &moved(&a)), ("b", &moved(&b)), ("y", &moved(&truth))]);
        tree()
            .alpha(1.0)
            .task(shulin::Task::Regression)
            .fit(&table, y())
            .unwrap()
            .apply(&table)
            .unwrap()
    };
    for (offset, scale) in [(1.7e9, 1.0), (0.0, 1e-200), (0.0, 1e300), (-3.0, 0.1)] {
        assert_eq!(leaves(offset, scale), leaves(0.0, 1.0));
    }
    let table = numbers(&[
        ("x", &[f64::NEG_INFINITY, 0.0, f64::INFINITY].repeat(20)),
        ("y", &[0.5, 1.5, 2.5].repeat(20)),
    ]);
    assert_eq!(tree().fit(&table, y()).unwrap().evaluate(&table).unwrap().scores().error(), 0.0);
}

#[test]
fn the_cut_of_many_classes_has_the_largest_statistic() {
    for (seed, rows) in (0..40).zip([25, 90, 127, 400, 3000].into_iter().cycle()) {
        let x: Vec<f64> = uniform(seed, rows)
            .iter()
            .map(|own| (own * [9.0, 5000.0][seed as usize % 2]).floor())
            .collect();
        let weights: Vec<f64> =
            uniform(seed + 100, rows).iter().map(|own| 1.0 + own * (seed % 3) as f64).collect();
        let classes: Vec<f64> =
            uniform(seed + 200, rows).iter().map(|own| (own.powi(3) * 7.0).floor()).collect();
        let (total, mut order) = (weights.iter().sum::<f64>(), (0..rows).collect::<Vec<_>>());
        order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        let share = |class: usize| {
            (0..rows).map(|row| weights[row] * f64::from(classes[row] == class as f64)).sum::<f64>()
                / total
        };
        let (shares, mut left, mut best) =
            ((0..7).map(share).collect::<Vec<_>>(), [0.0; 7], 0.0_f64);
        for tied in order.chunk_by(|&a, &b| x[a] == x[b]) {
            tied.iter().for_each(|&row| left[classes[row] as usize] += weights[row]);
            let own: f64 = left.iter().sum();
            if own.min(total - own) >= (0.01 * total + 1.0).max(7.0) {
                let squared = |(sum, p): (&f64, &f64)| {
                    (sum - p * own).powi(2) * (total - 1.0) / (p * (1.0 - p) * own * (total - own))
                };
                best = left.iter().zip(&shares).map(squared).fold(best, f64::max);
            }
        }
        let table = numbers(&[("x", &x), ("w", &weights), ("y", &classes)]);
        for instructions in InstructionSet::available() {
            let builder = tree()
                .alpha(1.0)
                .weight("w")
                .frequency_weights(true)
                .max_depth(1)
                .task(shulin::Task::Classification);
            let stump = builder
                .runtime(Runtime { instructions: Some(instructions), ..Runtime::default() })
                .fit(&table, y())
                .unwrap();
            assert_close(
                stump.steps(0, &table, LogBase::Two, Some(0)).unwrap().nodes[0]
                    .winner()
                    .unwrap()
                    .decrease,
                best,
                1e-9,
            );
        }
    }
}

#[test]
fn neighbour_weights_give_the_predictions_on_any_threads_and_instructions() {
    let (table, new) = (mixed_table(1, 700), mixed_table(2, 1100));
    for (builder, target) in both_tasks() {
        for builder in [
            builder.clone().algorithm(Algorithm::Conditional),
            builder.keep_responses(true).cp(0.002),
        ] {
            let builder = builder.trees(7).mtry(Mtry::Count(3)).ignore("many");
            let forest = builder.clone().threads(1).fit(&table, target.clone()).unwrap();
            let (weights, predictions) = (
                forest.neighbour_weights(&new, Scope::AllTrees).unwrap(),
                forest.predict(&new).unwrap(),
            );
            let has_classes = forest.schema().width() > 1;
            let first = |row: usize| {
                if has_classes {
                    f64::from(table.value(row, 4) == 0.0)
                } else {
                    table.value(row, 5)
                }
            };
            for row in 0..new.rows() {
                assert_close(
                    weights.row(row).map(|(other, own)| own * first(other)).sum(),
                    predictions.row(row)[0],
                    1e-12,
                );
            }
            for instructions in InstructionSet::available() {
                let runtime =
                    Runtime { instructions: Some(instructions), ..Runtime::with_threads(2) };
                assert!(same_trees(
                    &forest,
                    &builder.clone().runtime(runtime).fit(&table, target.clone()).unwrap()
                ));
            }
        }
    }
}

#[test]
fn given_samples_are_checked() {
    let refusal = |counts| {
        Forest::builder()
            .in_bag(counts)
            .fit(&data("iris"), Target::column("Species"))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(vec![vec![1; 150], vec![1; 149]]).contains("tree 2 has 149 counts"));
    assert!(refusal(vec![vec![0; 150]]).contains("tree 1 has no row"));
}
