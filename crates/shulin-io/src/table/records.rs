//! From bytes to a header and rows of fields, in parts that threads can read side by side.

use std::borrow::Cow;
use std::ops::Range;

use csv::StringRecord;
use shulin::{NameIndex, Workers, clean_text, count_of};

use crate::error::{Error, Result};

const BYTES_PER_THREAD: usize = 1 << 18;

pub(super) fn decode<'b>(bytes: &'b [u8], label: Option<&str>) -> Result<Cow<'b, str>> {
    let label = label.unwrap_or("utf-8");
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(|| {
        Error::new(
            format!("there is no encoding {label:?}"),
            "set `encoding` to a name such as gbk, shift_jis or windows-1252",
        )
    })?;
    let (text, used, is_malformed) = encoding.decode(bytes);
    match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        None => Ok(text),
        Some(at) => {
            let remedy = "give a CSV file, and name its `encoding`, such as gbk or windows-1252";
            Err(Error::new(format!("this is not {} text", used.name()), remedy)
                .at_line(1 + count_lines(&text[..at])))
        }
    }
}

pub(super) struct Records<'t> {
    text: &'t str,
    delimiter: u8,
    pub names: Vec<String>,
    body_start: usize,
}

/// Which rows a file had.
#[derive(Default)]
pub(super) struct Rows {
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The lines that had nothing but separators.
    empty_lines: Vec<u64>,
}

impl Rows {
    pub fn notes(&self) -> Vec<String> {
        let note = |first| {
            format!(
                "skipped {} with nothing but separators, the first on line {first}",
                count_of(self.empty_lines.len(), "row")
            )
        };
        self.empty_lines.first().map(note).into_iter().collect()
    }
}

impl<'t> Records<'t> {
    pub fn new(text: &'t str, delimiter: Option<u8>) -> Result<Self> {
        let delimiter = delimiter.unwrap_or_else(|| sniff_delimiter(text));
        let mut records = Self { text, delimiter, names: Vec::new(), body_start: 0 };
        let mut reader = records.reader(0);
        let header =
            reader.records().map_while(std::result::Result::ok).find(|record| !is_empty(record));
        let header = header.ok_or_else(|| {
            Error::new("the file is empty", "give it a line of column names, and then rows")
        })?;
        let name = |(text, position): (&str, usize)| match clean_text(unquote(text)) {
            name if name.is_empty() => unnamed(position),
            name => name.into_owned(),
        };
        records.names = header.iter().zip(0..).map(name).collect();
        records.body_start = reader.position().byte() as usize;
        NameIndex::check_distinct(&records.names)?;
        Ok(records)
    }

    pub fn is_unnamed(&self, position: usize) -> bool {
        self.names[position] == unnamed(position)
    }

    pub fn useful_threads(&self) -> usize {
        self.text.len() / BYTES_PER_THREAD
    }

    /// Feeds each part's rows to a sink of its own, and returns the sinks in order.
    ///
    /// Parts start at line ends, on the guess that these are not inside quotes. If a part's last
    /// row runs on past its end the guess was wrong, and the file is read again as one part.
    pub fn read<S: Send>(
        &self,
        workers: &Workers,
        new_sink: impl Fn() -> S + Sync,
        feed: impl Fn(&mut S, &StringRecord) + Sync,
    ) -> Result<(Vec<S>, Rows)> {
        let bytes = self.text.as_bytes();
        let step = (bytes.len() - self.body_start) / workers.count();
        let line_end = |from: usize| {
            bytes[from..]
                .iter()
                .position(|&byte| byte == b'\n')
                .map_or(bytes.len(), |at| from + at + 1)
        };
        let inner = (1..workers.count()).map(|part| line_end(self.body_start + part * step));
        let mut edges: Vec<usize> =
            [self.body_start].into_iter().chain(inner).chain([bytes.len()]).collect();
        loop {
            let parts = workers.map(edges.windows(2), |edges| {
                let mut sink = new_sink();
                self.read_part(edges[0]..edges[1], |record| feed(&mut sink, record))
                    .map(|rows| Some((sink, rows?)))
            })?;
            let Some(parts) =
                parts.into_iter().map(Result::transpose).collect::<Option<Result<Vec<_>>>>()
            else {
                edges = vec![self.body_start, bytes.len()];
                continue;
            };
            let (mut sinks, mut all) = (Vec::new(), Rows::default());
            for (sink, rows) in parts? {
                sinks.push(sink);
                all.lines.extend(rows.lines);
                all.empty_lines.extend(rows.empty_lines);
            }
            return Ok((sinks, all));
        }
    }

