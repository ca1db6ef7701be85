//! An owned copy of some columns, for methods that change cells.

use super::bind::{BoundColumn, Features};
use super::column::{Cells, Column};
use super::schema::Field;
use super::table::Table;
use crate::error::{Error, Result};
use crate::memory::Memory;

const MOST_CELLS: usize = 1 << 30;

/// Each cell is a number, the position of a level, or NaN.
#[derive(Clone)]
pub(crate) struct Sheet {
    pub fields: Vec<Field>,
    pub columns: Vec<Vec<f64>>,
}

impl Sheet {
    pub fn of_table(table: &Table) -> Result<Self> {
        check_size(table.rows(), table.width())?;
        let field = |at| Field { name: table.name(at).into_owned(), kind: table.kind(at).clone() };
        let columns = (0..table.width()).map(|at| BoundColumn::of(table, at).to_vec(table.rows()));
        Ok(Self { fields: (0..table.width()).map(field).collect(), columns: columns.collect() })
    }

    pub fn of_rows(features: &Features, fields: &[Field], rows: &[usize]) -> Result<Self> {
        check_size(rows.len(), fields.len())?;
        let column = |own: &BoundColumn| rows.iter().map(|&row| own.value(row)).collect();
        Ok(Self { fields: fields.to_vec(), columns: features.columns.iter().map(column).collect() })
    }

    pub fn table(&self) -> Result<Table<'_>> {
        Table::new(
            self.fields
                .iter()
                .zip(&self.columns)
                .map(|(field, own)| column(field, &own[..]))
                .collect(),
        )
    }

    pub fn into_table(self) -> Result<Table<'static>> {
        Table::new(
            self.fields.iter().zip(self.columns).map(|(field, own)| column(field, own)).collect(),
        )
    }
}

fn column<'a, V: AsRef<[f64]> + Into<super::Matrix<'a>>>(field: &Field, values: V) -> Column<'a> {
    let code = |value: &f64| if value.is_nan() { u32::MAX } else { *value as u32 };
    let cells = match field.kind.levels() {
        Some(_) => Cells::Levels(values.as_ref().iter().map(code).collect()),
        None => Cells::Numbers(values.into()),
    };
    Column { name: field.name.clone(), kind: field.kind.clone(), cells }
}

pub(crate) fn check_size(rows: usize, columns: usize) -> Result<()> {
    if rows.saturating_mul(columns) <= MOST_CELLS {
        // A sheet, and the table that is made from it.
        return Memory::Table.claim([rows, columns, 12]);
    }
    let problem = format!(
        "this needs a dense copy of {rows} × {columns} cells, and the limit is {MOST_CELLS}"
    );
    Err(Error::too_large(problem, "use fewer rows or columns"))
}

/// At most `most` of some rows, evenly spread.
pub(crate) fn spread_evenly(rows: impl IntoIterator<Item = usize>, most: usize) -> Vec<usize> {
    let rows: Vec<usize> = rows.into_iter().collect();
    let kept = rows.len().min(most);
    (0..kept).map(|at| rows[at * rows.len() / kept]).collect()
}
