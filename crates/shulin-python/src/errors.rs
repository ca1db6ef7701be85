//! Errors and warnings, handed to `shulin._errors`, which has their classes.

use pyo3::prelude::*;
use shulin::{ErrorKind, Warning};
use shulin_report::text::printable_lines;

pub fn raise(class: &str, text: String) -> PyErr {
    Python::attach(|py| {
        let error = py
            .import("shulin._errors")
            .and_then(|errors| errors.call_method1("make_error", (class, printable_lines(&text))));
        error.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn from_engine(error: shulin::Error) -> PyErr {
    match error.kind {
        ErrorKind::Options => raise("OptionError", error.to_string()),
        ErrorKind::Model => raise("ModelError", error.to_string()),
        ErrorKind::Resources => raise("TooLargeError", error.to_string()),
        _ => raise("DataError", error.to_string()),
    }
}

pub fn from_file(error: shulin_io::Error) -> PyErr {
    match error.cause.as_ref() {
        Some(cause) if cause.kind() == std::io::ErrorKind::OutOfMemory => {
            raise("TooLargeError", error.to_string())
        }
        // The class follows the cause, as in `FileNotFoundError`.
        Some(cause) => {
            std::io::Error::new(cause.kind(), printable_lines(&error.to_string())).into()
        }
        None => raise("ModelError", error.to_string()),
    }
}

pub fn from_table(error: shulin_io::Error) -> PyErr {
    if error.cause.is_some() { from_file(error) } else { raise("DataError", error.to_string()) }
}

/// Each warning's kind and text.
pub fn listed(warnings: &[Warning]) -> Vec<(String, String)> {
    let kind =
        |warning: &Warning| serde_json::json!(warning.kind).as_str().unwrap_or_default().to_owned();
    warnings.iter().map(|warning| (kind(warning), printable_lines(&warning.to_string()))).collect()
}

/// What the table reader noted, with its remedy on a second line.
pub fn note_text(note: &shulin_io::Note) -> String {
    format!("{}\n  {}", note.message, note.remedy)
}

pub fn warn_of(py: Python<'_>, warnings: &[Warning]) -> PyResult<()> {
    if !warnings.is_empty() {
        py.import("shulin._errors")?.call_method1("warn_of", (listed(warnings),))?;
    }
    Ok(())
}
