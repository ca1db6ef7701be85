//! Parquet files, a part of a row group at a time.

mod convert;
mod metadata;
mod shared;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use convert::convert;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::file::reader::{ChunkReader, Length};
use rustc_hash::FxHashMap;
use shared::Shared;
use shulin::{Memory, Workers};

use super::Conventions;
use super::cells::{Form, Part, Request};
use super::source::{Rows, Source, Stored, column_names};
use crate::error::{Error, Result};

/// pandas stores row labels that have no name under this one.
const PANDAS_INDEX: &str = "__index_level_";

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
    orders: FxHashMap<usize, Vec<String>>,
    /// The names of the fields that label the rows.
    row_labels: Vec<String>,
}

impl Parquet {
    pub fn open(file: impl ChunkReader + 'static, batch_bytes: usize) -> Result<Box<dyn Source>> {
        let metadata = metadata::load(&file).map_err(unreadable)?;
        let all = metadata.schema().fields();
        let fields: Vec<usize> =
            (0..all.len()).filter(|&at| !all[at].name().starts_with(PANDAS_INDEX)).collect();
        Ok(Box::new(Self {
            file: Shared::new(file),
            row_labels: metadata::row_labels(&metadata),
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

    /// Finds the declared order of a decoded column's levels, or refuses the column.
    fn settle_order(&mut self, position: usize) -> Result<()> {
        let order = match metadata::listed_levels(self.field(position)) {
            Some(levels) => levels,
            None if metadata::keeps_order(&self.metadata, self.fields[position], self.group) => {
                let levels =
                    self.cells[&position].as_any_dictionary_opt().map(|cells| cells.values());
                levels.map_or(Ok(Vec::new()), convert::texts).map_err(unreadable)?
            }
            None => {
                let problem = "its categories are ordered, but the file does not keep their order";
                return Err(Error::new(
                    problem,
                    "give the order with `ordered`, or declare it `numeric` or `nominal`",
                ));
            }
        };
        if !order.is_empty()
            && *self.orders.entry(position).or_insert_with(|| order.clone()) != order
        {
            let problem = "the file gives its levels in several orders";
            return Err(Error::new(problem, "declare it `ordered` or `nominal`"));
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
        // Each cell as Arrow holds it and as a number or code, and each column's unpacked pages.
        let pages =
            self.metadata.metadata().row_group(self.group).total_byte_size().max(0) as usize;
        Memory::Table.claim([24 * count * requests.len() + pages.min(requests.len() << 21)])?;
        Memory::Table.claim_pieces(count * requests.len(), workers.count())?;
        self.decode(requests, count, workers)?;
        let is_ordered = |own: &Request| {
            own.form == Form::Any && self.stored(own.position) == Stored::OrderedCategories
        };
        let ordered: Vec<usize> = requests
            .iter()
            .filter(|request| is_ordered(request))
            .map(|request| request.position)
            .collect();
        for &position in &ordered {
            self.settle_order(position).map_err(|error| error.in_column(&self.names[position]))?;
        }
        let job = |request| {
            let &Request { position, .. } = request;
            (
                request,
                &self.cells[&position],
                self.orders.get(&position).filter(|_| request.form == Form::Any),
            )
        };
        let names = &self.names;
        let parts = workers.map(requests.iter().map(job), |(request, cells, order)| {
            let part = convert(cells, request, order.map_or(&[], Vec::as_slice), conventions)
                .map_err(|cause| {
                    let error = Error::new(
                        format!("it cannot be read: {cause}"),
                        "leave it out with `ignore`",
                    );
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
            DataType::Dictionary(..)
                if field.dict_is_ordered() == Some(true)
                    || metadata::listed_levels(field).is_some() =>
            {
                Stored::OrderedCategories
            }
            DataType::Dictionary(..) | DataType::FixedSizeBinary(16) => Stored::Categories,
            DataType::Timestamp(_, zone) => Stored::Time { has_zone: zone.is_some() },
            DataType::Date32 | DataType::Date64 => Stored::Time { has_zone: false },
            DataType::Null => Stored::Blank,
            DataType::Boolean => Stored::Truth,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Stored::Text,
            _ => Stored::Untyped,
        }
    }

    fn is_row_label(&self, position: usize) -> bool {
        self.row_labels.contains(self.field(position).name())
    }

    fn order(&self, position: usize) -> Option<&[String]> {
        self.orders.get(&position).map(Vec::as_slice)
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
