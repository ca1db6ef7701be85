//! Results as a table: one row per input row, in order.

mod rewritten;
mod writer;

pub use rewritten::Rewritten;
use serde::Serialize;
use shulin::{NameIndex, Predictions, Reading, SparseRows, SurvivalPredictions};
pub use writer::{TableFormat, TableWriter};

use crate::error::{Error, Result};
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

/// What a column holds.
#[derive(Clone)]
enum Kind {
    /// They may stand for values of another type.
    Texts(Option<arrow_schema::DataType>),
    /// Categories, and their order if they have one.
    Levels(Option<Vec<String>>),
    Numbers,
    Wholes,
}

/// Named columns that borrow their cells.
pub struct OutputTable<'t> {
    rows: usize,
    names: Vec<String>,
    columns: Vec<(Kind, CellOfRow<'t>)>,
}

impl<'t> OutputTable<'t> {
    /// A table that starts with some columns of the input.
    pub fn new(rows: usize, kept: &'t [KeptColumn]) -> Self {
        let mut table = Self { rows, names: Vec::new(), columns: Vec::new() };
        for column in kept {
            let kind = Kind::Texts(column.stored_as.clone());
            table.push(&column.name, kind, |row| Cell::Text(column.text(row)));
        }
        table
    }

    /// A table that starts with `row`, counted from 1.
    pub fn numbered(rows: usize) -> Self {
        let mut table = Self::new(rows, &[]);
        table.add_whole("row", |row| row + 1);
        table
    }

    /// A line for each cell of a matrix: its `row` and column, counted from 1, and its value.
    pub fn of_pairs(matrix: &'t SparseRows, column: &str, value: &str) -> Self {
        let mut table = Self::new(matrix.values.len(), &[]);
        table.add_whole("row", |cell| matrix.starts.partition_point(|&start| start <= cell));
        table.add_whole(column, |cell| matrix.columns[cell] as usize + 1);
        table.add_number(value, |cell| matrix.values[cell]);
        table
    }

    fn push(
        &mut self,
        name: impl Into<String>,
        kind: Kind,
        cell: impl Fn(usize) -> Cell<'t> + Sync + 't,
    ) {
        self.names.push(name.into());
        self.columns.push((kind, Box::new(cell)));
    }

    /// Adds a column of text, or of mixed cells, given the cell of each row.
    pub fn add(&mut self, name: impl Into<String>, cell: impl Fn(usize) -> Cell<'t> + Sync + 't) {
        self.push(name, Kind::Texts(None), cell);
    }

    /// Adds a column of categories. Levels such as `007` do not read back as numbers, and blank text
    /// is missing.
    pub fn add_levels(
        &mut self,
        name: impl Into<String>,
        level: impl Fn(usize) -> &'t str + Sync + 't,
    ) {
        self.push(name, Kind::Levels(None), move |row| Cell::Text(level(row)));
    }

    /// Adds a column of measurements.
    pub fn add_number(
        &mut self,
        name: impl Into<String>,
        value: impl Fn(usize) -> f64 + Sync + 't,
    ) {
        self.push(name, Kind::Numbers, move |row| Cell::Number(value(row)));
    }

    /// Adds a column of counts.
    pub fn add_whole(
        &mut self,
        name: impl Into<String>,
        value: impl Fn(usize) -> usize + Sync + 't,
    ) {
        self.push(name, Kind::Wholes, move |row| Cell::Whole(value(row)));
    }

    /// Adds a column for each name, from numbers that lie row after row.
    pub fn add_numbers(&mut self, names: impl ExactSizeIterator<Item = String>, values: &'t [f64]) {
        let width = names.len();
        names
            .enumerate()
            .for_each(|(at, name)| self.add_number(name, move |row| values[row * width + at]));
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
            span.for_each(|at| self.add_number(&names[at], move |row| predictions.row(row)[at]));
        }
    }

    /// Adds `risk`, `median`, and `survival_<time>` or `hazard_<time>`.
    pub fn add_survival(&mut self, predictions: &'t SurvivalPredictions, reading: Reading) {
        self.add_number("risk", |row| predictions.risks[row]);
        self.add_number("median", |row| predictions.medians[row]);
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
        self.columns.iter().map(move |(_, cell)| cell(row))
    }

    /// Refuses a table in which two columns have one name.
    pub fn check_names(&self) -> Result<()> {
        NameIndex::check_distinct(&self.names).map_err(|clash| {
            let remedy = "ask for each column once; rename one of the input's, or do not `keep` it";
            Error::new(format!("in the output, {}", clash.problem), remedy)
        })
    }
}
