//! The rows of one tree, as parallel arrays in which every node is a range.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::response::Response;
use super::row_ids::RowIds;
use crate::vector::{first_bits, load, make_room, store};

/// Within a node, rows of one class are neighbours, in class order, and times ascend: they are loaded that way, and
/// partitioning is stable. Every array is padded for vector reads.
#[derive(Default)]
pub(crate) struct Bag {
    /// The sample comes first. Copies of rows are stacked after it, and dropped by lowering this.
    pub len: usize,
    /// Every element, padding too, is below `row_limit`.
    rows: Vec<u32>,
    row_limit: usize,
    pub weights: Vec<f64>,
    /// Each row's class, or the label of its time, or nothing.
    pub classes: Vec<u32>,
    pub has_times: bool,
    pub numbers: Vec<Vec<f64>>,
    narrow_spill: Vec<u32>,
    wide_spill: Vec<f64>,
    /// Positions of rows that are being moved or copied.
    picked: Vec<u32>,
}

/// The rows of one child of a divided node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Portion {
    pub own: Range<usize>,
    /// The rows that every child shares, and this child's share of their weight.
    pub shared: Range<usize>,
    pub share: f64,
}

impl Bag {
    /// Takes the rows whose weight is positive.
    pub fn fill(&mut self, weights: &[f64], response: &Response) {
        let order = &response.order;
        if self.row_limit != weights.len() {
            *self = Self { row_limit: weights.len(), ..Self::default() };
        }
        let room = order.iter().filter(|&&row| weights[row as usize] > 0.0).count();
        make_room(&mut self.rows, room);
        self.len = 0;
        for &row in order {
            self.rows[self.len] = row;
            self.len += usize::from(weights[row as usize] > 0.0);
        }
        let rows = &self.rows[..self.len];
        pick(weights, rows, &mut self.weights);
        self.has_times = response.unscored_times().is_some();
        if let Some(labels) = response.classes().or(response.unscored_times()) {
            pick(labels, rows, &mut self.classes);
        }
        self.numbers.resize(response.numbers.len(), Vec::new());
        response
            .numbers
            .iter()
            .zip(&mut self.numbers)
            .for_each(|(all, picked)| pick(all, rows, picked));
        make_room(&mut self.narrow_spill, self.len);
        make_room(&mut self.wide_spill, self.len);
    }

    /// A bag of one node's rows.
    pub fn copy_of(&self, node: Range<usize>) -> Self {
        let (len, numbers) = (node.len(), vec![Vec::new(); self.numbers.len()]);
        let Self { row_limit, has_times, .. } = *self;
        let mut copy = Self { len, row_limit, has_times, numbers, ..Self::default() };
        copy.overwrite(0, self, node);
        make_room(&mut copy.narrow_spill, len);
        make_room(&mut copy.wide_spill, len);
        copy
    }

    /// Puts some rows of another bag of the same table here, from `start` on.
    pub fn overwrite(&mut self, start: usize, other: &Self, rows: Range<usize>) {
        assert_eq!(self.row_limit, other.row_limit);
        write_at(&mut self.rows, start, &other.rows[rows.clone()]);
        write_at(&mut self.weights, start, &other.weights[rows.clone()]);
        if !other.classes.is_empty() {
            write_at(&mut self.classes, start, &other.classes[rows.clone()]);
        }
        for (own, others) in self.numbers.iter_mut().zip(&other.numbers) {
            write_at(own, start, &others[rows.clone()]);
        }
    }

