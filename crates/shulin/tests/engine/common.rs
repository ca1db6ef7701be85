use std::path::PathBuf;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use shulin::{Column, Forest, ForestBuilder, Table, Target, Task};

pub const NAN: f64 = f64::NAN;

pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn data(name: &str) -> Table<'static> {
    shulin_io::read_table(repository().join(format!("data/{name}.csv"))).unwrap()
}

/// One full tree on every row and feature.
pub fn single_tree(task: Task) -> ForestBuilder {
    Forest::single_tree().task(task)
}

pub fn numbers(columns: &[(&str, &[f64])]) -> Table<'static> {
    Table::new(
        columns.iter().map(|(name, values)| Column::numeric(*name, values.to_vec())).collect(),
    )
    .unwrap()
}

pub fn y() -> Target {
    Target::column("y")
}

pub fn uniform(seed: u64, count: usize) -> Vec<f64> {
    let mut random = SplitMix64::seed_from_u64(seed);
    (0..count).map(|_| (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64).collect()
}

/// Numeric, ordered and nominal features with gaps; targets `y` (a number) and `class`.
pub fn mixed_table(seed: u64, rows: usize) -> Table<'static> {
    let draw = |column: u64| uniform(100 * seed + column, rows);
    let (a, b, few, many, noise) = (draw(0), draw(1), draw(2), draw(3), draw(4));
    let y: Vec<f64> = (0..rows)
        .map(|i| {
            3.0 * a[i] + (9.0 * few[i]).floor() % 3.0 + (200.0 * many[i]).floor() % 2.0 + noise[i]
        })
        .collect();
    let has_gap = |row: usize, column: u64| (row as u64 + seed + column).is_multiple_of(7 + column);
    let text = |values: &[f64], levels: f64, column| -> Vec<String> {
        (0..rows)
            .map(|i| {
                if has_gap(i, column) {
                    String::new()
                } else {
                    format!("L{}", (values[i] * levels) as u32)
                }
            })
            .collect()
    };
    Table::new(vec![
        Column::numeric(
            "a",
            (0..rows).map(|i| if has_gap(i, 0) { NAN } else { a[i] }).collect::<Vec<_>>(),
        ),
        Column::nominal("b", text(&b, 3.0, 1)).ordered(&["L2", "L0", "L1"]).unwrap(),
        Column::nominal("few", text(&few, 9.0, 2)),
        Column::nominal("many", text(&many, 200.0, 3)),
        Column::nominal("class", y.iter().map(|y| ["low", "mid", "high"][(y / 2.4) as usize])),
        Column::numeric("y", y),
    ])
    .unwrap()
}

/// A builder and target for each task on [`mixed_table`].
pub fn both_tasks() -> [(ForestBuilder, Target); 2] {
    [
        (Forest::builder().ignore("class"), y()),
        (Forest::builder().ignore("y"), Target::column("class")),
    ]
}

pub fn same_trees(a: &Forest, b: &Forest) -> bool {
    a.trees().len() == b.trees().len()
        && a.trees().iter().zip(b.trees()).all(|(a, b)| a.parts().eq(b.parts()))
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{found} is not {expected}"
    );
}
