//! The terminal and the file system: results, warnings, the progress bar, and Ctrl-C.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use shulin::{NameIndex, Runtime, Warning};
use shulin_io::{Error, Model, OutputTable, write_atomically};
use shulin_report::Picture;

use crate::failure::{Failure, Outcome, tell, with_flags};

/// Held while a file is being written, so that Ctrl-C waits and leaves no temporary file.
static WRITING: Mutex<()> = Mutex::new(());
const INTERRUPTED: i32 = 130;

pub struct Session {
    pub runtime: Runtime,
    pub json: bool,
    warnings: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(threads: usize, json: bool) -> Self {
        // Without a handler, Ctrl-C still stops the command.
        let _ = ctrlc::set_handler(|| {
            let _no_more_writing = WRITING.lock();
            let clear_line = if std::io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
            let _ = writeln!(std::io::stderr(), "{clear_line}interrupted");
            std::process::exit(INTERRUPTED);
        });
        Self { runtime: Runtime::with_threads(threads), json, warnings: Mutex::default() }
    }

    pub fn load(&self, path: &Path) -> Outcome<Model> {
        self.runtime.instruction_set()?;
        Ok(Model::load_with(path, self.runtime.clone())?)
    }

    pub fn warn(&self, message: &str, remedy: &str) {
        let text = if remedy.is_empty() {
            message.into()
        } else {
            format!("{message}; {}", with_flags(remedy))
        };
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&text) {
            tell("warning", message, remedy);
            warnings.push(text);
        }
    }

    pub fn warn_of<'w>(&self, warnings: impl IntoIterator<Item = &'w Warning>) {
        warnings.into_iter().for_each(|warning| self.warn(&warning.message, warning.remedy));
    }

    /// A JSON object's text, with the warnings so far added.
    pub fn with_warnings(&self, mut result: Value) -> String {
        result["warnings"] =
            self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone().into();
        format!("{result:#}\n")
    }

    /// Prints a result in the form that was asked for.
    pub fn print(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Outcome {
        self.write(None, if self.json { self.with_warnings(json()) } else { text() }.as_bytes())
    }

    /// Writes to a file, or else to standard output.
    pub fn write(&self, path: Option<&Path>, bytes: &[u8]) -> Outcome {
        if let Some(path) = path {
            // A pipe can block for ever, and leaves nothing to clean up.
            let _writing = (path.is_file() || !path.exists()).then(|| WRITING.lock());
            return Ok(write_atomically(path, bytes)?);
        }
        let mut output = std::io::stdout().lock();
        output.write_all(bytes).and_then(|()| output.flush()).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::Data(Error::new(
                format!("cannot write the result: {cause}"),
                "check where standard output goes",
            )),
        })
    }

    /// Writes CSV, or JSON with an object for each row in a list called `name`.
    pub fn write_table(&self, path: Option<&Path>, name: &str, table: &OutputTable) -> Outcome {
        self.write_table_beside(path, name, table, json!({}))
    }

    /// As `write_table`; the JSON also has the entries of `result`.
    pub fn write_table_beside(
        &self,
        path: Option<&Path>,
        name: &str,
        table: &OutputTable,
        mut result: Value,
    ) -> Outcome {
        NameIndex::check_distinct(table.names()).map_err(|clash| {
            let remedy = "ask for each column once; rename one of the input's, or do not `keep` it";
            Failure::Usage(Error::new(format!("in the output, {}", clash.problem), remedy))
        })?;
        if !self.json {
            return self.write(path, &table.to_csv());
        }
        let object = |row| {
            table.names().iter().cloned().zip(table.row(row).map(|cell| json!(cell))).collect()
        };
        result[name] = Value::Array((0..table.rows()).map(object).collect());
        self.write(path, self.with_warnings(result).as_bytes())
    }

    pub fn write_picture(&self, path: &Path, picture: &Picture) -> Outcome {
        let rendered = picture.for_file(path).map_err(|error| Failure::of_picture(error, path))?;
        rendered.warning.iter().for_each(|warning| self.warn(warning, ""));
        self.write(Some(path), &rendered.bytes)
    }

    /// Runs `work`. On a terminal, a bar shows its progress once it has taken a while.
    pub fn watch<R>(&self, activity: &'static str, work: impl FnOnce() -> R) -> R {
        if !std::io::stderr().is_terminal() {
            return work();
        }
        let (running, finished) = mpsc::channel::<()>();
        let progress = &self.runtime.progress;
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}, {eta} left")
                    .expect("the template is valid");
                let bar = ProgressBar::no_length().with_style(style).with_message(activity);
                while finished.recv_timeout(Duration::from_millis(250))
                    == Err(RecvTimeoutError::Timeout)
                {
                    let (done, total) = progress.steps();
                    bar.set_length(total.max(1) as u64);
                    bar.set_position(done as u64);
                }
                bar.finish_and_clear();
            });
            let _running = running;
            work()
        })
    }
}

pub fn check_picture(path: &Path, inputs: &[&Path]) -> Outcome {
    Picture::is_png(path).map_err(|error| Failure::of_picture(error, path))?;
    check_output(path, inputs)
}

/// Refuses, before any work is done, an output that could not be written or would replace an input.
pub fn check_output(output: &Path, inputs: &[&Path]) -> Outcome {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    let problem = if output.is_file()
        && inputs
            .iter()
            .any(|input| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false))
    {
        "the output would replace an input"
    } else if output.is_dir() {
        "the output is a folder"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "the output's folder does not exist"
    } else {
        return Ok(());
    };
    Err(Failure::Usage(Error::new(problem, "choose another `output`").in_file(output)))
}
