//! From a source's cells to tables: one for the whole file, or one for each batch.

use std::collections::BTreeSet;
use std::path::Path;

use shulin::{Kind, Memory, Table, Workers, count_of, quote_some};

use super::cells::{Cells, Form, Part, Request};
use super::meaning::{Context, Finding, Interpreted, interpret};
use super::source::{Input, Quoted, Rows, Source, Stored, unnamed};
use super::wanted::{Choice, Wanted};
use super::{
    Conventions, Decimal, Declared, KeptColumn, Note, TableFile, TableReader, Targets,
    find_sentinels, totals,
};
use crate::error::{Error, Result};
use crate::model::Model;

const BATCH_BYTES: usize = 16 << 20;

/// The tables that [`TableReader::batches_for`] reads. It ends after an error.
pub struct Batches<'r> {
    reader: &'r TableReader,
    input: Input,
    source: Box<dyn Source>,
    workers: Workers<'r>,
    wanted: Vec<Wanted<'r>>,
    kept: Vec<usize>,
    ignored: Vec<String>,
    row_labels: Vec<String>,
    /// Whether the file is new data for a model.
    is_new: bool,
    conventions: Conventions,
    batch_bytes: usize,
    /// Whether all batches make one table.
    is_whole: bool,
    is_at_first_batch: bool,
    is_finished: bool,
    /// How many rows had nothing but separators, and the line of the first.
    empty_rows: Option<(usize, u64)>,
}

/// A batch whose columns have each been read or refused.
pub(super) struct Reading {
    pub columns: Vec<(usize, Result<Interpreted>)>,
    kept: Vec<KeptColumn>,
    rows: Rows,
}

