//! A workbook's sheet as CSV, with a line for each of its rows, so that one reader serves both.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use shulin::{NameIndex, quote_some};

use super::Decimal;
use crate::error::{Error, Result};

const MOST_CELLS: usize = 200_000_000;
const MOST_ROWS: u32 = 1 << 20;

type Workbook<'b> = Sheets<Cursor<&'b [u8]>>;
/// A row, a column and what is there, in reading order.
type Filled = Vec<((u32, u32), Data)>;

pub(super) fn as_csv(
    bytes: &[u8],
    sheet: Option<&str>,
    decimal: Option<Decimal>,
) -> Result<Vec<u8>> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        let remedy = "if it is a zip archive, unpack it; if it has a password, save it without";
        Error::new("this is no workbook that can be read", remedy)
    })?;
    let cells = choose_sheet(&mut workbook, sheet)?;
    let columns: Vec<u32> =
        BTreeSet::from_iter(cells.iter().map(|cell| cell.0.1)).into_iter().collect();
    let rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    if rows().count() * columns.len() > MOST_CELLS
        || cells.last().is_some_and(|cell| cell.0.0 >= MOST_ROWS)
    {
        return Err(too_large());
    }
    let has_comma = |cell: &(_, Data)| matches!(&cell.1, Data::String(text) if text.contains(',') && !text.contains(char::is_alphabetic));
    let decimal = decimal.or(cells.iter().any(has_comma).then_some(Decimal::Either));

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
                .for_each(|cell| write(&mut text, &cell.1, decimal));
            text.push(',');
        }
        text.pop();
        text.push('\n');
    }
    Ok(text.into_bytes())
}

fn write(text: &mut String, cell: &Data, decimal: Option<Decimal>) {
    let mut number = |value: f64| {
        let digits = value.to_string();
        match decimal {
            Some(Decimal::Comma) => write!(text, "\"{}\"", digits.replace('.', ",")),
            // Three places could pass for a group of thousands.
            Some(Decimal::Either)
                if digits.rsplit_once('.').is_some_and(|own| own.1.len() == 3) =>
            {
                write!(text, "{digits}0")
            }
            _ => write!(text, "{digits}"),
        }
    };
    let _ = match cell {
        Data::Float(value) => number(*value),
        // A time of day or a duration, in seconds.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            number((time.as_f64() * 864e5).round() / 1e3)
        }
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

fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Result<Filled> {
    let sheets: Vec<_> = workbook
        .sheets_metadata()
        .iter()
        .filter(|own| own.typ == SheetType::WorkSheet)
        .cloned()
        .collect();
    let refuse = |problem: String| {
        let names = quote_some(sheets.iter().map(|own| own.name.as_str()));
        Error::new(format!("{problem}; the sheets are {names}"), "choose one with `sheet`")
    };
    if let Some(wanted) = wanted {
        let by_name = NameIndex::new(sheets.iter().map(|own| own.name.as_str().into()).collect())
            .find(wanted);
        let position = by_name.or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1));
        let sheet = position.and_then(|at| sheets.get(at));
        return read_sheet(
            workbook,
            &sheet.ok_or_else(|| refuse(format!("there is no sheet {wanted:?}")))?.name,
        );
    }
    let mut found = Filled::new();
    for sheet in sheets.iter().filter(|own| own.visible == SheetVisible::Visible) {
        match read_sheet(workbook, &sheet.name) {
            Ok(cells) if cells.is_empty() => {}
            cells if found.is_empty() => found = cells?,
            _ => return Err(refuse("several sheets have data".into())),
        }
    }
    Ok(found)
}

fn read_sheet(workbook: &mut Workbook, name: &str) -> Result<Filled> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(format!("sheet {name:?} cannot be read: {cause}"), "save it again, or as CSV")
    };
    let mut cells = Filled::new();
    // A range is dense, so one stray cell in the far corner of an .xlsx would take all memory.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader =
            workbook.worksheet_cells_reader(name).map_err(|cause| unreadable(&cause))?;
        while let Some(cell) =
            reader.next_cell_with_formula_metadata().map_err(|cause| unreadable(&cause))?
        {
            match Data::from(cell.value) {
                Data::Empty if cell.formula.is_some() => {
                    let remedy =
                        "open the workbook in a spreadsheet and save it, which stores the results";
                    let error = Error::new("a formula here has never been calculated", remedy);
                    return Err(error.at_line(u64::from(cell.pos.0) + 1));
                }
                Data::Empty => {}
                _ if cells.len() == MOST_CELLS => return Err(too_large()),
                value => cells.push((cell.pos, value)),
            }
        }
    } else {
        let range = workbook.worksheet_range(name).map_err(|cause| unreadable(&cause))?;
        let (top, left) = range.start().unwrap_or_default();
        let place = |(row, column, value): (usize, usize, &Data)| {
            ((top + row as u32, left + column as u32), value.clone())
        };
        cells.extend(range.used_cells().map(place));
    }
    cells.sort_by_key(|cell| cell.0);
    let merged = match workbook {
        Sheets::Xlsx(own) => {
            own.merge_cells_by_sheet_name(name).map_err(|cause| unreadable(&cause))?
        }
        Sheets::Xlsb(own) => {
            own.merge_cells_by_sheet_name(name).map_err(|cause| unreadable(&cause))?
        }
        Sheets::Xls(own) => {
            own.merge_cells_by_sheet_name(name).map_err(|cause| unreadable(&cause))?
        }
        _ => Vec::new(),
    };
    // A cell that is merged downward speaks for each row that it spans and that has other cells.
    let rows: BTreeSet<u32> = cells.iter().map(|cell| cell.0.0).collect();
    let count = cells.len();
    for region in merged.iter().filter(|own| own.start.0 < own.end.0) {
        if let Ok(at) = cells[..count].binary_search_by_key(&region.start, |cell| cell.0) {
            let value = cells[at].1.clone();
            let below = rows.range(region.start.0 + 1..=region.end.0);
            cells.extend(below.map(|&row| ((row, region.start.1), value.clone())));
        }
        if cells.len() > MOST_CELLS {
            return Err(too_large());
        }
    }
    cells.sort_by_key(|cell| cell.0);
    cells.dedup_by_key(|cell| cell.0);
    Ok(cells)
}

fn too_large() -> Error {
    Error::new(
        "the sheet has more than 200 million cells or 1,048,576 rows",
        "save it as CSV or Parquet",
    )
}
