//! Reads a file as the command does.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use shulin_io::{Conventions, Layout, TableReader, Targets};

use crate::errors::{from_table, raise};
use crate::forest::{Array, Forest};

/// `shulin._tables.Settings`.
#[derive(FromPyObject)]
pub struct Settings {
    schema: Option<PathBuf>,
    /// The columns that the caller declared, as the text of a schema file.
    declared: String,
    na: Vec<String>,
    decimal: Option<String>,
    date_format: Option<String>,
    encoding: Option<String>,
    delimiter: Option<char>,
    sheet: Option<String>,
    skip: Option<usize>,
    skip_first: Option<usize>,
    skip_last: Option<usize>,
}

/// A name, a kind, the numbers or positions of levels, and the levels.
type Column<'py> = (String, &'static str, Array<'py, f64>, Vec<String>);

/// The columns, and what the reader noted.
#[pyfunction]
pub fn read_table<'py>(
    py: Python<'py>,
    path: PathBuf,
    given: Settings,
    forest: Option<PyRef<'py, Forest>>,
) -> PyResult<(Vec<Column<'py>>, Vec<String>)> {
    let Settings {
        na, date_format, encoding, delimiter, sheet, skip, skip_first, skip_last, ..
    } = given;
    let decimal = serde_json::from_value(given.decimal.into())
        .map_err(|_| raise("OptionError", "`decimal`: use \"point\" or \"comma\"".into()))?;
    let mut reader = TableReader {
        conventions: Conventions { na, decimal, date_format, ..Conventions::default() },
        layout: Layout { encoding, delimiter, sheet, skip, skip_first, skip_last },
        ..TableReader::default()
    };
    reader.add_schema(&given.declared).map_err(|error| raise("OptionError", error.to_string()))?;
    given.schema.map_or(Ok(()), |path| reader.load_schema(path)).map_err(from_table)?;
    let model = forest.map(|forest| forest.model(0, Default::default()));
    let file = py.detach(|| match &model {
        Some(model) => reader.read_for(path, model, Targets::IfPresent),
        None => reader.read(path),
    });
    let file = file.map_err(from_table)?;
    let table = &file.table;
    let column = |at| {
        let values = PyArray1::from_iter(py, (0..table.rows()).map(|row| table.value(row, at)));
        let kind = table.kind(at);
        (table.name(at).into(), kind.name(), values, kind.levels().unwrap_or_default().to_vec())
    };
    let notes = file.notes.iter().map(|note| format!("{}\n  {}", note.message, note.remedy));
    Ok(((0..table.width()).map(column).collect(), notes.collect()))
}
