//! Takes many rows down one tree together, a step at a time and without branching.
//!
//! Each step passes twice over a window of rows, so that their cache misses overlap: once to fetch
//! their nodes, and once to fetch their values, choose the children and drop the rows that have
//! arrived. Vectors are filled by plain loads, which are faster than gather instructions.

use fearless_simd::{Level, Simd, dispatch, i64x2, i64x8, mask32x16, prelude::*, u32x16};

use super::node::{APART, HAS_LEVELS, LEAF, LEVEL_TO_BIT, MISSING_GOES_RIGHT};
use super::{Node, Tree};
use crate::vector::{PADDING, first_bits, load, make_room, store};

/// Enough rows to hide the latency of memory, and few enough to stay in the first cache.
const WINDOW: usize = 256;
const LANE_NUMBERS: [u32; PADDING] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

type Lanes<T> = [T; WINDOW + PADDING];

/// The rows that descend, and where their values come from.
pub(crate) struct Party<'p, V, P> {
    pub rows: &'p [u32],
    /// The node that each starts at; by default the root.
    pub starts: Option<&'p [u32]>,
    /// Gives a value from one of `rows` and its *place*: the row times `width`, plus one of the
    /// tree's features.
    pub value: V,
    pub width: u32,
    /// Is shown the rows that are under way, and their nodes, before each step.
    pub watch: P,
}

pub(crate) struct Descent {
    window: Box<Window>,
    /// The rows that have arrived and their leaves, in an order that no instruction set changes.
    rows: Vec<u32>,
    leaves: Vec<u32>,
    arrived: usize,
}

#[repr(C, align(64))]
struct Window {
    rows: Lanes<u32>,
    nodes: Lanes<u32>,
    /// The fields of those nodes.
    tests: Lanes<i64>,
    tags: Lanes<u32>,
    children: Lanes<u32>,
    places: Lanes<u32>,
    /// The lanes whose node has its levels in the tree's sets.
    apart: Lanes<u32>,
    len: usize,
}

impl Default for Descent {
    fn default() -> Self {
        let [rows, nodes, tags, children, places, apart] = [[0; _]; _];
        let window = Window { rows, nodes, tests: [0; _], tags, children, places, apart, len: 0 };
        Self { window: Box::new(window), rows: Vec::new(), leaves: Vec::new(), arrived: 0 }
    }
}

impl Descent {
    /// Takes each row to its leaf.
    pub fn run<T: Copy + Default + Into<f64>>(
        &mut self,
        level: Level,
        tree: &Tree,
        mut party: Party<impl Fn(u32, u32) -> T + Copy, impl FnMut(&[u32], &[u32])>,
    ) {
        let Party { rows, starts, value, width, .. } = party;
        make_room(&mut self.rows, rows.len());
        make_room(&mut self.leaves, rows.len());
        assert!(starts.into_iter().flatten().all(|&node| (node as usize) < tree.nodes.len()));
        // Where nearly all leaves are equally deep, looking for arrivals costs more than it saves.
        let is_even = starts.is_none() && tree.depth() <= tree.leaf_count().ilog2() as usize + 2;
        let Self { window, rows: done, leaves, arrived } = self;
        (*arrived, window.len) = (0, 0);
        while *arrived < rows.len() {
            let new = *arrived + window.len..rows.len().min(*arrived + WINDOW);
            window.admit(&rows[new.clone()], starts.map(|starts| &starts[new]));
            for _ in 0..if is_even { tree.depth() } else { 1 } {
                (party.watch)(&window.rows[..window.len], &window.nodes[..window.len]);
                let apart = dispatch!(level, simd => window.fetch_nodes(simd, tree, width));
                window.settle_apart(apart, tree, value);
                let arrivals = (!is_even).then(|| (&mut done[*arrived..], &mut leaves[*arrived..]));
                *arrived +=
                    dispatch!(level, simd => window.step(simd, value, tree.has_levels, arrivals));
            }
            if is_even {
                let len = std::mem::take(&mut window.len);
                done[*arrived..][..len].copy_from_slice(&window.rows[..len]);
                leaves[*arrived..][..len].copy_from_slice(&window.nodes[..len]);
                *arrived += len;
            }
        }
    }

