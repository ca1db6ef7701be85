//! The training responses, and each leaf's members, for a model that keeps them.

use std::sync::Arc;

use shulin::{Members, Memory, Responses, Tree};

use super::damaged;
use super::streams::{Packed, Reader, Writer};
use crate::error::Result;

const MOST_POSITIONS: usize = 1 << 29;
const MOST_PER_MEMBER: u32 = 8;

/// Rows, each less the one before and wrapping; values; events; and weights.
pub(super) fn pack(Responses { rows, values, events, weights }: &Responses) -> [Packed; 4] {
    let mut streams: [Writer; 4] = Default::default();
    rows.iter().fold(0, |before, &row| {
        streams[0].number(row.wrapping_sub(before));
        row
    });
    values.iter().for_each(|&value| streams[1].float(value));
    events.iter().for_each(|&event| streams[2].number(event));
    weights.iter().for_each(|&weight| streams[3].float(weight));
    streams.map(Writer::pack)
}

pub(super) fn unpack([rows, values, events, weights]: &[Packed; 4]) -> Result<Responses> {
    fn all<T>(packed: &Packed, mut read: impl FnMut(&mut Reader) -> Result<T>) -> Result<Vec<T>> {
        let mut reader = Reader::new(packed)?;
        Memory::Trees.claim([reader.count(), 2 * size_of::<T>()])?;
        std::iter::from_fn(|| (!reader.is_at_end()).then(|| read(&mut reader))).collect()
    }
    let mut row = 0_u32;
    let next_row = |reader: &mut Reader| {
        row = row.wrapping_add(reader.number()?);
        Ok(row)
    };
    Ok(Responses {
        rows: all(rows, next_row)?,
        values: all(values, Reader::float)?,
        events: all(events, |reader| Ok(reader.number::<u8>()? != 0))?,
        weights: all(weights, Reader::float)?,
    })
}

/// Each leaf's number of members; their positions, each less the one before; and their counts.
pub(super) fn pack_members(trees: &[Arc<Tree>]) -> [Packed; 3] {
    let [mut sizes, mut steps, mut counts]: [Writer; 3] = Default::default();
    for members in trees
        .iter()
        .flat_map(|tree| (0..tree.leaf_count()).map(|leaf| tree.members.of(leaf..leaf + 1)))
    {
        sizes.number(members.len() as u64);
        members.fold(0, |before, (position, count)| {
            steps.number(position - before);
            counts.number(count);
            position
        });
    }
    [sizes, steps, counts].map(Writer::pack)
}

/// Reads the members of one leaf after another.
pub(super) struct MemberReader<'r> {
    streams: [Reader; 3],
    responses: &'r Responses,
    members: Members,
    leaves: usize,
    leaf: Vec<(u32, u32)>,
}

impl<'r> MemberReader<'r> {
    pub fn new([sizes, steps, counts]: &[Packed; 3], responses: &'r Responses) -> Result<Self> {
        let streams = [Reader::new(sizes)?, Reader::new(steps)?, Reader::new(counts)?];
        Memory::Trees.claim([streams[0].count() + streams[1].count(), 12])?;
        Ok(Self { streams, responses, members: Members::default(), leaves: 0, leaf: Vec::new() })
    }

    pub fn read_leaf(&mut self) -> Result<()> {
        let ([sizes, steps, counts], mut position) = (&mut self.streams, 0_u32);
        let end = self.responses.values.len().min(self.responses.weights.len()).min(MOST_POSITIONS);
        for _ in 0..sizes.number::<u32>()? {
            position = position.saturating_add(steps.number()?);
            let count = counts.number()?;
            if position as usize >= end || count > MOST_PER_MEMBER {
                return Err(damaged("a leaf has a row that cannot be"));
            }
            self.leaf.push((position, count));
        }
        self.members.push_leaf(self.leaf.drain(..));
        self.leaves += 1;
        Ok(())
    }

    /// The [`estimate`] of the leaf that was last read.
    pub fn estimate(&self) -> [u64; 4] {
        estimate(&self.members, self.leaves - 1, self.responses)
    }

    pub fn finish_tree(&mut self) -> Members {
        self.leaves = 0;
        std::mem::take(&mut self.members).shrink()
    }
}

/// A leaf's rows, and the bits of its weight, spread and mean, as its members give them. The real
/// ones mostly differ by a rounding, which takes far less room than they would.
pub(super) fn estimate(members: &Members, leaf: usize, responses: &Responses) -> [u64; 4] {
    let rows = members.of(leaf..leaf + 1).map(|(at, count)| {
        (responses.values[at as usize], f64::from(count) * responses.weights[at as usize])
    });
    let first = rows.clone().next().map_or(0.0, |(value, _)| value);
    let (weight, excess) = rows.clone().fold((0.0, 0.0), |(weight, excess), (value, own)| {
        (weight + own, excess + own * (value - first))
    });
    let mean = first + excess / weight;
    let squares =
        rows.clone().fold(0.0, |sum, (value, own)| sum + own * ((value - mean) * (value - mean)));
    let spread = (squares / weight).sqrt();
    // The bits of a NaN differ between processors.
    let bits = |number: f64| if number.is_nan() { 0 } else { number.to_bits() };
    [rows.len() as u64, bits(weight), bits(spread), bits(mean)]
}
