//! Reads tables from CSV, Parquet and Excel files.
//!
//! A `source` hands over a batch of raw `cells` at a time, `meaning` decides what each column
//! holds, and `batches` drives both: once for a whole table, or batch by batch. A column in
//! `memory` goes to `meaning` directly.

mod batches;
mod cells;
mod conventions;
mod dates;
mod folder;
mod meaning;
mod memory;
mod parquet;
mod schema_file;
mod sentinels;
mod source;
mod spelling;
mod text;
mod totals;
mod units;
mod wanted;
mod workbook;

use std::collections::BTreeSet;
use std::path::Path;

pub use batches::Batches;
pub use conventions::{Conventions, Decimal};
pub use memory::TextCells;
pub use sentinels::find_sentinels;
use shulin::{NameIndex, Runtime, Table};
use source::Place;

use crate::error::{Error, Result, shell_word};
use crate::model::Model;

/// Reads a CSV, TSV, Parquet or Excel file, or a folder of parts, working out what each column
/// holds. The path `-` is standard input. See [`TableReader`] for options.
pub fn read_table(path: impl AsRef<Path>) -> Result<Table<'static>> {
    Ok(TableReader::default().read(path)?.table)
}

/// How to read a column, instead of working it out.
#[derive(Clone, Debug, PartialEq)]
pub enum Declared {
    /// As numbers.
    Numeric,
    /// As dates or instants.
    Time,
    /// As categories.
    Nominal,
    /// As these levels, lowest first.
    Ordered(Vec<String>),
    /// Not at all: the table does not have it.
    Ignored,
}

/// Whether a file's targets are read beside a model's features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Targets {
    /// They are left alone.
    Unread,
    /// They are read if the file has them.
    IfPresent,
    /// It is an error if the file lacks them.
    Required,
}

/// Where in a file its table lies. By default all of this is worked out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// A WHATWG label such as `gbk`; by default UTF-8, or what a byte-order mark says.
    pub encoding: Option<String>,
    /// The ASCII character between fields.
    pub delimiter: Option<char>,
    /// A workbook's sheet: its name, or its number from 1.
    pub sheet: Option<String>,
    /// The lines above the column names.
    pub skip: Option<usize>,
    /// The rows below the column names that are no data, such as units.
    pub skip_first: Option<usize>,
    /// The lines at the end that are no data, such as totals. Zero says that the last row is data.
    pub skip_last: Option<usize>,
}

/// Options for reading a table.
///
/// ```
/// use shulin_io::{Declared, TableReader};
///
/// # std::env::set_current_dir("../..")?;
/// let mut reader = TableReader::default();
/// reader.declared = vec![("Month".into(), Declared::Nominal), ("Day".into(), Declared::Ignored)];
/// let table = reader.read("data/airquality.csv")?.table;
/// assert_eq!((table.width(), table.kind(4).name()), (5, "nominal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct TableReader {
    /// Columns whose kind is given, by name.
    pub declared: Vec<(String, Declared)>,
    /// Kinds for columns that are not in `declared`; a column's first entry counts.
    pub defaults: Vec<(String, Declared)>,
    /// What cells mean.
    pub conventions: Conventions,
    /// Where the table lies.
    pub layout: Layout,
    /// Columns whose text is also wanted as it stands, in [`TableFile::kept`].
    pub keep: Vec<String>,
    /// Keep the text of every column that is read, in place of those.
    pub keep_all: bool,
    /// About how much of the file is held at a time; by default 16 MiB.
    pub batch_bytes: Option<usize>,
    /// The threads to read with.
    pub runtime: Runtime,
}

/// A table, and where its rows were in the file.
#[non_exhaustive]
pub struct TableFile {
    /// The data.
    pub table: Table<'static>,
    /// The columns that [`TableReader::keep`] named.
    pub kept: Vec<KeptColumn>,
    /// The columns that were [`Declared::Ignored`].
    pub ignored: Vec<String>,
    /// The conventions that were given, and what the file itself showed.
    pub conventions: Conventions,
    /// What the reader left out or took for granted.
    pub notes: Vec<Note>,
    /// The columns of categories with a text such as `NA`: the name, its first row, and the text.
    unclear: Vec<(String, usize, String)>,
    zoned: BTreeSet<String>,
    place: Place,
    lines: Vec<u64>,
}

