//! One tree as the parallel arrays of scikit-learn's `tree_`.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use shulin::{Forest, NodeReport, Rule};

use crate::errors::from_engine;

const LEAF: i64 = -1;
const UNDEFINED: i64 = -2;

pub fn node_arrays<'py>(
    py: Python<'py>,
    forest: &Forest,
    tree: usize,
) -> PyResult<Bound<'py, PyDict>> {
    forest.trees()[tree].claim_description(2).map_err(from_engine)?;
    let nodes = forest.describe_tree(tree);
    let integers =
        |value: &dyn Fn(&NodeReport) -> i64| PyArray1::from_iter(py, nodes.iter().map(value));
    let floats =
        |value: &dyn Fn(&NodeReport) -> f64| PyArray1::from_iter(py, nodes.iter().map(value));
    let child =
        |at: usize| integers(&|node| node.children.get(at).map_or(LEAF, |&child| child as i64));
    let threshold = |node: &NodeReport| match node.split.as_ref().map(|split| &split.rule) {
        None => UNDEFINED as f64,
        Some(Rule::AtMost(threshold)) => *threshold,
        Some(_) => f64::NAN,
    };
    let listed_levels = PyDict::new(py);
    for (number, split) in
        nodes.iter().enumerate().filter_map(|(number, node)| Some((number, node.split.as_ref()?)))
    {
        if let (Rule::Levels(listed) | Rule::EachLevel { listed, .. }, Some(levels)) =
            (&split.rule, forest.schema().features()[split.feature].kind.levels())
        {
            listed_levels.set_item(
                number,
                listed.iter().map(|&level| &levels[level as usize]).collect::<Vec<_>>(),
            )?;
        }
    }
    let arrays = PyDict::new(py);
    // A reader of these would take any tree for a binary one.
    if nodes.iter().all(|node| node.children.len() <= 2) {
        let goes_left = |node: &NodeReport| node.split.as_ref().is_some_and(|own| own.missing == 0);
        arrays.set_item("children_left", child(0))?;
        arrays.set_item("children_right", child(1))?;
        arrays.set_item("missing_go_to_left", integers(&|node| goes_left(node).into()))?;
    }
    let mut parents = vec![LEAF; nodes.len()];
    for (number, node) in (0..).zip(&nodes) {
        node.children.iter().for_each(|&child| parents[child] = number);
    }
    arrays.set_item("parent", parents.into_pyarray(py))?;
    arrays.set_item(
        "feature",
        integers(&|node| node.split.as_ref().map_or(UNDEFINED, |split| split.feature as i64)),
    )?;
    arrays.set_item("threshold", floats(&threshold))?;
    arrays.set_item("listed_levels", listed_levels)?;
    arrays.set_item("impurity", floats(&|node| node.impurity))?;
    arrays.set_item("n_node_samples", integers(&|node| node.rows as i64))?;
    arrays.set_item("weighted_n_node_samples", floats(&|node| node.weight))?;
    arrays.set_item(
        "value",
        nodes
            .iter()
            .flat_map(|node| node.value.iter().copied())
            .collect::<Vec<_>>()
            .into_pyarray(py),
    )?;
    Ok(arrays)
}
