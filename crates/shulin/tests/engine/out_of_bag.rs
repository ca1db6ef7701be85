//! Out-of-bag predictions and scores.

use shulin::{ErrorKind, Forest, Scores, Target, Task, WarningKind};

use crate::common::*;

#[test]
fn each_row_is_predicted_by_exactly_the_trees_that_did_not_see_it() {
    let table = mixed_table(1, 400);
    for (builder, target) in both_tasks() {
        let forest = builder.trees(140).fit(&table, target).unwrap();
        let (results, samples) =
            (forest.out_of_bag(&table).unwrap(), forest.samples(None).unwrap());
        let by_tree: Vec<_> =
            (0..140).map(|tree| forest.select(tree..tree + 1).predict(&table).unwrap()).collect();
        for (row, predicted) in
            results.predictions.values().chunks(forest.schema().width()).enumerate()
        {
            let absent: Vec<usize> = (0..140).filter(|&tree| samples[tree][row] == 0).collect();
            for (at, &found) in predicted.iter().enumerate() {
                assert_close(
                    found,
                    absent.iter().map(|&tree| by_tree[tree].row(row)[at]).sum::<f64>()
                        / absent.len() as f64,
                    1e-12,
                );
            }
        }
        for trees in [1, 7, 129, 140] {
            assert_close(
                results.error_by_trees[trees - 1],
                forest.select(0..trees).out_of_bag(&table).unwrap().scores().error(),
                1e-12,
            );
        }
        assert!(results.scores().error() < results.evaluation.baseline[0].error());
    }
}

#[test]
fn rows_that_are_never_out_of_bag_are_counted_and_not_scored() {
    let table = numbers(&[
        ("x", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
        ("y", &[100.0, 101.0, 102.0, 103.0, 104.0, 105.0]),
    ]);
    let forest =
        Forest::builder().task(Task::Regression).trees(1).min_leaf(1).fit(&table, y()).unwrap();
    let (results, counts) = (forest.out_of_bag(&table).unwrap(), &forest.samples(None).unwrap()[0]);
    assert!((0..6).all(|row| results.predictions.row(row)[0].is_nan() == (counts[row] > 0)));
    assert_eq!(results.never_out_of_bag, counts.iter().filter(|&&count| count > 0).count());
    assert_eq!(results.evaluation.rows + results.never_out_of_bag, 6);
    assert_eq!(results.evaluation.warnings[0].kind, WarningKind::NeverOutOfBag);
    assert!(results.scores().error() < 5.0);
}

#[test]
fn only_the_training_table_is_out_of_bag() {
    let (x, truth) = (uniform(1, 50), uniform(2, 50));
    let table = numbers(&[("x", &x), ("y", &truth)]);
    let forest = Forest::builder().trees(5).fit(&table, y()).unwrap();
    assert!(forest.out_of_bag(&numbers(&[("y", &truth), ("extra", &x), ("x", &x)])).is_ok());
    assert!(forest.warn_of_training_rows(&table).unwrap().is_some());
    let other_features = numbers(&[("x", &truth), ("y", &truth)]);
    assert!(forest.warn_of_training_rows(&other_features).unwrap().is_none());
    for other in [
        other_features,
        numbers(&[("x", &x), ("y", &x)]),
        numbers(&[("x", &x[1..]), ("y", &truth[1..])]),
    ] {
        assert!(
            forest.out_of_bag(&other).unwrap_err().problem.contains("needs the training table")
        );
    }
    let unsampled = single_tree(Task::Regression).fit(&table, y()).unwrap();
    assert_eq!(unsampled.out_of_bag(&table).unwrap_err().kind, ErrorKind::Options);
}

#[test]
fn class_scores_follow_their_definitions() {
    // The leaves predict (3/4, 1/4) and (0, 1).
    let training = numbers(&[
        ("x", &[0.0, 0.0, 0.0, 0.0, 1.0]),
        ("w", &[1.0; 5]),
        ("y", &[0.0, 0.0, 0.0, 1.0, 1.0]),
    ]);
    let forest = single_tree(Task::Classification).weight("w").fit(&training, y()).unwrap();
    let evaluation = forest
        .evaluate(&numbers(&[
            ("x", &[0.0, 0.0, 1.0]),
            ("w", &[2.0, 1.0, 1.0]),
            ("y", &[0.0, 1.0, 1.0]),
        ]))
        .unwrap();
    let (Scores::Classes(scores), Scores::Classes(baseline)) =
        (evaluation.scores(), &evaluation.baseline[0])
    else {
        panic!("classes")
    };
    assert_eq!((scores.accuracy, scores.auc, scores.gini), (0.75, Some(0.75), Some(0.5)));
    assert_eq!(scores.confusion, [[2.0, 0.0], [1.0, 1.0]]);
    assert_eq!(
        (scores.classes[1].recall, scores.classes[0].precision),
        (Some(0.5), Some(2.0 / 3.0))
    );
    assert_close(scores.log_loss, -(2.0 * 0.75_f64.ln() + 0.25_f64.ln()) / 4.0, 1e-15);
    assert_close(scores.brier, (2.0 * 0.0625 + 0.5625) / 4.0, 1e-15);
    assert_close(baseline.brier, (0.16 + 0.36) / 2.0, 1e-15);

    let with_new_class =
        forest.evaluate(&numbers(&[("x", &[0.0, 0.0]), ("y", &[0.0, 7.0])])).unwrap();
    assert_eq!(with_new_class.scores().error(), 0.5);
    assert!(
        with_new_class.warnings.iter().any(|warning| warning.message.contains("count as wrong"))
    );
}

#[test]
fn number_scores_follow_their_definitions() {
    let forest = single_tree(Task::Regression)
        .fit(&numbers(&[("x", &[0.0, 1.0]), ("y", &[0.0, 10.0])]), y())
        .unwrap();
    let evaluation = forest.evaluate(&numbers(&[("x", &[0.0, 1.0]), ("y", &[1.0, 17.0])])).unwrap();
    let Scores::Numbers(scores) = evaluation.scores() else { panic!("numbers") };
    assert_eq!((scores.rmse, scores.mae, scores.r2), (5.0, 4.0, Some(1.0 - 25.0 / 64.0)));
    assert_eq!(evaluation.baseline[0].error(), 80_f64.sqrt());
}

/// The bands hold what other libraries' forests reach on these data, over seeds.
#[test]
fn real_data_scores_as_it_does_elsewhere() {
    for (name, target, errors) in [
        ("iris", "Species", 0.03..0.07),
        ("Sonar", "Class", 0.12..0.2),
        ("HouseVotes84", "Class", 0.03..0.05),
        ("diabetes", "progression", 55.0..58.0),
    ] {
        let table = data(name);
        let error = Forest::builder()
            .fit(&table, Target::column(target))
            .unwrap()
            .out_of_bag(&table)
            .unwrap()
            .scores()
            .error();
        assert!(errors.contains(&error), "{name}: {error}");
    }
}
