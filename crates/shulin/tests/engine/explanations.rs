use shulin::{Algorithm, EffectOptions, Forest, NodeReport, Table, Target, Task};

use crate::common::*;

/// A tree's prediction when only the features in the bit set `known` are.
fn expectation(nodes: &[NodeReport], at: usize, row: &[f64], known: usize) -> f64 {
    let node = &nodes[at];
    let Some(split) = &node.split else { return node.value[0] };
    if known >> split.feature & 1 == 1 {
        return expectation(nodes, node.children[split.child_for(row[split.feature])], row, known);
    }
    node.children
        .iter()
        .map(|&child| nodes[child].weight / node.weight * expectation(nodes, child, row, known))
        .sum()
}

#[test]
fn shap_values_are_those_of_trying_every_subset() {
    let table = mixed_table(2, 300);
    let [numbers, classes] = both_tasks();
    let id3 = (classes.0.clone().algorithm(Algorithm::Id3), classes.1.clone());
    for (builder, target) in [numbers, classes, id3] {
        let forest = builder.trees(3).max_depth(7).fit(&table, target).unwrap();
        let (found, width) = (forest.explain(&table, None).unwrap(), forest.schema().width());
        let trees: Vec<_> = (0..3).map(|tree| forest.describe_tree(tree)).collect();
        for (row, feature) in (0..70).flat_map(|row| (0..4).map(move |feature| (row, feature))) {
            let cells: Vec<f64> = (0..4).map(|column| table.value(row, column)).collect();
            let worth = |known| {
                trees.iter().map(|nodes| expectation(nodes, 0, &cells, known) / 3.0).sum::<f64>()
            };
            let without = (0..16_usize).filter(|known| known >> feature & 1 == 0);
            let gain = |known: usize| {
                (worth(known | 1 << feature) - worth(known))
                    / [4.0, 12.0, 12.0, 4.0][known.count_ones() as usize]
            };
            assert_close(found.values[(row * 4 + feature) * width], without.map(gain).sum(), 1e-11);
        }
    }
}

fn assert_adds_up(forest: &Forest, table: &Table) {
    let (found, width) = (forest.explain(table, None).unwrap(), forest.schema().width());
    let predictions = forest.predict(table).unwrap();
    for (row, values) in found.values.chunks(found.values.len() / table.rows()).enumerate() {
        for at in 0..width {
            assert_close(
                found.base[at] + values[at..].iter().step_by(width).sum::<f64>(),
                predictions.row(row)[at],
                1e-9,
            );
        }
    }
}

#[test]
fn shap_values_add_up_in_every_model_on_any_threads() {
    let (table, models) = every_model(400);
    for (builder, target) in models {
        let forest = builder.fit(&table, target).unwrap();
        assert_adds_up(&forest, &table);
        let values = |threads| with_threads(&forest, threads).explain(&table, None).unwrap().values;
        assert_eq!(values(1), values(3));
    }
}

#[test]
fn shap_values_add_up_at_depth_100() {
    // Each feature marks one row, so each split takes one row off.
    let columns: Vec<(String, Vec<f64>)> = (0..120)
        .map(|at| (format!("x{at}"), (0..121).map(|row| f64::from(row == at)).collect()))
        .collect();
    let targets = uniform(0, 121);
    let columns: Vec<(&str, &[f64])> = columns
        .iter()
        .map(|(name, own)| (&name[..], &own[..]))
        .chain([("y", &targets[..])])
        .collect();
    let table = numbers(&columns);
    let tree = single_tree(Task::Regression).fit(&table, y()).unwrap();
    assert!(tree.trees()[0].depth() > 100);
    assert_adds_up(&tree, &table);
}

#[test]
fn an_effect_is_the_mean_prediction_with_the_features_set() {
    let table = data("iris");
    let forest = Forest::builder().trees(20).fit(&table, Target::column("Species")).unwrap();
    let effect =
        forest.effect(&table, &["Petal.Width", "Sepal.Length"], EffectOptions::default()).unwrap();
    let own = |at| (0..150).map(|row| table.value(row, at)).collect::<Vec<_>>();
    let set = numbers(&[
        ("Sepal.Length", &[effect.grids[1][2]; 150]),
        ("Sepal.Width", &own(1)),
        ("Petal.Length", &own(2)),
        ("Petal.Width", &[effect.grids[0][5]; 150]),
    ]);
    let (expected, point) =
        (forest.predict(&set).unwrap().into_values(), 5 * effect.grids[1].len() + 2);
    assert_eq!(effect.individual[point * 450..][..450], expected);
    assert_close(
        effect.average[point * 3 + 1],
        expected[1..].iter().step_by(3).sum::<f64>() / 150.0,
        1e-12,
    );
    assert!(forest.effect(&table, &["Petal.Width"; 2], EffectOptions::default()).is_err());
}
