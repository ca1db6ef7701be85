//! ID3 and C4.5 on awkward input, and as forests.

use shulin::{
    Algorithm, ClassWeight, Column, Forest, ForestBuilder, InstructionSet, Matrix, Runtime, Table,
    Target, Task, Vote,
};

use crate::common::*;

const BOTH: [Algorithm; 2] = [Algorithm::Id3, Algorithm::C45];

fn tree(algorithm: Algorithm) -> ForestBuilder {
    Forest::single_tree().algorithm(algorithm)
}

fn texts(columns: &[(&str, &str)]) -> Table<'static> {
    let column =
        |&(name, cells): &(&str, &str)| Column::nominal(name, cells.split(',').collect::<Vec<_>>());
    Table::new(columns.iter().map(column).collect()).unwrap()
}

#[test]
fn an_id_column_fools_id3_and_not_c45() {
    let ids = Column::nominal("id", (0..14).map(|day| format!("day {day}")));
    let table = data("weather_nominal").with_columns(vec![ids]).unwrap();
    let root = |algorithm| {
        let forest = tree(algorithm).fit(&table, Target::column("play")).unwrap();
        forest.schema().features()[forest.describe_tree(0)[0].split.as_ref().unwrap().feature]
            .name
            .clone()
    };
    assert_eq!(BOTH.map(root), ["id", "outlook"]);
}

#[test]
fn an_empty_branch_predicts_as_its_parent() {
    let table = texts(&[
        ("a", "p,p,p,p,p,q,q,q,q,q,q,q,q,q,q,q,q"),
        ("b", "u,u,u,v,v,u,u,u,u,u,u,u,u,v,v,w,w"),
        ("y", "1,1,1,2,2,0,0,0,0,0,0,0,0,0,0,0,0"),
    ]);
    for algorithm in BOTH {
        let forest = tree(algorithm).fit(&table, y()).unwrap();
        assert_eq!(
            forest.predict(&texts(&[("a", "p"), ("b", "w")])).unwrap().row(0),
            [0.0, 0.6, 0.4]
        );
    }
}

#[test]
fn missing_and_unseen_values_get_a_branch_in_id3_and_are_shared_in_c45() {
    let table = texts(&[("a", "p,p,p,q,,"), ("y", "0,0,0,1,2,2")]);
    let new = texts(&[("a", ",zzz")]);
    assert_eq!(
        tree(Algorithm::Id3).fit(&table, y()).unwrap().predict(&new).unwrap().values(),
        [0.0, 0.0, 1.0].repeat(2)
    );
    let table = texts(&[("a", "p,p,p,p,p,p,q,q"), ("y", "0,0,0,0,0,0,1,1")]);
    let predict = |vote| {
        tree(Algorithm::C45)
            .vote(vote)
            .fit(&table, y())
            .unwrap()
            .predict(&new)
            .unwrap()
            .into_values()
    };
    assert_eq!(predict(Vote::Probability), [0.75, 0.25].repeat(2));
    assert_eq!(predict(Vote::Majority), [1.0, 0.0].repeat(2));
}

#[test]
fn a_numeric_target_is_refused_with_the_algorithms_that_take_it() {
    for algorithm in BOTH {
        let error = tree(algorithm).fit(&data("cars"), Target::column("Price")).unwrap_err();
        assert!(
            error.to_string().contains("predicts classes") && error.remedy.contains("cart"),
            "{error}"
        );
    }
}

#[test]
fn many_levels_give_a_tree_no_larger_than_the_data() {
    let level = |row: usize, step: usize| format!("L{}", row / step % 5000);
    let columns = vec![
        Column::nominal("a", (0..40_000).map(|row| level(row, 8))),
        Column::nominal("b", (0..40_000).map(|row| level(row * 7, 14))),
        Column::nominal("y", (0..40_000).map(|row| ["no", "yes"][(row / 8 + row / 4) % 2])),
    ];
    let table = Table::new(columns).unwrap();
    let forest = tree(Algorithm::Id3).fit(&table, y()).unwrap();
    assert!(forest.trees()[0].node_count() < 40_000);
    assert_eq!(forest.evaluate(&table).unwrap().scores().error(), 0.0);
}

#[test]
fn units_do_not_matter() {
    for (offset, step) in [(0.0, 1e-9), (1.7e9, 1.0), (0.0, 4e307)] {
        let x: Vec<f64> = (1..=4).map(|at| offset + step * f64::from(at)).collect();
        let table = numbers(&[("x", &x), ("y", &[0.0, 0.0, 1.0, 1.0])]);
        for algorithm in BOTH {
            assert_eq!(
                tree(algorithm)
                    .fit(&table, y())
                    .unwrap()
                    .evaluate(&table)
                    .unwrap()
                    .scores()
                    .error(),
                0.0
            );
        }
    }
}

