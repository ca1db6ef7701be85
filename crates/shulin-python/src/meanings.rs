//! Hands a data frame's text, zones and units to the reader that files go through.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use shulin::{Column, Kind, NameIndex, Table};
use shulin_io::{Declared, TextCells, find_sentinels};

use crate::data::{Data, NamedColumn, column_array};
use crate::errors::{from_engine, from_table, note_text};
use crate::forest::{Array, Forest};

/// A column of text that holds something else: its position, its new kind, and its values.
type Converted<'py> = (usize, &'static str, Array<'py, f64>);

/// Reads training data. `units` are those of columns that are numbers already. Returns the
/// converted columns, the conventions as JSON, and warnings.
#[pyfunction]
pub fn learn_meanings<'py>(
    py: Python<'py>,
    data: Data<'py>,
    units: BTreeMap<String, String>,
) -> PyResult<(Vec<Converted<'py>>, String, Vec<String>)> {
    let mut conventions = data.conventions();
    conventions.implied_units.extend(units.keys().cloned());
    conventions.units.extend(units);
    let (mut positions, mut texts) = (Vec::new(), Vec::new());
    for (position, column) in data.columns().iter().enumerate() {
        let declared = match column.kind() {
            "text" => None,
            "number_text" => Some(Declared::Numeric),
            "time_text" => Some(Declared::Time),
            _ => {
                let zone = column.has_zone()?.map(|has_zone| (column.name().into(), has_zone));
                conventions.zoned.extend(zone);
                continue;
            }
        };
        positions.push(position);
        texts.push((column.name(), declared, column.text_cells()?));
    }
    let learn = || TextCells::learn_together(&texts, &mut conventions);
    let (read, notes) = py.detach(learn).map_err(from_table)?;
    let read =
        positions.into_iter().zip(read).filter(|(_, column)| column.kind().levels().is_none());
    let converted = read.map(|(position, column)| convert(py, position, column));
    let notes = notes.iter().map(note_text).collect();
    Ok((converted.collect::<PyResult<_>>()?, serde_json::json!(conventions).to_string(), notes))
}

/// Warnings of numbers such as -999 in training data.
#[pyfunction]
pub fn doubt_sentinels(mut data: Data<'_>) -> PyResult<Vec<String>> {
    let notes = find_sentinels(&data.table()?).into_iter();
    Ok(notes
        .map(|note| note.message + "\n  if it means a missing value, replace it with NaN")
        .collect())
}

/// Reads new data as the forest's training data was read, and returns the converted columns.
#[pyfunction]
pub fn read_meanings<'py>(
    py: Python<'py>,
    mut data: Data<'py>,
    units: BTreeMap<String, String>,
    forest: &Forest,
) -> PyResult<Vec<Converted<'py>>> {
    let conventions = &forest.conventions;
    let fields: Vec<_> = forest.forest.schema().fields().collect();
    let index = NameIndex::new(fields.iter().map(|field| field.name.as_str().into()).collect());
    let mut converted = Vec::new();
    for (position, column) in data.columns().iter().enumerate() {
        let field = index.find(column.name()).map(|at| fields[at]);
        let Some(field) = field.filter(|field| field.kind.levels().is_none()) else { continue };
        if column.is_text() {
            let read = column.text_cells()?.read_as(field, conventions).map_err(from_table)?;
            converted.push(convert(py, position, read)?);
        } else if let Some(has_zone) = column.has_zone()? {
            conventions.check_zone(&field.name, has_zone).map_err(from_table)?;
        }
    }
    if !(units.is_empty() && conventions.units.is_empty()) {
        let table = data.table()?;
        for column in (0..table.width()).filter(|&column| *table.kind(column) == Kind::Numeric) {
            // The columns of a plain matrix have no names, and are the features in order.
            let own = table.name(column);
            let field = fields.get(column).filter(|_| index.find(&own).is_none());
            let name = field.map_or(own, |field| field.name.as_str().into());
            let implied = conventions
                .units
                .get(&*name)
                .filter(|_| conventions.implied_units.contains(&*name));
            let unit = units.get(&*name).or(implied);
            let mut checked = conventions.check_unit(&name, unit.map_or("", String::as_str));
            if let (Err(error), None) = (&mut checked, unit) {
                let hint = "or if the numbers are in that unit, say so in a pandas table's attrs[\"units\"]";
                error.remedy = format!("{}; {hint}", error.remedy).into();
            }
            if checked.is_err() && table.missing(column) < table.rows() {
                checked.map_err(from_table)?;
            }
        }
    }
    Ok(converted)
}

fn convert<'py>(py: Python<'py>, position: usize, column: Column) -> PyResult<Converted<'py>> {
    let table = Table::new(vec![column]).map_err(from_engine)?;
    Ok((position, table.kind(0).name(), column_array(py, &table, 0)?))
}

impl NamedColumn<'_> {
    /// `None` unless it has a time.
    fn has_zone(&self) -> PyResult<Option<bool>> {
        if !matches!(self.kind(), "time" | "zoned_time") {
            return Ok(None);
        }
        let table = Table::new(vec![self.column()?]).map_err(from_engine)?;
        let has_time = (0..table.rows()).any(|row| !table.value(row, 0).is_nan());
        Ok(has_time.then_some(self.kind() == "zoned_time"))
    }
}