impl<'r> Batches<'r> {
    pub(super) fn open(
        reader: &'r TableReader,
        path: &Path,
        model: Option<(&'r Model, Targets)>,
        is_whole: bool,
    ) -> Result<Self> {
        let conventions = match model {
            Some((model, _)) => reader.conventions.for_new_data(&model.conventions),
            None => reader.conventions.clone(),
        };
        // With many classes, a batch's predictions would dwarf its text.
        let outputs =
            model.filter(|_| !is_whole).map_or(1, |(model, _)| model.forest.schema().width());
        let batch_bytes = reader.batch_bytes.unwrap_or(BATCH_BYTES / outputs.div_ceil(4)).max(1);
        let mut input = Input::new(path, !is_whole)?;
        let source = input.open(&reader.layout, &conventions, batch_bytes);
        let source = source.map_err(|error| input.place.blame(error))?;
        let choice =
            Choice::new(reader, model, &*source).map_err(|error| input.place.blame(error))?;
        let Choice { wanted, kept, ignored, row_labels } = choice;
        Ok(Self {
            workers: Workers::start(&reader.runtime, source.useful_threads())?,
            reader,
            input,
            source,
            wanted,
            kept,
            ignored,
            row_labels,
            is_new: model.is_some(),
            conventions,
            batch_bytes,
            is_whole,
            is_at_first_batch: true,
            is_finished: false,
            empty_rows: None,
        })
    }

    pub(super) fn name(&self, wanted: usize) -> &str {
        &self.wanted[wanted].name
    }

    /// Where an error lies and what it is, without the name of the file that was asked for.
    pub(super) fn headline(&self, error: Error) -> String {
        let mut error = self.input.place.blame(error);
        error.path.take_if(|path| **path == self.input.place.path);
        error.headline()
    }

    pub(super) fn unit(&self, column: &str) -> &str {
        self.conventions.unit(column)
    }

    pub(super) fn ignored(&self) -> &[String] {
        &self.ignored
    }

    pub(super) fn read(&mut self) -> Result<TableFile> {
        let reading = self.read_columns()?;
        self.finish(reading).map_err(|error| self.input.place.blame(error))
    }

    pub(super) fn read_columns(&mut self) -> Result<Reading> {
        let mut read = || {
            let reading = self.interpret_cells()?;
            let has_commas = |(_, own): &&(_, Result<(_, Finding)>)| {
                matches!(own, Ok((_, Finding { mark: Some(Decimal::Comma), .. })))
            };
            let first = reading.columns.iter().find(has_commas);
            let Some(&(at, _)) = first.filter(|_| self.conventions.decimal.is_none()) else {
                return Ok(reading);
            };
            if !self.is_whole && !self.is_at_first_batch {
                let problem = "it has decimal commas, but only far down the file";
                return Err(Error::new(problem, "give the `decimal` mark").in_column(self.name(at)));
            }
            drop(reading);
            self.conventions.decimal = Some(Decimal::Either);
            self.interpret_cells()
        };
        read().map_err(|error| self.input.place.blame(error))
    }

    fn interpret_cells(&mut self) -> Result<Reading> {
        let as_text = |&position| Request { position, form: Form::Texts, is_literal: false };
        let wanted = self.wanted.iter().map(|wanted| wanted.request(&self.conventions));
        let requests: Vec<_> = wanted.chain(self.kept.iter().map(as_text)).collect();
        let (mut cells, rows) = self.gather(&requests)?;
        let keep = |(&position, cells): (&usize, Cells)| match cells {
            Cells::Texts(texts) => Some(KeptColumn {
                name: self.source.names()[position].clone(),
                texts,
                stored_as: self.source.exact_type(position),
            }),
            Cells::Numbers(_) => None,
        };
        let kept = self.kept.iter().zip(cells.split_off(self.wanted.len())).filter_map(keep);
        let kept = kept.collect();
        let (has_margins, is_at_start) =
            (self.source.may_have_margins(), self.is_whole || self.is_at_first_batch);
        let context = Context {
            may_have_heading: has_margins
                && is_at_start
                && !cells.iter().any(Cells::starts_with_data),
            may_have_footer: has_margins && self.source.is_at_last_batch(),
            has_quoted_code: false,
        };
        if self.reader.layout.skip_last.is_none() && context.may_have_footer {
            totals::check(&self.wanted, &cells, &rows.lines, is_at_start)?;
        }
        // A trailing separator makes a column with neither a name nor a value.
        let is_column = |(_, (own, cells)): &(_, (&Wanted, Cells))| {
            !(own.declared.is_none() && own.name == unnamed(own.position) && cells.is_blank())
        };
        let present = self.wanted.iter().zip(cells).enumerate().filter(is_column);
        let conventions = &self.conventions;
        let columns = self.workers.map(present, |(at, (wanted, cells))| {
            let line_of = |row: u64| rows.lines.get(row as usize).copied();
            let has_quoted_code = rows.quoted.contains(&(wanted.position, Quoted::Code));
            let result =
                interpret(wanted, cells, conventions, Context { has_quoted_code, ..context });
            (at, result.map_err(|error| Error { line: error.line.and_then(line_of), ..error }))
        })?;
        Ok(Reading { columns, kept, rows })
    }

    fn finish(&mut self, Reading { columns, kept, rows }: Reading) -> Result<TableFile> {
        let mut notes =
            if self.is_whole || self.is_at_first_batch { self.source.notes() } else { Vec::new() };
        let (mut read, mut converted, mut unclear) = (Vec::new(), Vec::new(), Vec::new());
        let mut zoned = BTreeSet::new();
        for (at, result) in columns {
            let ((column, mut finding), wanted) = (result?, &mut self.wanted[at]);
            finding.unclear.take_if(|_| rows.quoted.contains(&(wanted.position, Quoted::Marker)));
            self.conventions.record(wanted, &column, &finding);
            wanted.decimal = finding.mark.or(wanted.decimal);
            let was_text = wanted.stored == Stored::Text && wanted.declared.is_none();
            let could_be_codes =
                was_text && *column.kind() == Kind::Numeric && finding.unit.is_none();
            converted.extend(could_be_codes.then_some(at));
            unclear.extend(finding.unclear.map(|(row, text)| (wanted.name.clone(), row, text)));
            zoned.extend((finding.has_zone == Some(true)).then(|| wanted.name.clone()));
            notes.extend(finding.note);
            read.push(column);
        }
        let table = Table::new(read)?;
        if !self.row_labels.is_empty() {
            let names = quote_some(self.row_labels.iter().map(String::as_str));
            let message = format!("left out the index with which pandas labels the rows: {names}");
            notes.push(Note {
                message,
                remedy: "to use it, declare it with `numeric` or `nominal`, or in a `schema` file",
            });
        }
        if !converted.is_empty() {
            let names = quote_some(converted.iter().map(|&at| self.name(at)));
            let message = format!("read as numbers what the file stores as text: {names}");
            notes.push(Note { message, remedy: "if those are codes, declare them `nominal`" });
        }
        notes.extend(self.note_empty_rows(&rows));
        if !self.is_new {
            notes.extend(self.check_date_format(&table)?);
            notes.extend(find_sentinels(&table));
        }
        Ok(TableFile {
            table,
            kept,
            ignored: self.ignored.clone(),
            conventions: self.conventions.clone(),
            notes,
            unclear,
            zoned,
            place: self.input.place.clone(),
            lines: rows.lines,
        })
    }

    /// Counts a batch's empty rows, and tells of all of them after the last.
    fn note_empty_rows(&mut self, rows: &Rows) -> Option<Note> {
        for &line in &rows.empty_lines {
            self.empty_rows.get_or_insert((0, line)).0 += 1;
        }
        let (count, first) = self.empty_rows.filter(|_| self.source.is_at_last_batch())?;
        let (rows, (part, line)) = (count_of(count, "row"), self.input.place.find(first));
        let part = part.map_or(String::new(), |path| format!(" of {}", path.display()));
        let message =
            format!("skipped {rows} with nothing but separators, the first on line {line}{part}");
        Some(Note { message, remedy: "" })
    }

    /// A pattern that no column has leaves the dates that it was meant for as categories or numbers.
    fn check_date_format(&self, table: &Table) -> Result<Option<Note>> {
        let Conventions { date_format: Some(pattern), date_formats, .. } = &self.conventions else {
            return Ok(None);
        };
        if date_formats.values().any(|found| found == pattern) || table.rows() == 0 {
            return Ok(None);
        }
        let message = format!("no column has dates written as {pattern}");
        let remedy = "correct `date_format`, in which %Y-%m-%d stands for 2024-01-31 and %b for Jan, or remove it";
        // It may have been meant for a column that is ISO 8601 in this file, or that is set aside.
        let has_excuse = (0..table.width()).any(|column| *table.kind(column) == Kind::Time)
            || !self.ignored.is_empty()
            || self.wanted.iter().any(|wanted| wanted.declared == Some(Declared::Nominal));
        if has_excuse {
            Ok(Some(Note { message, remedy }))
        } else {
            Err(Error::new(message, remedy))
        }
    }

    /// One pass, and a second for the columns that turn out to mix numbers and text.
    fn gather(&mut self, requests: &[Request]) -> Result<(Vec<Cells>, Rows)> {
        let (mut columns, rows) = self.pass(requests)?;
        let mixed = requests.iter().zip(&columns).filter(|(_, cells)| cells.is_none());
        let again: Vec<Request> =
            mixed.map(|(&own, _)| Request { form: Form::Texts, ..own }).collect();
        if !again.is_empty() {
            let (texts, same_rows) = self.pass(&again)?;
            if same_rows.lines != rows.lines {
                return Err(Error::new("the file changed while it was read", "try again"));
            }
            let gaps = columns.iter_mut().filter(|cells| cells.is_none());
            gaps.zip(texts).for_each(|(cells, texts)| *cells = texts);
        }
        Ok((columns.into_iter().flatten().collect(), rows))
    }

    fn pass(&mut self, requests: &[Request]) -> Result<(Vec<Option<Cells>>, Rows)> {
        if self.is_whole && !std::mem::replace(&mut self.is_at_first_batch, true) {
            self.source =
                self.input.open(&self.reader.layout, &self.conventions, self.batch_bytes)?;
        }
        let mut joined: Vec<Part> = requests.iter().map(Part::new).collect();
        let mut rows = Rows::default();
        loop {
            let (columns, own) = self.source.read(requests, &self.conventions, &self.workers)?;
            let appended =
                self.workers.map(joined.iter_mut().zip(columns), |(joined, parts)| {
                    parts
                        .into_iter()
                        .try_for_each(|part| joined.make_room(&part).map(|()| joined.append(part)))
                })?;
            appended.into_iter().collect::<shulin::Result<()>>()?;
            Memory::Table.reserve(&mut rows.lines, own.lines.len())?;
            rows.append(own, 0);
            if !self.is_whole || self.source.is_at_last_batch() {
                Memory::Table.claim([joined.iter().map(Part::bytes_to_interpret).sum()])?;
                return Ok((joined.into_iter().map(Part::into_cells).collect(), rows));
            }
            self.advance()?;
        }
    }

    fn advance(&mut self) -> Result<()> {
        self.is_at_first_batch = false;
        self.source.advance()
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<TableFile>;

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::replace(&mut self.is_finished, true) {
            return None;
        }
        Some(self.read().and_then(|file| {
            if !self.source.is_at_last_batch() {
                self.advance().map_err(|error| self.input.place.blame(error))?;
                self.is_finished = false;
            }
            Ok(file)
        }))
    }
}
