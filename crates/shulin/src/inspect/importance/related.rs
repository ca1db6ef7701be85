//! Strongly correlated features, which share the credit for what either explains.

use serde::Serialize;

use super::Groups;
use crate::data::{Features, Sheet, spread_evenly};
use crate::error::Result;
use crate::forest::Forest;
use crate::runtime::Workers;
use crate::split::Pairing;

const STRONG: f64 = 0.7;
const MOST_FEATURES: usize = 30;
const MOST_ROWS: usize = 1000;

/// Two features that go together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Correlation {
    /// Their names.
    pub features: [String; 2],
    /// From 0 to 1: the size of their correlation, or its like for nominal features.
    pub strength: f64,
}

/// Among the most important features, the strongest first.
pub(super) fn strong_pairs(
    forest: &Forest,
    features: &Features,
    groups: &Groups,
    means: &[f64],
    workers: &Workers,
) -> Result<Vec<Correlation>> {
    let (fields, group_of) = (forest.schema().features(), &groups.of_feature);
    let mut top: Vec<usize> = (0..fields.len()).collect();
    top.sort_by(|&a, &b| means[group_of[b] as usize].total_cmp(&means[group_of[a] as usize]));
    top.truncate(MOST_FEATURES);
    let rows = spread_evenly(0..features.rows, MOST_ROWS);
    let sheet = Sheet {
        fields: top.iter().map(|&feature| fields[feature].clone()).collect(),
        columns: top
            .iter()
            .map(|&feature| rows.iter().map(|&row| features.value(row, feature)).collect())
            .collect(),
    };
    let pairs = (0..top.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let pairs = pairs.filter(|pair| group_of[top[pair[0]]] != group_of[top[pair[1]]]);
    let mut found = workers.map_reusing(pairs, Pairing::default, |pairing, pair| {
        let strength = pairing.measure(workers.level, &sheet, pair[0], pair[1]).correlation;
        Ok(Correlation { features: pair.map(|at| sheet.fields[at].name.clone()), strength })
    })?;
    found.retain(|pair| pair.strength >= STRONG);
    found.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    Ok(found)
}
