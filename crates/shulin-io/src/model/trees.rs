//! Trees as streams, in blocks that threads can share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shulin::{Leaf, Part, Responses, Rule, Schema, Split, Task, Tree, TreeBuilder};

use super::damaged;
use super::responses::{MemberReader, estimate};
use super::streams::{Packed, Reader, Writer};
use crate::error::Result;

const NODES_PER_BLOCK: usize = 1 << 17;

/// A node's tag is one of these, or `FIRST_SPLIT + 4·feature + 2·(has levels) + missing child`.
/// A split with a child per level starts with an empty list, and its last bit is `has_rest`.
const END_OF_TREE: u64 = 0;
/// Of one class; or of a number, and given as its differences from an [`estimate`].
const SHORT_LEAF: u64 = 1;
const LEAF: u64 = 2;
const FIRST_SPLIT: u64 = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Streams<T> {
    tags: T,
    thresholds: T,
    /// The lengths of lists, and their elements: levels and classes.
    lists: T,
    rows: T,
    weights: T,
    values: T,
}

pub(super) fn split_into_blocks(trees: &[Arc<Tree>]) -> Vec<&[Arc<Tree>]> {
    let mut nodes = 0;
    let fills_block = |tree: &Arc<Tree>| {
        nodes += tree.node_count() + tree.members.count() / 8;
        nodes >= NODES_PER_BLOCK && std::mem::take(&mut nodes) > 0
    };
    trees.split_inclusive(fills_block).collect()
}

impl Streams<Packed> {
    pub fn unpacked_bytes(&self) -> impl Iterator<Item = u64> {
        let Self { tags, thresholds, lists, rows, weights, values } = self;
        [tags, thresholds, lists, rows, weights, values].into_iter().map(Packed::unpacked_bytes)
    }
}

impl Streams<Writer> {
    fn split(&mut self, Split { feature, rule, missing }: Split) {
        let form = match rule {
            Rule::AtMost(_) => missing,
            Rule::Levels(_) => 2 + missing,
            Rule::EachLevel { has_rest, .. } => 2 + usize::from(has_rest),
        };
        self.tags.number(FIRST_SPLIT + (4 * feature + form) as u64);
        match rule {
            Rule::AtMost(threshold) => self.thresholds.float(threshold),
            Rule::Levels(levels) => self.lists.list(&levels),
            Rule::EachLevel { listed, .. } => {
                self.lists.list(&[]);
                self.lists.list(&listed);
                self.lists.number(missing as u64);
            }
        }
    }

    fn leaf(&mut self, Leaf { rows, weight, classes, values, spread }: Leaf) {
        self.rows.number(rows);
        self.weights.float(weight);
        if let &[class] = classes
            && values == [weight]
        {
            self.tags.number(SHORT_LEAF);
            return self.lists.number(class);
        }
        self.tags.number(LEAF);
        if classes.is_empty() {
            self.values.float(spread)
        } else {
            self.lists.list(classes)
        }
        values.iter().for_each(|&value| self.values.float(value));
    }

    fn estimated_leaf(&mut self, leaf: Leaf, [rows, weight, spread, value]: [u64; 4]) {
        self.tags.number(SHORT_LEAF);
        self.rows.difference(leaf.rows.into(), rows);
        self.weights.difference(leaf.weight.to_bits(), weight);
        self.values.difference(leaf.spread.to_bits(), spread);
        self.values.difference(leaf.values[0].to_bits(), value);
    }
}

/// `numbers` are the responses of a model of one number, if it keeps them.
pub(super) fn pack(trees: &[Arc<Tree>], numbers: Option<&Responses>) -> Streams<Packed> {
    let mut streams = Streams::<Writer>::default();
    for tree in trees {
        let mut leaves = 0;
        tree.parts().for_each(|part| match (part, numbers) {
            (Part::Split(split), _) => streams.split(split),
            (Part::Leaf(leaf), None) => streams.leaf(leaf),
            (Part::Leaf(leaf), Some(numbers)) => {
                streams.estimated_leaf(leaf, estimate(&tree.members, leaves, numbers));
                leaves += 1;
            }
        });
        streams.tags.number(END_OF_TREE);
        streams.lists.number(tree.records().len() as u64);
        tree.records().iter().for_each(|&value| streams.values.float(value));
    }
    let Streams { tags, thresholds, lists, rows, weights, values } = streams;
    let [tags, thresholds, lists, rows, weights, values] =
        [tags, thresholds, lists, rows, weights, values].map(Writer::pack);
    Streams { tags, thresholds, lists, rows, weights, values }
}

pub(super) fn unpack(
    block: &Streams<Packed>,
    schema: &Schema,
    mut members: Option<MemberReader>,
) -> Result<Vec<Tree>> {
    let (mut tags, mut thresholds, mut lists) =
        (Reader::new(&block.tags)?, Reader::new(&block.thresholds)?, Reader::new(&block.lists)?);
    let (mut rows, mut weights, mut floats) =
        (Reader::new(&block.rows)?, Reader::new(&block.weights)?, Reader::new(&block.values)?);
    let (mut builder, mut trees, mut list, mut values) =
        (TreeBuilder::new(schema), Vec::new(), Vec::new(), Vec::new());
    while !tags.is_at_end() {
        let tag: u64 = tags.number()?;
        if tag == END_OF_TREE {
            floats.floats(lists.number()?, &mut values)?;
            let mut tree = builder.finish(&values)?;
            tree.members = members.as_mut().map(MemberReader::finish_tree).unwrap_or_default();
            trees.push(tree);
        } else if let Some(code) = tag.checked_sub(FIRST_SPLIT) {
            let (feature, mut missing) = ((code / 4) as usize, (code & 1) as usize);
            let rule = if code & 2 == 0 {
                Rule::AtMost(thresholds.float()?)
            } else if lists.list(&mut list).map(|()| list.is_empty())? {
                lists.list(&mut list)?;
                missing = lists.number()?;
                Rule::EachLevel { listed: list.as_slice().into(), has_rest: code & 1 == 1 }
            } else {
                Rule::Levels(list.as_slice().into())
            };
            builder.push(&Part::Split(Split { feature, rule, missing }))?;
        } else {
            members.as_mut().map(MemberReader::read_leaf).transpose()?;
            if tag == SHORT_LEAF && schema.task() != Task::Classification {
                let near =
                    members.as_ref().ok_or_else(|| damaged("a leaf lacks its rows"))?.estimate();
                let (rows, weight) =
                    (rows.near(near[0])? as u32, f64::from_bits(weights.near(near[1])?));
                let [spread, value] =
                    [floats.near(near[2])?, floats.near(near[3])?].map(f64::from_bits);
                builder.push(&Part::Leaf(Leaf {
                    rows,
                    weight,
                    classes: &[],
                    values: &[value],
                    spread,
                }))?;
                continue;
            }
            let (rows, weight, mut spread) = (rows.number()?, weights.float()?, 0.0);
            list.clear();
            if tag == SHORT_LEAF {
                list.push(lists.number()?);
                values.clear();
                values.push(weight);
            } else if schema.task() == Task::Classification {
                lists.list(&mut list)?;
                floats.floats(list.len(), &mut values)?;
            } else {
                spread = floats.float()?;
                floats.floats(schema.targets().len(), &mut values)?;
            }
            builder.push(&Part::Leaf(Leaf {
                rows,
                weight,
                classes: &list,
                values: &values,
                spread,
            }))?;
        }
    }
    Ok(trees)
}