    /// Each row of the last run, and the position of its leaf among the nodes.
    #[inline]
    pub fn arrivals(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + '_ {
        let pairs = self.rows[..self.arrived].iter().zip(&self.leaves);
        pairs.map(|(&row, &leaf)| (row as usize, leaf as usize))
    }
}

impl Window {
    #[inline]
    fn admit(&mut self, rows: &[u32], starts: Option<&[u32]>) {
        let lanes = self.len..self.len + rows.len();
        self.len = lanes.end;
        self.rows[lanes.clone()].copy_from_slice(rows);
        match starts {
            Some(starts) => self.nodes[lanes].copy_from_slice(starts),
            None => self.nodes[lanes].fill(0),
        }
        // The lanes that fill up the last vector are fetched too.
        let first = self.rows[0];
        self.rows[self.len..][..PADDING].fill(first);
        self.nodes[self.len..][..PADDING].fill(0);
    }

    /// Returns how many lanes it has listed in `apart`.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn fetch_nodes<S: Simd>(&mut self, simd: S, tree: &Tree, width: u32) -> usize {
        let (nodes, has_sets, len, mut apart) =
            (&*tree.nodes, !tree.sets.is_empty(), self.len.min(WINDOW), 0);
        for at in (0..len).step_by(PADDING) {
            // SAFETY: a lane starts at a node that was checked, and moves only to a child of it.
            // `TreeBuilder` links a split only to nodes that exist, and a leaf to itself.
            let [(first_tests, first), (second_tests, second)] = unsafe {
                [
                    eight_nodes(simd, nodes, &self.nodes[at..]),
                    eight_nodes(simd, nodes, &self.nodes[at + 8..]),
                ]
            };
            store(first_tests, &mut self.tests, at);
            store(second_tests, &mut self.tests, at + 8);
            let (tags, children) =
                first.bitcast::<u32x16<S>>().deinterleave(second.bitcast::<u32x16<S>>());
            let rows: u32x16<S> = load(simd, &self.rows, at);
            store(tags, &mut self.tags, at);
            store(children, &mut self.children, at);
            store(rows * width + (tags & (LEAF - 1)), &mut self.places, at);
            if has_sets {
                let lanes = (tags & APART).simd_ne(0).to_bitmask() & first_bits(len - at);
                let numbers = u32x16::load_array(simd, LANE_NUMBERS) + at as u32;
                store(
                    numbers.compress(mask32x16::from_bitmask(simd, lanes)),
                    &mut self.apart,
                    apart,
                );
                apart += lanes.count_ones() as usize;
            }
        }
        apart
    }

    /// Chooses the children of the first `count` lanes in `apart`, and leaves no test to be made.
    #[inline]
    fn settle_apart<T: Into<f64>>(
        &mut self,
        count: usize,
        tree: &Tree,
        value: impl Fn(u32, u32) -> T,
    ) {
        for lane in self.apart[..count].iter().map(|&lane| lane as usize) {
            let own = value(self.rows[lane], self.places[lane]).into();
            self.children[lane] += tree.branch(tree.nodes[self.nodes[lane] as usize], own) as u32;
            (self.tags[lane], self.tests[lane]) = (HAS_LEVELS, 0);
        }
    }

    /// Moves each row to its child. Given room for `arrivals`, it moves the rows that were at a leaf
    /// there, with their leaves, and returns how many they are.
    #[inline(always)]
    fn step<S: Simd, T: Copy + Default + Into<f64>>(
        &mut self,
        simd: S,
        value: impl Fn(u32, u32) -> T + Copy,
        has_levels: bool,
        mut arrivals: Option<(&mut [u32], &mut [u32])>,
    ) -> usize {
        let (len, mut arrived) = (self.len.min(WINDOW), 0);
        for at in (0..len).step_by(S::u32s::LEN) {
            let (tags, second): (S::u32s, _) = (load(simd, &self.tags, at), at + S::f64s::LEN);
            let values = [self.values(simd, at, value), self.values(simd, second, value)];
            let tests = [load(simd, &self.tests, at), load(simd, &self.tests, second)];
            let (left, rows): (S::u32s, S::u32s) =
                (load(simd, &self.children, at), load(simd, &self.rows, at));
            let next = goes_right::<S>(tags, tests, values, has_levels).select(left + 1, left);
            let Some((done_rows, leaves)) = &mut arrivals else {
                store(next, &mut self.nodes, at);
                continue;
            };
            let is_leaf = has_flag::<S>(tags, LEAF);
            store(rows.compress(!is_leaf), &mut self.rows, at - arrived);
            store(next.compress(!is_leaf), &mut self.nodes, at - arrived);
            store(rows.compress(is_leaf), done_rows, arrived);
            store(left.compress(is_leaf), leaves, arrived);
            arrived += (is_leaf.to_bitmask() & first_bits(len - at)).count_ones() as usize;
        }
        self.len -= arrived;
        arrived
    }

    #[inline(always)]
    fn values<S: Simd, T: Copy + Default + Into<f64>>(
        &self,
        simd: S,
        at: usize,
        value: impl Fn(u32, u32) -> T,
    ) -> S::f64s {
        let (mut found, mut lanes) = ([T::default(); PADDING], S::f64s::splat(simd, 0.0));
        for (lane, found) in found[..S::f64s::LEN].iter_mut().enumerate() {
            *found = value(self.rows[at + lane], self.places[at + lane]);
        }
        for (lane, found) in lanes.as_mut_slice().iter_mut().zip(found) {
            *lane = found.into();
        }
        lanes
    }
}

