use shulin::{Algorithm, ImportanceOptions, Scope};

use super::party::{assert_alike, assert_measures_alike, fixed_forest};
use super::*;

fn importance(forest: &Forest, table: &Table, conditional: bool, seed: u64) -> Vec<f64> {
    let mut options = ImportanceOptions::default();
    (options.conditional, options.seed, options.repeats) = (conditional, seed, Some(1));
    forest.importance(table, &options).unwrap().means
}

#[test]
fn importance_in_given_forests_is_alike() {
    for name in ["iris", "airquality_complete"] {
        let file = reference(&format!("cforest_fixed_{name}"));
        let (table, forest) = fixed_forest(&file);
        for (kind, conditional) in [("permuted", false), ("conditional", true)] {
            let runs: Vec<_> =
                (0..100).map(|seed| importance(&forest, &table, conditional, seed)).collect();
            assert_alike(&format!("{name} {kind}"), &runs, &file["varimp"][kind]);
        }
    }
}

#[test]
fn importance_in_random_forests_is_alike() {
    for (name, like) in [("iris", "iris"), ("airquality", "airquality_complete")] {
        let like = reference(&format!("cforest_fixed_{like}"));
        let table = table_of(&like);
        assert_measures_alike(&reference(&format!("cforest_seeds_varimp_{name}")), 30, |seed| {
            let builder = Forest::builder().algorithm(Algorithm::Conditional).trees(50).mtry(2);
            let forest = builder.seed(seed).fit(&table, target_of(&like)).unwrap();
            vec![
                ("permuted", importance(&forest, &table, false, seed)),
                ("conditional", importance(&forest, &table, true, seed)),
            ]
        });
    }
}

#[test]
fn proximities_and_their_scaling_match() {
    let file = reference("cforest_fixed_iris");
    let (table, forest) = fixed_forest(&file);
    let proximity = forest.proximity(&table, Scope::AllTrees).unwrap();
    for (ours, theirs) in proximity.dense(None).unwrap().chunks(150).zip(list(&file["proximity"])) {
        assert_all_close(ours, theirs, 1e-9);
    }
    let map = proximity.scaling(2).unwrap();
    assert_all_close(&map.eigenvalues, &file["mds"]["eigenvalues"], 1e-9);
    let theirs: Vec<f64> = list(&file["mds"]["points"]).iter().flat_map(floats).collect();
    for (at, own) in map.points.iter().enumerate() {
        assert_close(own * (map.points[at % 2] * theirs[at % 2]).signum(), theirs[at], 1e-9);
    }
}

#[test]
fn proximities_of_random_forests_are_alike() {
    let like = reference("cforest_fixed_iris");
    let table = table_of(&like);
    assert_measures_alike(&reference("cforest_seeds_iris"), 10, |seed| {
        let builder = Forest::builder().algorithm(Algorithm::Conditional).mtry(2).seed(seed);
        let forest = builder.fit(&table, target_of(&like)).unwrap();
        let proximity = forest.proximity(&table, Scope::AllTrees).unwrap();
        let mut blocks = vec![0.0; 9];
        for (at, share) in proximity.dense(None).unwrap().into_iter().enumerate() {
            blocks[at / 150 / 50 * 3 + at % 150 / 50] += share / 2500.0;
        }
        let values = proximity.scaling(2).unwrap().eigenvalues;
        let share = |size: fn(f64) -> f64| {
            vec![(values[0] + values[1]) / values.iter().copied().map(size).sum::<f64>()]
        };
        vec![
            ("top_eigenvalues", values[..3].to_vec()),
            ("share_of_absolute", share(f64::abs)),
            ("share_of_positive", share(|value| value.max(0.0))),
            ("mean_proximity_by_species", blocks),
            ("oob_accuracy", vec![1.0 - forest.out_of_bag(&table).unwrap().scores().error()]),
        ]
    });
}
