//! Errors that know their file and line.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything that can fail in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file could not be read or written: where, what, and the way out.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Error {
    /// The file.
    pub path: Option<Box<Path>>,
    /// The line at fault, from 1; or the row of [`TextCells`](crate::TextCells), from 0.
    pub line: Option<u64>,
    /// Whether `line` is a row, in a file that has no lines.
    pub counts_rows: bool,
    /// The column at fault.
    pub column: Option<Box<str>>,
    /// What is wrong.
    pub problem: Box<str>,
    /// The way out, with options in backticks; may be empty.
    pub remedy: Box<str>,
    /// What the system said, if it was the system that refused.
    pub cause: Option<std::io::Error>,
}

impl Error {
    /// An error with no place yet.
    pub fn new(problem: impl Into<Box<str>>, remedy: impl Into<Box<str>>) -> Self {
        Self { problem: problem.into(), remedy: remedy.into(), ..Self::default() }
    }

    pub(crate) fn reading(cause: std::io::Error) -> Self {
        let remedy = match cause.raw_os_error() {
            Some(_) => "check the path and its permissions",
            None => "check that the file is whole",
        };
        Self::system(format!("cannot read it: {cause}"), remedy, cause)
    }

    /// An error for a write that the system refused.
    pub fn writing(cause: std::io::Error) -> Self {
        let remedy = "check that the folder exists, may be written and has room";
        Self::system(format!("cannot write it: {}", cause.kind()), remedy, cause)
    }

    fn system(problem: String, remedy: &str, cause: std::io::Error) -> Self {
        Self { cause: Some(cause), ..Self::new(problem, remedy) }
    }

    /// Names the file.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into().into()), ..self }
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn in_column(self, name: &str) -> Self {
        Self { column: Some(name.into()), ..self }
    }

    /// An engine error, with its row turned into a line of the file.
    pub(crate) fn at_lines(error: shulin::Error, lines: &[u64]) -> Self {
        Self { line: error.row.and_then(|row| lines.get(row).copied()), ..error.into() }
    }

    /// Where and what, without the way out.
    pub fn headline(&self) -> String {
        let place = [
            self.path.as_ref().map(|path| path.display().to_string()),
            self.line
                .map(|line| format!("{} {line}", if self.counts_rows { "row" } else { "line" })),
            self.column.as_ref().map(|name| format!("column {name:?}")),
        ];
        match place.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            place if place.is_empty() => self.problem.to_string(),
            place => format!("{place}: {}", self.problem),
        }
    }
}

impl From<shulin::Error> for Error {
    fn from(error: shulin::Error) -> Self {
        let problem = error
            .option
            .map_or_else(|| error.problem.clone(), |name| format!("`{name}`: {}", error.problem));
        let cause = (error.kind == shulin::ErrorKind::Resources)
            .then(|| std::io::ErrorKind::OutOfMemory.into());
        Self { column: error.column.map(Into::into), cause, ..Self::new(problem, error.remedy) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.remedy {
            "" => write!(f, "{}", self.headline()),
            remedy => write!(f, "{}\n  {remedy}", self.headline()),
        }
    }
}

impl std::error::Error for Error {}

/// User text as one word of a shell command, unless it could not be pasted from a message.
pub(crate) fn shell_word(text: &str) -> Option<String> {
    // An interface respells what stands between backticks as its own option.
    let is_fit =
        !text.contains(|letter: char| letter.is_control() || letter == '`') && text.len() <= 80;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "%/.-".contains(letter);
    match text {
        _ if !text.is_empty() && text.chars().all(is_plain) => Some(text.into()),
        _ => shlex::try_quote(text).ok().map(Into::into),
    }
    .filter(|_| is_fit)
}
