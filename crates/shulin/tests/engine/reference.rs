//! Agreement with what scikit-learn computed; see `reference/README.md`.

use serde_json::Value;
use shulin::{Column, Criterion, Forest, NameIndex, Rule, Table, Target, roc_auc};

use crate::common::*;

fn reference(name: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(repository().join(format!("reference/{name}.json"))).unwrap(),
    )
    .unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn floats(value: &Value) -> Vec<f64> {
    list(value).iter().map(|value| value.as_f64().unwrap()).collect()
}

fn column(table: &Table, name: &Value) -> Vec<f64> {
    let column = NameIndex::new(table.names()).require(name.as_str().unwrap()).unwrap();
    (0..table.rows()).map(|row| table.value(row, column)).collect()
}

#[test]
fn auc_matches() {
    for case in list(&reference("roc_auc")["cases"]) {
        let (scores, positives): (Vec<f64>, Vec<bool>) = match case["dataset"].as_str().map(data) {
            None => (
                floats(&case["score"]),
                floats(&case["label"]).iter().map(|&label| label == 1.0).collect(),
            ),
            Some(table) => {
                let response = NameIndex::new(table.names())
                    .require(case["response"].as_str().unwrap())
                    .unwrap();
                let is_positive = |class: &f64| {
                    case["positive"] == table.kind(response).levels().unwrap()[*class as usize]
                };
                (
                    column(&table, &case["score_column"]),
                    column(&table, &case["response"]).iter().map(is_positive).collect(),
                )
            }
        };
        let auc = roc_auc(
            scores.iter().zip(&positives).map(|(&score, &positive)| (score, positive, 1.0)),
        )
        .unwrap();
        assert_close(auc, case["auc"].as_f64().unwrap(), 1e-12);
        assert_close(2.0 * auc - 1.0, case["gini_coefficient"].as_f64().unwrap(), 1e-12);
    }
}

/// The predictors and the response, in the rows where none is missing.
fn complete_rows(file: &Value) -> Table<'static> {
    let table = data(file["dataset"].as_str().unwrap());
    let names = || list(&file["predictors"]).iter().chain(list(&file["response"]));
    let columns: Vec<Vec<f64>> = names().map(|name| column(&table, name)).collect();
    let complete = |values: &Vec<f64>| -> Vec<f64> {
        (0..table.rows())
            .filter(|&row| columns.iter().all(|values| !values[row].is_nan()))
            .map(|row| values[row])
            .collect()
    };
    Table::new(
        names()
            .zip(&columns)
            .map(|(name, values)| Column::numeric(name.as_str().unwrap(), complete(values)))
            .collect(),
    )
    .unwrap()
}

/// Compares the two trees from the root down, as far as they divide the rows alike. They may part
/// only at a node with several best splits, and must then have equal gains. Returns how many
/// nodes were compared, and whether they parted.
fn compare(forest: &Forest, table: &Table, case: &Value) -> (usize, bool) {
    let (ours, theirs) = (forest.describe_tree(0), list(&case["nodes"]));
    let (mut pending, mut compared, mut parted) =
        (vec![(0, 0, (0..table.rows()).collect::<Vec<_>>())], 0, false);
    while let Some((own, other, rows)) = pending.pop() {
        let (node, expected) = (&ours[own], &theirs[other]);
        compared += 1;
        assert_eq!(expected["n"], node.rows);
        assert_close(node.impurity, expected["impurity"].as_f64().unwrap(), 1e-9);
        let Some(split) = &node.split else {
            node.value
                .iter()
                .zip(if expected["prediction"].is_array() {
                    floats(&expected["prediction"])
                } else {
                    vec![expected["prediction"].as_f64().unwrap()]
                })
                .for_each(|(&found, expected)| assert_close(found, expected, 1e-9));
            continue;
        };
        let Rule::AtMost(threshold) = split.rule else { panic!("a numeric split") };
        let (their_values, their_cut) =
            (column(table, &expected["variable"]), expected["cut"].as_f64().unwrap());
        let children = ["left", "right"].map(|side| expected[side].as_u64().unwrap() as usize);
        if case["tied_nodes"] == 0 {
            assert_eq!(expected["variable"], *table.name(split.feature));
            assert_close(threshold, their_cut, 1e-6);
        }
        let (left, right): (Vec<usize>, Vec<usize>) =
            rows.iter().partition(|&&row| table.value(row, split.feature) <= threshold);
        let their_left: Vec<usize> =
            rows.into_iter().filter(|&row| their_values[row] <= their_cut).collect();
        if their_left == left || their_left == right {
            let first = usize::from(their_left == right);
            pending.extend([
                (node.children[0], children[first], left),
                (node.children[1], children[1 - first], right),
            ]);
            continue;
        }
        assert_eq!(expected["tie"], true, "{}: node {other}", case["call"]);
        let their_cost = children.map(|child| {
            theirs[child]["n"].as_f64().unwrap() * theirs[child]["impurity"].as_f64().unwrap()
        });
        assert_close(
            node.children.iter().map(|&child| ours[child].weight * ours[child].impurity).sum(),
            their_cost.iter().sum(),
            1e-9,
        );
        parted = true;
    }
    (compared, parted)
}

/// The end of the path, with steps of equal α merged, on which all of scikit-learn's seeds agreed.
fn assert_path_matches(forest: &Forest, expected: &Value) {
    let path = forest.pruning_path(0);
    let merged = path
        .chunk_by(|a, b| b.alpha - a.alpha <= 1e-12 * b.alpha.max(1.0))
        .map(|tied| tied[tied.len() - 1]);
    let (alphas, impurities) = (floats(&expected["alpha"]), floats(&expected["impurity"]));
    assert!(merged.clone().count() >= alphas.len());
    for (step, (alpha, impurity)) in merged.rev().zip(alphas.into_iter().zip(impurities).rev()) {
        assert_close(step.alpha, alpha, 1e-9);
        assert_close(step.impurity, impurity, 1e-9);
    }
}

#[test]
fn cart_trees_match() {
    let mut nodes = 0;
    for name in ["Glass", "Sonar", "airquality", "diabetes", "iris"] {
        let file = reference(&format!("cart_sklearn_{name}"));
        let table = complete_rows(&file);
        for case in list(&file["cases"]) {
            let parameter =
                |name: &str, default| case["parameters"][name].as_u64().unwrap_or(default) as usize;
            let criterion: Criterion =
                case["parameters"]["criterion"].as_str().unwrap().parse().unwrap();
            let builder = single_tree(criterion.task())
                .criterion(criterion)
                .max_depth(parameter("max_depth", 1000))
                .min_leaf(parameter("min_samples_leaf", 1));
            let forest =
                builder.fit(&table, Target::column(file["response"][0].as_str().unwrap())).unwrap();
            let (compared, parted) = compare(&forest, &table, case);
            // The full airquality tree has three more ties that no seed of scikit-learn's found.
            let may_part = case["same_partition_for_all_seeds"] == false
                || (name == "airquality" && list(&case["nodes"]).len() == 205);
            assert!(
                may_part || (!parted && compared == list(&case["nodes"]).len()),
                "{name}: {}",
                case["call"]
            );
            nodes += compared;
            assert_path_matches(&forest, &case["stable_path"]);
        }
    }
    assert!(nodes > 1500, "{nodes}");
}
