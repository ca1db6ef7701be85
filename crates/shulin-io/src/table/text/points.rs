//! Spots columns in which a point may group thousands, though no cell has a decimal comma.

use super::head::Row;
use crate::table::Decimal;
use crate::table::spelling::read_number;

/// The positions of columns whose first cells all read either way, and show a sign of grouping:
/// `1.200` beside `15`, which a writer of decimals would pad alike or not at all; or semicolons
/// between the fields, and no decimal point anywhere.
pub(super) fn doubtful(rows: &[Row], delimiter: u8) -> Vec<usize> {
    let is_decimal = |cell: &str| {
        cell.contains('.')
            && read_number(cell, Decimal::Point).is_some()
            && read_number(cell, Decimal::Comma).is_none()
    };
    let is_continental = delimiter == b';'
        && !rows.iter().flat_map(|row| &row.record).map(str::trim).any(is_decimal);
    let is_doubtful = |&position: &usize| {
        let cells = || rows.iter().filter_map(move |row| row.record.get(position)).map(str::trim);
        let mut grouped = cells()
            .filter(|cell| cell.contains('.') && read_number(cell, Decimal::Comma).is_some());
        let has_whole = || cells().any(|cell| cell.parse::<i32>().is_ok_and(|whole| whole != 0));
        !cells().any(is_decimal)
            && grouped.any(|cell| is_continental || (cell.ends_with('0') && has_whole()))
    };
    (0..rows.first().map_or(0, |row| row.record.len())).filter(is_doubtful).collect()
}
