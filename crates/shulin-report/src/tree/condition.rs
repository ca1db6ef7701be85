//! The values of one feature that take a branch, or a whole path, in words.

use shulin::{Field, Forest, Kind, Rule, Split};

use crate::text::{self, printable, quoted};

/// The rest of a feature's levels are named if there are no more than this.
const MOST_OTHERS_NAMED: usize = 8;

#[derive(Clone)]
pub(crate) struct Condition<'f> {
    pub feature: usize,
    field: &'f Field,
    values: Values,
    /// Whether missing values meet it, and that is worth saying.
    takes_missing: bool,
}

#[derive(Clone)]
enum Values {
    /// Above the first, and at most the second.
    Between(Option<f64>, Option<f64>),
    Among(Vec<u32>),
    Except(Vec<u32>),
}

impl<'f> Condition<'f> {
    pub fn of_branch(forest: &'f Forest, split: &Split, child: usize) -> Self {
        let values = match &split.rule {
            Rule::AtMost(f64::INFINITY) if child == 0 => Values::Between(None, None),
            Rule::AtMost(f64::INFINITY) => Values::Among(Vec::new()),
            Rule::AtMost(threshold) if child == 0 => Values::Between(None, Some(*threshold)),
            Rule::AtMost(threshold) => Values::Between(Some(*threshold), None),
            Rule::Levels(listed) if child == split.missing => Values::Except(listed.to_vec()),
            Rule::Levels(listed) => Values::Among(listed.to_vec()),
            Rule::EachLevel { listed, has_rest: true } if child == listed.len() => {
                Values::Except(listed.to_vec())
            }
            Rule::EachLevel { listed, .. } => {
                Values::Among(listed.get(child).copied().into_iter().collect())
            }
        };
        let had_gaps = forest.origin().gapless.binary_search(&(split.feature as u32)).is_err();
        let takes_missing = had_gaps && child == split.missing && !forest.trees()[0].shares_gaps();
        let (feature, field) = (split.feature, &forest.schema().features()[split.feature]);
        Self { feature, field, values, takes_missing }
    }

    /// The values that meet both this and a later condition on the same feature.
    pub fn and(&self, later: &Self) -> Self {
        use Values::{Among, Between, Except};
        let kept = |levels: &[u32], others: &[u32], wanted: bool| {
            let is_kept = |level: &u32| others.binary_search(level).is_ok() == wanted;
            levels.iter().copied().filter(is_kept).collect()
        };
        let values = match (&self.values, &later.values) {
            (Between(a, b), Between(c, d)) => {
                let tighter = |x: Option<f64>, y, pick| [x, y].into_iter().flatten().reduce(pick);
                Between(tighter(*a, *c, f64::max as fn(_, _) -> _), tighter(*b, *d, f64::min))
            }
            (Among(a), Among(b)) => Among(kept(a, b, true)),
            (Among(a), Except(b)) | (Except(b), Among(a)) => Among(kept(a, b, false)),
            (Except(a), Except(b)) => {
                let mut both = [a.clone(), kept(b, a, false)].concat();
                both.sort_unstable();
                Except(both)
            }
            (Between(..), _) | (_, Between(..)) => Among(Vec::new()),
        };
        Self { values, takes_missing: self.takes_missing && later.takes_missing, ..*self }
    }

    /// Whether its feature is nominal, with levels few enough to be read as a list.
    pub fn has_few_levels(&self) -> bool {
        matches!(&self.field.kind, Kind::Nominal(levels) if levels.len() <= 8 * MOST_OTHERS_NAMED)
    }

    pub fn has_alternatives(&self) -> bool {
        self.takes_missing && !matches!(&self.values, Values::Among(levels) if levels.is_empty())
    }

    pub fn text(&self) -> String {
        self.about(&printable(&self.field.name))
    }

    /// In words, with the feature called `name`.
    pub fn about(&self, name: &str) -> String {
        let levels = self.field.kind.levels().unwrap_or_default();
        let list = |listed: &[u32]| {
            let names = listed.iter().map(|&level| level_name(&levels[level as usize]));
            names.collect::<Vec<_>>().join(", ")
        };
        let among = |listed: &[u32]| match listed {
            [] if self.takes_missing => format!("{name} is missing"),
            [] => format!("{name} has no possible value"),
            [_] => format!("{name} = {}", list(listed)),
            _ => format!("{name} in {{{}}}", list(listed)),
        };
        let text = match &self.values {
            Values::Among(listed) => among(listed),
            Values::Except(listed)
                if levels.len() - listed.len() <= MOST_OTHERS_NAMED.max(listed.len()) =>
            {
                let others =
                    (0..levels.len() as u32).filter(|own| listed.binary_search(own).is_err());
                among(&others.collect::<Vec<_>>())
            }
            Values::Except(listed) => format!("{name} not in {{{}}}", list(listed)),
            Values::Between(None, None) => format!("{name} is present"),
            &Values::Between(above, at_most) if !levels.is_empty() => {
                let after =
                    |position: f64| (position.floor() + 1.0).clamp(0.0, levels.len() as f64) as u32;
                let (first, end) =
                    (above.map_or(0, after), at_most.map_or(levels.len() as u32, after));
                match (first, end) {
                    _ if end <= first + 1 => among(&(first..end).collect::<Vec<_>>()),
                    (0, _) => format!("{name} ≤ {}", list(&[end - 1])),
                    _ if end == levels.len() as u32 => format!("{name} ≥ {}", list(&[first])),
                    _ => format!("{} ≤ {name} ≤ {}", list(&[first]), list(&[end - 1])),
                }
            }
            &Values::Between(above, at_most) => {
                let bound =
                    |value: Option<f64>| value.map(|value| text::value(&self.field.kind, value));
                match (bound(above), bound(at_most)) {
                    (Some(above), Some(at_most)) => format!("{above} < {name} ≤ {at_most}"),
                    (Some(above), None) => format!("{name} > {above}"),
                    (None, at_most) => format!("{name} ≤ {}", at_most.unwrap_or_default()),
                }
            }
        };
        if self.has_alternatives() { format!("{text} or missing") } else { text }
    }
}

/// A level is quoted where it could be taken for part of the sentence.
fn level_name(level: &str) -> String {
    let is_ambiguous = level.contains([',', '{', '}', '"']) || level.ends_with("missing");
    if is_ambiguous { quoted(level) } else { printable(level) }
}
