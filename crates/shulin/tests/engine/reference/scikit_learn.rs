use shulin::{Cost, Criterion, Leaf, Part, Rule, Split, TreeBuilder, roc_auc};

use super::*;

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

/// A path or its end, with steps of equal α merged.
fn assert_path_matches(forest: &Forest, alphas: &Value, impurities: &Value) {
    let path = forest.pruning_path(0, Cost::Impurity);
    let merged = path
        .chunk_by(|a, b| b.alpha - a.alpha <= 1e-11 * b.alpha.max(1.0))
        .map(|tied| tied[tied.len() - 1]);
    let theirs: Vec<_> = floats(alphas).into_iter().zip(floats(impurities)).collect();
    let theirs =
        theirs.chunk_by(|a, b| b.0 - a.0 <= 1e-11 * b.0.max(1.0)).map(|tied| tied[tied.len() - 1]);
    assert!(merged.clone().count() >= theirs.clone().count());
    for (step, (alpha, impurity)) in merged.rev().zip(theirs.rev()) {
        assert_close(step.alpha, alpha, 1e-9);
        assert_close(step.cost, impurity, 1e-9);
    }
}

#[test]
fn cart_trees_match() {
    let mut nodes = 0;
    for name in ["Glass", "Sonar", "airquality", "diabetes", "iris"] {
        let file = reference(&format!("cart_sklearn_{name}"));
        let table = table_of(&file);
        for case in list(&file["cases"]) {
            let parameter =
                |name: &str, default| case["parameters"][name].as_u64().unwrap_or(default) as usize;
            let criterion: Criterion =
                case["parameters"]["criterion"].as_str().unwrap().parse().unwrap();
            let builder = Forest::single_tree()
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
            assert_path_matches(
                &forest,
                &case["stable_path"]["alpha"],
                &case["stable_path"]["impurity"],
            );
        }
    }
    assert!(nodes > 1500, "{nodes}");
}

/// Their very tree, ties and all, is rebuilt from its leaves and must give their whole path.
#[test]
fn pruning_paths_of_their_trees_match() {
    for name in ["Glass", "Sonar", "airquality", "diabetes", "iris"] {
        let file = reference(&format!("cart_sklearn_{name}"));
        for case in list(&file["cases"]) {
            let criterion: Criterion =
                case["parameters"]["criterion"].as_str().unwrap().parse().unwrap();
            let like = Forest::single_tree()
                .criterion(criterion)
                .keep_responses(false)
                .fit(&table_of(&file), target_of(&file))
                .unwrap();
            let (nodes, mut builder) = (list(&case["nodes"]), TreeBuilder::new(like.schema()));
            for node in nodes {
                let (weight, prediction) = (number(&node["n"]), &node["prediction"]);
                if !node["variable"].is_null() {
                    builder
                        .push(&Part::Split(Split {
                            feature: 0,
                            rule: Rule::AtMost(0.0),
                            missing: 0,
                        }))
                        .unwrap();
                    continue;
                }
                let (classes, values, spread) = if prediction.is_array() {
                    let counts =
                        floats(prediction).into_iter().map(|share| (share * weight).round());
                    let (classes, values) =
                        (0..).zip(counts).filter(|(_, count)| *count > 0.0).unzip();
                    (classes, values, 0.0)
                } else {
                    (
                        Vec::new(),
                        vec![number(prediction)],
                        number(&node["impurity"]).max(0.0).sqrt(),
                    )
                };
                let leaf = Leaf {
                    rows: weight as u32,
                    weight,
                    classes: &classes,
                    values: &values,
                    spread,
                };
                builder.push(&Part::Leaf(leaf)).unwrap();
            }
            let (options, origin) = (like.options().clone(), like.origin().clone());
            let trees = vec![builder.finish(&[]).unwrap()];
            let theirs = Forest::from_parts(like.schema().clone(), options, origin, trees).unwrap();
            assert_path_matches(
                &theirs,
                &case["pruning_path"]["ccp_alphas"],
                &case["pruning_path"]["impurities"],
            );
        }
    }
}
