use shulin::{Algorithm, ForestBuilder, LogBase, NodeReport, Reading, Scope, Scores, Steps};

use super::*;

const TREES: [&str; 13] = [
    "GBSG2",
    "Glass",
    "HouseVotes84",
    "airquality_complete",
    "airquality_missing",
    "airquality_temp",
    "cars_price",
    "cars_reliability",
    "cars_type",
    "diabetes",
    "iris",
    "mammoexp",
    "veteran",
];
const FIXED: [&str; 5] =
    ["GBSG2", "airquality_complete", "airquality_missing_bootstrap", "iris", "mammoexp"];

fn forest() -> ForestBuilder {
    Forest::builder().algorithm(Algorithm::Conditional)
}

/// Walks both trees from the root. Returns our number for each of their nodes, but for those below
/// a tie that we settled the other way.
fn match_nodes(steps: &Steps, table: &Table, theirs: &[Value]) -> Vec<Option<usize>> {
    let (nodes, mut matches) = (steps.grown.describe_tree(0), vec![None; theirs.len()]);
    let mut pending = vec![(0, 0)];
    while let Some((own, other)) = pending.pop() {
        let (node, expected) = (&nodes[own], &theirs[other]);
        let ties = expected["tie"].as_array().map_or(&[][..], Vec::as_slice);
        matches[other] = Some(own);
        assert_eq!(node.weight, number(&expected["n"]), "{expected}");
        assert_eq!(node.split.is_some(), expected["variable"].is_string(), "{expected}");
        let (Some(split), Some(winner)) = (&node.split, steps.nodes[own].winner()) else {
            continue;
        };
        assert_close(winner.test.unwrap().statistic, number(&expected["statistic"]), 1e-7);
        if let Some(criterion) = expected["criterion"].as_f64() {
            assert_close(1.0 - winner.corrected_test.unwrap().p_value(), criterion, 1e-7);
        }
        if let Some(statistic) = expected["cut_statistic"].as_f64() {
            assert_close(winner.decrease.sqrt(), statistic, 1e-7);
        }
        if ties.contains(&"variable".into()) && expected["variable"] != *table.name(split.feature) {
            continue;
        }
        assert_eq!(expected["variable"], *table.name(split.feature));
        let mut children = ["left", "right"].map(|side| number(&expected[side]) as usize - 1);
        if let Some(levels) = table.kind(split.feature).levels() {
            let theirs = texts(&expected["left_levels"]);
            let agrees = |level: usize| {
                (split.child_for(level as f64) == 0) == theirs.contains(&levels[level])
            };
            if ties.contains(&"side".into()) && !(0..levels.len()).any(agrees) {
                children.reverse();
            } else if !(0..levels.len()).all(agrees) {
                assert!(ties.contains(&"cut".into()), "{expected}: {split:?}");
                continue;
            }
        } else {
            assert_eq!(split.rule, shulin::Rule::AtMost(number(&expected["cut"])));
        }
        pending.extend(node.children.iter().copied().zip(children));
    }
    matches
}

/// Returns the rows that reached a leaf that both trees have, with that leaf.
fn assert_same_leaves(
    tree: &Forest,
    table: &Table,
    matches: &[Option<usize>],
    theirs: &Value,
) -> Vec<(usize, usize)> {
    let ours = tree.apply(table).unwrap();
    let expected = floats(theirs)
        .into_iter()
        .enumerate()
        .filter_map(|(row, id)| Some((row, matches[id as usize - 1]?)));
    expected.inspect(|&(row, leaf)| assert_eq!(ours[row] as usize, leaf)).collect()
}

fn assert_same_curve(found: &shulin::Curve, expected: &Value) {
    assert_eq!(
        found.steps.iter().map(|step| step.time).collect::<Vec<_>>(),
        floats(&expected["time"])
    );
    assert_all_close(
        &found.steps.iter().map(|step| step.survival).collect::<Vec<_>>(),
        &expected["survival"],
        1e-9,
    );
}

fn assert_same_prediction(tree: &Forest, node: &NodeReport, case: &Value, row: usize) {
    let (expected, leaf) = (&case["row_prediction"][row], &case["row_leaf"][row]);
    if let Some(curve) = tree.node_curve(0, node.leaves.clone()) {
        let theirs = list(&case["leaf_curves"]).iter().find(|curve| curve["id"] == *leaf).unwrap();
        assert_same_curve(&curve, theirs);
        assert!(theirs["median_on_knife_edge"] == true || curve.median() == expected.as_f64());
    } else if let Some(mean) = expected.as_f64() {
        assert_close(node.value[0], mean, 1e-9);
    } else {
        assert_all_close(
            &node.value,
            &case["nodes"][number(leaf) as usize - 1]["prediction"],
            1e-9,
        );
    }
}

