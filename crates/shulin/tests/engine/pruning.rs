//! Cost-complexity and reduced-error pruning, against their definitions.

use shulin::{
    Algorithm, Cost, Criterion, Direction, Forest, ForestBuilder, LogBase, NodeReport, Prune,
    Target, Task,
};

use crate::common::*;

/// The least cost of any subtree under a node, by trying both choices at every node.
fn least_of(
    nodes: &[NodeReport],
    number: usize,
    cost: &dyn Fn(&NodeReport) -> f64,
    alpha: f64,
) -> f64 {
    let (node, as_leaf) = (&nodes[number], cost(&nodes[number]) + alpha);
    let as_split =
        node.children.iter().map(|&child| least_of(nodes, child, cost, alpha)).reduce(|a, b| a + b);
    as_split.map_or(as_leaf, |as_split| as_split.min(as_leaf))
}

#[test]
fn each_step_of_the_path_is_the_cheapest_subtree() {
    let table = mixed_table(1, 200);
    let [(numbers, number), (classes, class)] = both_tasks();
    let cases = [
        (classes.clone(), &class),
        (classes.criterion(Criterion::Entropy), &class),
        (numbers.clone(), &number),
        (numbers.clone().criterion(Criterion::AbsoluteError), &number),
        (numbers.criterion(Criterion::Poisson).monotone("a", Direction::Increasing), &number),
    ];
    for (builder, target) in cases {
        let fit =
            |alpha| builder.clone().trees(1).ccp_alpha(alpha).fit(&table, target.clone()).unwrap();
        let whole = fit(0.0);
        let (nodes, path) = (whole.describe_tree(0), whole.pruning_path(0, Cost::Impurity));
        assert!(
            path.len() > 5 && path.is_sorted_by(|a, b| a.alpha <= b.alpha && a.leaves > b.leaves)
        );
        assert_eq!((path[path.len() - 1].leaves, path[path.len() - 1].node), (1, Some(0)));
        for step in path.iter().filter(|step| step.alpha > 0.0) {
            let cheapest = least_of(
                &nodes,
                0,
                &|node| node.weight / nodes[0].weight * node.impurity,
                step.alpha,
            );
            assert_close(step.cost + step.alpha * step.leaves as f64, cheapest, 1e-12);
            let pruned = fit(step.alpha);
            let own = pruned.pruning_path(0, Cost::Impurity)[0];
            assert!(own.leaves <= step.leaves);
            assert_close(own.cost + step.alpha * own.leaves as f64, cheapest, 1e-12);
            let root = &pruned.describe_tree(0)[0];
            assert_eq!((root.rows, root.weight), (nodes[0].rows, nodes[0].weight));
            assert_close(root.value[0], nodes[0].value[0], 1e-12);
        }
    }
}

#[test]
fn a_price_on_entropy_or_errors_gives_the_cheapest_multiway_subtree() {
    let (table, [_, (classes, class)]) = (mixed_table(2, 300), both_tasks());
    let entropy = |node: &NodeReport| node.weight * node.impurity * std::f64::consts::LN_2;
    let errors =
        |node: &NodeReport| node.weight - node.class_weights.iter().copied().fold(0.0, f64::max);
    for algorithm in [Algorithm::Id3, Algorithm::C45] {
        let builder = classes.clone().trees(1).algorithm(algorithm).ignore("many");
        let whole = builder.fit(&table, class.clone()).unwrap();
        let nodes = whole.describe_tree(0);
        let leaves = |forest: &Forest, cost: &dyn Fn(&NodeReport) -> f64, price: f64| -> f64 {
            let nodes = forest.describe_tree(0);
            nodes.iter().filter(|node| node.split.is_none()).map(|leaf| cost(leaf) + price).sum()
        };
        assert_close(whole.tree_cost(0, LogBase::E), leaves(&whole, &entropy, 0.0), 1e-12);
        for price in [0.1, 0.7, 1.3, 2.9, 11.0] {
            let pruned = builder
                .clone()
                .leaf_cost(price)
                .log_base(LogBase::E)
                .fit(&table, class.clone())
                .unwrap();
            assert_close(
                leaves(&pruned, &entropy, price),
                least_of(&nodes, 0, &entropy, price),
                1e-12,
            );
            let pruned =
                builder.clone().cp(price / errors(&nodes[0])).fit(&table, class.clone()).unwrap();
            assert_close(
                leaves(&pruned, &errors, price),
                least_of(&nodes, 0, &errors, price),
                1e-12,
            );
        }
    }
}

