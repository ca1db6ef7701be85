//! From a batch of text to cells, in parts that threads read side by side.

use std::ops::Range;

use csv::StringRecord;
use shulin::{Workers, count_of};

use super::head::Head;
use super::{count_lines, parser};
use crate::error::{Error, Result};
use crate::table::Conventions;
use crate::table::cells::{Part, Request};
use crate::table::source::{Rows, unnamed};

const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub(super) struct Records<'t> {
    pub text: &'t str,
    pub head: &'t Head,
    /// If not, the text's last row may be cut short, and is left for the next batch.
    pub is_last: bool,
}

/// Its lines count from 0.
struct Portion {
    columns: Vec<Part>,
    rows: Rows,
    /// Where it stopped, and the lines up to there.
    end: (usize, u64),
}

/// For each thread its columns; the rows; and the bytes and lines that they took.
type Batch = (Vec<Vec<Part>>, Rows, (usize, u64));

impl Records<'_> {
    /// Parts start at line ends, on the guess that these are not inside quotes. If a part's last
    /// row runs on past its end the guess was wrong, and the batch is read again as one part.
    pub fn read(
        &self,
        requests: &[Request],
        conventions: &Conventions,
        first_line: u64,
        workers: &Workers,
    ) -> Result<Batch> {
        let bytes = self.text.as_bytes();
        let line_start = |part: usize| {
            let from = part * (bytes.len() / workers.count());
            memchr::memchr(self.head.line_end, &bytes[from..])
                .map_or(bytes.len(), |at| from + at + 1)
        };
        let inner = (1..workers.count()).map(line_start).filter(|&at| at < bytes.len());
        let mut edges: Vec<usize> = [0].into_iter().chain(inner).chain([bytes.len()]).collect();
        'guess: loop {
            let portions = workers.map(edges.windows(2), |own| {
                self.read_part(own[0]..own[1], requests, conventions)
            })?;
            let (mut parts, mut rows, mut end) = (Vec::new(), Rows::default(), (0, 0));
            for (portion, &start) in portions.into_iter().zip(&edges) {
                if end.0 != start {
                    edges = vec![0, bytes.len()];
                    continue 'guess;
                }
                let line = first_line + end.1;
                let portion = portion
                    .map_err(|error| Error { line: error.line.map(|own| line + own), ..error })?;
                parts.push(portion.columns);
                rows.append(portion.rows, line);
                end = (portion.end.0, end.1 + portion.end.1);
            }
            return Ok((parts, rows, end));
        }
    }

    fn read_part(
        &self,
        part: Range<usize>,
        requests: &[Request],
        conventions: &Conventions,
    ) -> Result<Portion> {
        let (text, width) = (self.text, self.head.names.len());
        let lines_in = |bytes: Range<usize>| count_lines(&text[bytes], self.head.line_end);
        let next_row = |from: usize| text.len() - text[from..].trim_start_matches(LINE_ENDS).len();
        let (mut parser, mut record) =
            (parser(&text[part.start..], self.head.delimiter), StringRecord::new());
        let (mut columns, mut rows) =
            (Vec::from_iter(requests.iter().map(Part::new)), Rows::default());
        let (mut counted, mut line, mut start) = (part.start, 0, next_row(part.start));
        // Blank lines are judged with the row that follows them.
        if part.start == 0 && start == text.len() && !self.is_last {
            return Ok(Portion { columns, rows, end: (0, 0) });
        }
        while start < part.end
            && parser.read_record(&mut record).map_err(|cause| Error::new(cause.to_string(), ""))?
        {
            line += lines_in(std::mem::replace(&mut counted, start)..start);
            if width == 1 && self.has_blank_line_before(start) {
                let problem = "in a file of one column, the blank line above could be a missing value or no row at all";
                let remedy = "write \"\" for a missing value, or remove the line";
                return Err(Error::new(problem, remedy).at_line(line));
            }
            let end = part.start + parser.position().byte() as usize;
            let next = next_row(end);
            if end > part.end || (next == text.len() && !self.is_last) {
                return Ok(Portion { columns, rows, end: (start, line) });
            }
            if width > 1
                && record.as_slice().trim_start().is_empty()
                && !self.head.quoting.marks_blank_row(&text[start..end])
            {
                rows.empty_lines.extend((record.len() > 1).then_some(line));
            } else {
                self.check_row(&record, &text[start..end]).map_err(|error| error.at_line(line))?;
                let mut row = self.head.quoting.row(&record, &text[start..end]);
                for (column, request) in columns.iter_mut().zip(requests) {
                    column.push(row.cell(request, &mut rows), conventions);
                }
                rows.lines.push(line);
            }
            start = next;
        }
        Ok(Portion { columns, rows, end: (part.end, line + lines_in(counted..part.end)) })
    }

    fn has_blank_line_before(&self, row: usize) -> bool {
        let earlier_row = self.text[..row].trim_end_matches(LINE_ENDS).len();
        count_lines(&self.text[earlier_row..row], self.head.line_end) > u64::from(earlier_row > 0)
    }

    fn check_row(&self, record: &StringRecord, text: &str) -> Result<()> {
        // The parser lets a stray quote swallow rows without complaint, up to the next or the end.
        let has_line_end = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        let is_quoted = |field: &str| text.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
        if has_line_end(record.as_slice())
            && !record.iter().filter(|field| has_line_end(field)).all(is_quoted)
        {
            let remedy = "close it at the end of its cell, or write it twice inside a quoted field";
            return Err(Error::new("a quote is opened and never closed", remedy));
        }
        let (names, width) = (&self.head.names, self.head.names.len());
        let is_name = |(field, name): (&str, &String)| {
            field.trim_start_matches('\u{feff}') == name && name.parse::<f64>().is_err()
        };
        if width > 2 && record.len() == width && record.iter().zip(names).all(is_name) {
            return Err(Error::new("this row repeats the column names", "remove it"));
        }
        if record.len() == width
            || (record.iter().skip(width).all(|field| field.trim().is_empty())
                && (record.len()..width).all(|at| names[at] == unnamed(at)))
        {
            return Ok(());
        }
        let (fields, columns) = (count_of(record.len(), "field"), count_of(width, "column"));
        let remedy = format!(
            "give each row one field per column, and quote a field that holds {:?}; or pass over a title with `skip` N or a footer with `skip_last` N, or set `delimiter`",
            char::from(self.head.delimiter)
        );
        Err(Error::new(format!("this row has {fields}, but the header names {columns}"), remedy))
    }
}
