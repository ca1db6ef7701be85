//! Trees as streams of like numbers, which compress well, in blocks that threads can share.

use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shulin::{Leaf, Part, Rule, Schema, Split, Task, Tree, TreeBuilder};

use super::damaged;
use crate::error::Result;

const NODES_PER_BLOCK: usize = 1 << 17;
const MOST_STREAM_BYTES: u64 = 1 << 32;
const COMPRESSION_LEVEL: i32 = 1;

/// A node's tag is one of these, or `FIRST_SPLIT + 4·feature + 2·(has levels) + missing child`.
/// A split with a child per level starts with an empty list, and its last bit is `has_rest`.
const END_OF_TREE: u64 = 0;
const PURE_LEAF: u64 = 1;
const LEAF: u64 = 2;
const FIRST_SPLIT: u64 = 3;

#[derive(Clone, Copy)]
enum Stream {
    Tags,
    Thresholds,
    /// The lengths of lists, and their elements: levels and classes.
    Lists,
    Rows,
    Weights,
    Values,
}

const STREAMS: usize = 6;

#[derive(Serialize, Deserialize)]
pub(super) struct PackedBlock([Vec<u8>; STREAMS]);

pub(super) fn split_into_blocks(trees: &[Arc<Tree>]) -> Vec<&[Arc<Tree>]> {
    let mut nodes = 0;
    let fills_block = |tree: &Arc<Tree>| {
        nodes += tree.node_count();
        nodes >= NODES_PER_BLOCK && std::mem::take(&mut nodes) > 0
    };
    trees.split_inclusive(fills_block).collect()
}

#[derive(Default)]
struct Writer([Vec<u64>; STREAMS]);

impl Writer {
    fn number(&mut self, stream: Stream, number: u64) {
        self.0[stream as usize].push(number);
    }

    /// With its bytes reversed, a float with a short mantissa is a small number.
    fn float(&mut self, stream: Stream, value: f64) {
        self.number(stream, value.to_bits().swap_bytes());
    }

    fn list(&mut self, elements: &[u32]) {
        self.number(Stream::Lists, elements.len() as u64);
        elements.iter().fold(0, |before, &element| {
            self.number(Stream::Lists, (element - before).into());
            element
        });
    }

    fn split(&mut self, Split { feature, rule, missing }: Split) {
        let form = match rule {
            Rule::AtMost(_) => missing,
            Rule::Levels(_) => 2 + missing,
            Rule::EachLevel { has_rest, .. } => 2 + usize::from(has_rest),
        };
        self.number(Stream::Tags, FIRST_SPLIT + (4 * feature + form) as u64);
        match rule {
            Rule::AtMost(threshold) => self.float(Stream::Thresholds, threshold),
            Rule::Levels(levels) => self.list(&levels),
            Rule::EachLevel { listed, .. } => {
                self.list(&[]);
                self.list(&listed);
                self.number(Stream::Lists, missing as u64);
            }
        }
    }

    fn leaf(&mut self, Leaf { rows, weight, classes, values, spread }: Leaf) {
        self.number(Stream::Rows, rows.into());
        self.float(Stream::Weights, weight);
        if let &[class] = classes
            && values == [weight]
        {
            self.number(Stream::Tags, PURE_LEAF);
            return self.number(Stream::Lists, class.into());
        }
        self.number(Stream::Tags, LEAF);
        if classes.is_empty() {
            self.float(Stream::Values, spread)
        } else {
            self.list(classes)
        }
        values.iter().for_each(|&value| self.float(Stream::Values, value));
    }
}

pub(super) fn pack(trees: &[Arc<Tree>]) -> PackedBlock {
    let mut writer = Writer::default();
    for tree in trees {
        tree.parts().for_each(|part| match part {
            Part::Split(split) => writer.split(split),
            Part::Leaf(leaf) => writer.leaf(leaf),
        });
        writer.number(Stream::Tags, END_OF_TREE);
        writer.number(Stream::Lists, tree.records().len() as u64);
        tree.records().iter().for_each(|&value| writer.float(Stream::Values, value));
    }
    PackedBlock(writer.0.map(|numbers| {
        let bytes = postcard::to_stdvec(&numbers).expect("memory takes any write");
        zstd::bulk::compress(&bytes, COMPRESSION_LEVEL).expect("memory takes any write")
    }))
}

struct Reader(Vec<std::vec::IntoIter<u64>>);

impl Reader {
    fn new(block: &PackedBlock) -> Result<Self> {
        let unpack = |packed: &Vec<u8>| {
            let mut bytes = Vec::new();
            zstd::Decoder::with_buffer(packed.as_slice())
                .and_then(|decoder| decoder.take(MOST_STREAM_BYTES).read_to_end(&mut bytes))
                .map_err(damaged)?;
            Ok(postcard::from_bytes::<Vec<u64>>(&bytes).map_err(damaged)?.into_iter())
        };
        block.0.iter().map(unpack).collect::<Result<_>>().map(Self)
    }

    fn number<T: TryFrom<u64>>(&mut self, stream: Stream) -> Result<T> {
        let number = self.0[stream as usize].next().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| damaged("a number in a tree is absent or too large"))
    }

    fn float(&mut self, stream: Stream) -> Result<f64> {
        Ok(f64::from_bits(self.number::<u64>(stream)?.swap_bytes()))
    }

    fn values(&mut self, count: usize, values: &mut Vec<f64>) -> Result<()> {
        values.clear();
        (0..count).try_for_each(|_| self.float(Stream::Values).map(|value| values.push(value)))
    }

    fn list(&mut self, elements: &mut Vec<u32>) -> Result<()> {
        elements.clear();
        for _ in 0..self.number::<u32>(Stream::Lists)? {
            let step: u32 = self.number(Stream::Lists)?;
            elements.push(elements.last().map_or(step, |before| before.saturating_add(step)));
        }
        Ok(())
    }
}

pub(super) fn unpack(block: &PackedBlock, schema: &Schema) -> Result<Vec<Tree>> {
    let (mut reader, mut builder, mut trees) =
        (Reader::new(block)?, TreeBuilder::new(schema), Vec::new());
    let (mut list, mut values) = (Vec::new(), Vec::new());
    while let Some(tag) = reader.0[Stream::Tags as usize].next() {
        if tag == END_OF_TREE {
            let count = reader.number(Stream::Lists)?;
            reader.values(count, &mut values)?;
            trees.push(builder.finish(&values)?);
        } else if let Some(code) = tag.checked_sub(FIRST_SPLIT) {
            let (feature, mut missing) = ((code / 4) as usize, (code & 1) as usize);
            let rule = if code & 2 == 0 {
                Rule::AtMost(reader.float(Stream::Thresholds)?)
            } else if reader.list(&mut list).map(|()| list.is_empty())? {
                reader.list(&mut list)?;
                missing = reader.number(Stream::Lists)?;
                Rule::EachLevel { listed: list.as_slice().into(), has_rest: code & 1 == 1 }
            } else {
                Rule::Levels(list.as_slice().into())
            };
            builder.push(&Part::Split(Split { feature, rule, missing }))?;
        } else {
            let (rows, weight, mut spread) =
                (reader.number(Stream::Rows)?, reader.float(Stream::Weights)?, 0.0);
            list.clear();
            if tag == PURE_LEAF {
                list.push(reader.number(Stream::Lists)?);
                values.clear();
                values.push(weight);
            } else if schema.task() == Task::Classification {
                reader.list(&mut list)?;
                reader.values(list.len(), &mut values)?;
            } else {
                spread = reader.float(Stream::Values)?;
                reader.values(schema.targets().len(), &mut values)?;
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
