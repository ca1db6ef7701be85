//! A workbook's sheet as CSV, with a line for each of its rows, so that one reader serves both.

mod package;
mod sheet;
mod shown;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Sheets};
use jiff::{Span, SpanRelativeTo};
use package::Origin;

use super::spelling::write_number;
use super::{Conventions, Decimal, dates};
use crate::error::{Error, Result};

const MOST_CELLS: usize = 200_000_000;
const MOST_ROWS: u32 = 1 << 20;

type Workbook<'b> = Sheets<Cursor<&'b [u8]>>;
/// A row, a column and what is there, in reading order.
type Filled = Vec<((u32, u32), Data)>;

pub(super) fn as_csv(
    bytes: &[u8],
    sheet: Option<&str>,
    conventions: &Conventions,
) -> Result<Vec<u8>> {
    // The library holds a sheet's cells whole, in about twice the room of their XML.
    shulin::Memory::Table.claim([package::unpacked_bytes(bytes).unwrap_or(4 * bytes.len()), 3])?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        let remedy = "if it is a zip archive, unpack it; if it has a password, save it without";
        Error::new("this is no workbook that can be read", remedy)
    })?;
    let origin = Origin::of(bytes);
    let (name, mut cells) = sheet::choose(&mut workbook, bytes, origin, sheet)?;
    let has_comma = |cell: &(_, Data)| matches!(&cell.1, Data::String(text) if text.contains(',') && !text.contains(char::is_alphabetic));
    let decimal = conventions.decimal.or(cells.iter().any(has_comma).then_some(Decimal::Either));
    if let (Sheets::Xlsx(workbook), false) =
        (&mut workbook, cells.is_empty() || conventions.units.is_empty())
    {
        shown::add_units(workbook, &name, &mut cells, conventions, decimal)
            .map_err(|cause| sheet::unreadable(&name, &cause))?;
    }
    let columns: Vec<u32> =
        BTreeSet::from_iter(cells.iter().map(|cell| cell.0.1)).into_iter().collect();
    let rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    if rows().count() * columns.len() > MOST_CELLS
        || cells.last().is_some_and(|cell| cell.0.0 >= MOST_ROWS)
    {
        return Err(too_large());
    }

    let (mut text, mut next_row) = (String::new(), 0);
    for row in rows() {
        let blank = if columns.len() == 1 && next_row > 0 { "\"\"\n" } else { "\n" };
        (next_row..row[0].0.0).for_each(|_| text.push_str(blank));
        next_row = row[0].0.0 + 1;
        let mut cells = row.iter().peekable();
        for column in &columns {
            cells
                .next_if(|cell| cell.0.1 == *column)
                .iter()
                .for_each(|cell| write(&mut text, &cell.1, decimal, origin));
            text.push(',');
        }
        text.pop();
        text.push('\n');
    }
    Ok(text.into_bytes())
}

fn write(text: &mut String, cell: &Data, decimal: Option<Decimal>, origin: Origin) {
    let mut number = |value: f64| match write_number(value, decimal) {
        digits if decimal == Some(Decimal::Comma) => write!(text, "\"{digits}\""),
        digits => write!(text, "{digits}"),
    };
    let seconds = |iso: &str| {
        let duration = iso.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
        Some(duration.ok()?.as_secs_f64())
    };
    let _ = match cell {
        Data::Float(value) => number(*value),
        // A time of day or a duration, in seconds.
        Data::DateTime(time) if time.is_duration() || time.as_f64().abs() < 1.0 => {
            number((time.as_f64() * 864e5).round() / 1e3)
        }
        Data::DurationIso(iso) if seconds(iso).is_some() => {
            number(seconds(iso).unwrap_or_default())
        }
        Data::DateTime(time) if time.as_f64() < 0.0 => write!(text, "{}", early_date(time, origin)),
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => write!(text, "{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                write!(
                    text,
                    "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
                )
            }
        },
        // Lines are counted by their line feeds, and levels take either line end for the same.
        other => write!(
            text,
            "\"{}\"",
            other.to_string().replace('"', "\"\"").replace("\r\n", "\r").replace('\n', "\r")
        ),
    };
}

/// A date before the workbook's first day, for which calamine gives that first day.
fn early_date(time: &ExcelDateTime, origin: Origin) -> String {
    const DAYS_TO_1904: f64 = 1462.0;
    let first_day = match time.to_ymd_hms_milli() {
        (1904, ..) => DAYS_TO_1904,
        // XlsxWriter counts back from 1899-12-31, and the standard from the day before.
        _ => f64::from(origin.is_xlsxwriter),
    };
    dates::write(dates::from_serial(first_day + time.as_f64())).unwrap_or_default()
}

fn too_large() -> Error {
    Error::new(
        "the sheet has more than 200 million cells or 1,048,576 rows",
        "save it as CSV or Parquet",
    )
}
