//! Replaces subtrees by leaves.

use crate::data::{Schema, Task};
use crate::error::Result;
use crate::tree::{Leaf, NodeReport, Part, Tree, TreeBuilder};

/// The tree in which each marked node is a leaf. `nodes` must describe `tree`.
pub(super) fn collapse(
    tree: &Tree,
    nodes: &[NodeReport],
    is_collapsed: &[bool],
    schema: &Schema,
) -> Result<Tree> {
    let (parts, mut builder) = (tree.parts().collect::<Vec<Part>>(), TreeBuilder::new(schema));
    let (mut number, mut records) = (0, Vec::new());
    while let Some(node) = nodes.get(number) {
        records.extend(tree.records().chunks(1 + schema.width()).nth(number).unwrap_or_default());
        if !is_collapsed[number] {
            builder.push(&parts[number])?;
            number += 1;
            continue;
        }
        // In pre-order a subtree ends with the last child of the last child, and so on.
        let last =
            std::iter::successors(Some(number), |&at| nodes[at].children.last().copied()).last();
        let end = last.unwrap_or(number) + 1;
        let (classes, values, spread) = match schema.task() {
            Task::Regression => (Vec::new(), node.value.clone(), node.impurity.sqrt()),
            Task::Classification => {
                let weights = class_weights(node, &parts[number..end], tree.records().is_empty());
                let (classes, values) =
                    (0..).zip(weights).filter(|&(_, weight)| weight > 0.0).unzip();
                (classes, values, 0.0)
            }
        };
        builder.push(&Part::Leaf(Leaf {
            rows: node.rows as u32,
            weight: node.weight,
            classes: &classes,
            values: &values,
            spread,
        }))?;
        number = end;
    }
    builder.finish(&records)
}

/// Adding up the leaves keeps whole weights whole, so that tied classes stay tied. That is not
/// possible where a constraint has moved the shares.
fn class_weights(node: &NodeReport, subtree: &[Part], is_sum_of_leaves: bool) -> Vec<f64> {
    if !is_sum_of_leaves {
        return node.value.iter().map(|share| share * node.weight).collect();
    }
    let mut weights = vec![0.0; node.value.len()];
    for part in subtree {
        if let Part::Leaf(leaf) = part {
            leaf.classes
                .iter()
                .zip(leaf.values)
                .for_each(|(&class, weight)| weights[class as usize] += weight);
        }
    }
    weights.into_iter().map(|weight| node.weight.min(weight)).collect()
}
