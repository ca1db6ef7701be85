//! Reads CSV files into tables.

mod cells;
mod meaning;
mod records;
mod spelling;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cells::{Cells, Request};
use meaning::Finding;
use records::Records;
use serde::{Deserialize, Serialize};
use shulin::{Kind, NameIndex, Runtime, Table, Workers};

use crate::error::{Error, Result};
use crate::model::Model;

/// Reads a CSV or TSV file, working out what each column holds. See [`CsvReader`] for options.
pub fn read_table(path: impl AsRef<Path>) -> Result<Table<'static>> {
    Ok(CsvReader::default().read(path)?.table)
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

/// The mark before a number's fraction. The other one may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
    /// Whichever a column's cells show; if they could be either, the column is refused. The reader
    /// turns to this once it has seen a decimal comma, since `1.234` is then in doubt.
    Either,
}

/// What a source's cells mean. A [`Model`] keeps these, so that new files are read as its training
/// file was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conventions {
    /// Texts that mark a missing value in any column, as a blank always does.
    pub na: Vec<String>,
    /// Needed only where numbers could be read either way.
    pub decimal: Option<Decimal>,
    /// A `strftime` pattern, needed only where dates are unusual or could be read either way.
    pub date_format: Option<String>,
    /// The pattern that each column of dates was found to have, unless it was ISO 8601.
    pub date_formats: BTreeMap<String, String>,
}

/// Options for reading a CSV file.
#[derive(Clone, Debug, Default)]
pub struct CsvReader {
    /// Columns whose kind is given, by name.
    pub declared: Vec<(String, Declared)>,
    /// Kinds that follow from a column's role, for columns that are not in `declared`.
    pub defaults: Vec<(String, Declared)>,
    /// What cells mean.
    pub conventions: Conventions,
    /// A WHATWG label such as `gbk`; by default UTF-8, or what a byte-order mark says.
    pub encoding: Option<String>,
    /// By default it is detected.
    pub delimiter: Option<u8>,
    /// Columns whose text is also wanted as it stands, in [`CsvFile::kept`].
    pub keep: Vec<String>,
    /// Keep the text of every column that is read, in place of those.
    pub keep_all: bool,
    /// The threads to read with.
    pub runtime: Runtime,
}

/// A table, and where its rows were in the file.
#[non_exhaustive]
pub struct CsvFile {
    /// The data.
    pub table: Table<'static>,
    /// The columns that [`CsvReader::keep`] named.
    pub kept: Vec<KeptColumn>,
    /// The conventions that were given, and what the file itself showed.
    pub conventions: Conventions,
    /// What the reader left out.
    pub notes: Vec<String>,
    path: PathBuf,
    lines: Vec<u64>,
}

/// A column's text, unchanged.
pub struct KeptColumn {
    /// Its name in the file.
    pub name: String,
    texts: cells::Texts,
}

impl KeptColumn {
    /// The text in a row.
    pub fn text(&self, row: usize) -> &str {
        &self.texts.distinct[self.texts.codes[row] as usize]
    }
}

impl CsvFile {
    /// Gives an engine error about this table its file and line.
    pub fn locate(&self, error: shulin::Error) -> Error {
        Error::at_lines(error, &self.lines).in_file(&self.path)
    }
}

/// A column of the file, and what to make of it.
struct Wanted<'k> {
    position: usize,
    name: String,
    declared: Option<Declared>,
    /// The levels of a model's column.
    known: Option<&'k [String]>,
}

