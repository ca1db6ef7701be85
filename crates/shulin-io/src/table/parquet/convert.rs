//! From Arrow's arrays to cells.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::table::Conventions;
use crate::table::cells::{Form, Numbering, Part, Request};

type Result<T> = std::result::Result<T, ArrowError>;

/// The texts of categories start with their `order`, if they have one.
pub(super) fn convert(
    cells: &ArrayRef,
    request: &Request,
    order: &[String],
    conventions: &Conventions,
) -> Result<Part> {
    let seconds = |micros: DataType| {
        let micros = cast(&cast(cells, micros)?, DataType::Int64)?;
        let micros = micros.as_primitive::<Int64Type>().iter();
        Ok(Part::Numbers(
            micros.map(|micros| micros.map_or(f64::NAN, |micros| micros as f64 / 1e6)).collect(),
        ))
    };
    let mut numbering = Numbering::default();
    let mut cells = cells.clone();
    match (cells.data_type(), request.form) {
        (
            DataType::Timestamp(..) | DataType::Date32 | DataType::Date64,
            Form::Any | Form::Times,
        ) => {
            return seconds(DataType::Timestamp(TimeUnit::Microsecond, None));
        }
        (DataType::Duration(_), Form::Any | Form::Numbers) => {
            return seconds(DataType::Duration(TimeUnit::Microsecond));
        }
        (DataType::Time32(_) | DataType::Time64(_), Form::Any | Form::Numbers) => {
            return seconds(DataType::Time64(TimeUnit::Microsecond));
        }
        (DataType::Timestamp(_, zone), _) => {
            let utc = zone.as_ref().map(|_| "+00:00".into());
            cells = cast(&cells, DataType::Timestamp(TimeUnit::Microsecond, utc))?;
        }
        (DataType::Null, Form::Any | Form::Numbers | Form::Times) => {
            return Ok(Part::Numbers(vec![f64::NAN; cells.len()]));
        }
        (stored, Form::Any | Form::Numbers) if stored.is_numeric() => {
            let numbers = numbers(&cells, conventions)?;
            // As in text, whole numbers of 17 digits are codes.
            let are_codes = request.form == Form::Any
                && stored.is_integer()
                && numbers.iter().any(|&number| number >= 1e16);
            if !are_codes {
                return Ok(Part::Numbers(numbers));
            }
        }
        (DataType::FixedSizeBinary(16), _) => {
            let code = |bytes: Option<&[u8]>| numbering.code(&bytes.map_or(String::new(), uuid));
            let codes = cells.as_fixed_size_binary().iter().map(code).collect();
            return Ok(Part::Texts(numbering, codes));
        }
        _ => {}
    }
    order.iter().for_each(|level| _ = numbering.code(level));
    let texts = cast(&cells, DataType::LargeUtf8)?;
    let codes =
        texts.as_string::<i64>().iter().map(|text| numbering.code(text.unwrap_or(""))).collect();
    Ok(Part::Texts(numbering, codes))
}

pub(super) fn texts(cells: &ArrayRef) -> Result<Vec<String>> {
    Ok(cast(cells, DataType::LargeUtf8)?
        .as_string::<i64>()
        .iter()
        .flatten()
        .map(Into::into)
        .collect())
}

fn cast(cells: &dyn Array, to: DataType) -> Result<ArrayRef> {
    cast_with_options(cells, &to, &CastOptions { safe: false, ..CastOptions::default() })
}

fn numbers(cells: &ArrayRef, conventions: &Conventions) -> Result<Vec<f64>> {
    let mut markers: Vec<f64> = conventions.na.iter().filter_map(|na| na.parse().ok()).collect();
    // A marker such as -999.9 is rounded as the column's cells were.
    if cells.data_type().is_floating() && !markers.is_empty() {
        let rounded = cast(&Float64Array::from(markers), cells.data_type().clone())?;
        markers =
            cast(&rounded, DataType::Float64)?.as_primitive::<Float64Type>().values().to_vec();
        markers.retain(|marker| marker.is_finite() || conventions.unless_missing(*marker).is_nan());
    }
    let numbers = cast(cells, DataType::Float64)?;
    let number =
        |cell: Option<f64>| cell.filter(|number| !markers.contains(number)).unwrap_or(f64::NAN);
    Ok(numbers.as_primitive::<Float64Type>().iter().map(number).collect())
}

fn uuid(bytes: &[u8]) -> String {
    let number = bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
    let mut text = format!("{number:032x}");
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    text
}
