//! Spots a column that alone nearly predicts the target, as one does that was derived from it.
//!
//! A sample of rows is put in the column's order, and neighbours' targets are compared. If they
//! differ far less than those of any two rows, the column gives the target away.

use crate::data::{Features, Kind, Table, Task};
use crate::error::{Result, Warning, WarningKind, quote_some};
use crate::forest::Forest;
use crate::random::Stream;
use crate::runtime::Workers;

const LEAST_SHARE_EXPLAINED: f64 = 0.97;
const SAMPLED_CELLS: usize = 1 << 20;
const SAMPLED_ROWS: std::ops::RangeInclusive<usize> = 128..=2000;
/// With fewer neighbours expected to differ, chance alone could line a column up with the target.
const FEWEST_DIFFERENCES: f64 = 15.0;

/// Some rows in random order, with their classes or the ranks of their numbers.
struct Outcome {
    rows: Vec<(usize, f64)>,
    has_classes: bool,
    /// The mean difference of any two rows.
    usual: f64,
    /// Neighbours differ this often even in a perfect order.
    unavoidable: f64,
}

impl Forest {
    /// A warning for each target that single features of this table nearly predict.
    pub fn warn_of_leaks(&self, table: &Table) -> Result<Vec<Warning>> {
        let (schema, truth) = (self.schema(), self.bind_truth(table)?);
        let (features, fields) = (Features::bind(table, schema)?, schema.features());
        let most = (SAMPLED_CELLS / fields.len()).clamp(*SAMPLED_ROWS.start(), *SAMPLED_ROWS.end());
        let mut rows: Vec<usize> =
            (0..table.rows()).filter(|&row| truth.weights[row] > 0.0).collect();
        Stream::new(0).shuffle(&mut rows);
        let workers = Workers::start(self.runtime(), fields.len() / 64)?;

        let events: Vec<f64> = truth.events.iter().map(|&event| event.into()).collect();
        let has_classes = schema.task() == Task::Classification;
        let targets = schema
            .targets()
            .iter()
            .zip(&truth.targets)
            .map(|(field, own)| (field, own, has_classes));
        let mut warnings = Vec::new();
        for (target, values, has_classes) in
            targets.chain(schema.event().map(|own| (own, &events, true)))
        {
            let Some(outcome) = Outcome::sample(&rows, values, has_classes, most) else { continue };
            let shares = workers.map_reusing(0..fields.len(), Vec::new, |cells, feature| {
                cells.clear();
                cells.extend(
                    outcome.rows.iter().map(|&(row, own)| (features.value(row, feature), own)),
                );
                Ok(outcome.share_explained(cells, matches!(fields[feature].kind, Kind::Nominal(_))))
            })?;
            let leaks =
                fields.iter().zip(shares).filter(|(_, share)| *share >= LEAST_SHARE_EXPLAINED);
            let names: Vec<&str> = leaks.map(|(field, _)| field.name.as_str()).collect();
            let subject = match names[..] {
                [] => continue,
                [name] => format!("column {name:?}"),
                _ => format!("each of the columns {}", quote_some(names)),
            };
            warnings.push(Warning::new(
                WarningKind::Leak,
                format!("{subject} alone nearly predicts {:?}", target.name),
                "if it is derived from the target, or not known in time for new rows, leave it out with `ignore`",
            ));
        }
        Ok(warnings)
    }
}

impl Outcome {
    fn sample(shuffled: &[usize], values: &[f64], has_classes: bool, most: usize) -> Option<Self> {
        let known = shuffled.iter().map(|&row| (row, values[row])).filter(|own| !own.1.is_nan());
        let mut rows: Vec<(usize, f64)> = known.clone().take(most).collect();
        if has_classes {
            // A rare class gets all of its share of the sample.
            let classes = known.clone().fold(0.0, |last, own| own.1.max(last)) as usize + 1;
            let (mut taken, share) = (vec![0; classes], (most / classes).max(20));
            let has_room = |own: &(usize, f64)| {
                taken[own.1 as usize] += 1;
                taken[own.1 as usize] <= share
            };
            rows = known.filter(has_room).take(4 * most).collect();
            Stream::new(1).shuffle(&mut rows);
        }
        let mut sorted: Vec<f64> = rows.iter().map(|own| own.1).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (count, runs) = (rows.len() as f64, sorted.chunk_by(|a, b| a == b));
        let unlike = 1.0 - runs.clone().map(|run| (run.len() as f64 / count).powi(2)).sum::<f64>();
        let unavoidable = if has_classes { runs.count() as f64 - 1.0 } else { 0.0 };
        let mut usual = unlike;
        if !has_classes {
            let rank = |value: f64| {
                (sorted.partition_point(|&own| own < value)
                    + sorted.partition_point(|&own| own <= value)) as f64
            };
            rows.iter_mut().for_each(|own| own.1 = rank(own.1) - count);
            usual = 2.0 * rows.iter().map(|own| own.1 * own.1).sum::<f64>() / count;
        }
        (unlike * (count - 1.0) - unavoidable >= FEWEST_DIFFERENCES).then_some(Self {
            rows,
            has_classes,
            usual,
            unavoidable,
        })
    }

    /// `cells` has each sampled row's value of a feature, and its outcome.
    fn share_explained(&self, cells: &mut [(f64, f64)], is_nominal: bool) -> f64 {
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let difference = |pair: &[(f64, f64)]| match pair[0].1 - pair[1].1 {
            _ if is_nominal && pair[0].0.total_cmp(&pair[1].0).is_ne() => self.usual,
            gap if self.has_classes => f64::from(gap != 0.0),
            gap => gap * gap,
        };
        let found: f64 = cells.windows(2).map(difference).sum();
        1.0 - (found - self.unavoidable)
            / (self.usual * (cells.len() - 1) as f64 - self.unavoidable)
    }
}
