//! Opens a file by what its first bytes say it is.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use bytes::Bytes;
use shulin::{NameIndex, Workers, clean_text};

use super::cells::{Part, Request};
use super::parquet::Parquet;
use super::text::Text;
use super::{Conventions, Layout, Note, workbook};
use crate::error::{Error, Result};

const MOST_COLUMNS: usize = 1_000_000;

/// A file's rows, a batch at a time. It starts at the first batch.
pub(super) trait Source {
    fn names(&self) -> &[String];

    /// How many threads the first batch would keep busy.
    fn useful_threads(&self) -> usize;

    /// The batch's cells: for each request, its parts in order.
    fn read(
        &mut self,
        requests: &[Request],
        conventions: &Conventions,
        workers: &Workers,
    ) -> Result<(Vec<Vec<Part>>, Rows)>;

    fn is_at_last_batch(&self) -> bool;

    /// Whether this batch ends a file that a person may have added to.
    fn may_end_in_totals(&self) -> bool {
        false
    }

    /// Moves on from a batch that has been read.
    fn advance(&mut self) -> Result<()>;

    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    fn stored(&self, _position: usize) -> Stored {
        Stored::Untyped
    }

    /// A column's type, if its text can be turned back into that.
    fn exact_type(&self, _position: usize) -> Option<DataType> {
        None
    }
}

/// What a file itself says of a column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Untyped,
    Text,
    Time,
    Categories,
    OrderedCategories,
}

/// Which rows a batch had.
#[derive(Default)]
pub(super) struct Rows {
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The lines that had nothing but separators.
    pub empty_lines: Vec<u64>,
}

impl Rows {
    pub fn append(&mut self, later: Self, first_line: u64) {
        self.lines.extend(later.lines.iter().map(|line| first_line + line));
        self.empty_lines.extend(later.empty_lines.iter().map(|line| first_line + line));
    }
}

/// How errors name a file and its rows.
#[derive(Clone)]
pub(super) struct Place {
    pub path: PathBuf,
    has_lines: bool,
}

impl Place {
    pub fn blame(&self, error: Error) -> Error {
        Error { counts_rows: !self.has_lines, ..error.in_file(&self.path) }
    }
}

enum Content {
    File(PathBuf),
    Bytes(Bytes),
    /// A pipe, which can be read once.
    Stream(Option<Box<dyn Read>>),
}

/// What a source is opened from, and opened again for a second pass.
pub(super) struct Input {
    pub place: Place,
    content: Content,
}

impl Input {
    /// A pipe is read into memory unless one pass will do.
    pub fn new(path: &Path, is_read_once: bool) -> Result<Self> {
        let is_standard_input = path == Path::new("-");
        let name = if is_standard_input { Path::new("standard input") } else { path };
        let place = Place { path: name.into(), has_lines: true };
        let content = || -> io::Result<Content> {
            let stream: Box<dyn Read> = match is_standard_input {
                true => Box::new(io::stdin()),
                false if path.is_file() => return Ok(Content::File(path.into())),
                false => Box::new(File::open(path)?),
            };
            Ok(if is_read_once {
                Content::Stream(Some(stream))
            } else {
                Content::Bytes(all(stream)?)
            })
        };
        Ok(Self { content: content().map_err(|cause| Error::reading(cause).in_file(name))?, place })
    }

    pub fn open(
        &mut self,
        layout: &Layout,
        conventions: &Conventions,
        batch_bytes: usize,
    ) -> Result<Box<dyn Source>> {
        let mut stream: Box<dyn Read> = match &mut self.content {
            Content::File(path) => Box::new(File::open(path).map_err(Error::reading)?),
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::Stream(stream) => stream.take().expect("a pipe is opened once"),
        };
        let magic = all(stream.by_ref().take(4)).map_err(Error::reading)?;
        let stream = Cursor::new(magic.clone()).chain(stream);
        let is_workbook = matches!(&*magic, b"PK\x03\x04" | b"\xd0\xcf\x11\xe0");
        if layout.sheet.is_some() && !is_workbook {
            return Err(Error::new("this is no workbook, so it has no sheets", "remove `sheet`"));
        }
        self.place.has_lines = !is_workbook && &*magic != b"PAR1";
        let text: Box<dyn Read> = match &*magic {
            b"PAR1" if *layout != Layout::default() => {
                let remedy = "remove `encoding`, `delimiter`, `skip`, `skip_first` and `skip_last`";
                return Err(Error::new("a Parquet file describes its own layout", remedy));
            }
            b"PAR1" => {
                return match &self.content {
                    Content::File(path) => {
                        Parquet::open(File::open(path).map_err(Error::reading)?, batch_bytes)
                    }
                    _ => {
                        let bytes = all(stream).map_err(Error::reading)?;
                        Parquet::open(bytes, batch_bytes)
                    }
                };
            }
            _ if is_workbook => {
                let bytes = all(stream).map_err(Error::reading)?;
                let text = workbook::as_csv(&bytes, layout.sheet.as_deref(), conventions.decimal)?;
                let layout = Layout { encoding: None, delimiter: Some(','), ..layout.clone() };
                return Text::open(Box::new(Cursor::new(text)), &layout, batch_bytes);
            }
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stream)),
            b"\x28\xb5\x2f\xfd" | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(
                zstd::Decoder::with_buffer(BufReader::new(stream)).map_err(Error::reading)?,
            ),
            _ => Box::new(stream),
        };
        Text::open(text, layout, batch_bytes)
    }
}

fn all(mut stream: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map(|_| bytes.into())
}

/// Cleans the names, gives one to a column without, and refuses two that are the same.
pub(super) fn column_names<'n>(texts: impl Iterator<Item = &'n str>) -> Result<Vec<String>> {
    let name = |(position, text)| match clean_text(text) {
        name if name.is_empty() => unnamed(position),
        name => name.into_owned(),
    };
    let names: Vec<String> = texts.take(MOST_COLUMNS + 1).enumerate().map(name).collect();
    if names.len() > MOST_COLUMNS {
        let remedy = "leave some out, or pass a sparse matrix from Rust or Python";
        return Err(Error::new("the file has more than 1,000,000 columns", remedy));
    }
    NameIndex::check_distinct(&names)?;
    Ok(names)
}

/// The name that R's readr gives a column without one.
pub(super) fn unnamed(position: usize) -> String {
    format!("...{}", position + 1)
}