#[test]
fn single_trees_match() {
    for name in TREES {
        let file = reference(&format!("ctree_{name}"));
        let table = table_of(&file);
        for (kind, case) in file["cases"].as_object().unwrap() {
            let builder = Forest::single_tree().algorithm(Algorithm::Conditional);
            let builder =
                if kind == "unbiased" { builder.alpha(1.0).correction(false) } else { builder };
            let tree = builder.fit(&table, target_of(&file)).unwrap();
            let steps = tree.steps(0, &table, LogBase::Two, None).unwrap();
            for (candidate, expected) in steps.nodes[0].candidates.iter().zip(list(&case["root"])) {
                let test = candidate.test.unwrap();
                assert_eq!(expected["df"], test.df);
                assert_close(test.statistic, number(&expected["statistic"]), 1e-7);
                assert_close(test.log_p, number(&expected["p_value"]).ln(), 1e-7);
            }
            let (matches, nodes) =
                (match_nodes(&steps, &table, list(&case["nodes"])), tree.describe_tree(0));
            let rows = assert_same_leaves(&tree, &table, &matches, &case["row_leaf"]);
            assert!(
                rows.len() == table.rows() || ["HouseVotes84", "cars_type"].contains(&name),
                "{name}"
            );
            rows.into_iter()
                .for_each(|(row, leaf)| assert_same_prediction(&tree, &nodes[leaf], case, row));
            assert_eq!(nodes[0].test, steps.nodes[0].winner().and_then(|own| own.corrected_test));
        }
    }
}

#[test]
fn forests_on_given_samples_match() {
    for name in FIXED {
        let file = reference(&format!("cforest_fixed_{name}"));
        let (table, forest) = fixed_forest(&file);
        for (tree, theirs) in list(&file["trees"]).iter().enumerate() {
            let matches = match_nodes(
                &forest.steps(tree, &table, LogBase::Two, None).unwrap(),
                &table,
                list(theirs),
            );
            let rows = assert_same_leaves(
                &forest.select(tree..tree + 1),
                &table,
                &matches,
                &file["row_leaf"][tree],
            );
            assert_eq!(rows.len(), table.rows());
        }
        for (scope, expected) in
            [(Scope::AllTrees, &file["all_trees"]), (Scope::OutOfBag, &file["oob"])]
        {
            let theirs = floats(&expected["row_1_weights"]);
            let mut ours = vec![0.0; table.rows()];
            forest
                .neighbour_weights(&table, scope)
                .unwrap()
                .row(0)
                .for_each(|(row, own)| ours[row] = own * theirs.iter().sum::<f64>());
            assert_all_close(&ours, &expected["row_1_weights"], 1e-9);
            if name == "GBSG2" {
                assert_same_curves(&forest, &table, scope, expected);
                continue;
            }
            let predictions = match scope {
                Scope::AllTrees => forest.predict(&table).unwrap(),
                Scope::OutOfBag => forest.out_of_bag(&table).unwrap().predictions,
            };
            for row in 0..table.rows() {
                match expected["prediction"][row].as_f64() {
                    Some(mean) => assert_close(predictions.row(row)[0], mean, 1e-9),
                    None => {
                        assert_all_close(predictions.row(row), &expected["probability"][row], 1e-9)
                    }
                }
            }
        }
    }
}

pub fn fixed_forest(file: &Value) -> (Table<'static>, Forest) {
    let counts = list(&file["in_bag"])
        .iter()
        .map(|own| floats(own).into_iter().map(|count| count as u32).collect());
    let table = table_of(file);
    let forest = forest()
        .in_bag(counts.collect())
        .mtry(shulin::Mtry::All)
        .fit(&table, target_of(file))
        .unwrap();
    (table, forest)
}

fn assert_same_curves(forest: &Forest, table: &Table, scope: Scope, expected: &Value) {
    let curves = forest.curves(table, scope, &[0, 1]).unwrap().0;
    curves
        .iter()
        .zip(list(&expected["curves_rows_1_2"]))
        .for_each(|(own, theirs)| assert_same_curve(own.as_ref().unwrap(), theirs));
    let found = forest
        .predict_survival(table, scope, &floats(&expected["times"]), Reading::Survival)
        .unwrap();
    for (row, readings) in found.readings.chunks(found.times.len()).enumerate() {
        assert_all_close(readings, &expected["survival_at_times"][row], 1e-9);
        let is_on_edge = list(&expected["median_on_knife_edge_rows"]).contains(&(row + 1).into());
        assert!(
            is_on_edge
                || found.medians[row] == expected["median"][row].as_f64().unwrap_or(f64::INFINITY)
        );
    }
}