impl CsvReader {
    /// Reads every column.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<CsvFile> {
        self.read_columns(path.as_ref(), &self.conventions, |names, index| {
            let column = |(position, name): (usize, &String)| Wanted {
                position,
                name: name.clone(),
                declared: None,
                known: None,
            };
            let mut wanted: Vec<Wanted> = names.iter().enumerate().map(column).collect();
            for (name, declared) in &self.declared {
                let earlier = wanted[index.require(name)?].declared.replace(declared.clone());
                if earlier.is_some_and(|earlier| earlier != *declared) {
                    return Err(Error::new("it is declared as two kinds", "declare it once")
                        .in_column(name));
                }
            }
            for (name, declared) in &self.defaults {
                wanted[index.require(name)?].declared.get_or_insert_with(|| declared.clone());
            }
            Ok(wanted)
        })
    }

    /// Reads only the model's features, each as it was read in training; nothing is guessed again.
    /// With the targets come the weights, strata and groups, if the file has them.
    pub fn read_for(
        &self,
        path: impl AsRef<Path>,
        model: &Model,
        targets: Targets,
    ) -> Result<CsvFile> {
        let (schema, options) = (model.forest.schema(), model.forest.options());
        let (given, stored) = (&self.conventions, &model.conventions);
        let conventions = Conventions {
            na: [given.na.as_slice(), &stored.na].concat(),
            decimal: given.decimal.or(stored.decimal),
            date_format: given.date_format.clone().or(stored.date_format.clone()),
            date_formats: stored.date_formats.clone(),
        };
        self.read_columns(path.as_ref(), &conventions, |_, index| {
            let is_present = |field: &shulin::Field| index.find(&field.name).is_some();
            let with_targets = targets == Targets::Required
                || targets == Targets::IfPresent
                    && schema.targets().iter().chain(schema.event()).all(is_present);
            let fields = schema.fields().take(if with_targets {
                usize::MAX
            } else {
                schema.features().len()
            });
            let positions = index.require_all(fields.clone().map(|field| field.name.as_str()))?;
            let mut wanted = Vec::new();
            for (position, field) in positions.into_iter().zip(fields) {
                let declared = match field.kind {
                    Kind::Numeric => Declared::Numeric,
                    Kind::Time => Declared::Time,
                    Kind::Ordered(_) | Kind::Nominal(_) => Declared::Nominal,
                };
                wanted.push(Wanted {
                    position,
                    name: field.name.clone(),
                    declared: Some(declared),
                    known: field.kind.levels(),
                });
            }
            let roles = [
                (&options.weight, Declared::Numeric),
                (&options.strata, Declared::Nominal),
                (&options.group, Declared::Nominal),
            ];
            for (name, declared) in roles.into_iter().filter(|_| with_targets) {
                let found = name.as_ref().and_then(|name| Some((name.clone(), index.find(name)?)));
                if let Some((name, position)) =
                    found.filter(|found| wanted.iter().all(|other| other.position != found.1))
                {
                    wanted.push(Wanted { position, name, declared: Some(declared), known: None });
                }
            }
            Ok(wanted)
        })
    }

    fn read_columns<'k>(
        &self,
        path: &Path,
        conventions: &Conventions,
        choose: impl Fn(&[String], &NameIndex) -> Result<Vec<Wanted<'k>>>,
    ) -> Result<CsvFile> {
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(cause, path))?;
        let read = |conventions: &Conventions| {
            let text = records::decode(&bytes, self.encoding.as_deref())?;
            let records = Records::new(&text, self.delimiter)?;
            let index = NameIndex::new(records.names.iter().map(Into::into).collect());
            let wanted = choose(&records.names, &index)?;
            let kept: Vec<usize> = if self.keep_all {
                wanted.iter().map(|own| own.position).collect()
            } else {
                self.keep.iter().map(|name| index.require(name)).collect::<shulin::Result<_>>()?
            };
            let request = |wanted: &Wanted| Request {
                position: wanted.position,
                as_text: wanted
                    .declared
                    .as_ref()
                    .is_some_and(|declared| *declared != Declared::Numeric),
            };
            let requests = wanted
                .iter()
                .map(request)
                .chain(kept.iter().map(|&position| Request { position, as_text: true }));

            let workers = Workers::start(&self.runtime, records.useful_threads())?;
            let (mut cells, rows) =
                cells::read(&records, requests.collect(), conventions, &workers)?;
            let kept = kept.into_iter().zip(cells.split_off(wanted.len())).filter_map(
                |(position, cells)| match cells {
                    Cells::Texts(texts) => {
                        Some(KeptColumn { name: records.names[position].clone(), texts })
                    }
                    Cells::Numbers(_) => None,
                },
            );
            // A trailing separator makes a column with neither a name nor a value.
            let present = wanted.into_iter().zip(cells).filter(|(wanted, cells)| {
                !(records.is_unnamed(wanted.position)
                    && wanted.declared.is_none()
                    && cells.is_blank())
            });
            let columns = workers.map(present, |(wanted, cells)| {
                meaning::interpret(wanted, cells, conventions, &rows.lines)
            })?;
            let (columns, findings): (Vec<_>, Vec<Finding>) =
                columns.into_iter().collect::<Result<_>>()?;
            let (mut conventions, mut has_decimal_commas) = (conventions.clone(), false);
            for finding in findings {
                match finding {
                    Finding::Nothing => {}
                    Finding::DecimalCommas => has_decimal_commas = true,
                    Finding::DatePattern(column, pattern) => {
                        _ = conventions.date_formats.insert(column, pattern)
                    }
                }
            }
            let file = CsvFile {
                table: Table::new(columns)?,
                kept: kept.collect(),
                conventions,
                notes: rows.notes(),
                path: path.into(),
                lines: rows.lines,
            };
            Ok((file, has_decimal_commas))
        };
        let file =
            read(conventions).and_then(|(file, has_decimal_commas)| match conventions.decimal {
                None if has_decimal_commas => Ok(read(&Conventions {
                    decimal: Some(Decimal::Either),
                    ..conventions.clone()
                })?
                .0),
                _ => Ok(file),
            });
        file.map_err(|error: Error| error.in_file(path))
    }
}
