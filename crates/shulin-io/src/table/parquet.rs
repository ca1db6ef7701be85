//! Parquet files, a part of a row group at a time.

use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::file::reader::{ChunkReader, Length};
use rustc_hash::FxHashMap;
use shulin::Workers;

use super::Conventions;
use super::cells::{Form, Numbering, Part, Request};
use super::source::{Rows, Source, Stored, column_names};
use crate::error::{Error, Result};

/// pandas stores a table's row labels under this name.
const PANDAS_INDEX: &str = "__index_level_";

/// A file that threads take turns to read, since its clones would share one position.
#[derive(Clone)]
struct Shared(Arc<Mutex<ReadAt>>, u64);

type ReadAt = dyn Fn(u64, usize) -> parquet::errors::Result<Bytes> + Send;

impl Length for Shared {
    fn len(&self) -> u64 {
        self.1
    }
}

impl ChunkReader for Shared {
    type T = std::io::BufReader<Tail>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(std::io::BufReader::new(Tail(self.clone(), start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)(start, length)
    }
}

/// The file from a position on.
struct Tail(Shared, u64);

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.0.len().saturating_sub(self.1).min(buffer.len() as u64) as usize;
        buffer[..length].copy_from_slice(&self.0.get_bytes(self.1, length)?);
        self.1 += length as u64;
        Ok(length)
    }
}

pub(super) struct Parquet {
    file: Shared,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    /// Each name's field.
    fields: Vec<usize>,
    batch_rows: usize,
    group: usize,
    /// The rows before this batch, in the group and in the file.
    passed: (usize, u64),
    /// They share out the row group's columns.
    readers: Vec<(Vec<usize>, ParquetRecordBatchReader)>,
    cells: FxHashMap<usize, ArrayRef>,
    /// The levels of ordered categories.
    orders: FxHashMap<usize, ArrayRef>,
}

impl Parquet {
    pub fn open(file: impl ChunkReader + 'static, batch_bytes: usize) -> Result<Box<dyn Source>> {
        let metadata = ArrowReaderMetadata::load(&file, Default::default()).map_err(unreadable)?;
        let all = metadata.schema().fields();
        let fields: Vec<usize> =
            (0..all.len()).filter(|&at| !all[at].name().starts_with(PANDAS_INDEX)).collect();
        let length = file.len();
        Ok(Box::new(Self {
            file: Shared(
                Arc::new(Mutex::new(move |start, length| file.get_bytes(start, length))),
                length,
            ),
            names: column_names(fields.iter().map(|&at| all[at].name().as_str()))?,
            batch_rows: (batch_bytes / 8 / fields.len().max(8)).max(256),
            fields,
            metadata,
            group: 0,
            passed: (0, 0),
            readers: Vec::new(),
            cells: FxHashMap::default(),
            orders: FxHashMap::default(),
        }))
    }

    fn field(&self, position: usize) -> &arrow_schema::Field {
        self.metadata.schema().field(self.fields[position])
    }

    fn rows_left_in_group(&self) -> usize {
        let group = self.metadata.metadata().row_groups().get(self.group);
        group.map_or(0, |group| (group.num_rows().max(0) as usize).saturating_sub(self.passed.0))
    }

    /// Decodes the batch's columns, unless that has been done.
    fn decode(&mut self, requests: &[Request], rows: usize, workers: &Workers) -> Result<()> {
        if self.readers.is_empty() {
            let mut positions: Vec<usize> = requests.iter().map(|own| own.position).collect();
            positions.sort_unstable();
            positions.dedup();
            for own in positions.chunks(positions.len().div_ceil(4 * workers.count()).max(1)) {
                self.readers.push((own.to_vec(), self.start_reader(own)?));
            }
        }
        let unread = self.readers.iter_mut().filter(|_| self.cells.is_empty());
        for (positions, batch) in
            workers.map(unread, |(positions, reader)| (&*positions, reader.next()))?
        {
            let batch = batch.transpose().map_err(unreadable)?.filter(|own| own.num_rows() == rows);
            let batch = batch.ok_or_else(|| unreadable("a column is cut short"))?;
            self.cells.extend(positions.iter().copied().zip(batch.columns().iter().cloned()));
        }
        Ok(())
    }

    fn start_reader(&self, positions: &[usize]) -> Result<ParquetRecordBatchReader> {
        if let Some(&nested) = positions.iter().find(|&&at| self.field(at).data_type().is_nested())
        {
            let remedy = "flatten it, or leave it out with `ignore`";
            return Err(
                Error::new("it holds lists or records", remedy).in_column(&self.names[nested])
            );
        }
        let fields = positions.iter().map(|&at| self.fields[at]);
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), fields))
            .with_row_groups(vec![self.group])
            .with_batch_size(self.batch_rows)
            .build()
            .map_err(unreadable)
    }
}

impl Source for Parquet {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn useful_threads(&self) -> usize {
        (self.file.len() as usize >> 16).min(self.names.len())
    }

