//! The targets and weights of a table, as observed.

use super::bind::{BoundColumn, combine_hashes, hash_values};
use super::events::EventColumn;
use super::schema::Schema;
use super::table::{NameIndex, Table};
use crate::error::{Error, Result, Warning, WarningKind, count_of, quote_some};
use crate::memory::Memory;
use crate::stats::Observation;

/// A table's observed targets and row weights, in the terms of a schema.
pub(crate) struct Truth {
    /// Per target, each row's number or class position; NaN if it is missing or unknown.
    pub targets: Vec<Vec<f64>>,
    /// For survival, whether each row's time is that of an event.
    pub events: Vec<bool>,
    /// Zero for a row that is skipped.
    pub weights: Vec<f64>,
    /// How many rows were skipped for a missing target.
    skipped: usize,
    /// The classes, none of them the model's, that some rows have.
    pub unknown_classes: Vec<String>,
}

impl Truth {
    pub fn bind(
        table: &Table,
        schema: &Schema,
        weight: Option<&str>,
        skip_missing: bool,
    ) -> Result<Self> {
        // Beside the targets: the weights, the samples' lists, and the sorts that scores take.
        Memory::Table.claim([table.rows(), 72 + 8 * schema.targets().len()])?;
        let names = NameIndex::new(table.names());
        let weights = match weight {
            Some(name) => read_weights(table, names.require(name)?)?,
            None => vec![1.0; table.rows()],
        };
        let mut truth = Self {
            targets: Vec::new(),
            events: Vec::new(),
            weights,
            skipped: 0,
            unknown_classes: Vec::new(),
        };
        let mut is_skipped = vec![false; table.rows()];
        for field in schema.targets() {
            let column = names.require(&field.name)?;
            let (bound, unseen) = BoundColumn::bind(table, column, field)?;
            let values = bound.to_vec(table.rows());
            if let Some(event) = schema.event() {
                check_times(&values, &field.name)?;
                let events = EventColumn::new(table, names.require(&event.name)?)?;
                truth.events = events.read(schema.event_codes())?;
            }
            for (row, value) in values.iter().enumerate().filter(|(_, value)| !value.is_finite()) {
                let refuse = |problem, remedy| {
                    Err(Error::data(problem, remedy).at_row(row).in_column(&field.name))
                };
                if value.is_infinite() {
                    return refuse("the target is infinite", "fix or remove the row");
                } else if table.value(row, column).is_nan() {
                    if !skip_missing {
                        return refuse(
                            "the target is missing (NaN)",
                            "fill it in, or remove the row",
                        );
                    }
                    is_skipped[row] = true;
                    truth.weights[row] = 0.0;
                }
            }
            truth.targets.push(values);
            truth.unknown_classes.extend(unseen.texts);
        }
        truth.skipped = is_skipped.iter().filter(|&&skipped| skipped).count();
        Ok(truth)
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> + use<> {
        let skipped = (self.skipped > 0).then(|| {
            let message =
                format!("left out {} with a missing target", count_of(self.skipped, "row"));
            Warning::new(WarningKind::RowsSkipped, message, "")
        });
        let unknown = (!self.unknown_classes.is_empty()).then(|| {
            let classes = quote_some(self.unknown_classes.iter().map(String::as_str));
            let message =
                format!("rows of classes that training did not have count as wrong: {classes}");
            Warning::new(WarningKind::UnseenLevels, message, "")
        });
        skipped.into_iter().chain(unknown)
    }

    pub fn fingerprint(&mut self) -> u64 {
        let mut events: Vec<f64> = self.events.iter().map(|&event| f64::from(event)).collect();
        let columns = self.targets.iter_mut().chain([&mut self.weights]);
        let columns = columns.chain(Some(&mut events).filter(|events| !events.is_empty()));
        combine_hashes(columns.map(|values| hash_values(values)))
    }

    /// For survival.
    pub fn observation(&self, row: usize) -> Observation {
        Observation {
            time: self.targets[0][row],
            event: self.events[row],
            weight: self.weights[row],
        }
    }
}

fn check_times(times: &[f64], name: &str) -> Result<()> {
    let Some(row) = times.iter().position(|time| !(0.0..f64::INFINITY).contains(time)) else {
        return Ok(());
    };
    let (problem, remedy) = match times[row] {
        time if time.is_nan() => ("the time is missing".into(), "fill it in, or remove the row"),
        time if time < 0.0 => {
            (format!("the time is negative: {time}"), "count time from the start of follow-up")
        }
        _ => (
            "the time is infinite".into(),
            "give the last time at which the row was seen, as censored",
        ),
    };
    Err(Error::data(problem, remedy).at_row(row).in_column(name))
}

fn read_weights(table: &Table, column: usize) -> Result<Vec<f64>> {
    // Leaves room for sums of weighted squares.
    const HEAVIEST: f64 = 1e100;
    let refuse =
        |problem: String, remedy| Error::data(problem, remedy).in_column(&table.name(column));
    if *table.kind(column) != super::Kind::Numeric {
        return Err(refuse("weights must be numbers".into(), "name a numeric column as `weight`"));
    }
    let weights = BoundColumn::of(table, column).to_vec(table.rows());
    if let Some(row) = weights.iter().position(|weight| !(0.0..=HEAVIEST).contains(weight)) {
        let problem = match weights[row] {
            weight if weight.is_nan() => "the weight is missing (NaN)".into(),
            weight => format!("the weight is {weight:?}"),
        };
        return Err(refuse(problem, "give every row a weight from 0 to 1e100").at_row(row));
    }
    if !weights.is_empty() && weights.iter().all(|&weight| weight == 0.0) {
        return Err(refuse(
            "every row's weight is zero".into(),
            "give at least one row a positive weight",
        ));
    }
    Ok(weights)
}