    /// `None` if the last row runs past the part.
    fn read_part(
        &self,
        part: Range<usize>,
        mut feed: impl FnMut(&StringRecord),
    ) -> Result<Option<Rows>> {
        let (mut reader, mut record, mut rows) =
            (self.reader(part.start), StringRecord::new(), Rows::default());
        let (mut counted, mut line, mut end) = (0, 1, part.start);
        while reader.read_record(&mut record).map_err(|cause| Error::new(cause.to_string(), ""))? {
            let start = self.text.len() - self.text[end..].trim_start_matches(['\r', '\n']).len();
            if start >= part.end {
                break;
            }
            let has_blank_line_before = || {
                count_lines(
                    &self.text[self.text[..end].trim_end_matches(['\r', '\n']).len()..start],
                ) > 1
            };
            line += count_lines(&self.text[std::mem::replace(&mut counted, start)..start]);
            if self.names.len() == 1 && has_blank_line_before() {
                let problem = "in a file of one column, a blank line could be a missing value or no row at all";
                return Err(Error::new(
                    problem,
                    "write \"\" for a missing value, or remove the line",
                )
                .at_line(line - 1));
            }
            end = part.start + reader.position().byte() as usize;
            if end > part.end {
                return Ok(None);
            }
            if self.names.len() > 1 && is_empty(&record) {
                rows.empty_lines.extend((record.len() > 1).then_some(line));
                continue;
            }
            self.check_row(&record, start..end).map_err(|error| error.at_line(line))?;
            feed(&record);
            rows.lines.push(line);
        }
        Ok(Some(rows))
    }

    fn check_row(&self, record: &StringRecord, bytes: Range<usize>) -> Result<()> {
        // The parser lets a stray quote swallow rows without complaint, up to the next or the end.
        let has_line_end = |text: &str| text.contains('\n') || text.contains('\r');
        let is_quoted = |field: &str| {
            self.text[bytes.clone()].contains(&format!("\"{}\"", field.replace('"', "\"\"")))
        };
        if has_line_end(record.as_slice())
            && !record.iter().filter(|field| has_line_end(field)).all(is_quoted)
        {
            let remedy = "close it at the end of its cell, or write it twice inside a quoted field";
            return Err(Error::new("a quote is opened and never closed", remedy));
        }
        let width = self.names.len();
        if record.len() == width
            || (record.iter().skip(width).all(|field| field.trim().is_empty())
                && (record.len()..width).all(|at| self.is_unnamed(at)))
        {
            return Ok(());
        }
        let problem = format!(
            "this row has {}, but the first line names {}",
            count_of(record.len(), "field"),
            count_of(width, "column")
        );
        let remedy = format!(
            "give each row one field per column, and quote a field that holds {:?}; remove any title above the column names, or set `delimiter`",
            char::from(self.delimiter)
        );
        Err(Error::new(problem, remedy))
    }

    fn reader(&self, start: usize) -> csv::Reader<&'t [u8]> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(&self.text.as_bytes()[start..])
    }
}

/// The parser keeps a field's quotes if a space comes before them.
#[inline]
pub(super) fn unquote(field: &str) -> &str {
    let inside = field
        .strip_prefix(' ')
        .and_then(|rest| rest.trim_ascii().strip_prefix('"')?.strip_suffix('"'));
    inside.unwrap_or(field)
}

fn sniff_delimiter(text: &str) -> u8 {
    const SAMPLE_LINES: usize = 20;
    let end = text.match_indices('\n').nth(SAMPLE_LINES).map_or(text.len(), |(at, _)| at);
    let sniffed = csv_nose::Sniffer::new()
        .quote(csv_nose::Quote::Some(b'"'))
        .sniff_bytes(&text.as_bytes()[..end]);
    // Other guesses, such as a space, come from files of one column.
    sniffed
        .map(|found| found.dialect.delimiter)
        .ok()
        .filter(|delimiter| b",;\t|".contains(delimiter))
        .unwrap_or(b',')
}

/// The name that R's readr gives a column without one.
fn unnamed(position: usize) -> String {
    format!("...{}", position + 1)
}

fn is_empty(record: &StringRecord) -> bool {
    record.as_slice().trim_start().is_empty()
}

/// Line ends of any of the three kinds.
fn count_lines(text: &str) -> u64 {
    let count = |end: u8| text.bytes().filter(|&byte| byte == end).count() as u64;
    match count(b'\n') {
        0 => count(b'\r'),
        lines => lines,
    }
}
