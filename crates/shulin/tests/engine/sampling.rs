//! Which rows each tree gets, and what a tree does not depend on.

use shulin::{Algorithm, Column, Criterion, ErrorKind, Forest, InstructionSet, Runtime, Table};
use shulin_io::Model;

use crate::common::*;

fn grouped_table() -> Table<'static> {
    Table::new(vec![
        Column::numeric("x", uniform(1, 200)),
        Column::nominal("family", (0..200).map(|row| format!("f{}", row % 50))),
        Column::nominal("y", (0..200).map(|row| if row % 50 < 5 { "rare" } else { "usual" })),
    ])
    .unwrap()
}

#[test]
fn samples_have_the_size_asked_for_and_are_what_the_trees_grew_on() {
    let table = grouped_table();
    let builder = Forest::builder().trees(40);
    let cases = [
        (builder.clone(), 200, true),
        (builder.clone().sample_size(30), 30, true),
        (builder.replace(false), 126, false),
    ];
    for (builder, size, repeats) in cases {
        let forest = builder.fit(&table, y()).unwrap();
        let samples = forest.samples(Some(&table)).unwrap();
        assert_eq!(samples, forest.samples(None).unwrap());
        assert_eq!(samples.iter().flatten().any(|&count| count > 1), repeats);
        assert_ne!(samples[0], samples[1]);
        for (tree, counts) in samples.iter().enumerate() {
            let root = &forest.describe_tree(tree)[0];
            assert_eq!((counts.iter().sum::<u32>(), root.weight), (size, f64::from(size)));
            assert_eq!(root.rows, counts.iter().filter(|&&count| count > 0).count());
        }
    }
}

#[test]
fn strata_keep_their_shares_and_groups_stay_whole() {
    let table = grouped_table();
    let forest = Forest::builder().trees(30).strata("y").group("family").fit(&table, y()).unwrap();
    assert_eq!(forest.schema().features().len(), 1);
    for counts in forest.samples(Some(&table)).unwrap() {
        assert!((0..200).all(|row| counts[row] == counts[row % 50]));
        assert_eq!((counts[..5].iter().sum::<u32>(), counts[5..50].iter().sum::<u32>()), (5, 45));
    }
    let error = Forest::builder().strata("x").group("family").fit(&table, y()).unwrap_err();
    assert_eq!(
        (error.row, error.problem.as_str()),
        (Some(50), "this group has rows in two strata")
    );
}

#[test]
fn groups_keep_repeated_rows_from_flattering_the_score() {
    let (x, truth) = (uniform(1, 100).repeat(5), uniform(2, 100).repeat(5));
    let table = numbers(&[("x", &x), ("person", &x), ("y", &truth)]);
    let error = |builder: shulin::ForestBuilder| {
        builder
            .trees(50)
            .min_leaf(1)
            .fit(&table, y())
            .unwrap()
            .out_of_bag(&table)
            .unwrap()
            .scores()
            .error()
    };
    assert!(error(Forest::builder().ignore("person")) < 0.1);
    assert!(error(Forest::builder().group("person")) > 0.25);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_instructions() {
    let table = mixed_table(1, 3000);
    let [(numbers, number), (classes, class)] = both_tasks();
    let cases = [
        (numbers.clone(), &number),
        (numbers.clone().algorithm(Algorithm::Extra), &number),
        (numbers.criterion(Criterion::Poisson).max_leaves(20), &number),
        (classes.clone().weight("a2"), &class),
        (classes.criterion(Criterion::Entropy), &class),
    ];
    let table = table.with_columns(vec![Column::numeric("a2", uniform(9, 3000))]).unwrap();
    for (builder, target) in cases {
        let run = |runtime| {
            let forest =
                builder.clone().trees(7).runtime(runtime).fit(&table, target.clone()).unwrap();
            let results = forest.out_of_bag(&table).unwrap();
            (
                forest.predict(&table).unwrap().into_values(),
                results.error_by_trees,
                Model::from(forest).to_bytes().unwrap(),
            )
        };
        let expected = run(Runtime::with_threads(1));
        for (instructions, threads) in InstructionSet::available().into_iter().zip([2, 3, 5, 2]) {
            assert!(
                run(Runtime { instructions: Some(instructions), ..Runtime::with_threads(threads) })
                    == expected,
                "{builder:?}"
            );
        }
    }
}

#[test]
fn a_large_single_tree_is_the_same_on_several_threads() {
    let (table, models) = every_model(5000);
    let [(numbers, number), _] = both_tasks();
    let recorded = [numbers.clone().criterion(Criterion::Poisson), numbers.min_gain(1e-4)];
    for (builder, target) in models.into_iter().chain(recorded.map(|own| (own, number.clone()))) {
        let mut options =
            builder.max_depth(40).trees(1).fit(&table, target.clone()).unwrap().options().clone();
        options.single_tree = true;
        let bytes = |threads| {
            let builder = shulin::ForestBuilder::from(options.clone()).threads(threads);
            Model::from(builder.fit(&table, target.clone()).unwrap()).to_bytes().unwrap()
        };
        assert!(bytes(1) == bytes(3), "{options:?}");
    }
}

#[test]
fn ranges_of_trees_merge_into_the_whole_forest() {
    let (table, [(builder, target), _]) = (mixed_table(1, 300), both_tasks());
    let grow = |first, trees| {
        builder.clone().first_tree(first).trees(trees).fit(&table, target.clone()).unwrap()
    };
    let bytes = |forest| Model::from(forest).to_bytes().unwrap();
    assert_eq!(bytes(Forest::merge(&[grow(0, 3), grow(3, 4)]).unwrap()), bytes(grow(0, 7)));
    assert_eq!(bytes(grow(0, 7).select(3..7)), bytes(grow(3, 4)));
    assert!(!same_trees(
        &grow(0, 3),
        &builder.clone().trees(3).seed(1).fit(&table, target.clone()).unwrap()
    ));
    let with_gap = Forest::merge(&[grow(0, 3), grow(4, 3)]).unwrap();
    assert!(with_gap.out_of_bag(&table).unwrap_err().problem.contains("merged"));
}

#[test]
fn a_fit_reports_progress_and_can_be_cancelled() {
    let (table, runtime) = (grouped_table(), Runtime::default());
    let builder = Forest::builder().trees(9).runtime(runtime.clone());
    builder.fit(&table, y()).unwrap();
    assert_eq!(runtime.progress.steps(), (9, 9));
    runtime.progress.cancel();
    assert_eq!(builder.fit(&table, y()).unwrap_err().kind, ErrorKind::Cancelled);
}
