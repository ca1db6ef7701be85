//! Every search, on every instruction set that this machine has, against a brute-force search.

mod brute_force;
mod generate;

use std::cell::Cell;

use generate::Case;

use super::search::Strategy;
use crate::{Criterion, Forest, InstructionSet, Mtry, Runtime, Table};

thread_local! {
    /// A strategy for every node that it can take, and the most buckets.
    pub(super) static FORCED: Cell<Option<(Strategy, usize)>> = const { Cell::new(None) };
}

const STRATEGIES: [Option<(Strategy, usize)>; 6] = [
    None,
    Some((Strategy::Sorted, 0)),
    Some((Strategy::Pairs, 64)),
    Some((Strategy::Buckets, 2)),
    Some((Strategy::Buckets, 32)),
    Some((Strategy::Buckets, 1024)),
];

fn grow(case: &Case, table: &Table, instructions: InstructionSet) -> Forest {
    let runtime = Runtime { instructions: Some(instructions), ..Runtime::with_threads(1) };
    let builder =
        Forest::builder().trees(1).replace(false).sample_size(1.0).mtry(Mtry::All).runtime(runtime);
    let builder = builder
        .criterion(case.criterion)
        .min_leaf(case.min_leaf)
        .min_leaf_weight(case.min_leaf_weight);
    builder
        .max_depth(case.max_depth)
        .weight("weight")
        .allow_one_class(true)
        .fit(table, case.target())
        .unwrap()
}

/// Holds one tree against the brute force, and every other way of growing it against that tree.
fn check(case: &Case) {
    let table = case.table();
    let expected = grow(case, &table, InstructionSet::available()[0]);
    brute_force::check_tree(case, &expected.describe_tree(0));
    for instructions in InstructionSet::available() {
        for strategy in STRATEGIES {
            FORCED.set(strategy);
            let same =
                grow(case, &table, instructions).describe_tree(0) == expected.describe_tree(0);
            FORCED.set(None);
            assert!(
                same,
                "seed {}: {strategy:?} on {} grows another tree",
                case.seed,
                instructions.name()
            );
        }
    }
}

/// `SHULIN_TEST_CASES` multiplies the number of cases, for a longer hunt.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SHULIN_TEST_CASES").map_or(1, |factor| factor.parse().unwrap())
}

fn check_many(criterion: Criterion, count: u64) {
    seeds(count).for_each(|seed| check(&Case::new(seed, criterion, 2..260)));
}

#[test]
fn gini_splits_are_the_best() {
    check_many(Criterion::Gini, 120);
}

#[test]
fn entropy_splits_are_the_best() {
    check_many(Criterion::Entropy, 120);
}

#[test]
fn squared_error_splits_are_the_best() {
    check_many(Criterion::SquaredError, 120);
}

#[test]
fn absolute_error_splits_are_the_best() {
    check_many(Criterion::AbsoluteError, 30);
}

#[test]
fn poisson_splits_are_the_best() {
    check_many(Criterion::Poisson, 30);
}

#[test]
fn splits_of_large_nodes_are_the_best() {
    for seed in seeds(3) {
        for criterion in [Criterion::Gini, Criterion::Entropy, Criterion::SquaredError] {
            check(&Case { max_depth: 2, ..Case::new(seed, criterion, 1500..2500) });
        }
    }
}

#[test]
fn sparse_columns_grow_the_same_tree_as_dense_ones() {
    for seed in seeds(40) {
        let criterion = [
            Criterion::Gini,
            Criterion::Entropy,
            Criterion::SquaredError,
            Criterion::AbsoluteError,
        ][seed as usize % 4];
        let case = Case::new(seed, criterion, 20..300).mostly_zero();
        check(&case);
        let instructions = InstructionSet::available()[0];
        let sparse = grow(&case, &case.sparse_table(), instructions);
        brute_force::check_tree(&case, &sparse.describe_tree(0));
        assert!(
            sparse.describe_tree(0) == grow(&case, &case.table(), instructions).describe_tree(0),
            "seed {seed}"
        );
    }
}

/// Codes this large are also kept by row, and take three bytes.
#[test]
fn a_large_table_grows_the_same_tree_by_every_search() {
    for (seed, criterion) in
        [(1, Criterion::Gini), (2, Criterion::Entropy), (3, Criterion::SquaredError)]
    {
        let case = Case::large(seed, criterion);
        let (table, instructions) = (case.table(), InstructionSet::available()[0]);
        let fast = grow(&case, &table, instructions);
        brute_force::check_counts(&case, &fast.describe_tree(0));
        FORCED.set(Some((Strategy::Sorted, 0)));
        assert!(
            grow(&case, &table, instructions).describe_tree(0) == fast.describe_tree(0),
            "{criterion}"
        );
        FORCED.set(None);
    }
}
