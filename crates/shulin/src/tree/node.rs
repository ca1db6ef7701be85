//! A node in sixteen bytes, in the form that prediction walks without branches.

use std::borrow::Cow;
use std::ops::Range;

/// How a split sends a row to a child.
#[derive(Clone, Debug, PartialEq)]
pub struct Split<'t> {
    /// The position of the feature in the [`Schema`](crate::Schema).
    pub feature: usize,
    /// Where a row with a value goes.
    pub rule: Rule<'t>,
    /// The child, counted from 0, that takes a row without a value.
    pub missing: usize,
}

/// Where a split sends a row that has a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule<'t> {
    /// To the first child if the value is at most this, else to the second. The value of an
    /// ordered feature is the position of its level.
    AtMost(f64),
    /// The levels at these ascending positions go to the child that missing values do not go to.
    /// All others, seen in training or not, go with the missing values.
    Levels(Cow<'t, [u32]>),
}

impl Split<'_> {
    /// How many children it has.
    pub fn children(&self) -> usize {
        2
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Node {
    /// A threshold, a mask of levels, the place of a list of levels, or a leaf's numbers inside a
    /// NaN. No value exceeds a NaN, and a leaf is its own first child, so a walk stays there.
    test: u64,
    /// The feature, below the flags.
    tag: u32,
    first_child: u32,
}

const LEAF: u32 = 1 << 28;
const LEVEL_LIST: u32 = 1 << 29;
const LEVEL_MASK: u32 = 1 << 30;
const MISSING_GOES_RIGHT: u32 = 1 << 31;
const QUIET_NAN: u64 = 0x7ff8 << 48;
/// A leaf's sole class, plus one, lies between its index and the NaN's own bits.
const SOLE_CLASS_LIMIT: u32 = 1 << 19;

impl Node {
    pub const MOST_FEATURES: usize = LEAF as usize;

    pub fn new_leaf(own_index: u32, leaf: u32, sole_class: Option<u32>) -> Self {
        let class =
            sole_class.filter(|&class| class < SOLE_CLASS_LIMIT - 1).map_or(0, |class| class + 1);
        Self {
            test: QUIET_NAN | u64::from(class) << 32 | u64::from(leaf),
            tag: LEAF,
            first_child: own_index,
        }
    }

    /// A long list of levels is appended to `lists`.
    pub fn new_split(split: &Split, first_child: u32, lists: &mut Vec<u32>) -> Self {
        let (test, form) = match &split.rule {
            Rule::AtMost(threshold) => (threshold.to_bits(), 0),
            Rule::Levels(levels) if levels.iter().all(|&level| level < 64) => {
                (levels.iter().fold(0, |mask, level| mask | 1 << level), LEVEL_MASK)
            }
            Rule::Levels(levels) => {
                lists.extend_from_slice(levels);
                (((lists.len() - levels.len()) as u64) << 32 | levels.len() as u64, LEVEL_LIST)
            }
        };
        let missing = if split.missing == 1 { MISSING_GOES_RIGHT } else { 0 };
        Self { test, tag: split.feature as u32 | form | missing, first_child }
    }

    pub fn set_threshold(&mut self, threshold: f64) {
        self.test = threshold.to_bits();
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.tag & LEAF != 0
    }

    #[inline(always)]
    pub fn leaf(self) -> Option<usize> {
        self.is_leaf().then_some(self.leaf_index())
    }

    #[inline(always)]
    pub fn leaf_index(self) -> usize {
        self.test as u32 as usize
    }

    /// The class of a leaf that has only one, which spares a look at the leaves.
    #[inline(always)]
    pub fn sole_class(self) -> Option<usize> {
        (((self.test >> 32) as u32 % SOLE_CLASS_LIMIT) as usize).checked_sub(1)
    }

    /// Zero for a leaf.
    #[inline(always)]
    pub fn feature(self) -> usize {
        (self.tag % LEAF) as usize
    }

    #[inline(always)]
    pub fn first_child(self) -> usize {
        self.first_child as usize
    }

    pub fn children(self) -> Range<usize> {
        self.first_child()..self.first_child() + if self.is_leaf() { 0 } else { 2 }
    }

    /// The child for a value that is not missing, if the node is a leaf or has a threshold.
    #[inline(always)]
    pub fn branch_on_number(self, value: f64) -> usize {
        usize::from(value > f64::from_bits(self.test))
    }

    /// The child for any value, if the node is a leaf or has a threshold.
    #[inline(always)]
    pub fn branch_on_number_or_gap(self, value: f64) -> usize {
        self.branch_on_number(value) | (usize::from(value.is_nan()) & self.missing())
    }

    /// The child for any value at any node; 0 at a leaf.
    #[inline(always)]
    pub fn branch(self, value: f64, lists: &[u32]) -> usize {
        // The low bits of this sum are a level's position, and a NaN's lie beyond every level.
        const LOW_BITS: f64 = (1u64 << 52) as f64;
        let level = (value + LOW_BITS).to_bits().wrapping_sub(LOW_BITS.to_bits());
        if self.tag & LEVEL_LIST != 0 {
            let is_listed =
                self.list(lists).binary_search_by_key(&level, |&listed| listed.into()).is_ok();
            return usize::from(is_listed) ^ self.missing();
        }
        let is_listed = usize::from(level < 64) & (self.test >> (level % 64)) as usize;
        let by_level = is_listed ^ self.missing();
        std::hint::select_unpredictable(
            self.tag & LEVEL_MASK != 0,
            by_level,
            self.branch_on_number_or_gap(value),
        )
    }

    pub fn split(self, lists: &[u32]) -> Split<'_> {
        let rule = match self.tag & (LEVEL_LIST | LEVEL_MASK) {
            0 => Rule::AtMost(f64::from_bits(self.test)),
            LEVEL_MASK => {
                Rule::Levels((0..64).filter(|level| self.test >> level & 1 == 1).collect())
            }
            _ => Rule::Levels(self.list(lists).into()),
        };
        Split { feature: self.feature(), rule, missing: self.missing() }
    }

    #[inline(always)]
    fn missing(self) -> usize {
        usize::from(self.tag & MISSING_GOES_RIGHT != 0)
    }

    #[inline(always)]
    fn list(self, lists: &[u32]) -> &[u32] {
        &lists[(self.test >> 32) as usize..][..self.test as u32 as usize]
    }
}
