//! Delimited text, decoded a batch at a time.

mod delimiter;
mod head;
mod points;
mod quoting;
mod records;

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use head::Head;
use quoting::Quoting;
use records::Records;
use shulin::{Memory, Workers};

use super::cells::{Part, Request};
use super::source::{Rows, Source};
use super::{Conventions, Layout, Note};
use crate::error::{Error, Result};

const BYTES_PER_THREAD: usize = 1 << 17;
const BYTES_PER_READ: u64 = 1 << 18;
const MOST_ROW_BYTES: usize = 100_000_000;

/// Decoded text that has not been passed yet.
struct Buffer {
    input: Box<dyn Read>,
    decoder: Decoder,
    text: String,
    /// The number of the line on which `text` starts.
    line: u64,
    is_at_end: bool,
}

impl Buffer {
    fn fill(&mut self, length: usize) -> Result<()> {
        let mut bytes = Vec::new();
        while self.text.len() <= length && !self.is_at_end {
            bytes.clear();
            let read = self.input.by_ref().take(BYTES_PER_READ).read_to_end(&mut bytes);
            self.is_at_end = (read.map_err(Error::reading)? as u64) < BYTES_PER_READ;
            let mut piece = String::with_capacity(3 * bytes.len() + 16);
            let (result, _) = self.decoder.decode_to_string_without_replacement(
                &bytes,
                &mut piece,
                self.is_at_end,
            );
            if self.text.len() + piece.len() > self.text.capacity() {
                Memory::Table.claim([self.text.capacity()])?;
            }
            self.text.push_str(&piece);
            if result != DecoderResult::InputEmpty {
                let problem = format!("this is not {} text", self.decoder.encoding().name());
                let remedy = "if it is a table, name its `encoding`, such as gbk or windows-1252";
                let line = self.line + count_lines(&self.text, line_end_of(&self.text));
                return Err(Error::new(problem, remedy).at_line(line));
            }
        }
        Ok(())
    }

    /// Makes room for a row that `length` bytes did not hold.
    fn widen(&self, length: usize) -> Result<usize> {
        if length < MOST_ROW_BYTES {
            return Ok((4 * length).min(MOST_ROW_BYTES));
        }
        let remedy = "close any quote that is opened there, or shorten the row";
        Err(Error::new("this row is longer than 100 MB", remedy).at_line(self.line))
    }

    fn pass(&mut self, bytes: usize, lines: u64) {
        self.text.drain(..bytes);
        self.line += lines;
    }
}

pub(super) struct Text {
    buffer: Buffer,
    head: Head,
    skip_last: usize,
    batch_bytes: usize,
    /// The bytes and lines of the batch's whole rows, once it has been read.
    consumed: (usize, u64),
}

impl Text {
    /// If the text `is_converted` from a workbook, its quotes say nothing of its cells.
    pub fn open(
        input: Box<dyn Read>,
        layout: &Layout,
        batch_bytes: usize,
        is_converted: bool,
    ) -> Result<Box<dyn Source>> {
        let label = layout.encoding.as_deref().unwrap_or("utf-8");
        let encoding = Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            let remedy = "set `encoding` to a name such as gbk, shift_jis or windows-1252";
            Error::new(format!("there is no encoding {label:?}"), remedy)
        })?;
        let decoder = encoding.new_decoder();
        let mut buffer = Buffer { input, decoder, text: String::new(), line: 1, is_at_end: false };
        let mut length = 1 << 20;
        let mut head = loop {
            buffer.fill(length)?;
            Memory::Table.claim_pieces(buffer.text.len() / 4, 1)?;
            match Head::find(&buffer.text, buffer.is_at_end, layout)? {
                Some(head) => break head,
                None => length = buffer.widen(length)?,
            }
        };
        if is_converted {
            head.quoting = Quoting::default();
        }
        buffer.pass(head.end, count_lines(&buffer.text[..head.end], head.line_end));
        buffer.fill(batch_bytes)?;
        let skip_last = layout.skip_last.unwrap_or(0);
        Ok(Box::new(Self { buffer, head, skip_last, batch_bytes, consumed: (0, 0) }))
    }

    /// Lines that could be the file's last are held back.
    fn batch(&self) -> &str {
        let Buffer { text, .. } = &self.buffer;
        let end = (0..=self.batch_bytes.min(text.len())).rfind(|&at| text.is_char_boundary(at));
        let mut batch = &text[..end.unwrap_or(0)];
        let (line_end, delimiter) =
            (char::from(self.head.line_end), char::from(self.head.delimiter));
        for _ in 0..self.skip_last.min(batch.len()) {
            let filled =
                batch.trim_end_matches(|own: char| own.is_whitespace() || own == delimiter);
            batch = &batch[..filled.rfind(line_end).map_or(0, |at| at + 1)];
        }
        batch
    }
}

impl Source for Text {
    fn names(&self) -> &[String] {
        &self.head.names
    }

    fn useful_threads(&self) -> usize {
        self.buffer.text.len() / BYTES_PER_THREAD
    }

    fn read(
        &mut self,
        requests: &[Request],
        conventions: &Conventions,
        workers: &Workers,
    ) -> Result<(Vec<Vec<Part>>, Rows)> {
        let records =
            Records { text: self.batch(), head: &self.head, is_last: self.is_at_last_batch() };
        // The first lines tell about how many cells there are.
        let sample = &records.text.as_bytes()[..records.text.len().min(1 << 16)];
        let lines = sample.iter().filter(|&&byte| byte == self.head.line_end).count() + 1;
        let rows = lines * records.text.len().div_ceil(sample.len().max(1));
        Memory::Table.claim([rows + 16 * workers.count(), requests.len() + 1, 16])?;
        Memory::Table.claim_pieces(rows * requests.len(), workers.count())?;
        let (parts, rows, consumed) =
            records.read(requests, conventions, self.buffer.line, workers)?;
        self.consumed = consumed;
        let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
        let column = |_| parts.iter_mut().filter_map(Iterator::next).collect();
        Ok((requests.iter().map(column).collect(), rows))
    }

    fn is_at_last_batch(&self) -> bool {
        self.buffer.is_at_end && self.buffer.text.len() <= self.batch_bytes
    }

    fn may_have_margins(&self) -> bool {
        true
    }

    fn advance(&mut self) -> Result<()> {
        match self.consumed {
            (0, _) => self.batch_bytes = self.buffer.widen(self.batch_bytes)?,
            (bytes, lines) => self.buffer.pass(bytes, lines),
        }
        self.buffer.fill(self.batch_bytes)
    }

    fn has_doubtful_points(&self, position: usize) -> bool {
        self.head.doubtful_points.binary_search(&position).is_ok()
    }

    fn notes(&self) -> Vec<Note> {
        self.head.note.iter().cloned().collect()
    }
}

/// The byte by which lines are counted.
fn line_end_of(text: &str) -> u8 {
    if text.contains('\n') || !text.contains('\r') { b'\n' } else { b'\r' }
}

#[inline]
fn count_lines(text: &str, line_end: u8) -> u64 {
    memchr::memchr_iter(line_end, text.as_bytes()).count() as u64
}

fn parser(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The parser keeps a field's quotes if a space comes before them.
#[inline]
fn unquote(field: &str) -> &str {
    let inside = field
        .strip_prefix(' ')
        .and_then(|rest| rest.trim_ascii().strip_prefix('"')?.strip_suffix('"'));
    inside.unwrap_or(field)
}
