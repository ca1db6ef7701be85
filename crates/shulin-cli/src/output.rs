//! Where results go: standard output, or a file that appears whole or not at all.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;
use serde_json::{Value, json};
use shulin::Runtime;
use shulin_io::{AtomicFile, Error, OutputTable, TableFormat, TableWriter};
use shulin_report::Picture;

use crate::failure::{Failure, Outcome};

/// The temporary file that is being written, for Ctrl-C to remove.
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

fn draft() -> MutexGuard<'static, Option<PathBuf>> {
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, and leaves no temporary file.
pub fn abandon(status: i32) -> ! {
    let draft = draft();
    draft.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::process::exit(status)
}

pub enum Sink {
    Standard(io::Stdout),
    File(AtomicFile),
}

impl Sink {
    pub fn open(path: Option<&Path>) -> Outcome<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::Standard(io::stdout()));
        };
        // Opening a pipe can block for ever, and leaves nothing to clean up.
        let draft = (path.is_file() || !path.exists()).then(draft);
        let file = AtomicFile::create(path)?;
        draft.into_iter().for_each(|mut draft| *draft = file.draft().map(Into::into));
        Ok(Self::File(file))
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
}

impl<'p> TableOutput<'p> {
    /// With `list`, the rows are a JSON list of that name.
    pub fn open(path: Option<&'p Path>, list: Option<&str>, runtime: &Runtime) -> Outcome<Self> {
        let format =
            path.map_or(Ok(TableFormat::default()), TableFormat::of).map_err(Failure::Usage)?;
        if list.is_some() && format != TableFormat::default() {
            let error = Error::new(
                "the output's name asks for another format than JSON",
                "rename it, or remove `json`",
            );
            return Err(Failure::Usage(error));
        }
        let sink = Sink::open(path)?;
        let Some(list) = list else {
            return Ok(Self {
                path,
                rows: Rows::Table(TableWriter::new(sink, format, runtime).into()),
            });
        };
        let mut output = io::BufWriter::with_capacity(1 << 16, sink);
        write!(output, "{{\n  {}: [", json!(list)).map_err(Error::writing)?;
        Ok(Self { path, rows: Rows::Json(output, false) })
    }

    pub fn write(&mut self, table: &OutputTable) -> Outcome {
        table.check_names().map_err(Failure::Usage)?;
        let written = match &mut self.rows {
            Rows::Table(writer) => writer.write(table),
            Rows::Json(output, has_rows) => (0..table.rows()).try_for_each(|row| {
                let object: Value =
                    table.names().iter().zip(table.row(row).map(|cell| json!(cell))).collect();
                let comma = if std::mem::replace(has_rows, true) { "," } else { "" };
                write!(output, "{comma}\n    {object}").map_err(Error::writing)
            }),
        };
        written.map_err(|error| blame(error, self.path))
    }

    /// JSON ends with the entries of `rest`, which is an object with at least one.
    pub fn close(self, rest: &Value) -> Outcome {
        let sink = match self.rows {
            Rows::Table(writer) => writer.finish(),
            Rows::Json(mut output, _) => writeln!(output, "\n  ],{}", &format!("{rest:#}")[1..])
                .and_then(|()| output.into_inner().map_err(io::IntoInnerError::into_error))
                .map_err(Error::writing),
        };
        sink.and_then(Sink::close).map_err(|error| blame(error, self.path))
    }
}

/// The files that a command reads and writes.
#[derive(Default)]
pub struct Files<'p> {
    inputs: Vec<&'p Path>,
    outputs: Vec<&'p Path>,
    pictures: Vec<&'p Path>,
    pages: Vec<&'p Path>,
}

impl<'p> Files<'p> {
    pub fn reading<P: AsRef<Path> + ?Sized + 'p>(
        mut self,
        paths: impl IntoIterator<Item = &'p P>,
    ) -> Self {
        self.inputs.extend(paths.into_iter().map(AsRef::as_ref));
        self
    }

    pub fn writing<P: AsRef<Path> + ?Sized + 'p>(
        mut self,
        paths: impl IntoIterator<Item = &'p P>,
    ) -> Self {
        self.outputs.extend(paths.into_iter().map(AsRef::as_ref));
        self
    }

    pub fn drawing(mut self, path: &'p Option<PathBuf>) -> Self {
        self.pictures.extend(path.as_deref());
        self.writing(path)
    }

    pub fn reporting(mut self, path: &'p Option<PathBuf>) -> Self {
        self.pages.extend(path.as_deref());
        self.writing(path)
    }

    /// Refuses, before any work is done, an output that could not be written or would replace an
    /// input or another output.
    pub fn check(self) -> Outcome {
        for path in self.pictures {
            Picture::is_png(path).map_err(|error| Failure::of_picture(error, path))?;
        }
        let is_html = |ending: &OsStr| {
            ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm")
        };
        if let Some(path) = self.pages.iter().find(|path| !path.extension().is_none_or(is_html)) {
            let remedy = "end its name with .html; a browser can print that as PDF";
            return Err(Failure::Usage(
                Error::new("a report is written as HTML", remedy).in_file(path),
            ));
        }
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|own| own.is_file());
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let input = |path: &&Path| {
            if *path == Path::new("-") { Handle::stdin().ok() } else { handle(path) }
        };
        let inputs: Vec<Handle> = self.inputs.iter().filter_map(input).filter(is_file).collect();
        let refuse = |problem, path: &Path| {
            Err(Failure::Usage(Error::new(problem, "choose another name for it").in_file(path)))
        };
        if Handle::stdout().is_ok_and(|output| inputs.contains(&output)) {
            return refuse("the output would be added to an input", Path::new("standard output"));
        }
        let mut taken = Vec::new();
        for output in self.outputs {
            let folder =
                output.parent().filter(|own| !own.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let Ok(folder) = folder.canonicalize() else {
                return refuse("the output's folder does not exist", output);
            };
            let real = output
                .canonicalize()
                .unwrap_or_else(|_| folder.join(output.file_name().unwrap_or_default()));
            if handle(output).is_some_and(|output| inputs.contains(&output)) {
                return refuse("the output would replace an input", output);
            } else if output.is_dir() {
                return refuse("the output is a folder", output);
            } else if taken.contains(&real) && (real.is_file() || !real.exists()) {
                return refuse("one output would replace another", output);
            }
            taken.push(real);
        }
        Ok(())
    }
}