/// The two [words](Node::words) of the nodes at the first eight positions.
///
/// # Safety
/// Those must be positions in `nodes`.
#[inline(always)]
#[allow(unsafe_code)]
unsafe fn eight_nodes<S: Simd>(simd: S, nodes: &[Node], positions: &[u32]) -> (i64x8<S>, i64x8<S>) {
    let mut words = [i64x2::splat(simd, 0); 8];
    for (words, &at) in words.iter_mut().zip(&positions[..8]) {
        // SAFETY: the caller's promise.
        *words = i64x2::load_array(simd, unsafe { nodes.get_unchecked(at as usize) }.words());
    }
    let [a, b, c, d, e, f, g, h] = words;
    a.combine(b).combine(c.combine(d)).deinterleave(e.combine(f).combine(g.combine(h)))
}

/// [`Node::branch`] in every lane, for nodes that have no set.
#[inline(always)]
fn goes_right<S: Simd>(
    tags: S::u32s,
    tests: [S::i64s; 2],
    [first, second]: [S::f64s; 2],
    has_levels: bool,
) -> S::mask32s {
    let thresholds: [S::f64s; 2] = [tests[0].bitcast(), tests[1].bitcast()];
    let is_above = first.simd_gt(thresholds[0]).narrow(second.simd_gt(thresholds[1]));
    let is_gap = !first.simd_eq(first).narrow(second.simd_eq(second));
    let by_number = is_above | (is_gap & has_flag::<S>(tags, MISSING_GOES_RIGHT));
    if !has_levels {
        return by_number;
    }
    let by_level = has_bit::<S>(tests[0], first).narrow(has_bit::<S>(tests[1], second));
    let is_nominal = has_flag::<S>(tags, HAS_LEVELS);
    (is_nominal & by_level) | (!is_nominal & by_number)
}

#[inline(always)]
fn has_flag<S: Simd>(tags: S::u32s, flag: u32) -> S::mask32s {
    (tags & flag).simd_ne(0)
}

#[inline(always)]
fn has_bit<S: Simd>(tests: S::i64s, levels: S::f64s) -> S::mask64s {
    let bits = (levels + LEVEL_TO_BIT).bitcast::<S::u64s>() & 63;
    (tests.bitcast::<S::u64s>() >> bits & 1).simd_eq(1)
}
