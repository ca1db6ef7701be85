use shulin::{Forest, Scope, Table, Target, Task};

use crate::common::*;

#[test]
fn quantiles_invert_the_weighted_distribution() {
    let (table, levels) = (mixed_table(5, 300), [0.0, 0.1, 0.5, 0.93, 1.0]);
    let forest = Forest::builder().ignore("class").trees(40).fit(&table, y()).unwrap();
    for scope in [Scope::AllTrees, Scope::OutOfBag] {
        let weights = forest.neighbour_weights(&table, scope).unwrap();
        for (at, found) in
            forest.predict_quantiles(&table, scope, &levels).unwrap().0.into_iter().enumerate()
        {
            let share = |counts: &dyn Fn(f64) -> bool| {
                weights
                    .row(at / 5)
                    .filter(|cell| counts(table.value(cell.0, 5)))
                    .map(|cell| cell.1)
                    .sum::<f64>()
            };
            assert!(
                share(&|own| own < found) <= levels[at % 5] + 1e-9
                    && share(&|own| own <= found) >= levels[at % 5] - 1e-9
            );
        }
    }
}

/// The share of rows that are covered when each fifth of a table is held out in turn.
fn coverage(name: &str, target: &str, covered: impl Fn(&Forest, &Table, &[f64]) -> usize) -> f64 {
    let table = data(name);
    let (column, draws) =
        (table.names().iter().position(|own| own == target).unwrap(), uniform(0, table.rows()));
    let fold = |fold| {
        let (test, train): (Vec<usize>, Vec<usize>) =
            (0..table.rows()).partition(|&row| (5.0 * draws[row]) as usize == fold);
        let truths: Vec<f64> = test.iter().map(|&row| table.value(row, column)).collect();
        let [test, train] = [test, train].map(|rows| rows_of(&table, &rows, |_, _| false));
        let forest = Forest::builder().trees(200).fit(&train, Target::column(target)).unwrap();
        covered(&forest.clone().calibrated(&forest.out_of_bag(&train).unwrap()), &test, &truths)
    };
    (0..5).map(fold).sum::<usize>() as f64 / table.rows() as f64
}

#[test]
fn intervals_and_sets_cover_held_out_rows() {
    for level in [0.5, 0.9] {
        let share = coverage("diabetes", "progression", |forest, test, truths| {
            let ends = forest.predict_intervals(test, level).unwrap().ends;
            ends.iter()
                .zip(truths)
                .filter(|([lower, upper], truth)| (lower..=upper).contains(truth))
                .count()
        });
        assert_close(share, level, 0.03);
    }
    let share = coverage("Sonar", "Class", |forest, test, truths| {
        let is_member = forest.predict_sets(test, 0.95).unwrap().is_member;
        assert!(is_member.contains(&false));
        is_member.chunks(2).zip(truths).filter(|(set, truth)| set[**truth as usize]).count()
    });
    assert_close(share, 0.95, 0.03);
}

#[test]
fn an_interval_needs_calibration_and_enough_rows() {
    let table = mixed_table(0, 50);
    let forest = Forest::builder().ignore("class").fit(&table, y()).unwrap();
    assert!(forest.predict_intervals(&table, 0.9).unwrap_err().problem.contains("not calibrated"));
    let forest = forest.clone().calibrated(&forest.out_of_bag(&table).unwrap());
    assert!(forest.predict_intervals(&table, 0.99).unwrap_err().problem.contains("50 rows"));
    assert!(forest.predict_sets(&table, 0.9).unwrap_err().problem.contains("classification"));
}

#[test]
fn tuning_finds_that_one_feature_matters() {
    let columns: Vec<Vec<f64>> = (0..9).map(|seed| uniform(seed, 400)).collect();
    let named: Vec<(&str, &[f64])> = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "y"]
        .into_iter()
        .zip(columns.iter().cycle().map(Vec::as_slice))
        .collect();
    let (table, builder) = (numbers(&named), Forest::builder().trees(100));
    let tuned = builder.tune(&table, y()).unwrap();
    assert_eq!(
        (tuned.forest.plan().mtry, tuned.trials[0].mtry, tuned.forest.trees().len()),
        (9, 9, 100)
    );
    let plain = builder.fit(&table, y()).unwrap().out_of_bag(&table).unwrap().scores().error();
    assert!(tuned.evaluation.scores().error() < 0.5 * plain);
    assert!(builder.mtry(2).tune(&table, y()).unwrap().trials.iter().all(|trial| trial.mtry == 2));
}

#[test]
fn tuning_on_noise_reports_no_skill() {
    let error = |seed: u64| {
        let [a, b, c, coin] = [0, 1, 2, 3].map(|at| uniform(4 * seed + at, 80));
        let table = numbers(&[
            ("a", &a),
            ("b", &b),
            ("c", &c),
            ("y", &coin.iter().map(|own| own.round()).collect::<Vec<_>>()),
        ]);
        Forest::builder()
            .task(Task::Classification)
            .trees(60)
            .tune(&table, y())
            .unwrap()
            .evaluation
            .scores()
            .error()
    };
    assert!((0..30).map(error).sum::<f64>() / 30.0 > 0.48);
}

#[test]
fn every_model_tunes_alike_on_any_threads() {
    let (table, models) = every_model(200);
    for (builder, target) in models {
        let tune = |threads| {
            builder
                .clone()
                .runtime(shulin::Runtime::with_threads(threads))
                .tune(&table, target.clone())
                .unwrap()
        };
        let (one, three) = (tune(1), tune(3));
        assert!(
            one.trials == three.trials
                && one.trials.len() > 1
                && same_trees(&one.forest, &three.forest)
        );
        let evaluated = one.forest.evaluate_at(&table, Scope::OutOfBag, None).unwrap();
        let assessed = one.forest.assess(&table, None).unwrap().evaluation;
        assert_eq!([&evaluated.forest, &assessed.forest], [&one.evaluation.forest; 2]);
    }
}

#[test]
fn a_monotone_forest_has_monotone_intervals_and_no_quantiles() {
    let (x, noise) = (uniform(1, 600), uniform(2, 600));
    // The noise shrinks as x rises, which would make an upper end fall.
    let truth: Vec<f64> =
        x.iter().zip(&noise).map(|(x, noise)| x + 9.0 * (1.0 - x) * (noise - 0.5)).collect();
    let table = numbers(&[("x", &x), ("y", &truth)]);
    let builder = Forest::builder().trees(50).monotone("x", shulin::Direction::Increasing);
    let forest = builder.fit(&table, y()).unwrap().calibrate(&table).unwrap();
    let rising: Vec<f64> = (0..100).map(|step| f64::from(step) / 100.0).collect();
    let new = numbers(&[("x", &rising)]);
    let ends = forest.predict_intervals(&new, 0.9).unwrap().ends;
    assert!(ends.is_sorted_by(|a, b| a[0] <= b[0] && a[1] <= b[1]));
    let covered = forest.predict_intervals(&table, 0.9).unwrap().ends.into_iter().zip(&truth);
    let covered = covered.filter(|([lower, upper], truth)| (lower..=upper).contains(truth)).count();
    assert_close(covered as f64 / 600.0, 0.9, 0.03);
    let error = forest.predict_quantiles(&new, Scope::AllTrees, &[0.9]).unwrap_err();
    assert!(error.problem.contains("monotone"));
}