/// Holds the mean over our seeds against party's over its 30, within four standard errors.
pub fn assert_alike(name: &str, ours: &[Vec<f64>], theirs: &Value) {
    fn flat(value: &Value) -> Vec<f64> {
        value
            .as_array()
            .map_or_else(|| vec![number(value)], |all| all.iter().flat_map(flat).collect())
    }
    let (means, seeds) = (flat(&theirs["mean"]), theirs["repeats"].as_f64().unwrap_or(30.0));
    assert_eq!(means.len(), ours[0].len());
    for (at, (mean, sd)) in means.into_iter().zip(flat(&theirs["sd"])).enumerate() {
        let own = ours.iter().map(|seed| seed[at]).sum::<f64>() / ours.len() as f64;
        let allowed = 4.0 * sd * (1.0 / ours.len() as f64 + 1.0 / seeds).sqrt();
        assert!(
            (own - mean).abs() <= allowed + 1e-12,
            "{name}[{at}]: {own} is not {mean} ± {allowed}"
        );
    }
}

pub fn assert_measures_alike(
    file: &Value,
    seeds: u64,
    measure: impl Fn(u64) -> Vec<(&'static str, Vec<f64>)>,
) {
    let runs: Vec<_> = (0..seeds).map(measure).collect();
    for (at, (name, _)) in runs[0].iter().enumerate() {
        assert_alike(
            name,
            &runs.iter().map(|run| run[at].1.clone()).collect::<Vec<_>>(),
            &file["measures"][name],
        );
    }
}

fn sizes(forest: &Forest) -> [(&'static str, Vec<f64>); 2] {
    let leaves = forest.trees().iter().map(|tree| tree.leaf_count() as f64).sum::<f64>() / 50.0;
    [("mean_leaves", vec![leaves]), ("in_bag_rows", vec![forest.describe_tree(0)[0].weight])]
}

#[test]
fn random_forests_of_ordered_classes_are_alike() {
    let like = reference("ctree_mammoexp");
    let table = table_of(&like);
    assert_measures_alike(&reference("cforest_seeds_mammoexp"), 30, |seed| {
        let forest = forest().trees(50).seed(seed).fit(&table, target_of(&like)).unwrap();
        let Scores::Classes(scores) = forest.out_of_bag(&table).unwrap().scores().clone() else {
            panic!("classes")
        };
        [
            [("oob_accuracy", vec![scores.accuracy]), ("confusion", scores.confusion.concat())],
            sizes(&forest),
        ]
        .concat()
    });
}

#[test]
fn random_survival_forests_are_alike() {
    let (like, file) = (reference("ctree_GBSG2"), reference("cforest_seeds_GBSG2"));
    let (table, times, scores) =
        (table_of(&like), floats(&file["times"]), floats(&like["logrank_scores"]));
    let rows = observations(&column(&table, &"time".into()), &column(&table, &"cens".into()));
    assert_measures_alike(&file, 30, |seed| {
        let forest = forest().trees(50).seed(seed).fit(&table, target_of(&like)).unwrap();
        let read = |scope, times: &[f64]| {
            forest.predict_survival(&table, scope, times, Reading::Survival).unwrap().readings
        };
        let weights = forest.neighbour_weights(&table, Scope::OutOfBag).unwrap();
        let mean_scores = (0..table.rows())
            .map(|row| weights.row(row).map(|(other, own)| own * scores[other]).sum());
        let c_of = |lives: Vec<f64>| {
            vec![1.0 - shulin::concordance(rows.iter().copied().zip(lives)).unwrap()]
        };
        let measures = [
            ("oob_concordance", c_of(read(Scope::OutOfBag, &[1825.0]))),
            ("oob_concordance_logrank", c_of(mean_scores.collect())),
            ("survival_rows_1_2_as_written", read(Scope::AllTrees, &times)[..8].to_vec()),
            ("survival_rows_1_2_true_oob", read(Scope::OutOfBag, &times)[..8].to_vec()),
        ];
        measures.into_iter().chain(sizes(&forest)).collect()
    });
}
