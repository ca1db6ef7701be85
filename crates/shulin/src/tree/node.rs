//! A node in sixteen bytes, in the form that prediction walks without branches.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::split::{Rule, Split, position_of};
use crate::vector::for_each_bit;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Node {
    /// A threshold, bits for levels, the start and length of a set, or a leaf's numbers inside a
    /// NaN. No value exceeds a NaN, and a leaf is its own first child, so a walk stays there.
    test: u64,
    /// The feature, below the flags.
    tag: u32,
    first_child: u32,
}

pub(super) const LEAF: u32 = 1 << 27;
/// The test is a bit per level, after one for missing values, and a set bit means "go right".
pub(super) const HAS_LEVELS: u32 = 1 << 28;
/// Those bits are in the tree's sets.
const BITS_APART: u32 = 1 << 29;
/// The tree's sets list the levels of [`Rule::Levels`], where bits would be many and nearly alike.
const LISTED_APART: u32 = 1 << 30;
/// The tree's sets hold the number of children, the child for missing values, and then the
/// `has_rest` and `listed` of [`Rule::EachLevel`].
const EACH_LEVEL: u32 = BITS_APART | LISTED_APART;
pub(super) const MISSING_GOES_RIGHT: u32 = 1 << 31;
/// Either kind of set.
pub(super) const APART: u32 = BITS_APART | LISTED_APART;
/// The low bits of a sum with this are one more than a level's position, and zero for NaN.
pub(super) const LEVEL_TO_BIT: f64 = ((1_u64 << 52) + 1) as f64;
const MOST_BITS: usize = 256;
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

    /// `levels` is how many the feature has. A set too large for the node is appended to `sets`.
    pub fn new_split(split: &Split, levels: usize, first_child: u32, sets: &mut Vec<u32>) -> Self {
        let start = sets.len();
        let place = |sets: &[u32]| (start as u64) << 32 | (sets.len() - start) as u64;
        let (test, form) = match &split.rule {
            Rule::AtMost(threshold) => (threshold.to_bits(), 0),
            Rule::Levels(listed) if levels < 64 => {
                let unlisted = (split.missing as u64).wrapping_neg();
                (listed.iter().fold(unlisted, |bits, level| bits ^ 2 << level), HAS_LEVELS)
            }
            Rule::Levels(listed) if levels < MOST_BITS.max(64 * listed.len()) => {
                sets.resize(start + levels / 32 + 1, (split.missing as u32).wrapping_neg());
                listed.iter().for_each(|level| {
                    sets[start + (level + 1) as usize / 32] ^= 1 << ((level + 1) % 32)
                });
                (place(sets), HAS_LEVELS | BITS_APART)
            }
            Rule::Levels(listed) => {
                sets.extend_from_slice(listed);
                (place(sets), LISTED_APART)
            }
            Rule::EachLevel { listed, has_rest } => {
                sets.extend([split.children() as u32, split.missing as u32, u32::from(*has_rest)]);
                sets.extend_from_slice(listed);
                (place(sets), EACH_LEVEL)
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

    pub fn children(self, sets: &[u32]) -> Range<usize> {
        let count = match self.has_each_level() {
            true => self.set(sets)[0] as usize,
            false => 2 * usize::from(!self.is_leaf()),
        };
        self.first_child()..self.first_child() + count
    }

    pub fn threshold(self) -> Option<f64> {
        (self.tag & (LEAF | HAS_LEVELS | LISTED_APART) == 0).then(|| f64::from_bits(self.test))
    }

    /// Its test, and its first child above its tag.
    #[inline(always)]
    pub(super) fn words(self) -> [i64; 2] {
        [self.test as i64, i64::from(self.first_child) << 32 | i64::from(self.tag)]
    }

    /// The child that a value goes to; 0 at a leaf.
    #[inline(always)]
    pub(super) fn branch(self, value: f64, sets: &[u32]) -> usize {
        let bit = (value + LEVEL_TO_BIT).to_bits() as u32;
        match self.tag & APART {
            0 => select_unpredictable(
                self.tag & HAS_LEVELS != 0,
                self.test.wrapping_shr(bit) as usize & 1,
                usize::from(value > f64::from_bits(self.test))
                    | (usize::from(value.is_nan()) & self.missing()),
            ),
            BITS_APART => self.set(sets)[bit as usize / 32].wrapping_shr(bit) as usize & 1,
            LISTED_APART => {
                usize::from(self.set(sets).binary_search(&bit.wrapping_sub(1)).is_ok())
                    ^ self.missing()
            }
            _ => {
                let set = self.set(sets);
                let (is_rest, listed) = (set[2] == 1 && !value.is_nan(), &set[3..]);
                let unlisted = if is_rest { listed.len() } else { set[1] as usize };
                position_of(bit.wrapping_sub(1), listed).unwrap_or(unlisted)
            }
        }
    }

    pub fn split(self, sets: &[u32]) -> Split<'_> {
        if self.has_each_level() {
            let set = self.set(sets);
            let rule = Rule::EachLevel { listed: set[3..].into(), has_rest: set[2] == 1 };
            return Split { feature: self.feature(), rule, missing: set[1] as usize };
        }
        let own_words = [self.test as u32, (self.test >> 32) as u32];
        let rule = if self.tag & LISTED_APART != 0 {
            Rule::Levels(self.set(sets).into())
        } else if self.tag & HAS_LEVELS != 0 {
            let words = if self.tag & BITS_APART != 0 { self.set(sets) } else { &own_words };
            let (unlisted, mut listed) = ((self.missing() as u32).wrapping_neg(), Vec::new());
            for (word, first) in words.iter().zip((0..).step_by(32)) {
                for_each_bit((word ^ unlisted).into(), |bit| listed.push(first + bit as u32 - 1));
            }
            Rule::Levels(listed.into())
        } else {
            Rule::AtMost(f64::from_bits(self.test))
        };
        Split { feature: self.feature(), rule, missing: self.missing() }
    }

    #[inline(always)]
    fn has_each_level(self) -> bool {
        self.tag & EACH_LEVEL == EACH_LEVEL
    }

    #[inline(always)]
    pub fn missing(self) -> usize {
        usize::from(self.tag & MISSING_GOES_RIGHT != 0)
    }

    #[inline(always)]
    fn set(self, sets: &[u32]) -> &[u32] {
        &sets[(self.test >> 32) as usize..][..self.test as u32 as usize]
    }
}