/// Something that the reader did which the user should know.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// What it did.
    pub message: String,
    /// How to have it otherwise, with options in backticks; may be empty.
    pub remedy: &'static str,
}

/// A column's text, unchanged.
pub struct KeptColumn {
    /// Its name in the file.
    pub name: String,
    texts: cells::Texts,
    /// Its type in a Parquet file, if the text can be turned back into that.
    pub(crate) stored_as: Option<arrow_schema::DataType>,
}

impl KeptColumn {
    /// The text in a row.
    pub fn text(&self, row: usize) -> &str {
        &self.texts.distinct[self.texts.codes[row] as usize]
    }
}

impl TableFile {
    /// Gives an engine error about this table its file and line.
    pub fn locate(&self, error: shulin::Error) -> Error {
        self.place.blame(Error::at_lines(error, &self.lines))
    }

    /// Whether a column holds times that had a zone.
    pub fn has_zone(&self, column: &str) -> bool {
        self.zoned.contains(column)
    }

    /// The columns of categories with a text such as `NA`, which could be one of them or a missing
    /// value, and the error for each. Declaring its kind clears a column, and so do the file's quotes.
    pub fn unclear_columns(&self) -> impl Iterator<Item = (&str, Error)> {
        self.unclear.iter().map(|(name, row, text)| {
            let word = |text| shell_word(text).unwrap_or_else(|| "and its name".into());
            let remedy = format!(
                "if it is missing, say so with `na` {}; if it is a category, declare the column with `nominal` {}",
                word(text),
                word(name)
            );
            let error = Error::new(format!("{text:?} could be a category or a missing value"), remedy);
            (name.as_str(), self.place.blame(error.in_column(name).at_line(self.lines[*row])))
        })
    }

    /// Refuses targets that are [unclear](Self::unclear_columns). In a feature, a level does no harm.
    pub fn check_targets(&self, targets: &[String]) -> Result<()> {
        let names = NameIndex::new(self.table.names());
        let is_target = |name| targets.iter().any(|target| names.find(target) == names.find(name));
        self.unclear_columns()
            .find(|(name, _)| is_target(name))
            .map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The file's name, for messages.
    pub fn path(&self) -> &Path {
        &self.place.path
    }
}

impl TableReader {
    /// Reads every column.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<TableFile> {
        Batches::open(self, path.as_ref(), None, true)?.read()
    }

    /// Reads only the model's features, each as it was read in training; nothing is guessed again.
    /// With the targets come the weights, strata and groups, if the file has them.
    pub fn read_for(
        &self,
        path: impl AsRef<Path>,
        model: &Model,
        targets: Targets,
    ) -> Result<TableFile> {
        Batches::open(self, path.as_ref(), Some((model, targets)), true)?.read()
    }

    /// The model's features, some rows at a time, in memory that does not grow with the file.
    /// There is at least one batch.
    ///
    /// ```
    /// use shulin::{Forest, Target};
    /// use shulin_io::{Model, TableReader, read_table};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = read_table("data/iris.csv")?;
    /// let model = Model::from(Forest::builder().trees(20).fit(&table, Target::column("Species"))?);
    /// let mut rows = 0;
    /// for batch in TableReader::default().batches_for("data/iris.csv", &model)? {
    ///     rows += model.forest.predict(&batch?.table)?.rows();
    /// }
    /// assert_eq!(rows, 150);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn batches_for<'r>(
        &'r self,
        path: impl AsRef<Path>,
        model: &'r Model,
    ) -> Result<Batches<'r>> {
        Batches::open(self, path.as_ref(), Some((model, Targets::Unread)), false)
    }
}
