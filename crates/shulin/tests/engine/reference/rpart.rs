use shulin::{Cost, Subtree};

use super::*;

const FILES: [&str; 8] = [
    "Glass",
    "HouseVotes84",
    "airquality",
    "cars_price",
    "cars_type",
    "diabetes",
    "iris",
    "mammoexp",
];

/// rpart puts the child with the lower mean first, so nodes are matched by their rows.
fn assert_same_tree(forest: &Forest, table: &Table, case: &Value) {
    let (ours, theirs) = (forest.describe_tree(0), list(&case["nodes"]));
    assert_eq!(ours.len(), theirs.len(), "{}", case["call"]);
    let their_leaves = floats(&case["row_leaf"]);
    let mut pending = vec![(0, 1_u64, (0..table.rows()).collect::<Vec<_>>())];
    while let Some((own, id, rows)) = pending.pop() {
        let (node, expected) = (&ours[own], theirs.iter().find(|node| node["id"] == id).unwrap());
        assert_eq!(expected["n"], rows.len());
        assert_eq!(node.rows, rows.len());
        let largest = node.class_weights.iter().copied().reduce(f64::max);
        let risk = largest.map_or(node.weight * node.impurity, |largest| node.weight - largest);
        assert_close(risk, number(&expected["risk"]), 1e-9);
        let Some(split) = &node.split else {
            assert!(rows.iter().all(|&row| their_leaves[row] == id as f64));
            continue;
        };
        assert_eq!(expected["variable"], *table.name(split.feature), "{}", case["call"]);
        if let (shulin::Rule::AtMost(threshold), Some(cut)) =
            (&split.rule, expected["cut"].as_f64())
        {
            assert_close(*threshold, cut, 1e-9);
        }
        for (branch, &child) in node.children.iter().enumerate() {
            let goes_here =
                |row: &usize| split.child_for(table.value(*row, split.feature)) == branch;
            let rows: Vec<usize> = rows.iter().copied().filter(goes_here).collect();
            let leaf = their_leaves[rows[0]] as u64;
            pending.push((child, leaf >> (leaf.ilog2() - id.ilog2() - 1), rows));
        }
    }
}

#[test]
fn trees_and_cp_tables_match() {
    for name in FILES {
        let file = reference(&format!("cart_rpart_{name}"));
        let table = table_of(&file);
        for (kind, case) in file["cases"].as_object().unwrap() {
            let cp: f64 = kind.strip_prefix("cp_").unwrap().parse().unwrap();
            let builder = Forest::single_tree().min_split(20).min_leaf(7).cp(cp);
            let forest = builder.fit(&table, target_of(&file)).unwrap();
            assert_same_tree(&forest, &table, case);

            let is_exact = case["cptable_is_exact_weakest_link"] == true;
            let expected = &case[if is_exact { "cptable" } else { "exact_weakest_link" }];
            let subtrees = Subtree::along(&forest.pruning_path(0, Cost::Errors));
            let column = |value: &dyn Fn(&Subtree) -> f64| {
                subtrees.iter().rev().map(value).collect::<Vec<_>>()
            };
            assert_all_close(&column(&|tree| tree.alpha.max(cp)), &expected["cp"], 1e-9);
            assert_all_close(&column(&|tree| tree.leaves as f64 - 1.0), &expected["nsplit"], 0.0);
            assert_all_close(&column(&|tree| tree.cost), &expected["rel_error"], 1e-9);
        }
    }
}
