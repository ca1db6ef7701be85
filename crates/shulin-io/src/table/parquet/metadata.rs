//! What the writers of Parquet files say of their columns, beyond the types.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{Encoding, Type};
use parquet::errors::Result;
use parquet::file::reader::ChunkReader;
use serde_json::Value;

/// Asks for INT96 times in microseconds, since nanoseconds overflow outside 1677 to 2262.
pub(super) fn load(file: &impl ChunkReader) -> Result<ArrowReaderMetadata> {
    let metadata = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    if metadata
        .parquet_schema()
        .columns()
        .iter()
        .all(|column| column.physical_type() != Type::INT96)
    {
        return Ok(metadata);
    }
    // The type does not say whether it has a zone, and Spark's are instants.
    let is_from_spark = note(&metadata, "org.apache.spark.sql.parquet.row.metadata").is_some();
    let stored = metadata.parquet_schema().root_schema().get_fields();
    let fields = metadata.schema().fields().iter().zip(stored).map(|(field, stored)| {
        match field.data_type() {
            DataType::Timestamp(_, zone)
                if stored.is_primitive() && stored.get_physical_type() == Type::INT96 =>
            {
                let zone = zone.clone().or_else(|| is_from_spark.then(|| "+00:00".into()));
                Arc::new(
                    Field::clone(field)
                        .with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone)),
                )
            }
            _ => field.clone(),
        }
    });
    let options =
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.collect::<Vec<_>>())));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

fn note<'m>(metadata: &'m ArrowReaderMetadata, key: &str) -> Option<&'m str> {
    let notes = metadata.metadata().file_metadata().key_value_metadata()?;
    notes.iter().find(|note| note.key == key)?.value.as_deref()
}

/// The fields that hold a pandas table's index.
pub(super) fn row_labels(metadata: &ArrowReaderMetadata) -> Vec<String> {
    let pandas = note(metadata, "pandas").and_then(|text| serde_json::from_str(text).ok());
    let pandas: Value = pandas.unwrap_or_default();
    // An index that only counts the rows is described by an object, and has no field.
    let labels = pandas["index_columns"].as_array().into_iter().flatten();
    labels.filter_map(Value::as_str).map(Into::into).collect()
}

/// The levels of a Polars `Enum` or of an ordered column that shulin wrote, which both list as `3;low4;high`.
pub(super) fn listed_levels(field: &Field) -> Option<Vec<String>> {
    let listed = [crate::marks::ORDER_KEY, "_PL_ENUM_VALUES2", "_PL_ENUM_VALUES"]
        .iter()
        .find_map(|&key| field.metadata().get(key));
    let (mut rest, mut levels) = (listed?.as_str(), Vec::new());
    while !rest.is_empty() {
        let (length, after) = rest.split_once(';')?;
        let (level, after) = after.split_at_checked(length.parse().ok()?)?;
        levels.push(level.into());
        rest = after;
    }
    Some(levels)
}

/// Whether a row group's dictionary has a field's levels in their declared order. Parquet has no
/// place for that order: Arrow's C++ writer copies it into the dictionary, but only for text, and
/// otherwise the levels come as they were first met.
pub(super) fn keeps_order(metadata: &ArrowReaderMetadata, field: usize, group: usize) -> bool {
    let (schema, file) = (metadata.parquet_schema(), metadata.metadata());
    let leaf = (0..schema.num_columns()).find(|&leaf| schema.get_column_root_idx(leaf) == field);
    let Some(chunk) = leaf.map(|leaf| file.row_group(group).column(leaf)) else { return false };
    let by_dictionary = [Encoding::RLE_DICTIONARY, Encoding::PLAIN_DICTIONARY];
    chunk.column_type() == Type::BYTE_ARRAY
        && chunk.encodings().any(|encoding| by_dictionary.contains(&encoding))
        && chunk.page_encoding_stats_mask().is_none_or(|pages| !pages.is_set(Encoding::PLAIN))
        && !file.file_metadata().created_by().is_some_and(|writer| writer.starts_with("parquet-rs"))
}
