//! Levels, names and missing values.

use shulin::{Column, Forest, LevelOrder, Scores, Table, Task, WarningKind};

use crate::common::*;

fn abc_model() -> Forest {
    let table = Table::new(vec![
        Column::nominal("g", ["a", "b", "c"].repeat(4)),
        Column::numeric("y", [0.0, 10.0, 20.0].repeat(4)),
    ]);
    single_tree(Task::Regression).fit(&table.unwrap(), y()).unwrap()
}

#[test]
fn levels_match_by_text() {
    let declared =
        Column::from_codes("g", vec!["c".into(), "a".into()], vec![0], LevelOrder::Declared);
    for column in [Column::nominal("g", ["c"]), Column::nominal("G", [" c "]), declared] {
        assert_eq!(
            abc_model().predict(&Table::new(vec![column]).unwrap()).unwrap().values(),
            [20.0]
        );
    }
}

#[test]
fn an_unseen_level_is_missing_and_is_counted() {
    let predictions = abc_model()
        .predict(&Table::new(vec![Column::nominal("g", ["zzz", "", "zzz"])]).unwrap())
        .unwrap();
    assert_eq!(predictions.row(0), predictions.row(1));
    let [warning] = predictions.warnings() else { panic!("one warning") };
    assert_eq!(warning.kind, WarningKind::UnseenLevels);
    assert!(warning.message.contains("2 cells") && warning.message.contains("zzz"), "{warning}");
}

#[test]
fn spaces_and_separate_accents_make_no_new_level() {
    let column =
        Column::nominal("g", ["yes ", "yes", "caf\u{e9}", "cafe\u{301}", " ", "a b", "a\u{a0}b"]);
    assert_eq!(column.kind().levels().unwrap(), ["a b", "caf\u{e9}", "yes"]);
}

#[test]
fn any_number_of_levels_is_split_correctly() {
    for levels in [54, 65, 257, 70_000] {
        let names = (0..2 * levels).map(|row| format!("L{}", row % levels));
        let truth: Vec<f64> = (0..2 * levels).map(|row| f64::from(row % levels % 3)).collect();
        let table =
            Table::new(vec![Column::nominal("g", names), Column::numeric("y", truth)]).unwrap();
        for task in [Task::Classification, Task::Regression] {
            let forest = single_tree(task).fit(&table, y()).unwrap();
            assert_eq!(forest.trees()[0].leaf_count(), 3, "{levels} levels, {task}");
            assert_eq!(forest.evaluate(&table).unwrap().scores().error(), 0.0);
        }
    }
}

#[test]
fn ordering_levels_does_not_leak_the_target() {
    let levels = uniform(1, 3000).into_iter().map(|value| format!("L{}", (400.0 * value) as u32));
    let coin =
        uniform(2, 3000).into_iter().map(|value| if value < 0.5 { "heads" } else { "tails" });
    let table = Table::new(vec![Column::nominal("g", levels), Column::nominal("y", coin)]).unwrap();
    let results =
        Forest::builder().trees(100).fit(&table, y()).unwrap().out_of_bag(&table).unwrap();
    let Scores::Classes(scores) = results.scores() else { panic!("classes") };
    assert_close(scores.auc.unwrap(), 0.5, 0.05);
    assert_eq!(
        results.evaluation.warnings.is_empty(),
        scores.accuracy > 1.0 - results.evaluation.baseline[0].error()
    );
}

#[test]
fn columns_match_by_name_and_an_absent_one_is_named() {
    let (a, b) = (uniform(1, 50), uniform(2, 50));
    let table = numbers(&[("a", &a), ("A", &b), ("y", &a)]);
    let forest = Forest::builder().trees(5).fit(&table, y()).unwrap();
    let reordered = numbers(&[("extra", &b), ("A", &b), ("a", &a)]);
    assert_eq!(
        forest.predict(&reordered).unwrap().values(),
        forest.predict(&table).unwrap().values()
    );
    let error = forest.predict(&numbers(&[("a", &a)])).unwrap_err();
    assert!(error.problem.ends_with("needs: \"A\""), "{error}");
    let error = forest
        .predict(
            &Table::new(vec![Column::nominal("a", ["x"]), Column::numeric("A", vec![1.0])])
                .unwrap(),
        )
        .unwrap_err();
    assert_eq!(error.column.as_deref(), Some("a"));
}

