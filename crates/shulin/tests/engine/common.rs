use std::path::PathBuf;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use shulin::Algorithm::{C45, Cart, Conditional, Extra, Id3};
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

/// Each algorithm with each response that it takes, on [`mixed_table`] with a column `event`.
pub fn every_model(rows: usize) -> (Table<'static>, Vec<(ForestBuilder, Target)>) {
    let events: Vec<f64> = (0..rows).map(|row| f64::from(row % 4 > 0)).collect();
    let table = mixed_table(1, rows).with_columns(vec![Column::numeric("event", events)]).unwrap();
    let [numbers, classes] =
        both_tasks().map(|(builder, target)| (builder.ignore("event"), target));
    let survival = (Forest::builder().ignore("class"), Target::survival("y", "event"));
    let pairs = [Cart, Extra, Id3, C45, Conditional].map(|own| (own, &classes)).into_iter();
    let pairs = pairs
        .chain([Cart, Conditional].into_iter().flat_map(|own| [(own, &numbers), (own, &survival)]));
    let model = |(algorithm, (builder, target)): (_, &(ForestBuilder, Target))| {
        (builder.clone().algorithm(algorithm).trees(12), target.clone())
    };
    (table, pairs.map(model).collect())
}

pub fn with_threads(forest: &Forest, threads: usize) -> Forest {
    forest.clone().with_runtime(shulin::Runtime::with_threads(threads))
}

/// Some rows of a table of numbers and nominal columns, with a gap wherever `hides` says.
pub fn rows_of(
    table: &Table,
    rows: &[usize],
    hides: impl Fn(usize, usize) -> bool,
) -> Table<'static> {
    let column = |at| {
        let values =
            rows.iter().map(|&row| if hides(row, at) { NAN } else { table.value(row, at) });
        match table.kind(at).levels() {
            None => Column::numeric(table.name(at), values.collect::<Vec<_>>()),
            Some(levels) => Column::nominal(
                table.name(at),
                values.map(|own| if own.is_nan() { "" } else { &levels[own as usize] }),
            ),
        }
    };
    Table::new((0..table.width()).map(column).collect()).unwrap()
}
