//! Finds the character between fields.

use super::head::{Row, SAMPLE_ROWS, count_titles, sample};
use crate::error::{Error, Result};
use crate::table::spelling::any_number;
use crate::table::units::Amount;

const SNIFFED_BYTES: usize = 1 << 16;

/// Excel reads a first line of `sep=;`.
pub(super) fn announced(line: &str) -> Option<u8> {
    let line = line.strip_prefix('"').unwrap_or(line).as_bytes();
    let (word, [delimiter, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let is_bare = rest.iter().all(|byte| byte == delimiter || b"\"\r\n".contains(byte));
    (word.eq_ignore_ascii_case(b"sep=") && is_bare && b",;\t|: ".contains(delimiter))
        .then_some(*delimiter)
}

/// Commas are common inside cells, and may part every line evenly by chance. So another delimiter
/// that does so too is preferred, if the commas then lie in numbers or in prose.
pub(super) fn detect(text: &str, line_end: u8) -> Result<u8> {
    let lines = text.split_inclusive(char::from(line_end)).take(SAMPLE_ROWS);
    let ends = lines.scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let end = ends.take_while(|&end| end <= SNIFFED_BYTES).last();
    let sample = &text.as_bytes()[..end.unwrap_or(SNIFFED_BYTES.min(text.len()))];
    // The sniffer would otherwise start rayon's lasting pool, which deadlocks after a `fork`.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|_| shulin::Memory::Table.refuse(2 << 20))?;
    let sniffed = pool.install(|| {
        csv_nose::Sniffer::new().quote(csv_nose::Quote::Some(b'"')).sniff_bytes(sample)
    });
    // Other guesses, such as a space, come from files of one column.
    let sniffed = sniffed.map(|found| found.dialect.delimiter).ok();
    let sniffed = sniffed.filter(|delimiter| b",;\t|".contains(delimiter)).unwrap_or(b',');
    let text = &text[..end.unwrap_or(0)];
    let Some((titles, _)) = parted_evenly(text, b',') else { return Ok(sniffed) };
    for rival in *b"\t;|" {
        let Some((_, rows)) = parted_evenly(text, rival).filter(|found| found.0 <= titles) else {
            continue;
        };
        let is_natural = |field: &str| {
            field.split(',').skip(1).all(|after| after.starts_with(' '))
                || any_number(field.trim()).is_some()
                || Amount::split(field.trim()).is_some()
        };
        if rival == b'\t' || rows[1..].iter().all(|row| row.record.iter().all(is_natural)) {
            return Ok(rival);
        }
        let problem = format!("its fields could be parted by ',' or by {:?}", char::from(rival));
        let remedy = format!("say which with `delimiter` , or `delimiter` {:?}", char::from(rival));
        return Err(Error::new(problem, remedy));
    }
    Ok(sniffed)
}

/// The number of titles and the rows from the names on, if most have as many fields as the names.
fn parted_evenly(text: &str, delimiter: u8) -> Option<(usize, Vec<Row<'_>>)> {
    let mut rows = sample(text, 0, delimiter, SAMPLE_ROWS);
    let titles = count_titles(&rows).ok()?;
    rows.drain(..titles);
    let (names, body) = rows.split_first()?;
    // The wrong delimiter cuts through quoted fields.
    let is_even = |row: &&Row| {
        row.record.len() == names.record.len()
            && !row.record.iter().any(|field| field.contains(",\""))
    };
    let fits = names.filled() > 1
        && is_even(&names)
        && 2 * body.iter().filter(is_even).count() > body.len();
    fits.then_some((titles, rows))
}
