//! Where results go: standard output, or a file that appears whole or not at all.

mod files;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

pub use files::{Files, expect_json};
use serde_json::{Value, json};
use shulin::Runtime;
use shulin_io::{AtomicFile, Cell, Error, OutputTable, TableFormat, TableWriter};
use shulin_report::text::{printable, printable_json};

use crate::failure::{Failure, Outcome};

/// The temporary file that is being written, for Ctrl-C to remove.
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

fn draft() -> MutexGuard<'static, Option<PathBuf>> {
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, and leaves no temporary file.
pub fn abandon(status: i32) -> ! {
    // Memory may have run out on the very thread that holds the lock, so the wait has an end.
    let draft = (0..200)
        .find_map(|_| DRAFT.try_lock().inspect_err(|_| sleep(Duration::from_millis(5))).ok());
    draft.iter().flat_map(|own| own.iter()).for_each(|path| _ = std::fs::remove_file(path));
    std::process::exit(status)
}

/// Whether an output goes to standard output: by default, as `-`, or by any other name of it.
pub fn is_standard_output(path: Option<&Path>) -> bool {
    path.is_none_or(|path| path == Path::new("-") || AtomicFile::is_standard_output(path))
}

/// Whether a picture is SVG because it goes to a stream whose name cannot tell a format.
pub fn is_svg_by_default(path: &Path) -> bool {
    path.extension().is_none() && (path == Path::new("-") || AtomicFile::is_stream(path))
}

pub fn shared_standard_output() -> Failure {
    let problem = "two outputs would be mixed on standard output";
    Failure::Usage(Error::new(problem, "send one of them to a file"))
}

pub fn binary_on_terminal() -> Failure {
    let problem = "this output is binary, and would garble the terminal";
    Failure::Usage(Error::new(problem, "send it to a file or a pipe"))
}

pub enum Sink {
    Standard(io::Stdout),
    File(AtomicFile),
}

impl Sink {
    pub fn open(path: Option<&Path>) -> Outcome<Self> {
        let Some(path) = path.filter(|_| !is_standard_output(path)) else {
            return Ok(Self::Standard(io::stdout()));
        };
        // Opening a pipe can block for ever, and leaves nothing to clean up.
        let draft = (!AtomicFile::is_stream(path)).then(draft);
        let file = AtomicFile::create(path)?;
        draft.into_iter().for_each(|mut draft| *draft = file.draft().map(Into::into));
        Ok(Self::File(file))
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Standard(output) => output.is_terminal(),
            Self::File(file) => file.is_terminal(),
        }
    }

    pub fn close(mut self) -> shulin_io::Result<()> {
        self.flush().map_err(Error::writing)?;
        match self {
            Self::Standard(_) => Ok(()),
            Self::File(file) => file.commit(),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Standard(output) => output,
            Self::File(file) => file,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

pub fn blame(error: Error, output: Option<&Path>) -> Failure {
    error.in_file(output.unwrap_or(Path::new("standard output"))).into()
}

enum Rows {
    Table(Box<TableWriter<Sink>>),
    /// With whether a row has been written.
    Json(io::BufWriter<Sink>, bool),
}

/// A table that is written in batches: in the format that its path asks for, or as JSON with an
/// object for each row.
pub struct TableOutput<'p> {
    path: Option<&'p Path>,
    rows: Rows,
    is_terminal: bool,
}

/// The format that a table's name asks for.
fn table_format(path: Option<&Path>, is_json: bool) -> Outcome<TableFormat> {
    let format =
        path.map_or(Ok(TableFormat::default()), TableFormat::of).map_err(Failure::Usage)?;
    if is_json && format != TableFormat::default() {
        let problem = "the output's name asks for another format than JSON";
        return Err(Failure::Usage(Error::new(problem, "rename it, or remove `json`")));
    }
    Ok(format)
}

impl<'p> TableOutput<'p> {
    /// Writes to a sink that was opened for `path`. With `list`, the rows are a JSON list of that
    /// name.
    pub fn new(
        sink: Sink,
        path: Option<&'p Path>,
        list: Option<&str>,
        runtime: &Runtime,
    ) -> Outcome<Self> {
        let (format, is_terminal) = (table_format(path, list.is_some())?, sink.is_terminal());
        let rows = match list {
            // A terminal gets CSV by any name, since Parquet or packed text would garble it.
            None if is_terminal => {
                Rows::Table(TableWriter::new(sink, TableFormat::default(), runtime).into())
            }
            None => Rows::Table(TableWriter::new(sink, format, runtime).into()),
            Some(list) => {
                let mut output = io::BufWriter::with_capacity(1 << 16, sink);
                write!(output, "{{\n  {}: [", json!(list)).map_err(Error::writing)?;
                Rows::Json(output, false)
            }
        };
        Ok(Self { path, rows, is_terminal })
    }

    pub fn write(&mut self, table: &OutputTable) -> Outcome {
        table.check_names().map_err(Failure::Usage)?;
        let written = match &mut self.rows {
            Rows::Table(writer) if self.is_terminal => write_printable(table, writer),
            Rows::Table(writer) => writer.write(table),
            Rows::Json(output, has_rows) => (0..table.rows()).try_for_each(|row| {
                let object: Value =
                    table.names().iter().zip(table.row(row).map(|cell| json!(cell))).collect();
                let comma = if std::mem::replace(has_rows, true) { "," } else { "" };
                let object = printable_json(&object.to_string());
                write!(output, "{comma}\n    {object}").map_err(Error::writing)
            }),
        };
        written.map_err(|error| blame(error, self.path))
    }

    /// JSON ends with the entries of `rest`, which is an object with at least one.
    pub fn close(self, rest: &Value) -> Outcome {
        let sink = match self.rows {
            Rows::Table(writer) => writer.finish(),
            Rows::Json(mut output, _) => write!(output, "\n  ],{}", &pretty_json(rest)[1..])
                .and_then(|()| output.into_inner().map_err(io::IntoInnerError::into_error))
                .map_err(Error::writing),
        };
        sink.and_then(Sink::close).map_err(|error| blame(error, self.path))
    }
}

/// Writes a table whose names and texts are [`printable`].
fn write_printable(table: &OutputTable, writer: &mut TableWriter<Sink>) -> shulin_io::Result<()> {
    let with_text = |cell| match cell {
        Cell::Text(text) => (cell, printable(text)),
        _ => (cell, String::new()),
    };
    let cells: &[_] =
        &(0..table.rows()).flat_map(|row| table.row(row)).map(with_text).collect::<Vec<_>>();
    let (mut shown, width) = (OutputTable::new(table.rows(), &[]), table.names().len());
    for (column, name) in table.names().iter().enumerate() {
        shown.add(printable(name), move |row| match &cells[row * width + column] {
            (Cell::Text(_), text) => Cell::Text(text),
            (cell, _) => *cell,
        });
    }
    writer.write(&shown)
}

/// JSON as the command prints it: indented, printable, and ending its line.
pub fn pretty_json(value: &Value) -> String {
    printable_json(&format!("{value:#}\n"))
}