#[test]
fn c45_takes_frequency_weights_for_counts() {
    let (x, z) = (uniform(1, 90), uniform(2, 90));
    let classes: Vec<f64> = x.iter().zip(&z).map(|(x, z)| ((7.0 * x + z) % 2.0).floor()).collect();
    let counts: Vec<f64> = uniform(3, 90).iter().map(|own| (4.0 * own).floor()).collect();
    let repeated = |values: &[f64]| -> Vec<f64> {
        values
            .iter()
            .zip(&counts)
            .flat_map(|(&value, &count)| vec![value; count as usize])
            .collect()
    };
    let new = numbers(&[("x", &uniform(4, 500))]);
    let predict = |builder: ForestBuilder, x: &[f64], classes: &[f64], weights: &[f64]| {
        let table = numbers(&[("x", x), ("w", weights), ("y", classes)]);
        builder.weight("w").fit(&table, y()).unwrap().predict(&new).unwrap().into_values()
    };
    let (c45, copies) = (|| tree(Algorithm::C45).frequency_weights(true), repeated(&x));
    assert_eq!(
        predict(c45(), &x, &classes, &counts),
        predict(c45(), &copies, &repeated(&classes), &vec![1.0; copies.len()])
    );
    assert_eq!(
        predict(c45(), &x, &classes, &[1.0 / 128.0; 90]),
        predict(c45(), &x, &classes, &[1.0; 90])
    );
    let by_class = |first, second| {
        c45()
            .class_weight(ClassWeight::Given(vec![vec![("0".into(), first), ("1".into(), second)]]))
    };
    assert_eq!(
        predict(by_class(0.125, 0.375), &x, &classes, &counts),
        predict(by_class(1.0, 3.0), &x, &classes, &counts)
    );
}

#[test]
fn forests_learn_and_are_the_same_on_any_threads_and_instructions() {
    let table = mixed_table(1, 600);
    for algorithm in BOTH {
        let builder = Forest::builder().algorithm(algorithm).trees(40).ignore("y").ignore("many");
        let fit = |runtime| {
            builder.clone().runtime(runtime).fit(&table, Target::column("class")).unwrap()
        };
        let forest = fit(Runtime::with_threads(1));
        let scores = forest.out_of_bag(&table).unwrap().evaluation;
        assert!(
            scores.scores().error() < 0.9 * scores.baseline[0].error(),
            "{algorithm}: {scores:?}"
        );
        for instructions in InstructionSet::available() {
            assert!(same_trees(
                &forest,
                &fit(Runtime { instructions: Some(instructions), ..Runtime::with_threads(2) })
            ));
        }
        let limited = builder.max_leaves(14).fit(&table, Target::column("class")).unwrap();
        assert_eq!(limited.trees().iter().map(|tree| tree.leaf_count()).max(), Some(14));
    }
}

#[test]
fn sparse_input_grows_the_same_tree() {
    let cells: Vec<f64> = uniform(1, 900)
        .iter()
        .map(|&own| if own < 0.02 { NAN } else { (100.0 * (own - 0.88)).floor().max(0.0) })
        .collect();
    let classes: Vec<f64> = cells.chunks(3).map(|row| f64::from(row[0] + row[1] > 4.0)).collect();
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in cells.chunks(3) {
        for (column, &value) in (0..).zip(row).filter(|(_, value)| **value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        starts.push(values.len());
    }
    let matrices = [
        Matrix::sparse_rows((300, 3), starts, columns, values).unwrap(),
        ndarray::ArrayView2::from_shape((300, 3), &cells).unwrap().into(),
    ];
    let [sparse, dense] = matrices.map(|own| {
        Table::from_matrix(own).with_columns(vec![Column::numeric("y", &classes[..])]).unwrap()
    });
    for builder in BOTH.map(tree) {
        let forest = builder.fit(&dense, y()).unwrap();
        assert!(
            forest.trees()[0].leaf_count() > 2
                && same_trees(&forest, &builder.fit(&sparse, y()).unwrap())
        );
    }
}

#[test]
fn a_single_cart_tree_tries_every_subset_of_twelve_levels() {
    for seed in 0..10 {
        let levels: Vec<usize> =
            uniform(seed, 300).iter().map(|own| (own * 12.0) as usize).collect();
        let classes: Vec<usize> =
            uniform(seed + 50, 300).iter().map(|own| (own * 5.0) as usize).collect();
        let column =
            |name, codes: &[usize]| Column::nominal(name, codes.iter().map(usize::to_string));
        let table = Table::new(vec![column("x", &levels), column("y", &classes)]).unwrap();
        let forest = single_tree(Task::Classification).max_depth(1).fit(&table, y()).unwrap();
        let cost_of = |subset: u32| {
            let mut counts = [[0.0; 5]; 2];
            levels
                .iter()
                .zip(&classes)
                .for_each(|(level, &class)| counts[(subset >> level & 1) as usize][class] += 1.0);
            300.0
                - counts
                    .iter()
                    .map(|side| {
                        side.iter().map(|own| own * own).sum::<f64>() / side.iter().sum::<f64>()
                    })
                    .sum::<f64>()
        };
        let found =
            forest.describe_tree(0)[1..].iter().map(|leaf| leaf.weight * leaf.impurity).sum();
        assert_close(found, (1..2048).map(cost_of).fold(f64::MAX, f64::min), 1e-12);
    }
}
