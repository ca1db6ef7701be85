//! The rows among which a feature is permuted: all of them, or for conditional importance those on
//! the same side of every cut that the tree makes, anywhere, of the related features.

use rustc_hash::FxHashMap;

use super::Groups;
use crate::data::{Features, Sheet, spread_evenly};
use crate::error::{Error, Result};
use crate::forest::Forest;
use crate::random::Stream;
use crate::runtime::Workers;
use crate::split::Pairing;
use crate::tree::{Part, Rule, Tree};

/// Every pair of features is tested.
const MOST_FEATURES: usize = 2000;
const MOST_ROWS_TESTED: usize = 5000;

pub(super) struct Conditioning {
    /// For each group, whether each feature outside it is related to one in it.
    pub related: Vec<Vec<bool>>,
}

impl Conditioning {
    pub fn new(
        forest: &Forest,
        features: &Features,
        groups: &Groups,
        threshold: f64,
        workers: &Workers,
    ) -> Result<Self> {
        let count = features.columns.len();
        if count > MOST_FEATURES {
            let problem =
                format!("it takes at most {MOST_FEATURES} features, and there are {count}");
            return Err(Error::option(
                "conditional",
                problem,
                "train on the features that plain importance favours",
            ));
        }
        let rows = spread_evenly(0..features.rows, MOST_ROWS_TESTED);
        let sheet = Sheet::of_rows(features, forest.schema().features(), &rows)?;
        let earlier = workers.map_reusing(0..count, Pairing::default, |pairing, feature| {
            let is_related = |other| {
                1.0 - pairing.measure(workers.level, &sheet, feature, other).test.p_value()
                    > threshold
            };
            Ok((0..feature).map(is_related).collect::<Vec<bool>>())
        })?;
        let mut related = vec![vec![false; count]; groups.names.len()];
        for (feature, others) in earlier.iter().enumerate() {
            let is_apart = |other: &usize| {
                others[*other] && groups.of_feature[*other] != groups.of_feature[feature]
            };
            for other in (0..feature).filter(is_apart) {
                related[groups.of_feature[feature] as usize][other] = true;
                related[groups.of_feature[other] as usize][feature] = true;
            }
        }
        Ok(Self { related })
    }
}

/// Rows are named by their position among the tree's.
#[derive(Default)]
pub(super) struct Cells {
    /// For each feature that the tree cuts, a hash of each row's sides.
    sides: Vec<(usize, Vec<u64>)>,
    /// The rows, cell after cell; each row's cell; and what is left to draw of each cell.
    pool: Vec<u32>,
    of_row: Vec<u32>,
    left: Vec<(u32, u32)>,
}

fn mix(feature: usize, number: u64) -> u64 {
    Stream::for_tree(number, feature).next_seed()
}

impl Cells {
    pub fn begin(
        &mut self,
        tree: &Tree,
        rows: &[u32],
        is_conditional: bool,
        value: impl Fn(u32, usize) -> f64,
    ) {
        self.pool.clear();
        self.pool.extend(0..rows.len() as u32);
        self.of_row.clear();
        self.sides.clear();
        if !is_conditional {
            return;
        }
        let mut splits: Vec<_> = tree
            .parts()
            .filter_map(|part| if let Part::Split(split) = part { Some(split) } else { None })
            .collect();
        splits.sort_by_key(|split| split.feature);
        for splits in splits.chunk_by(|a, b| a.feature == b.feature) {
            let (feature, mut thresholds, mut levels) =
                (splits[0].feature, Vec::new(), FxHashMap::default());
            for (split, number) in splits.iter().zip(0..) {
                let (listed, is_each) = match &split.rule {
                    Rule::AtMost(threshold) => {
                        thresholds.push(*threshold);
                        continue;
                    }
                    Rule::Levels(listed) => (listed, false),
                    Rule::EachLevel { listed, .. } => (listed, true),
                };
                for &level in listed.iter() {
                    *levels.entry(level).or_insert(0) ^=
                        mix(if is_each { level as usize + 1 } else { 0 }, number);
                }
            }
            thresholds.sort_unstable_by(f64::total_cmp);
            // Missing values are a cell of their own.
            let side = |value: f64| match value {
                _ if value.is_nan() => u64::MAX,
                _ if thresholds.is_empty() => levels.get(&(value as u32)).copied().unwrap_or(0),
                _ => thresholds.partition_point(|&threshold| threshold < value) as u64,
            };
            self.sides.push((
                feature,
                rows.iter().map(|&row| mix(feature, side(value(row, feature)))).collect(),
            ));
        }
    }

    /// Starts a permutation, within the cells of these features if there are any.
    pub fn divide(&mut self, related: Option<&[bool]>) {
        self.left.clear();
        let Some(related) = related else { return self.left.push((0, self.pool.len() as u32)) };
        let mut hashes: Vec<(u64, u32)> = (0..self.pool.len() as u32).map(|at| (0, at)).collect();
        for (_, sides) in self.sides.iter().filter(|(feature, _)| related[*feature]) {
            hashes.iter_mut().zip(sides).for_each(|(hash, side)| hash.0 ^= side);
        }
        hashes.sort_unstable();
        self.of_row.resize(hashes.len(), 0);
        self.pool.clear();
        for cell in hashes.chunk_by(|a, b| a.0 == b.0) {
            cell.iter().for_each(|&(_, at)| self.of_row[at as usize] = self.left.len() as u32);
            self.left.push((self.pool.len() as u32, (self.pool.len() + cell.len()) as u32));
            self.pool.extend(cell.iter().map(|own| own.1));
        }
    }

    /// The row that takes this one's place. Each is drawn at most once, as in a whole permutation.
    #[inline]
    pub fn draw(&mut self, at: u32, stream: &mut Stream) -> u32 {
        let (start, end) =
            &mut self.left[self.of_row.get(at as usize).map_or(0, |&cell| cell as usize)];
        let next = std::mem::replace(start, *start + 1) as usize;
        self.pool.swap(next, next + stream.below(*end as usize - next));
        self.pool[next]
    }
}
