//! Chooses a workbook's sheet, and reads its cells.

use std::collections::{BTreeMap, BTreeSet};

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use shulin::{NameIndex, quote_some};

use super::package::{self, Origin};
use super::{Filled, MOST_CELLS, Workbook, too_large};
use crate::error::{Error, Result};

/// The sheet's name and cells. `bytes` are the workbook's.
pub(super) fn choose(
    workbook: &mut Workbook,
    bytes: &[u8],
    origin: Origin,
    wanted: Option<&str>,
) -> Result<(String, Filled)> {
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
        let name = &sheet.ok_or_else(|| refuse(format!("there is no sheet {wanted:?}")))?.name;
        return Ok((name.clone(), read(workbook, bytes, origin, name)?));
    }
    let mut found = (String::new(), Filled::new());
    for sheet in sheets.iter().filter(|own| own.visible == SheetVisible::Visible) {
        match read(workbook, bytes, origin, &sheet.name) {
            Ok(cells) if cells.is_empty() => {}
            cells if found.1.is_empty() => found = (sheet.name.clone(), cells?),
            _ => return Err(refuse("several sheets have data".into())),
        }
    }
    Ok(found)
}

pub(super) fn unreadable(name: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::new(format!("sheet {name:?} cannot be read: {cause}"), "save it again, or as CSV")
}

fn uncalculated(row: u32) -> Error {
    let remedy =
        "open the workbook in a spreadsheet, recalculate it and save it, which stores the results";
    Error::new("a formula here has never been calculated", remedy).at_line(u64::from(row) + 1)
}

fn read(workbook: &mut Workbook, bytes: &[u8], origin: Origin, name: &str) -> Result<Filled> {
    let unreadable = |cause: &dyn std::fmt::Display| unreadable(name, cause);
    let mut cells = Filled::new();
    // A range is dense, so one stray cell in the far corner of an .xlsx would take all memory.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader =
            workbook.worksheet_cells_reader(name).map_err(|cause| unreadable(&cause))?;
        // For each column with formulas, the row of the first for as long as all have given zero.
        let mut zeros = BTreeMap::new();
        while let Some(cell) =
            reader.next_cell_with_formula_metadata().map_err(|cause| unreadable(&cause))?
        {
            let value = Data::from(cell.value);
            if cell.formula.is_some() {
                let is_zero = matches!(&value, Data::DateTime(time) if time.as_f64() == 0.0)
                    || value == Data::Float(0.0);
                zeros.entry(cell.pos.1).or_insert(Some(cell.pos.0)).take_if(|_| !is_zero);
            }
            match value {
                Data::Empty if cell.formula.is_some() => return Err(uncalculated(cell.pos.0)),
                Data::Empty => {}
                _ if cells.len() == MOST_CELLS => return Err(too_large()),
                value => cells.push((cell.pos, value)),
            }
        }
        // A writer that cannot calculate may store zeros, and ask the spreadsheet to replace them.
        if let Some(row) =
            zeros.into_values().flatten().min().filter(|_| origin.asks_for_calculation)
        {
            return Err(uncalculated(row));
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
        Sheets::Ods(_) => {
            package::merged_in_ods(bytes, name).map_err(|cause| unreadable(&cause))?
        }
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
