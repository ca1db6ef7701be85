use shulin::{Algorithm, LogBase};

use super::*;

/// Grows ID3 on rows with these counts, and holds its root's arithmetic against the example's.
fn check(example: &Value) {
    let (mut branches, mut classes) = (Vec::new(), Vec::new());
    for (branch, counts) in list(&example["children"]).iter().enumerate() {
        for (class, count) in floats(counts).into_iter().enumerate() {
            branches.extend(vec![branch.to_string(); count as usize]);
            classes.extend(vec![class.to_string(); count as usize]);
        }
    }
    let table =
        Table::new(vec![Column::nominal("x", branches), Column::nominal("y", classes)]).unwrap();
    let tree = Forest::single_tree().algorithm(Algorithm::Id3).fit(&table, y()).unwrap();
    for base in [LogBase::E, LogBase::Two] {
        let (root, expected) =
            (&tree.steps(0, &table, base, None).unwrap().nodes[0], &example[base.unit()]);
        let (winner, split) = (root.winner().unwrap(), root.winner().unwrap().information.unwrap());
        let pairs = [
            (root.group.entropy.unwrap(), &expected["entropy_before"]),
            (split.entropy_after, &expected["entropy_after"]),
            (split.gain, &expected["gain"]),
            (winner.decrease, &expected["gain"]),
            (split.split_information, &expected["split_information"]),
            (tree.tree_cost(0, base), &expected["leaf_cost"]),
            (split.gain_ratio, &example["gain_ratio"]),
            (root.group.gini.unwrap(), &example["gini_before"]),
            (split.gini_after, &example["gini_after"]),
        ];
        pairs.into_iter().for_each(|(found, expected)| assert_close(found, number(expected), 1e-9));
        let entropies: Vec<f64> =
            winner.children.iter().map(|child| child.entropy.unwrap()).collect();
        assert_all_close(&entropies, &expected["child_entropy"], 1e-9);
    }
}

#[test]
fn entropies_gains_and_costs_match() {
    let file = reference("worked_example");
    let examples =
        ["splits", "weather_nominal_root"].map(|part| file[part].as_object().unwrap().values());
    assert_eq!(examples.into_iter().flatten().map(check).count(), 8);
}
