//! From a source's cells to tables: one for the whole file, or one for each batch.

use std::path::Path;

use shulin::{Column, NameIndex, Table, Workers, count_of, quote_some};

use super::cells::{Cells, Form, Part, Request};
use super::meaning::{Finding, interpret};
use super::source::{Input, Rows, Source, Stored, unnamed};
use super::wanted::Wanted;
use super::{
    Conventions, Decimal, Declared, KeptColumn, Note, TableFile, TableReader, Targets, totals,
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
    pub columns: Vec<(usize, Result<(Column<'static>, Finding)>)>,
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
        let mut conventions = reader.conventions.clone();
        if let Some((Model { conventions: stored, .. }, _)) = model {
            conventions.na.extend_from_slice(&stored.na);
            conventions.decimal = conventions.decimal.or(stored.decimal);
            conventions.date_format = conventions.date_format.or(stored.date_format.clone());
            conventions.date_formats = stored.date_formats.clone();
        }
        // With many classes, a batch's predictions would dwarf its text.
        let outputs =
            model.filter(|_| !is_whole).map_or(1, |(model, _)| model.forest.schema().width());
        let batch_bytes = reader.batch_bytes.unwrap_or(BATCH_BYTES / outputs.div_ceil(4)).max(1);
        let mut input = Input::new(path, !is_whole)?;
        let source = input.open(&reader.layout, &conventions, batch_bytes);
        let source = source.map_err(|error| input.place.blame(error))?;
        let choose = || -> Result<_> {
            let names = source.names();
            let index = NameIndex::new(names.iter().map(Into::into).collect());
            let mut wanted = match model {
                Some((model, targets)) => Wanted::by_model(model, targets, &index)?,
                None => Wanted::all(reader, names, &index)?,
            };
            wanted.iter_mut().for_each(|own| own.stored = source.stored(own.position));
            let ignored = wanted.extract_if(.., |own| own.declared == Some(Declared::Ignored));
            let ignored = ignored.map(|own| own.name).collect();
            let kept = match reader.keep_all {
                true => wanted.iter().map(|own| Ok(own.position)).collect::<shulin::Result<_>>(),
                false => reader.keep.iter().map(|name| index.require(name)).collect(),
            };
            Ok((wanted, kept?, ignored))
        };
        let (wanted, kept, ignored) = choose().map_err(|error| input.place.blame(error))?;
        Ok(Self {
            workers: Workers::start(&reader.runtime, source.useful_threads())?,
            reader,
            input,
            source,
            wanted,
            kept,
            ignored,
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
                matches!(own, Ok((_, Finding::Mark(Decimal::Comma))))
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
        let kept = self.kept.iter().map(|&position| Request { position, form: Form::Texts });
        let requests: Vec<_> = self.wanted.iter().map(Wanted::request).chain(kept).collect();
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
        if self.reader.layout.skip_last.is_none() && self.source.may_end_in_totals() {
            let is_whole = self.is_whole || self.is_at_first_batch;
            totals::check(&self.wanted, &cells, &rows.lines, is_whole)?;
        }
        // A trailing separator makes a column with neither a name nor a value.
        let is_column = |(_, (own, cells)): &(_, (&Wanted, Cells))| {
            !(own.declared.is_none() && own.name == unnamed(own.position) && cells.is_blank())
        };
        let present = self.wanted.iter().zip(cells).enumerate().filter(is_column);
        let conventions = &self.conventions;
        let columns = self.workers.map(present, |(at, (wanted, cells))| {
            (at, interpret(wanted, cells, conventions, &rows.lines))
        })?;
        Ok(Reading { columns, kept, rows })
    }

    fn finish(&mut self, Reading { columns, kept, rows }: Reading) -> Result<TableFile> {
        let (mut read, mut converted) = (Vec::new(), Vec::new());
        for (at, result) in columns {
            let ((column, finding), wanted) = (result?, &mut self.wanted[at]);
            match finding {
                Finding::Nothing => {}
                Finding::Mark(mark) => wanted.decimal = Some(mark),
                Finding::DatePattern(pattern) => {
                    self.conventions.date_formats.insert(wanted.name.clone(), pattern);
                }
            }
            let was_text = wanted.stored == Stored::Text && wanted.declared.is_none();
            converted.extend((was_text && *column.kind() == shulin::Kind::Numeric).then_some(at));
            read.push(column);
        }
        for &line in &rows.empty_lines {
            self.empty_rows.get_or_insert((0, line)).0 += 1;
        }
        let mut notes =
            if self.is_whole || self.is_at_first_batch { self.source.notes() } else { Vec::new() };
        if !converted.is_empty() {
            let names = quote_some(converted.iter().map(|&at| self.name(at)));
            let message = format!("read as numbers what the file stores as text: {names}");
            notes.push(Note { message, remedy: "if those are codes, declare them `nominal`" });
        }
        if let Some((count, line)) = self.empty_rows.filter(|_| self.source.is_at_last_batch()) {
            let rows = count_of(count, "row");
            let message =
                format!("skipped {rows} with nothing but separators, the first on line {line}");
            notes.push(Note { message, remedy: "" });
        }
        Ok(TableFile {
            table: Table::new(read)?,
            kept,
            ignored: self.ignored.clone(),
            conventions: self.conventions.clone(),
            notes,
            place: self.input.place.clone(),
            lines: rows.lines,
        })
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
            self.workers.map(joined.iter_mut().zip(columns), |(joined, parts)| {
                parts.into_iter().for_each(|part| joined.append(part));
            })?;
            rows.append(own, 0);
            if !self.is_whole || self.source.is_at_last_batch() {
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
