//! The targets: as observed, and as the grower reads them.

use super::bind::{BoundColumn, combine_hashes, hash_values};
use super::schema::{Schema, Task};
use super::table::{NameIndex, Table};
use crate::error::{Error, Result, Warning, WarningKind, count_of, quote_some};
use crate::vector::scale_to_bits;

/// A table's observed targets and row weights, in the terms of a schema.
pub(crate) struct Truth {
    /// Per target, each row's number or class position; NaN if it is missing or unknown.
    pub targets: Vec<Vec<f64>>,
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
        let names = NameIndex::new(table.names());
        let weights = match weight {
            Some(name) => read_weights(table, names.require(name)?)?,
            None => vec![1.0; table.rows()],
        };
        let mut truth =
            Self { targets: Vec::new(), weights, skipped: 0, unknown_classes: Vec::new() };
        let mut is_skipped = vec![false; table.rows()];
        for field in schema.targets() {
            let column = names.require(&field.name)?;
            let (bound, unseen) = BoundColumn::bind(table, column, field)?;
            let values = bound.to_vec(table.rows());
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
        combine_hashes(
            self.targets.iter_mut().chain([&mut self.weights]).map(|values| hash_values(values)),
        )
    }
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

/// What each row contributes to a split.
pub(crate) enum Response {
    /// Each row's class.
    Classes(Vec<u32>),
    /// Columns of numbers, divided by `unit` so that their squares neither overflow nor vanish.
    /// Several targets of classes become a column of zeros and ones per class: Gini impurity is
    /// the sum of those columns' variances.
    Numbers { columns: Vec<Vec<f64>>, unit: f64 },
}

impl Response {
    pub fn classes(&self) -> Option<&[u32]> {
        match self {
            Self::Classes(classes) => Some(classes),
            Self::Numbers { .. } => None,
        }
    }

    pub fn new(truth: &Truth, schema: &Schema) -> Self {
        match (schema.task(), truth.targets.as_slice()) {
            (Task::Classification, [classes]) => {
                Self::Classes(classes.iter().map(|&class| class as u32).collect())
            }
            (Task::Classification, targets) => {
                let indicators =
                    targets.iter().zip(schema.targets()).flat_map(|(classes, field)| {
                        (0..field.width()).map(|k| {
                            classes.iter().map(|&class| f64::from(class == k as f64)).collect()
                        })
                    });
                Self::Numbers { columns: indicators.collect(), unit: 1.0 }
            }
            (Task::Regression, targets) => {
                let largest =
                    targets.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest));
                let scale = scale_to_bits(largest, 64);
                let scaled = |values: &Vec<f64>| values.iter().map(|value| value * scale).collect();
                Self::Numbers { columns: targets.iter().map(scaled).collect(), unit: 1.0 / scale }
            }
        }
    }
}
