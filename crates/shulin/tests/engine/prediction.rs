//! The walk of blocks of rows, against following one row down the described tree.

use ndarray::{Array2, ShapeBuilder, s};
use shulin::{Column, Forest, InstructionSet, Matrix, Runtime, Table, Target, Vote};

use crate::common::*;

/// The table's levels must be the model's, and its features must come first.
fn assert_matches_plain_routing(forest: &Forest, table: &Table) {
    let (predictions, leaves) = (forest.predict(table).unwrap(), forest.apply(table).unwrap());
    let trees = forest.trees().len();
    let mut sums = vec![0.0; predictions.values().len()];
    for tree in 0..trees {
        let nodes = forest.describe_tree(tree);
        for (row, sums) in sums.chunks_mut(forest.schema().width()).enumerate() {
            let mut at = 0;
            while let Some(split) = &nodes[at].split {
                at = nodes[at].children[split.child_for(table.value(row, split.feature))];
            }
            assert_eq!(leaves[row * trees + tree] as usize, at);
            sums.iter_mut()
                .zip(forest.answer_of(&nodes[at]))
                .for_each(|(sum, value)| *sum += value);
        }
    }
    predictions
        .values()
        .iter()
        .zip(sums)
        .for_each(|(&found, sum)| assert_close(found, sum / trees as f64, 1e-14));
}

#[test]
fn tables_with_levels_and_gaps() {
    let (training, new) = (mixed_table(1, 4000), mixed_table(2, 4001));
    let [(numbers, number), (classes, class)] = both_tasks();
    let cases = [
        (numbers.clone().max_depth(4), number.clone()),
        (numbers, number),
        (classes.clone(), class.clone()),
        (classes.clone().min_leaf(9), class.clone()),
        (classes.min_leaf(4).vote(Vote::Majority), class),
    ];
    for (builder, target) in cases {
        let forest = builder.trees(5).fit(&training, target).unwrap();
        for instructions in InstructionSet::available().into_iter().map(Some) {
            let runtime = Runtime { instructions, ..Runtime::default() };
            assert_matches_plain_routing(&forest.clone().with_runtime(runtime), &new);
        }
    }
}

#[test]
fn matrices_of_any_type_layout_and_height() {
    for (width, gaps) in [(3, false), (3, true), (70, true)] {
        let mut cells = uniform(1, 600 * width);
        cells.iter_mut().for_each(|cell| {
            *cell = if gaps && *cell < 0.1 {
                NAN
            } else if *cell < 0.4 {
                0.0
            } else {
                (*cell * 100.0).floor()
            }
        });
        let x = Array2::from_shape_vec((600, width), cells).unwrap();
        let targets =
            || vec![Column::numeric("y", uniform(2, 600)), Column::numeric("z", uniform(3, 600))];
        let fit = |matrix: Matrix| {
            Forest::builder()
                .trees(5)
                .fit(
                    &Table::from_matrix(matrix).with_columns(targets()).unwrap(),
                    Target::columns(["y", "z"]),
                )
                .unwrap()
        };
        let forest = fit(x.view().into());
        for rows in [0, 1, 3, 4, 9, 600] {
            assert_matches_plain_routing(&forest, &Table::from_matrix(x.slice(s![..rows, ..])));
        }
        let mut by_column = Array2::zeros((600, width).f());
        by_column.assign(&x);
        let stored = || x.indexed_iter().filter(|(_, value)| **value != 0.0);
        let starts: Vec<usize> =
            (0..=600).map(|end| stored().take_while(|((row, _), _)| *row < end).count()).collect();
        let (columns, values): (Vec<u32>, Vec<f64>) =
            stored().map(|((_, column), value)| (column as u32, value)).unzip();
        let forms = || {
            let sparse =
                Matrix::sparse_rows((600, width), starts.clone(), columns.clone(), values.clone())
                    .unwrap();
            [by_column.view().into(), x.mapv(|value| value as f32).into(), sparse]
                .into_iter()
                .chain((!gaps).then(|| x.mapv(|value| value as u8).into()))
        };
        forms()
            .for_each(|matrix| assert_matches_plain_routing(&forest, &Table::from_matrix(matrix)));
        forms().for_each(|matrix| assert!(same_trees(&fit(matrix), &forest)));
        assert!(forest.predict(&Table::from_matrix(x.slice(s![.., 1..]))).is_err());
    }
}

#[test]
fn a_late_value_that_needs_double_precision_keeps_it() {
    let mut x: Vec<f64> = (0..1000).map(|row| f64::from(row % 2)).collect();
    x[999] = 1.0 + 1e-12;
    let targets: Vec<f64> = x.iter().map(|&x| f64::from(x > 1.0)).collect();
    let table = numbers(&[("x", &x), ("z", &[0.0; 1000]), ("y", &targets)]);
    let tree = single_tree(shulin::Task::Regression).min_leaf(1).fit(&table, y()).unwrap();
    assert_eq!(tree.predict(&table).unwrap().values(), targets);
}

#[test]
fn a_sparse_column_may_store_every_row() {
    let values = uniform(1, 256);
    let matrix = Matrix::sparse_columns((256, 1), vec![0, 256], (0..256).collect(), values.clone());
    let table = Table::from_matrix(matrix.unwrap());
    let table = table.with_columns(vec![Column::numeric("y", values.clone())]).unwrap();
    let tree = single_tree(shulin::Task::Regression).min_leaf(1).fit(&table, y()).unwrap();
    assert_eq!(tree.predict(&table).unwrap().values(), values);
}

#[test]
fn majority_votes_are_whole_trees() {
    let (table, [_, (builder, target)]) = (mixed_table(1, 300), both_tasks());
    let is_whole = |vote| {
        let forest =
            builder.clone().trees(8).min_leaf(20).vote(vote).fit(&table, target.clone()).unwrap();
        forest.predict(&table).unwrap().values().iter().all(|share| (share * 8.0).fract() == 0.0)
    };
    assert!(is_whole(Vote::Majority) && !is_whole(Vote::Probability));
}

#[test]
fn a_feature_that_has_lost_all_its_values_is_named_in_a_warning() {
    let table = data("cars");
    let at = |name: &str| table.names().iter().position(|other| other == name).unwrap();
    let forest = Forest::builder().trees(5).fit(&table, shulin::Target::column("Country")).unwrap();
    let warnings = |hides: &dyn Fn(usize, usize) -> bool| {
        let new = rows_of(&table, &[0, 1, 2], hides);
        let mut watch = forest.watch();
        watch.see(&new).unwrap();
        let found = forest.predict(&new).unwrap().warnings().to_vec();
        assert_eq!(watch.warnings(), found);
        assert_eq!(forest.explain(&new, None).unwrap().warnings, found);
        found
    };
    let found = warnings(&|_, column| column == at("Price") || column == at("Type"));
    assert!(found[0].message.starts_with("2 columns") && found[0].message.contains("\"Price\""));
    assert_eq!(warnings(&|row, column| row < 2 && column == at("Price")), []);
    // Training had rows without it.
    assert_eq!(warnings(&|_, column| column == at("Mileage")), []);
}
