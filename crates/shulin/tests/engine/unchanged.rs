//! Holds every algorithm, response and rule of pruning to the trees and predictions that it gives
//! today, so that a rearrangement of the engine cannot change one unnoticed.
//!
//! A change that is meant to alter trees replaces `unchanged.txt` with the file that the failure names.

use std::hash::Hasher;
use std::path::Path;

use shulin::Algorithm::{C45, Cart, Conditional, Extra, Id3};
use shulin::{
    ClassWeight, Column, Criterion, Direction, Forest, ForestBuilder, Prune, Rule, Table, Target,
    Vote,
};
use twox_hash::XxHash64;

use crate::common::*;

const ROWS: usize = 300;

type Setting = (&'static str, fn(ForestBuilder) -> ForestBuilder);

const SETTINGS: [Setting; 24] = [
    ("plain", |builder| builder),
    ("weights", |builder| builder.weight("weight")),
    ("counts", |builder| builder.weight("weight").frequency_weights(true)),
    ("balanced", |builder| builder.class_weight(ClassWeight::Balanced)),
    ("balanced-per-tree", |builder| builder.class_weight(ClassWeight::BalancedPerTree)),
    ("subsample", |builder| builder.replace(false)),
    ("groups", |builder| builder.group("ward")),
    ("strata", |builder| builder.strata("few")),
    ("majority", |builder| builder.vote(Vote::Majority)),
    ("entropy", |builder| builder.criterion(Criterion::Entropy)),
    ("absolute-error", |builder| builder.criterion(Criterion::AbsoluteError)),
    ("poisson", |builder| builder.criterion(Criterion::Poisson)),
    ("monotone", |builder| builder.monotone("a", Direction::Increasing)),
    ("best-first", |builder| builder.max_leaves(9)),
    ("limits", |builder| builder.max_depth(4).min_leaf(3).min_split(12)),
    ("min-gain", |builder| builder.min_gain(0.005)),
    ("leaf-cost", |builder| builder.leaf_cost(2.0)),
    ("ccp-alpha", |builder| builder.ccp_alpha(0.01)),
    ("cp", |builder| builder.cp(0.02)),
    ("unpruned", |builder| builder.prune(Prune::None)),
    ("cv", |builder| builder.prune(Prune::Cv)),
    ("1se", |builder| builder.prune(Prune::OneSe)),
    ("reduced-error", |builder| builder.prune(Prune::ReducedError)),
    ("error-based", |builder| builder.prune(Prune::ErrorBased)),
];

/// Columns that are only ever given a role.
const ROLES: [&str; 8] = ["y", "class", "grade", "flag", "second", "event", "weight", "ward"];

fn table() -> Table<'static> {
    let mixed = mixed_table(1, ROWS);
    let of_y = |value: fn(usize, f64) -> f64| -> Vec<f64> {
        (0..ROWS).map(|row| value(row, mixed.value(row, 5))).collect()
    };
    let grades = of_y(|_, y| y / 2.4).into_iter().map(|at| ["low", "mid", "high"][at as usize]);
    let columns = vec![
        Column::nominal("grade", grades).ordered(&["low", "mid", "high"]).unwrap(),
        Column::nominal(
            "flag",
            of_y(|_, y| y / 3.6).into_iter().map(|at| ["no", "yes"][at as usize]),
        ),
        Column::numeric("second", of_y(|row, y| y * y + (row % 5) as f64)),
        Column::numeric("event", of_y(|row, _| f64::from(row % 4 > 0))),
        Column::numeric("weight", of_y(|row, _| (row % 6) as f64)),
        Column::numeric("ward", of_y(|row, _| (row / 4) as f64)),
    ];
    mixed.with_columns(columns).unwrap()
}

fn hash(words: impl IntoIterator<Item = u64>) -> u32 {
    let mut hasher = XxHash64::with_seed(0);
    words.into_iter().for_each(|word| hasher.write(&word.to_le_bytes()));
    hasher.finish() as u32
}

/// Impurities are left out, since the system's logarithm may differ in its last bit.
fn words_of_trees(forest: &Forest) -> Vec<u64> {
    let mut words = Vec::new();
    for node in (0..forest.trees().len()).flat_map(|tree| forest.describe_tree(tree)) {
        words.extend([node.children.len() as u64, node.rows as u64, node.weight.to_bits()]);
        words.extend(node.value.iter().map(|value| value.to_bits()));
        let Some(split) = node.split else { continue };
        words.extend([split.feature as u64, split.missing as u64]);
        match split.rule {
            Rule::AtMost(threshold) => words.push(threshold.to_bits()),
            Rule::Levels(listed) | Rule::EachLevel { listed, .. } => {
                words.extend(listed.iter().map(|&level| u64::from(level)));
            }
        }
    }
    words
}

/// Hashes of the trees, and of the predictions with all trees and out of bag.
fn hashes(forest: &Forest, table: &Table) -> String {
    let out_of_bag = forest.has_out_of_bag().then(|| forest.predict_out_of_bag(table).unwrap().0);
    let predictions = [forest.predict(table).unwrap()].into_iter().chain(out_of_bag);
    let values = predictions.flat_map(|predictions| predictions.into_values());
    let bits = values.map(|value| if value.is_nan() { 0 } else { value.to_bits() });
    format!("{:08x}/{:08x}", hash(words_of_trees(forest)), hash(bits))
}

#[test]
fn trees_and_predictions_are_those_that_were_recorded() {
    let (table, mut lines) = (table(), Vec::new());
    let responses: [&[&str]; 7] = [
        &["flag"],
        &["class"],
        &["grade"],
        &["class", "flag"],
        &["y"],
        &["y", "second"],
        &["y", "event"],
    ];
    for (algorithm, columns) in [Cart, Extra, Id3, C45, Conditional]
        .into_iter()
        .flat_map(|algorithm| responses.map(|columns| (algorithm, columns)))
    {
        let target = match columns {
            [time, "event"] => Target::survival(*time, "event"),
            _ => Target::columns(columns.iter().copied()),
        };
        for (name, apply) in SETTINGS {
            let fit = |builder: ForestBuilder| {
                let others = ROLES.into_iter().filter(|role| !columns.contains(role));
                let builder =
                    others.fold(apply(builder.algorithm(algorithm)), ForestBuilder::ignore);
                builder.fit(&table, target.clone()).ok().map(|forest| hashes(&forest, &table))
            };
            // What is refused has no line, so a change in that shows too.
            let found = [Forest::single_tree(), Forest::builder().trees(3)].map(fit);
            if found != [None, None] {
                let [tree, forest] = found.map(|hashes| hashes.unwrap_or_else(|| "refused".into()));
                lines.push(format!("{algorithm} {} {name}: {tree} {forest}", columns.join("+")));
            }
        }
    }
    let recorded: Vec<&str> = include_str!("unchanged.txt").lines().collect();
    if lines != recorded {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("unchanged.txt");
        std::fs::write(&path, lines.join("\n") + "\n").unwrap();
        panic!("the trees have changed; compare unchanged.txt with {}", path.display());
    }
}
