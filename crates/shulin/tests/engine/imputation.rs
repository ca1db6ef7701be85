//! Filling missing values.

use shulin::{Fill, Forest, Scores, Table};

use crate::common::*;

fn with_gaps(table: &Table, seed: u64, columns: usize) -> Table<'static> {
    let draws = uniform(seed, table.rows() * table.width());
    let hides =
        |row: usize, column: usize| column < columns && draws[row * table.width() + column] < 0.3;
    rows_of(table, &(0..table.rows()).collect::<Vec<_>>(), hides)
}

#[test]
fn draws_invent_no_signal_and_means_do() {
    let r2 = |table: &Table| {
        let forest = Forest::builder().trees(100).fit(table, y()).unwrap();
        let results = forest.out_of_bag(table).unwrap();
        let Scores::Numbers(scores) = results.scores() else { panic!("numbers") };
        scores.r2.unwrap()
    };
    let mut sums = [0.0; 3];
    for seed in 0..4 {
        let [a, b, c, noise] = [0, 1, 2, 3].map(|at| uniform(4 * seed + at, 1000));
        let truth: Vec<f64> = (0..1000).map(|row| (a[row] + b[row]) / 2.0 + noise[row]).collect();
        let whole = numbers(&[("a", &a), ("b", &b), ("c", &c), ("y", &truth)]);
        let builder = Forest::builder().trees(30).seed(seed);
        let fill = |fill| builder.impute_with(&with_gaps(&whole, 99 + seed, 3), fill).unwrap().0;
        let scores = [r2(&whole), r2(&fill(Fill::Draw)), r2(&fill(Fill::Mean))];
        sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score / 4.0);
    }
    let [whole, drawn, means] = sums;
    assert!(drawn < whole + 0.015 && drawn > whole - 0.08 && means > whole + 0.05, "{sums:?}");
}

#[test]
fn a_fill_is_a_value_that_the_column_can_have() {
    let x = uniform(1, 300);
    let steps = |count: f64, size: f64| -> Vec<f64> {
        x.iter()
            .zip(uniform(2, 300))
            .map(|(x, noise)| ((x + noise) / 2.0 * count).floor() * size)
            .collect()
    };
    let (flag, halves, count) = (steps(2.0, 1.0), steps(5.0, 0.5), steps(90.0, 2.0));
    let whole = numbers(&[("flag", &flag), ("halves", &halves), ("count", &count), ("x", &x)]);
    for fill in [Fill::Draw, Fill::Mean] {
        let (filled, _) =
            Forest::builder().trees(20).impute_with(&with_gaps(&whole, 3, 3), fill).unwrap();
        for (column, values) in [&flag, &halves, &count].into_iter().enumerate() {
            assert!((0..300).all(|row| values.contains(&filled.value(row, column))), "{fill}");
        }
    }
}
