//! Places the boxes of a tree. Each subtree has a strip to itself, so none overlap.

/// A box, whose `at` is its top left corner. Coordinates are x, then y.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub parent: Option<usize>,
    pub depth: usize,
    pub size: [f64; 2],
    pub at: [f64; 2],
}

/// The axis along which depth runs, and the gaps between levels and between neighbours.
#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub axis: usize,
    pub level_gap: f64,
    gap: f64,
}

pub(super) const DOWN: Direction = Direction { axis: 1, level_gap: 36.0, gap: 14.0 };
pub(super) const ACROSS: Direction = Direction { axis: 0, level_gap: 32.0, gap: 6.0 };

impl Frame {
    pub fn middle(&self, axis: usize) -> f64 {
        self.at[axis] + self.size[axis] / 2.0
    }
}

/// `frames` are in pre-order. Returns the size of the whole, whose corner is at zero.
pub(super) fn arrange(
    frames: &mut [Frame],
    Direction { axis, level_gap, gap }: Direction,
) -> [f64; 2] {
    let (side, count) = (1 - axis, frames.len());
    let mut levels = vec![0.0_f64; count];
    frames.iter().for_each(|frame| {
        levels[frame.depth] = levels[frame.depth].max(frame.size[axis] + level_gap)
    });
    let length =
        levels.iter_mut().fold(0.0, |start, level| start + std::mem::replace(level, start));

    let (mut strips, mut of_children) = (vec![0.0; count], vec![0.0_f64; count]);
    for (number, frame) in frames.iter().enumerate().rev() {
        strips[number] = of_children[number].max(frame.size[side] + gap);
        frame.parent.into_iter().for_each(|parent| of_children[parent] += strips[number]);
    }
    // Where each strip starts, and where the next child's will within it.
    let (mut starts, mut next) = (vec![0.0; count], vec![0.0; count]);
    for (number, frame) in frames.iter().enumerate() {
        if let Some(parent) = frame.parent {
            starts[number] = next[parent];
            next[parent] += strips[number];
        }
        next[number] = starts[number] + (strips[number] - of_children[number]) / 2.0;
    }
    // The middles of a node's first and last child.
    let mut reach: Vec<Option<(f64, f64)>> = vec![None; count];
    for (number, frame) in frames.iter_mut().enumerate().rev() {
        let slack = (strips[number] - gap - frame.size[side]).max(0.0);
        let centred = reach[number].map(|(first, last)| (first + last - frame.size[side]) / 2.0);
        frame.at[side] =
            centred.unwrap_or(starts[number]).clamp(starts[number], starts[number] + slack);
        frame.at[axis] = levels[frame.depth];
        if let Some(parent) = frame.parent {
            let middle = frame.middle(side);
            reach[parent] = Some((middle, reach[parent].map_or(middle, |(_, last)| last)));
        }
    }
    let mut size = [strips[0] - gap; 2];
    size[axis] = length - level_gap;
    size
}
