//! Output tables as CSV, TSV or Parquet, a batch at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use shulin::{Runtime, Workers};

use super::{Cell, OutputTable};
use crate::atomic::AtomicFile;
use crate::error::{Error, Result};
use crate::marks::{self, ORDER_KEY};

const CELLS_PER_PIECE: usize = 1 << 16;
const CELLS_PER_ROW_GROUP: usize = 1 << 22;

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableFormat {
    kind: Kind,
    packing: Option<Packing>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Csv,
    Tsv,
    Parquet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Packing {
    Gzip,
    Zstd,
}

impl TableFormat {
    /// What a file's name asks for: `.parquet`, `.tsv` or else CSV, the last two perhaps followed by
    /// `.gz` or `.zst`. The default is CSV.
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut endings = name.split('.').skip(1).collect::<Vec<_>>().into_iter().rev().peekable();
        let packing = endings.next_if(|own| matches!(*own, "gz" | "zst"));
        let packing = packing.map(|own| if own == "gz" { Packing::Gzip } else { Packing::Zstd });
        let kind = match endings.next() {
            Some("parquet" | "pq") if packing.is_none() => Kind::Parquet,
            Some("tsv" | "tab") => Kind::Tsv,
            Some(
                "parquet" | "pq" | "xlsx" | "xls" | "ods" | "zip" | "bz2" | "xz" | "feather"
                | "arrow",
            ) => {
                let remedy =
                    "end its name with .csv, .tsv or .parquet; the first two may add .gz or .zst";
                return Err(
                    Error::new("a table cannot be written in that format", remedy).in_file(path)
                );
            }
            _ => Kind::Csv,
        };
        Ok(Self { kind, packing })
    }
}

/// Writes tables that have the same columns, one below another. Numbers and texts read back
/// exactly, and in CSV and TSV no text becomes a spreadsheet formula.
pub struct TableWriter<W: Write + Send> {
    format: TableFormat,
    runtime: Runtime,
    output: W,
    has_started: bool,
    /// It writes to memory, which is passed on after each row group.
    parquet: Option<ArrowWriter<Vec<u8>>>,
}

impl<W: Write + Send> TableWriter<W> {
    /// A writer that formats on the runtime's threads.
    pub fn new(output: W, format: TableFormat, runtime: &Runtime) -> Self {
        Self { format, runtime: runtime.clone(), output, has_started: false, parquet: None }
    }

    /// Adds a table's rows.
    pub fn write(&mut self, table: &OutputTable) -> Result<()> {
        table.check_names()?;
        let width = table.names().len().max(1);
        let pieces = |cells: usize| {
            let step = cells.div_ceil(width);
            (0..table.rows().max(1))
                .step_by(step)
                .map(move |start| start..table.rows().min(start + step))
        };
        if self.format.kind == Kind::Parquet {
            return pieces(CELLS_PER_ROW_GROUP)
                .try_for_each(|rows| self.write_group(table, rows).map_err(Error::writing));
        }
        let pieces: Vec<_> = pieces(CELLS_PER_PIECE).collect();
        let (workers, format) = (Workers::start(&self.runtime, pieces.len())?, self.format);
        let has_names = !std::mem::replace(&mut self.has_started, true);
        for pieces in pieces.chunks(8 * workers.count()) {
            for bytes in workers.map(pieces, |rows| {
                delimited(table, rows.clone(), has_names && rows.start == 0, format)
            })? {
                bytes.and_then(|bytes| self.output.write_all(&bytes)).map_err(Error::writing)?;
            }
        }
        Ok(())
    }

    fn write_group(&mut self, table: &OutputTable, rows: Range<usize>) -> io::Result<()> {
        let columns = (0..table.names.len()).map(|at| array(table, at, rows.clone()));
        let columns = columns.collect::<io::Result<Vec<_>>>()?;
        let field = |(at, array): (usize, &ArrayRef)| {
            let field = Field::new(&table.names[at], array.data_type().clone(), true);
            match &table.columns[at].0 {
                // Parquet has no place for an order, and other readers would take a wrong one.
                super::Kind::Levels(Some(order)) => {
                    let listed = order.iter().map(|level| format!("{};{level}", level.len()));
                    field.with_metadata(
                        [(ORDER_KEY.to_owned(), listed.collect::<String>())]
                            .into_iter()
                            .collect::<HashMap<_, _>>(),
                    )
                }
                _ => field,
            }
        };
        let schema = Schema::new(columns.iter().enumerate().map(field).collect::<Vec<_>>());
        let batch = RecordBatch::try_new(schema.into(), columns).map_err(io::Error::other)?;
        let writer = match &mut self.parquet {
            Some(writer) => writer,
            unstarted => {
                let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
                unstarted.insert(ArrowWriter::try_new(
                    Vec::new(),
                    batch.schema(),
                    Some(properties.build()),
                )?)
            }
        };
        writer.write(&batch).and_then(|()| writer.flush())?;
        self.output.write_all(&std::mem::take(writer.inner_mut()))
    }