#[test]
fn classes_are_sorted_and_the_first_wins_a_tie() {
    let table = Table::new(vec![
        Column::numeric("x", vec![1.0; 6]),
        Column::nominal("y", ["z", "z", "a", "a", "m", "m"]),
    ])
    .unwrap();
    let forest = single_tree(Task::Classification).fit(&table, y()).unwrap();
    assert_eq!(forest.schema().targets()[0].kind.levels().unwrap(), ["a", "m", "z"]);
    let predictions = forest.predict(&table).unwrap();
    assert_eq!((predictions.class(0), predictions.row(0)), (Some("a"), [1.0 / 3.0; 3].as_slice()));
}

#[test]
fn nodes_count_the_rows_that_predict_sends_there() {
    let table = numbers(&[
        ("x1", &[NAN, 2.0, NAN, 5.0, 7.0]),
        ("x2", &[1.0, 2.0, 3.0, 4.0, 5.0]),
        ("y", &[3.0, 1.0, 4.0, 1.0, 5.0]),
    ]);
    let forest = single_tree(Task::Regression).fit(&table, y()).unwrap();
    let (starts, visited) = forest.paths(&table).unwrap();
    for (number, node) in forest.describe_tree(0).iter().enumerate() {
        let rows: Vec<usize> =
            (0..5).filter(|&row| visited[starts[row]..starts[row + 1]].contains(&number)).collect();
        assert_eq!(node.rows, rows.len());
        assert_close(
            node.value[0],
            rows.iter().map(|&row| table.value(row, 2)).sum::<f64>() / rows.len() as f64,
            1e-12,
        );
    }
}

#[test]
fn gaps_go_where_they_were_learned_or_else_with_the_weight() {
    let new = numbers(&[("x", &[1.0, NAN, 3.0])]);
    let predict = |x: &[f64], truth: &[f64]| {
        single_tree(Task::Regression)
            .fit(&numbers(&[("x", x), ("y", truth)]), y())
            .unwrap()
            .predict(&new)
            .unwrap()
            .into_values()
    };
    assert_eq!(predict(&[1.0, 2.0, 3.0], &[5.0, 5.0, 9.0]), [5.0, 5.0, 9.0]);
    assert_eq!(predict(&[1.0, 2.0, 3.0], &[5.0, 9.0, 9.0]), [5.0, 9.0, 9.0]);
    assert_eq!(predict(&[1.0, 2.0, 3.0, 4.0, NAN], &[5.0, 9.0, 9.0, 9.0, 5.0]), [5.0, 5.0, 9.0]);
    assert_eq!(predict(&[2.0, 2.0, NAN], &[5.0, 5.0, 7.0]), [5.0, 7.0, 5.0]);
}

#[test]
fn suspicious_columns_are_used_with_a_warning() {
    let rows: Vec<f64> = (0..40).map(f64::from).collect();
    let table = Table::new(vec![
        Column::numeric("customer_id", rows.clone()),
        Column::numeric("width", rows.clone()),
        Column::nominal("name", (0..40).map(|row| format!("n{row}"))),
        Column::nominal(
            "income",
            (0..40).map(|row| if row == 3 { "12k".into() } else { (row / 2).to_string() }),
        ),
        Column::nominal("city", ["Paris", "PARIS", "a", "A"].repeat(10)),
        Column::numeric("y", rows),
    ]);
    let forest = Forest::builder().trees(2).fit(&table.unwrap(), y()).unwrap();
    let warned: Vec<_> = forest
        .warnings()
        .iter()
        .map(|warning| (warning.kind, warning.message.split('"').nth(1).unwrap()))
        .collect();
    assert_eq!(
        warned,
        [
            (WarningKind::Identifier, "customer_id"),
            (WarningKind::Identifier, "name"),
            (WarningKind::NearlyNumeric, "income"),
            (WarningKind::SimilarLevels, "city")
        ]
    );
    assert_eq!(forest.schema().features().len(), 5);
}
