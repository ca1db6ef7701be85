//! Errors and warnings: where, what, and the way out.
//!
//! A remedy names options in backticks, as the fields of [`Options`](crate::Options) spell them,
//! and holds no user text, so an interface can safely respell them as its own flags.

use std::fmt;

use serde::Serialize;

/// The result of anything that can fail in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// What an [`Error`] blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The table cannot be used as asked.
    Data,
    /// An option is impossible.
    Options,
    /// A stored model is damaged or inconsistent.
    Model,
    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    Cancelled,
    /// There are too few threads or too little memory, or a result would pass a limit on its size.
    Resources,
}

/// Why a job was refused.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Error {
    /// What is to blame.
    pub kind: ErrorKind,
    /// The row at fault, from 0.
    pub row: Option<usize>,
    /// The column at fault.
    pub column: Option<String>,
    /// The field of [`Options`](crate::Options) at fault.
    pub option: Option<&'static str>,
    /// What is wrong.
    pub problem: String,
    /// The way out; may be empty.
    pub remedy: &'static str,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl Into<String>, remedy: &'static str) -> Self {
        Self { kind, row: None, column: None, option: None, problem: problem.into(), remedy }
    }

    pub(crate) fn data(problem: impl Into<String>, remedy: &'static str) -> Self {
        Self::new(ErrorKind::Data, problem, remedy)
    }

    pub(crate) fn option(
        name: &'static str,
        problem: impl Into<String>,
        remedy: &'static str,
    ) -> Self {
        Self { option: Some(name), ..Self::new(ErrorKind::Options, problem, remedy) }
    }

    /// For a result that is larger than a stated limit.
    pub(crate) fn too_large(problem: impl Into<String>, remedy: &'static str) -> Self {
        Self::new(ErrorKind::Resources, problem, remedy)
    }

    pub(crate) fn model(problem: impl Into<String>) -> Self {
        Self::new(ErrorKind::Model, problem, "use an intact copy of the model, or train it again")
    }

    pub(crate) fn at_row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }

    pub(crate) fn in_column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = [
            self.row.map(|row| format!("row {row}")),
            self.column.as_ref().map(|name| format!("column {name:?}")),
            self.option.map(|name| format!("`{name}`")),
        ];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        write_advice(f, &self.problem, self.remedy)
    }
}

impl std::error::Error for Error {}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// A numeric target could be meant as classes or as numbers.
    TaskGuessed,
    /// Rows without a usable target were left out.
    RowsSkipped,
    /// A column names rows instead of describing them.
    Identifier,
    /// A column alone nearly predicts the target.
    Leak,
    /// A column of categories looks like numbers with a few slips.
    NearlyNumeric,
    /// Two levels of a column look like two spellings of one.
    SimilarLevels,
    /// New data has levels that training did not.
    UnseenLevels,
    /// A feature that training always had is missing in every new row.
    BlankFeatures,
    /// Some rows were in every tree's sample.
    NeverOutOfBag,
    /// The forest does no better than ignoring the features.
    NoBetterThanBaseline,
    /// The rows being predicted are the training rows.
    TrainingData,
    /// A column's gaps could not be filled.
    NotImputed,
}

/// Something the user should know about a result that was nevertheless produced.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What happened.
    pub message: String,
    /// What to do about it; may be empty.
    pub remedy: &'static str,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>, remedy: &'static str) -> Self {
        Self { kind, message: message.into(), remedy }
    }

    pub(crate) fn of_rows_never_out_of_bag(rows: usize) -> Option<Self> {
        let message = format!(
            "no out-of-bag prediction or score for {} that every tree saw",
            count_of(rows, "row")
        );
        let remedy = "raise `trees`, unless those rows are alone in their strata";
        (rows > 0).then(|| Self::new(WarningKind::NeverOutOfBag, message, remedy))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_advice(f, &self.message, self.remedy)
    }
}

fn write_advice(f: &mut fmt::Formatter<'_>, message: &str, remedy: &str) -> fmt::Result {
    match remedy {
        "" => write!(f, "{message}"),
        _ => write!(f, "{message}\n  {remedy}"),
    }
}

/// Quotes the first few names for a message, and counts the rest.
pub fn quote_some<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// "1 row", "2 rows".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