    fn read(
        &mut self,
        requests: &[Request],
        conventions: &Conventions,
        workers: &Workers,
    ) -> Result<(Vec<Vec<Part>>, Rows)> {
        let count = self.rows_left_in_group().min(self.batch_rows);
        let lines = (1..=count as u64).map(|row| self.passed.1 + row).collect();
        let rows = Rows { lines, ..Rows::default() };
        if count == 0 {
            return Ok((requests.iter().map(|_| Vec::new()).collect(), rows));
        }
        self.decode(requests, count, workers)?;
        let is_ordered = |own: &Request| {
            own.form == Form::Any && self.stored(own.position) == Stored::OrderedCategories
        };
        let cells = |own: &Request| self.cells[&own.position].clone();
        let jobs: Vec<_> = requests.iter().map(|own| (own, cells(own), is_ordered(own))).collect();
        for (request, cells, _) in jobs.iter().filter(|job| job.2) {
            let position = request.position;
            if let Some(order) =
                cells.as_any_dictionary_opt().map(|own| own.values()).filter(|own| !own.is_empty())
                && self.orders.entry(position).or_insert_with(|| order.clone()) != order
            {
                let problem = "the file gives its levels in several orders";
                let error = Error::new(problem, "declare it `ordered` or `nominal`");
                return Err(error.in_column(&self.names[position]));
            }
        }
        let names = &self.names;
        let parts = workers.map(jobs, |(request, cells, is_ordered)| {
            let part = convert(&cells, request, is_ordered, conventions).map_err(|cause| {
                let error =
                    Error::new(format!("it cannot be read: {cause}"), "leave it out with `ignore`");
                error.in_column(&names[request.position])
            });
            Ok(vec![part?])
        })?;
        Ok((parts.into_iter().collect::<Result<_>>()?, rows))
    }

    fn is_at_last_batch(&self) -> bool {
        self.group + 1 >= self.metadata.metadata().num_row_groups()
            && self.rows_left_in_group() <= self.batch_rows
    }

    fn advance(&mut self) -> Result<()> {
        let count = self.rows_left_in_group().min(self.batch_rows);
        self.passed = (self.passed.0 + count, self.passed.1 + count as u64);
        self.cells.clear();
        if self.rows_left_in_group() == 0 {
            (self.group, self.passed.0) = (self.group + 1, 0);
            self.readers.clear();
        }
        Ok(())
    }

    fn stored(&self, position: usize) -> Stored {
        let field = self.field(position);
        match field.data_type() {
            DataType::Dictionary(..) if field.dict_is_ordered() == Some(true) => {
                Stored::OrderedCategories
            }
            DataType::Dictionary(..) => Stored::Categories,
            DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 => Stored::Time,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Stored::Text,
            _ => Stored::Untyped,
        }
    }

    fn exact_type(&self, position: usize) -> Option<DataType> {
        let own = self.field(position).data_type();
        (own.is_numeric() || matches!(own, DataType::Boolean | DataType::Date32))
            .then(|| own.clone())
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("this Parquet file cannot be read: {cause}"), "use an intact copy of it")
}

fn convert(
    cells: &ArrayRef,
    request: &Request,
    is_ordered: bool,
    conventions: &Conventions,
) -> std::result::Result<Part, ArrowError> {
    let cast = |cells: &dyn Array, to| {
        cast_with_options(cells, &to, &CastOptions { safe: false, ..CastOptions::default() })
    };
    let seconds = |micros: DataType| {
        let micros = cast(&cast(cells, micros)?, DataType::Int64)?;
        let seconds = micros.as_primitive::<Int64Type>().iter();
        Ok(Part::Numbers(seconds.map(|own| own.map_or(f64::NAN, |own| own as f64 / 1e6)).collect()))
    };
    let instant = DataType::Timestamp(TimeUnit::Microsecond, None);
    let mut cells = cells.clone();
    match (cells.data_type(), request.form) {
        (
            DataType::Timestamp(..) | DataType::Date32 | DataType::Date64,
            Form::Any | Form::Times,
        ) => {
            return seconds(instant);
        }
        (DataType::Duration(_), Form::Any | Form::Numbers) => {
            return seconds(DataType::Duration(TimeUnit::Microsecond));
        }
        (DataType::Timestamp(..), _) => cells = cast(&cells, instant)?,
        (own, Form::Any | Form::Numbers) if own.is_numeric() || own.is_null() => {
            let numbers = cast(&cells, DataType::Float64)?;
            let numbers = numbers.as_primitive::<Float64Type>().iter();
            let numbers: Vec<f64> =
                numbers.map(|own| conventions.unless_missing(own.unwrap_or(f64::NAN))).collect();
            // As in text, whole numbers of 17 digits are codes.
            let are_codes = request.form == Form::Any
                && own.is_integer()
                && numbers.iter().any(|&own| own >= 1e16);
            if !are_codes {
                return Ok(Part::Numbers(numbers));
            }
        }
        _ => {}
    }
    let mut numbering = Numbering::default();
    if let Some(dictionary) = cells.as_any_dictionary_opt().filter(|_| is_ordered) {
        let levels = cast(dictionary.values(), DataType::LargeUtf8)?;
        levels.as_string::<i64>().iter().flatten().for_each(|level| _ = numbering.code(level));
    }
    let texts = cast(&cells, DataType::LargeUtf8)?;
    let codes =
        texts.as_string::<i64>().iter().map(|text| numbering.code(text.unwrap_or(""))).collect();
    Ok(Part::Texts(numbering, codes))
}
