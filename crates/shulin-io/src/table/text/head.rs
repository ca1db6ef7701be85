//! Finds the column names, below any title.

use csv::StringRecord;
use shulin::count_of;

use super::quoting::Quoting;
use super::{count_lines, delimiter, line_end_of, parser, points, unquote};
use crate::error::{Error, Result};
use crate::marks::unguarded;
use crate::table::source::column_names;
use crate::table::{Layout, Note};

pub(super) const SAMPLE_ROWS: usize = 40;

pub(super) struct Head {
    pub delimiter: u8,
    pub line_end: u8,
    pub quoting: Quoting,
    /// The positions of columns in which a point may group thousands, in order.
    pub doubtful_points: Vec<usize>,
    pub names: Vec<String>,
    /// Where the rows of data start.
    pub end: usize,
    pub note: Option<Note>,
}

pub(super) struct Row<'t> {
    pub record: StringRecord,
    pub text: &'t str,
    end: usize,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.record.iter().filter(|field| !field.trim().is_empty()).count()
    }

    /// The only numbers that commonly name columns are years.
    fn could_be_names(&self) -> bool {
        let numbers = self.record.iter().filter_map(|field| field.trim().parse::<f64>().ok());
        numbers
            .filter(|number| number.is_finite())
            .all(|number| number.fract() == 0.0 && (1800.0..2200.0).contains(&number))
    }
}

impl Head {
    /// `None` if more of the text is needed.
    pub fn find(text: &str, is_whole: bool, layout: &Layout) -> Result<Option<Self>> {
        let line_end = line_end_of(text);
        let lines = || text.split_inclusive(char::from(line_end));
        let mut start: usize = lines().take(layout.skip.unwrap_or(0)).map(str::len).sum();
        let first = lines().nth(layout.skip.unwrap_or(0)).unwrap_or_default();
        let announced = delimiter::announced(first).inspect(|_| start += first.len());
        let delimiter = match layout.delimiter {
            Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
            Some(given) => {
                let problem = format!("{given:?} cannot part fields");
                return Err(Error::new(problem, "set `delimiter` to an ASCII character"));
            }
            None => announced.map_or_else(|| delimiter::detect(&text[start..], line_end), Ok)?,
        };

        let skip_first = layout.skip_first.unwrap_or(0);
        let mut rows = sample(text, start, delimiter, skip_first.saturating_add(SAMPLE_ROWS));
        rows.retain(|row| is_whole || row.end < text.len());
        let titles =
            if layout.skip.is_some() || has_row_names(&rows) { 0 } else { count_titles(&rows)? };
        let (header, last) = match (rows.get(titles), rows.get(titles.saturating_add(skip_first))) {
            (Some(header), Some(last)) => (header, last),
            _ if !is_whole => return Ok(None),
            (Some(header), None) => (header, &rows[rows.len() - 1]),
            (None, _) => {
                let problem =
                    if start == 0 { "the file is empty" } else { "no line is left to read" };
                return Err(Error::new(problem, "give it a line of column names, and then rows"));
            }
        };
        if header.text.contains('\0') {
            let remedy = "if it is a table, name its `encoding`, such as utf-16le";
            return Err(Error::new("this is not plain text", remedy));
        }
        let row_names = has_row_names(&rows[titles..]).then_some("");
        let names = header.record.iter().map(unquote).map(unguarded);
        let names = column_names(row_names.into_iter().chain(names))?;
        let quoting = Quoting::of(header, &rows[titles + 1..]);
        let doubtful_points = points::doubtful(&rows[titles + 1..], delimiter);
        let note = (titles > 0).then(|| {
            let above = count_lines(&text[..header.end - header.text.len()], line_end) as usize;
            let message = format!("skipped {} above the column names", count_of(above, "line"));
            Note { message, remedy: "if that is wrong, give their number with `skip`" }
        });
        // The parser stops between the two bytes of a Windows line end.
        let end = last.end + usize::from(text.as_bytes()[last.end - 1..].starts_with(b"\r\n"));
        Ok(Some(Self { delimiter, line_end, quoting, doubtful_points, names, end, note }))
    }
}

/// The first rows that are not blank.
pub(super) fn sample(text: &str, start: usize, delimiter: u8, count: usize) -> Vec<Row<'_>> {
    let (mut parser, mut rows, mut end) = (parser(&text[start..], delimiter), Vec::new(), start);
    let mut record = StringRecord::new();
    while rows.len() < count && parser.read_record(&mut record).unwrap_or(false) {
        let from = std::mem::replace(&mut end, start + parser.position().byte() as usize);
        if !record.as_slice().trim().is_empty() {
            let text = text[from..end].trim_start_matches(['\r', '\n']);
            rows.push(Row { record: record.clone(), text, end });
        }
    }
    rows
}

/// Titles and export details are much narrower than the table, and are followed by a row that could
/// be its names.
pub(super) fn count_titles(rows: &[Row]) -> Result<usize> {
    let widest = rows.iter().map(Row::filled).max().unwrap_or(0);
    let later = &rows[rows.len() / 2..];
    let fields = later.first().map_or(0, |row| row.record.len());
    let is_title = |row: &&Row| {
        let is_r_header = widest == 2 && row.record[0].trim().is_empty();
        let is_comment = row.text.starts_with('#') && row.record.len() != fields;
        (row.filled() <= (widest / 2).min(2) && !is_r_header)
            || is_comment
            || (row.record.len() < fields
                && row.filled() < widest
                && !row.record.iter().all(str::is_empty)
                && row.text.contains([':', ' ']))
    };
    let titles = rows.iter().take_while(is_title).count();
    match rows.get(titles) {
        Some(names) if names.could_be_names() => Ok(titles),
        Some(_) if titles > 0 && widest > 2 => {
            let problem = "the first line could be a title, or the names of only some columns";
            let remedy = "give the number of lines above the names with `skip`, even if that is 0";
            Err(Error::new(problem, remedy))
        }
        _ => Ok(0),
    }
}

/// R's `write.table` puts row names first, and writes no field above them.
fn has_row_names(rows: &[Row]) -> bool {
    let [header, body @ ..] = rows else { return false };
    let is_named = |(row, number): (&Row, usize)| {
        let are_quoted = row.text.starts_with('"') && header.text.starts_with('"');
        row.record.len() == header.record.len() + 1
            && (are_quoted || row.record[0] == number.to_string())
    };
    let fills_last = |row: &Row| !row.record[row.record.len() - 1].trim().is_empty();
    header.record.len() > 1
        && body.len() > 1
        && body.iter().zip(1..).all(is_named)
        && body.iter().any(fills_last)
}
