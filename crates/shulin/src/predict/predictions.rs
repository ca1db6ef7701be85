//! What a forest predicts for each row of a table.

use std::sync::Arc;

use crate::data::Schema;
use crate::error::{Result, Warning};
use crate::memory::Memory;
use crate::vector::first_largest;

/// One prediction per row, in the table's order. A row without one, which happens only out of bag,
/// is all NaN.
#[derive(Clone, Debug)]
pub struct Predictions {
    schema: Arc<Schema>,
    width: usize,
    values: Vec<f64>,
    pub(crate) warnings: Vec<Warning>,
}

impl Predictions {
    pub(crate) fn new(schema: Arc<Schema>, values: Vec<f64>, warnings: Vec<Warning>) -> Self {
        Self { width: schema.width(), schema, values, warnings }
    }

    pub(crate) fn with_values(self, values: Vec<f64>) -> Self {
        Self { values, warnings: Vec::new(), ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// The schema of the forest that made them.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A row's class probabilities, or its number. With several targets, see [`Schema::spans`].
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    /// All rows, one after another.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// All rows, one after another, without a copy.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// For each target, the position of a row's most probable class; the first, if several tie.
    /// `None` for numbers, and for a row without a prediction.
    pub fn class_positions(&self, row: usize) -> impl Iterator<Item = Option<usize>> + '_ {
        self.schema.most_probable(self.row(row))
    }

    /// [`class_positions`](Self::class_positions) for all rows, one after another, with 0 for none.
    pub fn all_class_positions(&self) -> Result<Vec<usize>> {
        Memory::Result.claim([self.rows(), self.schema.targets().len(), 16])?;
        let rows = self.values.chunks_exact(self.width);
        Ok(match self.schema.targets() {
            [_] => rows.map(first_largest).collect(),
            _ => rows
                .flat_map(|row| self.schema.spans().map(|span| first_largest(&row[span])))
                .collect(),
        })
    }

    /// A row's most probable class of the first target; see [`class_positions`](Self::class_positions).
    pub fn class(&self, row: usize) -> Option<&str> {
        let position = self.class_positions(row).next()??;
        Some(&self.schema.targets()[0].kind.levels()?[position])
    }

    /// What was noticed on the way, such as levels that training did not have.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
