//! What a file's quotes and apostrophes say of its cells.

use shulin::is_missing_marker;

use csv::StringRecord;

use super::head::Row;
use super::unquote;
use crate::marks;
use crate::table::cells::Request;
use crate::table::source::{Quoted, Rows};
use crate::table::spelling::{any_number, is_code};

#[derive(Clone, Copy, Default)]
pub(super) struct Quoting {
    /// All text is quoted, as R writes it, and so a bare `NA` is a missing value.
    pub covers_text: bool,
    /// Not every cell is quoted, and so a quoted `NA` or `007` is text.
    pub is_selective: bool,
}

impl Quoting {
    pub fn of(header: &Row, body: &[Row]) -> Self {
        let is_word = |field: &str| {
            let is_constant = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(field));
            field.starts_with(char::is_alphabetic)
                && !(is_constant || is_missing_marker(field) || any_number(field).is_some())
        };
        let is_quoted_by_choice = |(field, is_quoted): (&str, bool)| {
            is_quoted && is_word(field) && field.chars().all(char::is_alphanumeric)
        };
        let cells = || body.iter().flat_map(|row| fields(&row.record, row.text));
        let names = || fields(&header.record, header.text);
        let has_bare_text = cells().any(|(field, is_quoted)| !is_quoted && is_word(field.trim()));
        let quotes_text =
            names().all(|(_, is_quoted)| is_quoted) || cells().any(is_quoted_by_choice);
        Self {
            covers_text: quotes_text && !has_bare_text,
            is_selective: names()
                .chain(cells())
                .any(|(field, is_quoted)| !is_quoted && !field.is_empty()),
        }
    }

    /// Whether a row of blanks is data, as shulin writes it: with quotes on its first cell alone.
    pub fn marks_blank_row(self, text: &str) -> bool {
        self.is_selective
            && text.strip_prefix("\"\"").is_some_and(|rest| {
                !rest.trim_matches(['\r', '\n']).is_empty() && !rest.contains('"')
            })
    }

    #[inline]
    pub fn row<'r>(self, record: &'r StringRecord, text: &'r str) -> QuotedRow<'r> {
        // A row's length shows at no cost that it has no quotes.
        let has_quotes = text.len() > record.as_slice().len() + record.len();
        let matters = self.covers_text || (self.is_selective && has_quotes);
        QuotedRow { quoting: matters.then_some(self), record, text, are_quoted: Vec::new() }
    }
}

pub(super) struct QuotedRow<'r> {
    /// `None` if quotes change nothing in this row.
    quoting: Option<Quoting>,
    record: &'r StringRecord,
    text: &'r str,
    /// Found when it is first needed.
    are_quoted: Vec<bool>,
}

impl<'r> QuotedRow<'r> {
    /// A cell's text without its marks. What its quotes show is added to `rows`.
    #[inline(always)]
    pub fn cell(&mut self, request: &Request, rows: &mut Rows) -> &'r str {
        let field = self.record.get(request.position).map_or("", unquote);
        match self.quoting {
            _ if request.is_literal => field,
            Some(quoting) if marks::could_be_missing(field) || is_code(field) => {
                self.judge(field, request.position, quoting, rows)
            }
            _ => marks::unguarded(field),
        }
    }

    fn judge(
        &mut self,
        field: &'r str,
        position: usize,
        quoting: Quoting,
        rows: &mut Rows,
    ) -> &'r str {
        if self.are_quoted.is_empty() {
            self.are_quoted.extend(fields(self.record, self.text).map(|(_, is_quoted)| is_quoted));
        }
        let is_quoted = self.are_quoted[position];
        if is_quoted && quoting.is_selective {
            rows.quoted
                .insert((position, if is_code(field) { Quoted::Code } else { Quoted::Marker }));
        }
        if !is_quoted && quoting.covers_text && field == "NA" { "" } else { field }
    }
}

/// Each field of a row, and whether it has quotes in the row's text, which the parser does not tell.
fn fields<'r>(record: &'r StringRecord, text: &'r str) -> impl Iterator<Item = (&'r str, bool)> {
    record.iter().scan(0, |start, field| {
        let is_quoted = text.as_bytes().get(*start) == Some(&b'"');
        *start += field.len() + 1 + if is_quoted { 2 + field.matches('"').count() } else { 0 };
        Some((field, is_quoted))
    })
}