    #[inline(always)]
    pub fn rows<S: Simd>(&self, simd: S, node: Range<usize>) -> RowIds<'_> {
        RowIds::new(simd, &self.rows[node.start..], node.len(), self.row_limit)
    }

    pub fn row_ids(&self, node: Range<usize>) -> &[u32] {
        &self.rows[node]
    }

    /// Sorts a node's rows by their `branches`, keeping their order otherwise. Rows of branch
    /// `children` are shared by all, in proportion to the weight of each child's own.
    pub fn divide(
        &mut self,
        node: Range<usize>,
        branches: &[u32],
        children: usize,
    ) -> Vec<Portion> {
        let (mut places, mut weights) = (vec![0; children + 1], vec![0.0; children + 1]);
        for (&branch, weight) in branches.iter().zip(&self.weights[node.clone()]) {
            places[branch as usize] += 1;
            weights[branch as usize] += weight;
        }
        let shared = node.end - places[children]..node.end;
        let (known, mut end) = (weights[..children].iter().sum::<f64>(), node.start);
        let portion = |(&rows, weight): (&usize, f64)| {
            end += rows;
            Portion { own: end - rows..end, shared: shared.clone(), share: weight / known }
        };
        let portions = places[..children].iter().zip(weights).map(portion).collect();
        places.iter_mut().fold(0, |next, place| next + std::mem::replace(place, next));
        self.picked.resize(node.len(), 0);
        for (&branch, position) in branches.iter().zip(node.start as u32..) {
            self.picked[places[branch as usize]] = position;
            places[branch as usize] += 1;
        }
        self.copy_picked(node.start);
        portions
    }

    /// A child's rows as one range, which is a stacked copy if it has a share of any.
    #[inline]
    pub fn assemble(&mut self, Portion { own, shared, share }: &Portion) -> Range<usize> {
        if shared.is_empty() || *share == 0.0 {
            return own.clone();
        }
        self.picked.clear();
        self.picked.extend(own.clone().chain(shared.clone()).map(|position| position as u32));
        self.picked.sort_by_key(|&position| self.classes[position as usize]);
        let copy = self.stack_picked();
        for (weight, &position) in self.weights[copy.clone()].iter_mut().zip(&self.picked) {
            if position as usize >= shared.start {
                *weight = (*weight * share).max(f64::MIN_POSITIVE);
            }
        }
        copy
    }

    /// Stacks a copy of those of a node's rows for which `wanted` gives true.
    pub fn stack(
        &mut self,
        node: Range<usize>,
        wanted: impl Iterator<Item = bool>,
    ) -> Range<usize> {
        self.picked.resize(node.len() + 1, 0);
        let mut kept = 0;
        for (position, wanted) in node.zip(wanted) {
            self.picked[kept] = position as u32;
            kept += usize::from(wanted);
        }
        self.picked.truncate(kept);
        self.stack_picked()
    }

    fn stack_picked(&mut self) -> Range<usize> {
        let start = self.len;
        self.len += self.picked.len();
        self.copy_picked(start);
        start..self.len
    }

    fn copy_picked(&mut self, start: usize) {
        let has_classes = !self.classes.is_empty();
        for values in [&mut self.rows].into_iter().chain(has_classes.then_some(&mut self.classes)) {
            copy_within(values, &self.picked, start, &mut self.narrow_spill);
        }
        for values in [&mut self.weights].into_iter().chain(&mut self.numbers) {
            copy_within(values, &self.picked, start, &mut self.wide_spill);
        }
    }

    /// Moves the node's rows whose bit is set in `goes_left` before the others, keeping their order.
    pub fn partition(&mut self, level: Level, node: Range<usize>, goes_left: &[u16]) {
        dispatch!(level, simd => self.partition_arrays(simd, node, goes_left));
    }

    #[inline(always)]
    fn partition_arrays<S: Simd>(&mut self, simd: S, node: Range<usize>, goes_left: &[u16]) {
        let (start, len) = (node.start, node.len());
        partition::<S, S::u32s>(
            simd,
            &mut self.rows[start..],
            len,
            goes_left,
            &mut self.narrow_spill,
        );
        partition::<S, S::f64s>(
            simd,
            &mut self.weights[start..],
            len,
            goes_left,
            &mut self.wide_spill,
        );
        if !self.classes.is_empty() {
            partition::<S, S::u32s>(
                simd,
                &mut self.classes[start..],
                len,
                goes_left,
                &mut self.narrow_spill,
            );
        }
        for numbers in &mut self.numbers {
            partition::<S, S::f64s>(
                simd,
                &mut numbers[start..],
                len,
                goes_left,
                &mut self.wide_spill,
            );
        }
    }
}

fn pick<T: Copy + Default>(values: &[T], rows: &[u32], picked: &mut Vec<T>) {
    make_room(picked, rows.len());
    picked.iter_mut().zip(rows).for_each(|(picked, &row)| *picked = values[row as usize]);
}

fn copy_within<T: Copy + Default>(
    values: &mut Vec<T>,
    from: &[u32],
    to: usize,
    spill: &mut Vec<T>,
) {
    pick(values, from, spill);
    write_at(values, to, &spill[..from.len()]);
}

fn write_at<T: Copy + Default>(values: &mut Vec<T>, start: usize, new: &[T]) {
    make_room(values, start + new.len());
    values[start..][..new.len()].copy_from_slice(new);
}

#[inline(always)]
fn partition<S: Simd, V: SimdBase<S>>(
    simd: S,
    values: &mut [V::Element],
    len: usize,
    goes_left: &[u16],
    spill: &mut [V::Element],
) {
    // Whole-vector stores run past the node, into rows that belong to another.
    let neighbours: V = load(simd, values, len);
    let (mut lefts, mut rights) = (0, 0);
    for at in (0..len).step_by(V::LEN) {
        let vector: V = load(simd, values, at);
        let present = first_bits((len - at).min(V::LEN));
        let left = u64::from(goes_left[at / 16] >> (at % 16)) & present;
        let right = present & !left;
        store(vector.compress(V::Mask::from_bitmask(simd, left)), values, lefts);
        store(vector.compress(V::Mask::from_bitmask(simd, right)), spill, rights);
        lefts += left.count_ones() as usize;
        rights += right.count_ones() as usize;
    }
    for at in (0..rights).step_by(V::LEN) {
        store(load::<S, V>(simd, spill, at), values, lefts + at);
        // Keeps the loop from becoming a call to `memcpy`, which is slow for a few rows.
        std::hint::black_box(());
    }
    store(neighbours, values, len);
}
