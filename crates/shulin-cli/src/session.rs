//! The terminal: results, warnings, the progress bar, and Ctrl-C.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use shulin::{Runtime, Warning};
use shulin_io::{Error, Model, OutputTable, TableFile};
use shulin_report::Picture;
use shulin_report::text::printable_lines;

use crate::failure::{Failure, Outcome, tell, with_flags};
use crate::output::{
    Sink, TableOutput, abandon, binary_on_terminal, blame, expect_json, is_standard_output,
    is_svg_by_default, pretty_json, shared_standard_output,
};

const INTERRUPTED: i32 = 130;

pub struct Session {
    pub runtime: Runtime,
    pub json: bool,
    pub arguments: Vec<String>,
    warnings: Mutex<Vec<String>>,
    is_standard_output_taken: AtomicBool,
}

impl Session {
    pub fn new(threads: usize, json: bool, arguments: &[OsString]) -> Self {
        // Without a handler, Ctrl-C still stops the command.
        let _ = ctrlc::set_handler(|| {
            let clear_line = if std::io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
            let _ = writeln!(std::io::stderr(), "{clear_line}interrupted");
            abandon(INTERRUPTED);
        });
        expect_json(json);
        let arguments = arguments.iter().map(|word| word.to_string_lossy().into()).collect();
        Self {
            runtime: Runtime::with_threads(threads),
            json,
            arguments,
            warnings: Mutex::default(),
            is_standard_output_taken: AtomicBool::new(false),
        }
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

    pub fn tell_of(&self, file: &TableFile) {
        file.notes.iter().for_each(|note| self.warn(&note.message, note.remedy));
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A JSON object, with the warnings so far added.
    pub fn with_warnings(&self, mut result: Value) -> Value {
        result["warnings"] = self.warnings().into();
        result
    }

    /// Prints a summary in the form that was asked for. It comes after the command's outputs, and
    /// goes to standard error if one of them took standard output.
    pub fn print(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Outcome {
        let text = match self.json {
            true => pretty_json(&self.with_warnings(json())),
            false => printable_lines(&text()),
        };
        if !self.is_standard_output_taken.load(Ordering::Relaxed) {
            return self.write(None, text.as_bytes());
        }
        // The outputs are whole, so a closed standard error is no failure.
        let _ = std::io::stderr().write_all(text.as_bytes());
        Ok(())
    }

    /// Opens a file, or else standard output, which only one output may have.
    fn open(&self, path: Option<&Path>) -> Outcome<Sink> {
        if is_standard_output(path) && self.is_standard_output_taken.swap(true, Ordering::Relaxed) {
            return Err(shared_standard_output());
        }
        Sink::open(path)
    }

    /// Writes to a file, or else to standard output. A terminal gets only printable text.
    pub fn write(&self, path: Option<&Path>, bytes: &[u8]) -> Outcome {
        let mut sink = self.open(path)?;
        let shown = sink.is_terminal().then(|| str::from_utf8(bytes).map(printable_lines));
        let shown = shown.transpose().map_err(|_| binary_on_terminal())?;
        let bytes = shown.as_ref().map_or(bytes, String::as_bytes);
        sink.write_all(bytes)
            .map_err(Error::writing)
            .and_then(|()| sink.close())
            .map_err(|error| blame(error, path))
    }

    /// In JSON, the rows are a list called `name`.
    pub fn open_table<'p>(&self, path: Option<&'p Path>, name: &str) -> Outcome<TableOutput<'p>> {
        TableOutput::new(self.open(path)?, path, self.json.then_some(name), &self.runtime)
    }

    pub fn write_table(&self, path: Option<&Path>, name: &str, table: &OutputTable) -> Outcome {
        self.write_table_beside(path, name, table, json!({}))
    }

    /// As `write_table`; the JSON also has the entries of `result`.
    pub fn write_table_beside(
        &self,
        path: Option<&Path>,
        name: &str,
        table: &OutputTable,
        result: Value,
    ) -> Outcome {
        let mut output = self.open_table(path, name)?;
        output.write(table)?;
        output.close(&self.with_warnings(result))
    }

    pub fn write_picture(&self, path: &Path, picture: &Picture) -> Outcome {
        if is_svg_by_default(path) {
            return self.write(Some(path), picture.svg.as_bytes());
        }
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
