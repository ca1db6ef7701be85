//! Results as a table: one row per input row, in order.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use shulin::{Predictions, Reading, SparseRows, SurvivalPredictions};

use crate::table::KeptColumn;

/// A cell of an [`OutputTable`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'t> {
    /// A class, or kept text.
    Text(&'t str),
    /// A measurement. NaN is missing.
    Number(f64),
    /// A count, or the number of a row.
    Whole(usize),
}

type CellOfRow<'t> = Box<dyn Fn(usize) -> Cell<'t> + Sync + 't>;

/// Named columns that borrow their cells.
pub struct OutputTable<'t> {
    rows: usize,
    names: Vec<String>,
    columns: Vec<CellOfRow<'t>>,
}

impl<'t> OutputTable<'t> {
    /// A table that starts with some columns of the input.
    pub fn new(rows: usize, kept: &'t [KeptColumn]) -> Self {
        let mut table = Self { rows, names: Vec::new(), columns: Vec::new() };
        kept.iter()
            .for_each(|column| table.add(column.name.clone(), |row| Cell::Text(column.text(row))));
        table
    }

    /// A table that starts with `row`, counted from 1.
    pub fn numbered(rows: usize) -> Self {
        let mut table = Self::new(rows, &[]);
        table.add("row", |row| Cell::Whole(row + 1));
        table
    }

    /// A line for each cell of a matrix: its `row` and column, counted from 1, and its value.
    pub fn of_pairs(matrix: &'t SparseRows, column: &str, value: &str) -> Self {
        let mut table = Self::new(matrix.values.len(), &[]);
        table.add("row", |cell| Cell::Whole(matrix.starts.partition_point(|&start| start <= cell)));
        table.add(column, |cell| Cell::Whole(matrix.columns[cell] as usize + 1));
        table.add(value, |cell| Cell::Number(matrix.values[cell]));
        table
    }

    /// Adds a column, given the cell of each row.
    pub fn add(&mut self, name: impl Into<String>, cell: impl Fn(usize) -> Cell<'t> + Sync + 't) {
        self.names.push(name.into());
        self.columns.push(Box::new(cell));
    }

    /// Adds a column for each name, from numbers that lie row after row.
    pub fn add_numbers(&mut self, names: impl ExactSizeIterator<Item = String>, values: &'t [f64]) {
        let width = names.len();
        names.enumerate().for_each(|(at, name)| {
            self.add(name, move |row| Cell::Number(values[row * width + at]))
        });
    }

    /// Adds the [values](shulin::Schema::value_names), and before each target's classes the most
    /// probable, as `prediction` or `prediction_<target>`.
    pub fn add_predictions(&mut self, predictions: &'t Predictions) {
        let (schema, names) = (predictions.schema(), predictions.schema().value_names());
        for (position, (target, span)) in schema.targets().iter().zip(schema.spans()).enumerate() {
            if let Some(classes) = target.kind.levels() {
                let which = if schema.targets().len() > 1 {
                    format!("_{}", target.name)
                } else {
                    String::new()
                };
                self.add(format!("prediction{which}"), move |row| {
                    let class = predictions.class_positions(row).nth(position).flatten();
                    class.map_or(Cell::Number(f64::NAN), |class| Cell::Text(&classes[class]))
                });
            }
            span.for_each(|at| {
                self.add(&names[at], move |row| Cell::Number(predictions.row(row)[at]))
            });
        }
    }

    /// Adds `risk`, `median`, and `survival_<time>` or `hazard_<time>`.
    pub fn add_survival(&mut self, predictions: &'t SurvivalPredictions, reading: Reading) {
        self.add("risk", |row| Cell::Number(predictions.risks[row]));
        self.add("median", |row| Cell::Number(predictions.medians[row]));
        let quantity = if reading == Reading::Survival { "survival" } else { "hazard" };
        self.add_numbers(
            predictions.times.iter().map(|time| format!("{quantity}_{time}")),
            &predictions.readings,
        );
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The cells of one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = Cell<'t>> + '_ {
        self.columns.iter().map(move |cell| cell(row))
    }

    /// The table as CSV. Numbers read back exactly, and text never becomes a spreadsheet formula.
    pub fn to_csv(&self) -> Vec<u8> {
        let (mut writer, mut field) = (csv::Writer::from_writer(Vec::new()), String::new());
        let mut write = |cells: &mut dyn Iterator<Item = Cell>| -> csv::Result<()> {
            for cell in cells {
                field.clear();
                match cell {
                    Cell::Text(text) => field.push_str(&as_inert_text(text)),
                    Cell::Number(value) if value.is_nan() => {}
                    Cell::Number(value) => _ = write!(field, "{value:?}"),
                    Cell::Whole(value) => _ = write!(field, "{value}"),
                }
                writer.write_field(&field)?;
            }
            writer.write_record(None::<&[u8]>)
        };
        write(&mut self.names.iter().map(|name| Cell::Text(name)))
            .and_then(|()| (0..self.rows).try_for_each(|row| write(&mut self.row(row))))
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
