//! Finds the delimiter and the column names, below any title.

use csv::StringRecord;
use shulin::count_of;

use super::{count_lines, line_end_of, parser, unquote};
use crate::error::{Error, Result};
use crate::table::source::column_names;
use crate::table::{Layout, Note};

const SAMPLE_ROWS: usize = 40;
const SNIFFED_BYTES: usize = 1 << 16;

pub(super) struct Head {
    pub delimiter: u8,
    pub line_end: u8,
    pub names: Vec<String>,
    /// Where the rows of data start.
    pub end: usize,
    pub note: Option<Note>,
}

struct Row<'t> {
    record: StringRecord,
    text: &'t str,
    end: usize,
}

impl Row<'_> {
    fn filled(&self) -> usize {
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
        let announced = announced_delimiter(first).inspect(|_| start += first.len());
        let delimiter = match layout.delimiter {
            Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
            Some(given) => {
                let problem = format!("{given:?} cannot part fields");
                return Err(Error::new(problem, "set `delimiter` to an ASCII character"));
            }
            None => announced.unwrap_or_else(|| sniff_delimiter(&text[start..], line_end)),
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
        let names = column_names(row_names.into_iter().chain(header.record.iter().map(unquote)))?;
        let note = (titles > 0).then(|| {
            let above = count_lines(&text[..header.end - header.text.len()], line_end) as usize;
            let message = format!("skipped {} above the column names", count_of(above, "line"));
            Note { message, remedy: "if that is wrong, give their number with `skip`" }
        });
        // The parser stops between the two bytes of a Windows line end.
        let end = last.end + usize::from(text.as_bytes()[last.end - 1..].starts_with(b"\r\n"));
        Ok(Some(Self { delimiter, line_end, names, end, note }))
    }
}

/// Excel reads a first line of `sep=;`.
fn announced_delimiter(line: &str) -> Option<u8> {
    let line = line.strip_prefix('"').unwrap_or(line).as_bytes();
    let (word, [delimiter, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let is_bare = rest.iter().all(|byte| byte == delimiter || b"\"\r\n".contains(byte));
    (word.eq_ignore_ascii_case(b"sep=") && is_bare && b",;\t|: ".contains(delimiter))
        .then_some(*delimiter)
}

fn sniff_delimiter(text: &str, line_end: u8) -> u8 {
    let lines = text.split_inclusive(char::from(line_end)).take(SAMPLE_ROWS);
    let ends = lines.scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let end = ends.take_while(|&end| end <= SNIFFED_BYTES).last();
    let sniffed = csv_nose::Sniffer::new()
        .quote(csv_nose::Quote::Some(b'"'))
        .sniff_bytes(&text.as_bytes()[..end.unwrap_or(SNIFFED_BYTES.min(text.len()))]);
    // Other guesses, such as a space, come from files of one column.
    let delimiter = sniffed.map(|found| found.dialect.delimiter).ok();
    delimiter.filter(|delimiter| b",;\t|".contains(delimiter)).unwrap_or(b',')
}

/// The first rows that are not blank.
fn sample(text: &str, start: usize, delimiter: u8, count: usize) -> Vec<Row<'_>> {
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
fn count_titles(rows: &[Row]) -> Result<usize> {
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
