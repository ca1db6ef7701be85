use shulin::{Forest, Scope, Table, beside_shuffled};

use crate::common::*;

/// Counts, pair by pair, the trees in which both rows count and share a leaf.
fn by_counting(forest: &Forest, table: &Table, scope: Scope) -> Vec<f64> {
    let (leaves, trees, rows) = (forest.apply(table).unwrap(), forest.trees().len(), table.rows());
    let samples = forest.samples(None).unwrap();
    let pair = |(a, b): (usize, usize)| {
        let counted = (0..trees)
            .filter(|&tree| scope == Scope::AllTrees || samples[tree][a] + samples[tree][b] == 0);
        let shared = counted
            .clone()
            .filter(|tree| leaves[a * trees + tree] == leaves[b * trees + tree])
            .count();
        if a == b { 1.0 } else { shared as f64 / counted.count().max(1) as f64 }
    };
    (0..rows * rows).map(|at| pair((at / rows, at % rows))).collect()
}

#[test]
fn every_form_agrees_with_counting() {
    let (table, models) = every_model(230);
    // Stumps have large leaves, which are looked up in another way.
    for ((builder, target), depth) in models.iter().flat_map(|own| [(own, 1), (own, 50)]) {
        let forest = builder.clone().max_depth(depth).fit(&table, target.clone()).unwrap();
        for scope in [Scope::AllTrees, Scope::OutOfBag] {
            let (proximity, expected) =
                (forest.proximity(&table, scope).unwrap(), by_counting(&forest, &table, scope));
            proximity
                .dense(None)
                .unwrap()
                .iter()
                .zip(&expected)
                .for_each(|(a, b)| assert_close(*a, *b, 1e-12));
            let (sparse, nearest) =
                (proximity.sparse(None, 0.3).unwrap(), proximity.nearest(None, 3).unwrap());
            for (row, expected) in expected.chunks(230).enumerate() {
                assert!(
                    sparse
                        .row(row)
                        .map(|cell| cell.0)
                        .eq((0..230).filter(|&at| expected[at] >= 0.3))
                );
                let least = nearest.row(row).map(|cell| cell.1).fold(1.0, f64::min);
                let is_left = |&at: &usize| at != row && nearest.row(row).all(|cell| cell.0 != at);
                assert!((0..230).filter(is_left).all(|at| expected[at] <= least + 1e-12));
            }
        }
        let proximity = forest.proximity(&table, Scope::AllTrees).unwrap();
        assert_eq!(proximity.dense(Some(&table)).unwrap(), proximity.dense(None).unwrap());
    }
}

#[test]
fn axes_are_eigenvectors_on_any_threads() {
    let (table, rows) = (mixed_table(3, 700), 700);
    for leaf in [1, 60] {
        let forest =
            Forest::builder().ignore("class").trees(30).min_leaf(leaf).fit(&table, y()).unwrap();
        let scale = |threads| {
            with_threads(&forest, threads)
                .proximity(&table, Scope::AllTrees)
                .unwrap()
                .scaling(2)
                .unwrap()
        };
        let (map, shares) = (scale(1), by_counting(&forest, &table, Scope::AllTrees));
        assert_eq!(map, scale(3));
        for axis in 0..2 {
            let points: Vec<f64> = map.points[axis..].iter().step_by(2).copied().collect();
            let times = |own: &[f64]| {
                own.iter()
                    .zip(&points)
                    .map(|(share, point)| -0.5 * (1.0 - share).powi(2) * point)
                    .sum()
            };
            let product: Vec<f64> = shares.chunks(rows).map(times).collect();
            let mean = product.iter().sum::<f64>() / rows as f64;
            product.iter().zip(&points).for_each(|(own, point)| {
                assert_close((own - mean) / map.eigenvalues[axis], *point, 1e-6)
            });
            assert_close(points.iter().map(|own| own * own).sum(), map.eigenvalues[axis], 1e-9);
        }
    }
}

#[test]
fn a_mislabelled_row_is_the_worst_outlier() {
    let x: Vec<f64> =
        uniform(0, 200).iter().enumerate().map(|(row, own)| own + (row % 2 * 2) as f64).collect();
    let classes: Vec<f64> = (0..200).map(|row| f64::from((row % 2 == 1) != (row == 77))).collect();
    let table = numbers(&[("x", &x), ("y", &classes)]);
    let forest =
        Forest::builder().task(shulin::Task::Classification).min_leaf(5).fit(&table, y()).unwrap();
    let scores = forest.proximity(&table, Scope::AllTrees).unwrap().outliers(&table).unwrap();
    assert!(scores[77] > 10.0 && scores.iter().all(|&own| own <= scores[77]));
}

#[test]
fn a_forest_without_a_target_finds_the_species() {
    let table = data("iris");
    let (both, target) = beside_shuffled(&table, 0).unwrap();
    let forest = Forest::builder().ignore("Species").fit(&both, target).unwrap();
    let nearest = forest.proximity(&table, Scope::AllTrees).unwrap().nearest(None, 1).unwrap();
    assert!((0..150).filter(|&row| nearest.columns[row] as usize / 50 == row / 50).count() > 130);
}

#[test]
fn imputation_beats_the_mean_and_the_mode() {
    let table = data("iris");
    let (all, draws): (Vec<usize>, _) = ((0..150).collect(), uniform(4, 750));
    let hides = |row: usize, column: usize| draws[row * 5 + column] < 0.2;
    let (filled, _) = Forest::builder()
        .trees(50)
        .impute_with(&rows_of(&table, &all, hides), shulin::Fill::Mean)
        .unwrap();
    for column in 0..5 {
        let (hidden, kept): (Vec<usize>, Vec<usize>) =
            all.iter().partition(|&&row| hides(row, column));
        assert!(kept.iter().all(|&row| filled.value(row, column) == table.value(row, column)));
        let mean =
            kept.iter().map(|&row| table.value(row, column)).sum::<f64>() / kept.len() as f64;
        let miss = |a: f64, b: f64| if column == 4 { f64::from(a != b) } else { (a - b).powi(2) };
        let loss = |guess: &dyn Fn(usize) -> f64| {
            hidden.iter().map(|&row| miss(guess(row), table.value(row, column))).sum::<f64>()
        };
        let plain = if column == 4 {
            (0..3).map(|class| loss(&|_| f64::from(class))).fold(f64::MAX, f64::min)
        } else {
            loss(&|_| mean)
        };
        assert!(loss(&|row| filled.value(row, column)) < 0.8 * plain, "column {column}");
    }
}

#[test]
fn too_many_pairs_are_scaled_through_landmarks() {
    // Two groups at a distance of one, of a fifth and four fifths of the rows.
    let x: Vec<f64> = (0..9000).map(|row| f64::from(row % 5 == 0)).collect();
    let table = numbers(&[("x", &x), ("y", &x)]);
    let forest = Forest::builder().trees(2).fit(&table, y()).unwrap();
    let map = forest.proximity(&table, Scope::AllTrees).unwrap().scaling(1).unwrap();
    assert!(map.landmarks.is_some());
    assert_close(map.eigenvalues[0], 9000.0 * 0.2 * 0.8, 0.02);
    map.points.iter().zip(x).for_each(|(point, x)| assert_close(*point, x - 0.2, 0.01));
}