    /// Ends the file, and hands back what it was written to.
    pub fn finish(mut self) -> Result<W> {
        let rest = self.parquet.map_or(Ok(Vec::new()), |writer| Ok(writer.into_inner()?));
        let written =
            rest.and_then(|rest| self.output.write_all(&rest)).and_then(|()| self.output.flush());
        written.map(|()| self.output).map_err(Error::writing)
    }
}

impl OutputTable<'_> {
    /// Writes the table, whole or not at all, in the [format](TableFormat::of) that the path asks for.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, format) = (path.as_ref(), TableFormat::of(path.as_ref())?);
        let mut writer = TableWriter::new(AtomicFile::create(path)?, format, &Runtime::default());
        writer
            .write(self)
            .and_then(|()| writer.finish()?.commit())
            .map_err(|error| error.in_file(path))
    }
}

/// Each piece is packed by itself, since both packings allow one stream after another.
fn delimited(
    table: &OutputTable,
    rows: Range<usize>,
    has_names: bool,
    format: TableFormat,
) -> io::Result<Vec<u8>> {
    let delimiter = if format.kind == Kind::Tsv { b'\t' } else { b',' };
    let (mut text, mut digits) = (Vec::new(), zmij::Buffer::new());
    let mut write_row = |cells: &mut dyn Iterator<Item = Cell>| {
        let start = text.len();
        for (position, cell) in cells.enumerate() {
            text.extend((position > 0).then_some(delimiter));
            match cell {
                Cell::Text(cell) => {
                    let is_level = matches!(table.columns[position].0, super::Kind::Levels(_));
                    write_text(&mut text, cell, is_level && cell.starts_with('0'));
                }
                Cell::Number(value) if value.is_nan() => {}
                Cell::Number(value) => text.extend(digits.format(value).as_bytes()),
                Cell::Whole(value) => text.extend(value.to_string().as_bytes()),
            }
        }
        // A line with nothing but separators would be no row.
        if text[start..].iter().all(|&byte| byte == delimiter) {
            text.splice(start..start, *b"\"\"");
        }
        text.push(b'\n');
    };
    if has_names {
        write_row(&mut table.names().iter().map(|name| Cell::Text(name)));
    }
    rows.for_each(|row| write_row(&mut table.row(row)));
    match format.packing {
        None => Ok(text),
        Some(Packing::Zstd) => zstd::bulk::compress(&text, 3),
        Some(Packing::Gzip) => {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3));
            packer.write_all(&text).and_then(|()| packer.finish())
        }
    }
}

fn array(table: &OutputTable, column: usize, rows: Range<usize>) -> io::Result<ArrayRef> {
    let (kind, cell) = &table.columns[column];
    let cells = rows.map(cell);
    let number = |cell| match cell {
        Cell::Number(value) if !value.is_nan() => Some(value),
        Cell::Whole(value) => Some(value as f64),
        _ => None,
    };
    let text = |cell| match cell {
        Cell::Text(text) => Some(Cow::from(text)).filter(|text| !text.is_empty()),
        other => number(other).map(|value| value.to_string().into()),
    };
    match kind {
        super::Kind::Numbers => Ok(Arc::new(Float64Array::from_iter(cells.map(number)))),
        super::Kind::Wholes => {
            Ok(Arc::new(Int64Array::from_iter(cells.map(|cell| Some(number(cell)? as i64)))))
        }
        super::Kind::Levels(_) => {
            let levels = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
            arrow_cast::cast(&StringArray::from_iter(cells.map(text)), &levels)
                .map_err(io::Error::other)
        }
        super::Kind::Texts(stored_as) => {
            let texts = StringArray::from_iter(cells.map(text));
            arrow_cast::cast(&texts, stored_as.as_ref().unwrap_or(&DataType::Utf8))
                .map_err(io::Error::other)
        }
    }
}

/// Quotes a text that holds any delimiter which a reader might detect, or that could pass for a
/// missing value or lose its leading zero. The csv crate cannot be told to quote one field.
fn write_text(output: &mut Vec<u8>, text: &str, is_code: bool) {
    let text = marks::guarded(text);
    if is_code
        || text.bytes().any(|byte| b",;\t|\"\r\n".contains(&byte))
        || marks::could_be_missing(&text)
    {
        output.extend(format!("\"{}\"", text.replace('"', "\"\"")).as_bytes());
    } else {
        output.extend(text.as_bytes());
    }
}
