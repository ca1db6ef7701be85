//! The steps of a tree describe the tree that was grown.

use shulin::{Algorithm, Criterion, Forest, LogBase, Stop, Target, Verdict};

use crate::common::*;

#[test]
fn the_winner_is_the_best_candidate_and_the_split_of_the_tree() {
    let table = mixed_table(3, 200);
    let [(numbers, number), (classes, class)] = both_tasks();
    let cases = [
        (numbers.clone().min_gain(0.01), &number),
        (numbers.criterion(Criterion::AbsoluteError), &number),
        (classes.clone().max_leaves(9), &class),
        (classes.clone().algorithm(Algorithm::Extra).max_depth(4), &class),
        (classes.clone().algorithm(Algorithm::Id3).min_leaf(3), &class),
        (classes.algorithm(Algorithm::C45).ignore("many"), &class),
    ];
    let mut stops = Vec::new();
    for (builder, target) in cases {
        let forest = builder.trees(3).fit(&table, target.clone()).unwrap();
        let steps = forest.steps(2, &table, LogBase::Two, None).unwrap();
        let (nodes, is_c45) =
            (steps.grown.describe_tree(0), forest.plan().algorithm == Algorithm::C45);
        assert!(is_c45 || same_trees(&steps.grown, &forest.select(2..3)));
        assert_eq!(steps.nodes.len(), nodes.len());
        for (step, node) in steps.nodes.iter().zip(&nodes) {
            assert_close(step.group.weight, node.weight, 1e-12);
            assert_eq!(step.winner().and_then(|winner| winner.split.as_ref()), node.split.as_ref());
            assert_eq!(step.stop.is_some(), node.split.is_none());
            stops.extend(step.stop);
            let Some(winner) = step.winner() else { continue };
            let score = |own: &shulin::Candidate| {
                if is_c45 { own.information.unwrap().gain_ratio } else { own.decrease }
            };
            let rivals = step
                .candidates
                .iter()
                .filter(|own| matches!(own.verdict, Verdict::Lost | Verdict::Tied));
            assert!(rivals.map(score).all(|rival| rival <= score(winner) + 1e-6));
            let after: f64 = node
                .children
                .iter()
                .map(|&child| nodes[child].weight * nodes[child].impurity)
                .sum();
            assert!(
                winner.shared > 0.0
                    || (node.impurity - after / node.weight - winner.decrease).abs() < 1e-9
            );
        }
    }
    let expected = [
        Stop::Pure,
        Stop::Empty,
        Stop::TooFewRows,
        Stop::MaxDepth,
        Stop::NoSplit,
        Stop::NoGain,
        Stop::MinGain,
        Stop::MaxLeaves,
    ];
    assert_eq!(expected.into_iter().find(|stop| !stops.contains(stop)), None);
}

#[test]
fn steps_stop_at_a_depth_and_need_the_training_table() {
    let forest = Forest::single_tree().fit(&data("iris"), Target::column("Species")).unwrap();
    let steps = forest.steps(0, &data("iris"), LogBase::Two, Some(1)).unwrap();
    assert_eq!(steps.nodes.iter().map(|step| step.node).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(steps.nodes[0].candidates[3].verdict, Verdict::Tied);
    let (one, other) = (mixed_table(1, 50), mixed_table(2, 50));
    let error = Forest::single_tree()
        .fit(&one, y())
        .unwrap()
        .steps(0, &other, LogBase::Two, None)
        .unwrap_err();
    assert!(error.problem.contains("needs the training table"));
}
