//! How a split sends a row to a child.

use std::borrow::Cow;
use std::ops::Range;

use crate::data::{Bag, Codes, Features, GAP, Portion};

/// How a split sends a row to a child.
#[derive(Clone, Debug, PartialEq)]
pub struct Split<'t> {
    /// The position of the feature in the [`Schema`](crate::Schema).
    pub feature: usize,
    /// Where a row with a value goes.
    pub rule: Rule<'t>,
    /// The child, counted from 0, that takes a row without a value. In a tree that
    /// [shares such rows](super::Tree::shares_gaps), it is the child with the largest share.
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
    /// A child for each listed level, then one for the rest if there is any. Missing values may
    /// have one more child to themselves.
    EachLevel {
        /// Ascending positions.
        listed: Cow<'t, [u32]>,
        /// Whether the feature has levels that are not listed.
        has_rest: bool,
    },
}

impl Split<'_> {
    /// How many children it has.
    #[inline]
    pub fn children(&self) -> usize {
        match &self.rule {
            Rule::EachLevel { listed, has_rest } => {
                (listed.len() + usize::from(*has_rest)).max(self.missing + 1)
            }
            _ => 2,
        }
    }

    /// The child that takes a number or a level's position. NaN is missing.
    #[inline]
    pub fn child_for(&self, value: f64) -> usize {
        match &self.rule {
            _ if value.is_nan() => self.missing,
            Rule::AtMost(threshold) => usize::from(value > *threshold),
            Rule::Levels(listed) => {
                usize::from(listed.binary_search(&(value as u32)).is_ok()) ^ self.missing
            }
            Rule::EachLevel { listed, .. } => {
                position_of(value as u32, listed).unwrap_or(listed.len())
            }
        }
    }
}

/// Sends a node's rows down a split of any kind.
pub(crate) struct Divider<'d> {
    features: &'d Features<'d>,
    codes: &'d Codes,
    pub shares_gaps: bool,
    branches: Vec<u32>,
}

impl<'d> Divider<'d> {
    pub fn new(features: &'d Features<'d>, codes: &'d Codes, shares_gaps: bool) -> Self {
        Self { features, codes, shares_gaps, branches: Vec::new() }
    }

    /// Each row's child, or the number of children for a row that they share.
    pub fn branches(&mut self, split: &Split, rows: &[u32]) -> &[u32] {
        let gap = if self.shares_gaps { split.children() } else { split.missing };
        let branch_of =
            |value: f64| if value.is_nan() { gap } else { split.child_for(value) } as u32;
        let coded = &self.codes.features[split.feature];
        self.branches.clear();
        match self
            .codes
            .bytes(split.feature)
            .filter(|_| (1..=rows.len()).contains(&coded.values.len()))
        {
            Some(codes) => {
                let mut by_code = [0; 256];
                by_code
                    .iter_mut()
                    .zip(&coded.values)
                    .for_each(|(branch, &value)| *branch = branch_of(value));
                if coded.has_gaps {
                    by_code[GAP as usize] = gap as u32;
                }
                self.branches.extend(rows.iter().map(|&row| by_code[codes[row as usize] as usize]));
            }
            None => {
                // The split was found on the codes. The table's own cells may be the caller's, and if
                // another thread changed those, a child could get every row for ever.
                let value_of = |row: usize| {
                    let coded = self.codes.value(row, split.feature);
                    coded.unwrap_or_else(|| self.features.value(row, split.feature))
                };
                self.branches.extend(rows.iter().map(|&row| branch_of(value_of(row as usize))));
            }
        }
        &self.branches
    }

    pub fn divide(&mut self, split: &Split, bag: &mut Bag, node: Range<usize>) -> Vec<Portion> {
        self.branches(split, bag.row_ids(node.clone()));
        bag.divide(node, &self.branches, split.children())
    }
}

/// Most lists have every level, and need no search.
#[inline(always)]
pub(super) fn position_of(level: u32, listed: &[u32]) -> Option<usize> {
    match listed.get(level as usize) {
        Some(&found) if found == level => Some(level as usize),
        _ => listed.binary_search(&level).ok(),
    }
}
