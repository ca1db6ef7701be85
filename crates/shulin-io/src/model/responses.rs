//! The training responses, and each leaf's members, for a model that keeps them.

use std::sync::Arc;

use shulin::{Members, Responses, Tree};

use super::damaged;
use super::streams::{Packed, Reader, Writer};
use crate::error::Result;

const MOST_POSITIONS: u32 = 1 << 29;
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

pub(super) fn unpack_members(
    [sizes, steps, counts]: &[Packed; 3],
    trees: &mut [Tree],
) -> Result<()> {
    let (mut sizes, mut steps, mut counts) =
        (Reader::new(sizes)?, Reader::new(steps)?, Reader::new(counts)?);
    let mut leaf = Vec::new();
    for tree in trees {
        let mut members = Members::default();
        for _ in 0..tree.leaf_count() {
            let mut position = 0_u32;
            for _ in 0..sizes.number::<u32>()? {
                position = position.saturating_add(steps.number()?);
                let count = counts.number()?;
                if position >= MOST_POSITIONS || count > MOST_PER_MEMBER {
                    return Err(damaged("a leaf has a row that cannot be"));
                }
                leaf.push((position, count));
            }
            members.push_leaf(leaf.drain(..));
        }
        tree.members = members.shrink();
    }
    Ok(())
}
