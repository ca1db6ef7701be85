//! Predictions as a table: one row per input row, in order.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use shulin::Predictions;

use crate::table::KeptColumn;

/// A cell of a [`PredictionTable`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'p> {
    /// A class, or kept text.
    Text(&'p str),
    /// A probability or a predicted number.
    Number(f64),
    /// There is no prediction for the row.
    Missing,
}

/// The kept columns, then `prediction` and `p_<class>`. With several targets, each has
/// `prediction_<target>` and `p_<target>_<class>`.
pub struct PredictionTable<'p> {
    /// The predictions.
    pub predictions: &'p Predictions,
    /// Columns of the input to put before them.
    pub kept: &'p [KeptColumn],
}

impl<'p> PredictionTable<'p> {
    /// The names of the columns.
    pub fn names(&self) -> Vec<String> {
        let targets = self.predictions.schema().targets();
        let mut names: Vec<String> = self.kept.iter().map(|column| column.name.clone()).collect();
        for target in targets {
            let which = if targets.len() > 1 { format!("_{}", target.name) } else { String::new() };
            names.push(format!("prediction{which}"));
            names.extend(
                target
                    .kind
                    .levels()
                    .unwrap_or_default()
                    .iter()
                    .map(|class| format!("p{which}_{class}")),
            );
        }
        names
    }

    /// The cells of one row.
    pub fn row(&self, row: usize) -> Vec<Cell<'p>> {
        let (schema, values) = (self.predictions.schema(), self.predictions.row(row));
        let mut cells: Vec<Cell> =
            self.kept.iter().map(|column| Cell::Text(column.text(row))).collect();
        for ((target, span), class) in
            schema.targets().iter().zip(schema.spans()).zip(self.predictions.class_positions(row))
        {
            cells.extend(
                target.kind.levels().map(|classes| {
                    class.map_or(Cell::Missing, |class| Cell::Text(&classes[class]))
                }),
            );
            cells.extend(
                values[span]
                    .iter()
                    .map(|&value| if value.is_nan() { Cell::Missing } else { Cell::Number(value) }),
            );
        }
        cells
    }

    /// The table as CSV. Numbers read back exactly, and text never becomes a spreadsheet formula.
    pub fn to_csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut number = String::new();
        let mut write = |cells: &[Cell]| -> csv::Result<()> {
            for cell in cells {
                match *cell {
                    Cell::Text(text) => writer.write_field(as_inert_text(text).as_bytes())?,
                    Cell::Missing => writer.write_field("")?,
                    Cell::Number(value) => {
                        number.clear();
                        let _ = write!(number, "{value:?}");
                        writer.write_field(&number)?;
                    }
                }
            }
            writer.write_record(None::<&[u8]>)
        };
        let names = self.names();
        let rows = (0..self.predictions.rows()).map(|row| self.row(row));
        let header = names.iter().map(|name| Cell::Text(name)).collect();
        [header]
            .into_iter()
            .chain(rows)
            .try_for_each(|cells| write(&cells))
            .expect("rows are equally long, and memory takes any write");
        writer.into_inner().expect("memory takes any write")
    }
}

/// Puts an apostrophe before text that a spreadsheet would run.
fn as_inert_text(text: &str) -> Cow<'_, str> {
    let trimmed = text.trim_start();
    let is_harmless = trimmed.chars().all(|sign| matches!(sign, '+' | '-'))
        || trimmed.strip_prefix(['+', '-']).is_some_and(|digits| {
            digits.chars().all(|digit| matches!(digit, '0'..='9' | '.' | ','))
        })
        || trimmed.parse::<f64>().is_ok_and(f64::is_finite);
    if trimmed.starts_with(['=', '+', '-', '@']) && !is_harmless {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