/// With a fold for each row, the folds do not depend on the shuffle, and can be refitted here.
#[test]
fn cross_validation_equals_refitting_without_each_row() {
    let (rows, x, z, noise) = (40, uniform(1, 40), uniform(2, 40), uniform(3, 40));
    let truth: Vec<f64> = (0..rows).map(|row| (4.0 * x[row]).floor() + noise[row]).collect();
    let without = |left_out: usize| {
        let weights: Vec<f64> = (0..rows).map(|row| f64::from(row != left_out)).collect();
        numbers(&[("x", &x), ("z", &z), ("w", &weights), ("y", &truth)])
    };
    let (table, builder) =
        (without(rows), single_tree(Task::Regression).min_leaf(2).weight("w").folds(100));
    let losses = |builder: &ForestBuilder| -> Vec<f64> {
        let predict =
            |row| builder.fit(&without(row), y()).unwrap().predict(&table).unwrap().row(row)[0];
        (0..rows).map(|row| (predict(row) - truth[row]).powi(2)).collect()
    };
    let mean = |values: &[f64]| values.iter().sum::<f64>() / rows as f64;
    let validated = builder.fit(&table, y()).unwrap().cross_validate(&table).unwrap();
    assert_close(validated.scores().error(), mean(&losses(&builder)).sqrt(), 1e-12);

    let [best, smallest] =
        [Prune::Cv, Prune::OneSe].map(|rule| builder.clone().prune(rule).fit(&table, y()).unwrap());
    let subtrees = &best.pruning().unwrap().subtrees;
    for pair in subtrees.windows(2) {
        let losses = losses(&builder.clone().cp((pair[0].alpha * pair[1].alpha).sqrt()));
        let squares: f64 = losses.iter().map(|loss| (loss - mean(&losses)).powi(2)).sum();
        assert_close(pair[0].cv_error.unwrap(), mean(&losses), 1e-9);
        assert_close(pair[0].cv_standard_error.unwrap(), squares.sqrt() / rows as f64, 1e-9);
    }
    let least =
        subtrees.iter().rev().min_by(|a, b| a.cv_error.partial_cmp(&b.cv_error).unwrap()).unwrap();
    let limit = least.cv_error.unwrap() + least.cv_standard_error.unwrap();
    let within = subtrees.iter().rfind(|own| own.cv_error.unwrap() <= limit).unwrap();
    assert_eq!(
        [best.trees()[0].leaf_count(), smallest.trees()[0].leaf_count()],
        [least.leaves, within.leaves]
    );
    assert!((4..=6).contains(&within.leaves), "the steps of x are found, and not the noise");
}

#[test]
fn reduced_error_pruning_leaves_the_fewest_held_out_errors() {
    let (training, held_out) = (mixed_table(1, 400), mixed_table(2, 4000));
    for algorithm in [Algorithm::Cart, Algorithm::Id3] {
        let builder = Forest::single_tree().algorithm(algorithm).ignore("y").ignore("many");
        let whole = builder.fit(&training, Target::column("class")).unwrap();
        let (mut nodes, (starts, paths)) =
            (whole.describe_tree(0), whole.paths(&held_out).unwrap());
        nodes.iter_mut().for_each(|node| node.impurity = 0.0);
        for (row, path) in starts.windows(2).enumerate() {
            for &number in &paths[path[0]..path[1]] {
                let guess = whole.schema().most_probable(&nodes[number].value).next().unwrap();
                nodes[number].impurity += f64::from(guess != Some(held_out.value(row, 4) as usize));
            }
        }
        let pruned = whole.prune_on(&held_out).unwrap();
        let errors = pruned.evaluate(&held_out).unwrap().scores().error() * 4000.0;
        let leaves = pruned.trees()[0].leaf_count() as f64;
        assert_close(
            errors + 1e-4 * leaves,
            least_of(&nodes, 0, &|node| node.impurity, 1e-4),
            1e-10,
        );

        let by_itself = builder
            .prune(Prune::ReducedError)
            .holdout(0.25)
            .fit(&training, Target::column("class"))
            .unwrap();
        assert_eq!(by_itself.describe_tree(0)[0].rows, 300);
        assert!(by_itself.trees()[0].leaf_count() < by_itself.unpruned().trees()[0].leaf_count());
    }
}

#[test]
fn folds_keep_groups_whole() {
    // Each pair of rows is the same, so a fold that parted pairs would be predicted perfectly.
    let twice =
        |values: Vec<f64>| values.into_iter().flat_map(|value| [value; 2]).collect::<Vec<_>>();
    let (x, coins) =
        (twice(uniform(1, 200)), twice(uniform(2, 200).iter().map(|own| own.round()).collect()));
    let table = numbers(&[("x", &x), ("pair", &x), ("y", &coins)]);
    let error = |builder: ForestBuilder| {
        builder.fit(&table, y()).unwrap().cross_validate(&table).unwrap().scores().error()
    };
    assert!(error(Forest::single_tree().ignore("pair")) < 0.15);
    assert!(error(Forest::single_tree().group("pair")) > 0.35);
}
