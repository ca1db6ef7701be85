use shulin::{Algorithm, Forest, ImportanceLoss, ImportanceOptions, Scope, Table, Target, Task};

use crate::common::*;

fn options(change: impl FnOnce(&mut ImportanceOptions)) -> ImportanceOptions {
    let mut options = ImportanceOptions::default();
    change(&mut options);
    options
}

fn normal(seed: u64, count: usize) -> Vec<f64> {
    uniform(seed, 12 * count).chunks(12).map(|own| own.iter().sum::<f64>() - 6.0).collect()
}

fn cause_and_proxy(seed: u64, has_gaps: bool) -> Table<'static> {
    let [cause, other, weak, noise] = [0, 1, 2, 3].map(|at| normal(10 * seed + at, 1000));
    let mut proxy: Vec<f64> =
        (0..1000).map(|i| 0.9 * cause[i] + 0.19_f64.sqrt() * other[i]).collect();
    let y: Vec<f64> = (0..1000).map(|i| 2.0 * cause[i] + 0.6 * weak[i] + noise[i]).collect();
    proxy.iter_mut().step_by(20).filter(|_| has_gaps).for_each(|own| *own = NAN);
    numbers(&[("cause", &cause), ("proxy", &proxy), ("weak", &weak), ("y", &y)])
}

#[test]
fn conditioning_ranks_a_weak_effect_above_a_proxy() {
    for (seed, algorithm) in (0..4).zip([Algorithm::Conditional, Algorithm::Cart].repeat(2)) {
        let table = cause_and_proxy(seed, seed > 1);
        let forest =
            Forest::builder().algorithm(algorithm).trees(100).mtry(2).fit(&table, y()).unwrap();
        let plain = forest.importance(&table, &options(|_| {})).unwrap();
        assert!(plain.means[1] > plain.means[2], "{plain:?}");
        assert_eq!(plain.correlations.len(), 1);
        assert_eq!(plain.correlations[0].features, ["cause", "proxy"]);
        let means =
            forest.importance(&table, &options(|own| own.conditional = true)).unwrap().means;
        assert!(means[0] > means[2] && means[2] > means[1], "{means:?}");
    }
}

#[test]
fn every_model_finds_the_signal_on_any_threads() {
    let (table, models) = every_model(1500);
    for ((builder, target), conditional) in
        models.iter().flat_map(|own| [(own, false), (own, true)])
    {
        let forest = builder.clone().ignore("many").fit(&table, target.clone()).unwrap();
        let options = options(|own| own.conditional = conditional);
        let found = with_threads(&forest, 1).importance(&table, &options).unwrap();
        assert_eq!(found, with_threads(&forest, 3).importance(&table, &options).unwrap());
        assert!(found.means[0].min(found.means[2]) > 3.0 * found.means[1].abs(), "{found:?}");
        assert!(found.standard_errors[0] > 0.0 && found.standard_errors[0] < found.means[0]);
    }
}

#[test]
fn a_stump_has_the_importance_that_arithmetic_gives() {
    let x: Vec<f64> = (0..400).map(|row| f64::from(row % 2)).collect();
    let table = numbers(&[
        ("x", &x),
        ("idle", &uniform(0, 400)),
        ("y", &x.iter().map(|x| 3.0 * x).collect::<Vec<_>>()),
    ]);
    let held_out = |loss| {
        options(|own| {
            (own.scope, own.repeats, own.by_row, own.loss) =
                (Scope::AllTrees, Some(400), true, loss)
        })
    };
    for (task, loss, miss) in [
        (Task::Regression, ImportanceLoss::Error, 9.0),
        (Task::Classification, ImportanceLoss::Error, 1.0),
        (Task::Classification, ImportanceLoss::Brier, 1.0),
    ] {
        let found = single_tree(task)
            .fit(&table, y())
            .unwrap()
            .importance(&table, &held_out(loss))
            .unwrap();
        // Half of the rows get the other value.
        assert_close(found.means[0] / miss, 0.5, 0.01);
        assert_eq!(found.means[1], 0.0);
        assert_close(found.by_row.iter().step_by(2).sum::<f64>() / 400.0, found.means[0], 1e-9);
        assert_eq!(found.by_class.is_empty(), task == Task::Regression);
        found
            .by_class
            .iter()
            .take(1)
            .flatten()
            .for_each(|own| assert_close(*own, found.means[0], 1e-9));
    }
}

#[test]
fn a_group_is_permuted_as_one() {
    let table = data("iris");
    let forest = Forest::builder().trees(100).fit(&table, Target::column("Species")).unwrap();
    let petals = vec![("petal".into(), vec!["Petal.Length".into(), "Petal.Width".into()])];
    let together = forest.importance(&table, &options(|own| own.groups = petals)).unwrap();
    let apart = forest.importance(&table, &options(|_| {})).unwrap().means;
    assert_eq!(together.names, ["Sepal.Length", "Sepal.Width", "petal"]);
    assert!(together.means[2] > 1.5 * apart[2].max(apart[3]));
}

#[test]
fn p_values_are_valid_under_the_null_and_small_for_a_cause() {
    let p_values = |table: &Table, seed| {
        let forest = Forest::builder().trees(10).seed(seed).fit(table, y()).unwrap();
        forest
            .importance(table, &options(|own| (own.refits, own.seed) = (19, seed)))
            .unwrap()
            .p_values
    };
    let null = |seed| {
        let [a, b, y] = [0, 1, 2].map(|at| uniform(3 * seed + at, 50));
        p_values(&numbers(&[("a", &a), ("b", &b), ("y", &y)]), seed)
    };
    let all: Vec<f64> = (0..150).flat_map(null).collect();
    for level in [0.1, 0.5] {
        let share = all.iter().filter(|&&p| p <= level).count() as f64 / 300.0;
        assert_close(share, level, 3.5 * (level * (1.0 - level) / 300.0).sqrt());
    }
    assert_eq!(p_values(&cause_and_proxy(0, false), 0)[0], 0.05);
}

#[test]
fn what_has_no_meaning_is_refused() {
    let table = cause_and_proxy(0, false);
    let forest = Forest::builder().trees(5).fit(&table, y()).unwrap();
    let refusal =
        |table: &Table, options| forest.importance(table, &options).unwrap_err().to_string();
    assert!(
        refusal(&table, options(|own| own.loss = ImportanceLoss::Brier)).contains("only classes")
    );
    assert!(refusal(&cause_and_proxy(1, false), options(|_| {})).contains("train"));
}
