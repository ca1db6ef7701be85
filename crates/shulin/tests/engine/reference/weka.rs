use shulin::{Algorithm, ForestBuilder, LogBase, Prune, Rule, Verdict};

use super::*;

const FILES: [&str; 14] = [
    "Glass",
    "Glass_binned",
    "HouseVotes84",
    "HouseVotes84_complete",
    "Sonar",
    "cars_reliability",
    "cars_type",
    "contact_lenses",
    "iris",
    "iris_binned",
    "mammoexp",
    "veteran_celltype",
    "weather_nominal",
    "weather_numeric",
];

fn builder(case: &str) -> ForestBuilder {
    let c45 = Forest::single_tree().algorithm(Algorithm::C45);
    match case {
        "id3" => c45.algorithm(Algorithm::Id3),
        "j48_unpruned" => c45.prune(Prune::None),
        "j48_pruned_no_raising" => c45.raising(false),
        _ => c45,
    }
}

fn assert_same_tree(forest: &Forest, case: &Value, place: &str) {
    let (ours, theirs) = (forest.describe_tree(0), list(&case["nodes"]));
    for (node, expected) in ours.iter().zip(theirs) {
        let name =
            node.split.as_ref().map(|split| &*forest.schema().features()[split.feature].name);
        assert_eq!(name, expected["variable"].as_str(), "{place}: {expected}");
        if let Some(Rule::AtMost(threshold)) = node.split.as_ref().map(|split| &split.rule) {
            assert_eq!(*threshold, number(&expected["cut"]), "{place}: {expected}");
        }
        if expected["class_weights"].is_array() {
            assert_all_close(&node.class_weights, &expected["class_weights"], 1e-9);
        } else if expected["probability"].is_array() && node.weight > 0.0 {
            assert_all_close(&node.value, &expected["probability"], 1e-9);
        }
    }
    assert_eq!(ours.len(), theirs.len(), "{place}");
}

#[test]
fn trees_and_predictions_match() {
    let mut cases = 0;
    for name in FILES {
        let file = reference(&format!("weka_{name}"));
        let table = table_of(&file);
        for (kind, case) in
            file["cases"].as_object().unwrap().iter().filter(|(_, case)| case["refused"].is_null())
        {
            let forest = builder(kind).fit(&table, target_of(&file)).unwrap();
            assert_same_tree(&forest, case, &format!("{name} {kind}"));
            let predictions = forest.predict(&table).unwrap();
            for row in 0..table.rows() {
                assert_eq!(
                    predictions.class(row),
                    case["row_prediction"][row].as_str(),
                    "{name} {kind}: row {row}"
                );
                if case["row_probability"].is_array() {
                    assert_all_close(predictions.row(row), &case["row_probability"][row], 1e-9);
                }
            }
            cases += 1;
        }
    }
    assert_eq!(cases, 47);
}

#[test]
fn gains_and_gain_ratios_match() {
    for name in FILES {
        let file = reference(&format!("weka_{name}"));
        let (table, case) = (table_of(&file), &file["cases"]["j48_unpruned"]);
        let forest = builder("j48_unpruned").fit(&table, target_of(&file)).unwrap();
        let steps = forest.steps(0, &table, LogBase::Two, None).unwrap();
        let assert_same = |candidate: &shulin::Candidate, expected: &Value| {
            let own = candidate.information.unwrap();
            assert_close(own.gain, number(&expected["gain"]), 1e-9);
            assert_close(own.gain_ratio, number(&expected["gain_ratio"]), 1e-9);
        };
        for (candidate, expected) in steps.nodes[0].candidates.iter().zip(list(&case["root"])) {
            let is_usable = !matches!(
                candidate.verdict,
                Verdict::TooSmall | Verdict::NoGain | Verdict::Constant
            );
            assert_eq!(is_usable, expected["usable"], "{name}: {expected}");
            if is_usable {
                assert_same(candidate, expected);
            }
        }
        // The steps are those of the tree before it was collapsed.
        let (grown, theirs) = (steps.grown.describe_tree(0), list(&case["nodes"]));
        let mut pending = vec![(0, 0)];
        while let Some((own, other)) = pending.pop() {
            if let Some(children) = theirs[other]["children"].as_array() {
                assert_same(steps.nodes[own].winner().unwrap(), &theirs[other]);
                let children = children.iter().map(|child| number(child) as usize);
                pending.extend(grown[own].children.iter().copied().zip(children));
            }
        }
    }
}
