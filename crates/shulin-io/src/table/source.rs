//! Opens a folder as its parts, and a file by what its first bytes say it is.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::DataType;
use bytes::Bytes;
use shulin::{NameIndex, Workers, clean_text};

use super::cells::{Part, Request};
use super::folder::{self, Folder};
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

    /// Whether a person may have added units above the rows, or totals below them.
    fn may_have_margins(&self) -> bool {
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

    /// Whether the points in a column's first cells could well group thousands.
    fn has_doubtful_points(&self, _position: usize) -> bool {
        false
    }

    /// Whether a column only labels the rows, as pandas' index does.
    fn is_row_label(&self, _position: usize) -> bool {
        false
    }

    /// The levels of ordered categories, once a batch of them has been read.
    fn order(&self, _position: usize) -> Option<&[String]> {
        None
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
    /// Its writer knew no type, since all of its cells are missing.
    Blank,
    Truth,
    Text,
    Time {
        has_zone: bool,
    },
    Categories,
    OrderedCategories,
}

impl Stored {
    /// What a column is that two parts store so; `None` if they disagree.
    pub fn joined(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Blank, known) | (known, Self::Blank) if known != Self::OrderedCategories => {
                Some(known)
            }
            _ => (self == other).then_some(self),
        }
    }
}

/// A cell that would be read otherwise without its quotes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quoted {
    /// `"NA"`
    Marker,
    /// `"007"`
    Code,
}

/// Which rows a batch had.
#[derive(Default)]
pub(super) struct Rows {
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The lines that had nothing but separators.
    pub empty_lines: Vec<u64>,
    /// The positions of columns in which quotes marked something as text.
    pub quoted: BTreeSet<(usize, Quoted)>,
}

impl Rows {
    pub fn append(&mut self, later: Self, first_line: u64) {
        self.lines.extend(later.lines.iter().map(|line| first_line + line));
        self.empty_lines.extend(later.empty_lines.iter().map(|line| first_line + line));
        self.quoted.extend(later.quoted);
    }
}

/// How errors name a file and its rows.
#[derive(Clone)]
pub(super) struct Place {
    pub path: PathBuf,
    pub has_lines: bool,
    /// A folder's files. A line of a folder has the number of its part in its high bits.
    pub parts: Arc<[PathBuf]>,
}

impl Place {
    const LINE_BITS: u32 = 40;

    pub fn first_line_of(part: usize) -> u64 {
        (part as u64) << Self::LINE_BITS
    }

    /// A line's part, if this is a folder, and the line within its file.
    pub fn find(&self, line: u64) -> (Option<&Path>, u64) {
        let part = (line >> Self::LINE_BITS) as usize;
        (self.parts.get(part).map(PathBuf::as_path), line - Self::first_line_of(part))
    }

    /// An error that names a part already keeps it.
    pub fn blame(&self, error: Error) -> Error {
        let (part, line) = error.line.map(|line| self.find(line)).unzip();
        let path = error.path.or_else(|| Some(part.flatten().unwrap_or(&self.path).into()));
        Error { counts_rows: error.counts_rows || !self.has_lines, path, line, ..error }
    }
}

enum Content {
    Folder,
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
        let place = Place { path: name.into(), has_lines: true, parts: Arc::default() };
        if !is_standard_input && path.is_dir() {
            let parts = folder::list(path).map_err(|error| error.in_file(path))?.into();
            return Ok(Self { place: Place { parts, ..place }, content: Content::Folder });
        }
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
            Content::Folder => {
                return Folder::open(&mut self.place, layout, conventions, batch_bytes);
            }
            Content::File(path) => Box::new(File::open(path).map_err(Error::reading)?),
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::Stream(stream) => stream.take().expect("a pipe is opened once"),
        };
        let magic = all(stream.by_ref().take(5)).map_err(Error::reading)?;
        let stream = Cursor::new(magic.clone()).chain(stream);
        let is_workbook = matches!(magic.get(..4), Some(b"PK\x03\x04" | b"\xd0\xcf\x11\xe0"));
        // Binary data follows Parquet's letters, with which a column's name may start too.
        let is_parquet = matches!(*magic, [b'P', b'A', b'R', b'1', next] if next.is_ascii_control() && !next.is_ascii_whitespace());
        if layout.sheet.is_some() && !is_workbook {
            return Err(Error::new("this is no workbook, so it has no sheets", "remove `sheet`"));
        }
        self.place.has_lines = !is_workbook && !is_parquet;
        let text: Box<dyn Read> = match &*magic {
            _ if is_parquet && *layout != Layout::default() => {
                let remedy = "remove `encoding`, `delimiter`, `skip`, `skip_first` and `skip_last`";
                return Err(Error::new("a Parquet file describes its own layout", remedy));
            }
            _ if is_parquet => {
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
                let text = workbook::as_csv(&bytes, layout.sheet.as_deref(), conventions)?;
                let layout = Layout { encoding: None, delimiter: Some(','), ..layout.clone() };
                return Text::open(Box::new(Cursor::new(text)), &layout, batch_bytes, true);
            }
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stream)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(
                zstd::Decoder::with_buffer(BufReader::new(stream)).map_err(Error::reading)?,
            ),
            _ => Box::new(stream),
        };
        Text::open(text, layout, batch_bytes, false)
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
