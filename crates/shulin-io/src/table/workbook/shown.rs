//! A spreadsheet keeps a number's unit in its format: it stores 0.05 and shows 5%. A column that is
//! expected in some unit is read as it is shown, so that it can be held against that unit.

use std::io::Cursor;

use calamine::{Data, Style, Xlsx, XlsxError};
use rustc_hash::FxHashSet;
use shulin::NameIndex;

use super::Filled;
use crate::table::spelling::write_number;
use crate::table::{Conventions, Decimal, units};

/// Turns numbers into their text with a percent or currency sign, below the names that have a unit.
pub(super) fn add_units(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    cells: &mut Filled,
    conventions: &Conventions,
    decimal: Option<Decimal>,
) -> Result<(), XlsxError> {
    let names = NameIndex::new(conventions.units.keys().map(Into::into).collect());
    let has_name =
        |cell: &&(_, Data)| matches!(&cell.1, Data::String(text) if names.find(text).is_some());
    let columns: FxHashSet<u32> =
        cells.iter().filter(has_name).map(|((_, column), _)| *column).collect();
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let signs: Vec<Option<char>> = reader.styles().iter().map(sign_of).collect();
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let position = cell.get_position();
        if let Some(&Some(sign)) = signs.get(style).filter(|_| columns.contains(&position.1))
            && let Ok(at) = cells.binary_search_by_key(&position, |cell| cell.0)
            && let Data::Float(stored) = cells[at].1
        {
            // Moving the point is exact, where multiplying would turn 0.07 into 7.000000000000001.
            let shown =
                if sign == '%' { format!("{stored}e2").parse().unwrap_or(stored) } else { stored };
            cells[at].1 =
                Data::String(units::write(&write_number(shown, decimal), &sign.to_string()));
        }
    }
    Ok(())
}

fn sign_of(style: &Style) -> Option<char> {
    let format = style.number_format.as_ref()?;
    // A percent sign in quotes or after a backslash does not scale. The built-in currency formats
    // show whichever currency the computer is set to, and `[$` only opens a currency or a locale.
    let mut unquoted = format.format_code.split('"').step_by(2);
    if unquoted.any(|part| part.replace("\\%", "").contains('%')) {
        return Some('%');
    }
    let is_built_in = matches!(format.format_id, Some(5..=8 | 41..=44));
    let sign = format
        .format_code
        .replace("[$", "")
        .replace('￥', "¥")
        .chars()
        .find(|&letter| units::is_currency_sign(letter));
    sign.filter(|_| !is_built_in)
}
