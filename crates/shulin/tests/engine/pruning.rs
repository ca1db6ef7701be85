//! Cost-complexity pruning, against its definition.

use shulin::{Criterion, Direction, NodeReport};

use crate::common::*;

/// The least cost of any subtree under a node, by trying both choices at every node.
fn least_cost(nodes: &[NodeReport], number: usize, alpha: f64) -> f64 {
    let node = &nodes[number];
    let as_leaf = node.weight / nodes[0].weight * node.impurity + alpha;
    let as_split =
        node.children.iter().map(|&child| least_cost(nodes, child, alpha)).reduce(|a, b| a + b);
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
        let (nodes, path) = (whole.describe_tree(0), whole.pruning_path(0));
        assert!(
            path.len() > 5 && path.is_sorted_by(|a, b| a.alpha <= b.alpha && a.leaves > b.leaves)
        );
        assert_eq!((path[path.len() - 1].leaves, path[path.len() - 1].node), (1, Some(0)));
        for step in path.iter().filter(|step| step.alpha > 0.0) {
            let cheapest = least_cost(&nodes, 0, step.alpha);
            assert_close(step.impurity + step.alpha * step.leaves as f64, cheapest, 1e-12);
            let pruned = fit(step.alpha);
            let own = pruned.pruning_path(0)[0];
            assert!(own.leaves <= step.leaves);
            assert_close(own.impurity + step.alpha * own.leaves as f64, cheapest, 1e-12);
            let root = &pruned.describe_tree(0)[0];
            assert_eq!((root.rows, root.weight), (nodes[0].rows, nodes[0].weight));
            assert_close(root.value[0], nodes[0].value[0], 1e-12);
        }
    }
}
