//! Reads a file as the command does.

use std::path::PathBuf;
use std::sync::mpsc;

use pyo3::prelude::*;
use shulin::{Kind, Memory};
use shulin_io::{Conventions, Layout, TableFile, TableReader, Targets};

use crate::data::column_array;
use crate::errors::{from_engine, from_table, note_text, raise};
use crate::forest::{Array, Forest};
use crate::job;

/// Small, so that what a batch takes beyond its claim on memory cannot end the process.
const BATCH_BYTES: usize = 4 << 20;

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

/// A name, a kind, the numbers or positions of levels, and the levels or else any unit or zone.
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
        batch_bytes: Some(BATCH_BYTES),
        ..TableReader::default()
    };
    reader.add_schema(&given.declared).map_err(|error| raise("OptionError", error.to_string()))?;
    given.schema.map_or(Ok(()), |path| reader.load_schema(path)).map_err(from_table)?;
    let model = forest.map(|forest| forest.model(0, Default::default()));
    let file = until_interrupted(py, reader, move |reader| match &model {
        Some(model) => reader.read_for(path, model, Targets::IfPresent),
        None => reader.read(path),
    })?;
    let table = &file.table;
    let column = |at| {
        py.check_signals()?;
        let values = column_array(py, table, at)?;
        let (name, kind) = (table.name(at).into_owned(), table.kind(at));
        let unit = file.conventions.units.get(&name).cloned();
        let labels = match kind {
            Kind::Numeric => Vec::from_iter(unit),
            Kind::Time => Vec::from_iter(file.has_zone(&name).then(|| "UTC".into())),
            Kind::Ordered(levels) | Kind::Nominal(levels) => levels.clone(),
        };
        Ok((name, kind.name(), values, labels))
    };
    let columns = (0..table.width()).map(column).collect::<PyResult<_>>()?;
    let notes = file.notes.iter().map(note_text);
    // Any column may become a target.
    let doubts = file.unclear_columns().map(|(_, error)| error.to_string());
    Ok((columns, notes.chain(doubts).collect()))
}

/// Reads on another thread, while this one answers Ctrl-C. It does not wait for the reader to stop,
/// which cannot happen inside a workbook's parser or while a pipe is silent.
fn until_interrupted(
    py: Python<'_>,
    reader: TableReader,
    read: impl FnOnce(&TableReader) -> shulin_io::Result<TableFile> + Send + 'static,
) -> PyResult<TableFile> {
    // The thread's stack, and the first pieces of the file.
    Memory::Table.claim([8 << 20]).map_err(from_engine)?;
    let progress = reader.runtime.progress.clone();
    let (running, finished) = mpsc::channel::<()>();
    let worker = std::thread::Builder::new().spawn(move || {
        let _running = running;
        read(&reader)
    })?;
    py.detach(move || {
        job::watch(&finished, &progress, |_| Ok(()))?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(from_table)
    })
}
