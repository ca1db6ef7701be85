//! Decides what a column holds. Where that is unclear it asks, and never guesses.
//!
//! An error from here has its row, counted from 0, in place of a line.

mod clock;
mod numbers;
mod strays;
mod times;

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use shulin::{Column, LevelOrder, is_missing_marker};

use super::cells::{Cells, Texts};
use super::source::Stored;
use super::spelling::is_code;
use super::wanted::Wanted;
use super::{Conventions, Decimal, Declared, Note};
use crate::error::{Error, Result};
use crate::marks;

const MOST_CELL_BYTES: usize = 10_000_000;
/// A way of reading that fits none of this many first texts is not tried on the rest.
const SAMPLE: usize = 50;

/// What a column showed about how its source writes things.
#[derive(Default)]
pub(super) struct Finding {
    /// Its numbers can have only this decimal mark.
    pub mark: Option<Decimal>,
    pub unit: Option<String>,
    pub date_pattern: Option<String>,
    pub has_zone: Option<bool>,
    /// The first row of categories whose text could also mean a missing value, and that text.
    pub unclear: Option<(usize, String)>,
    pub note: Option<Note>,
}

impl Conventions {
    /// Keeps what a column showed, for its later batches and for new data.
    pub(super) fn record(&mut self, wanted: &Wanted, column: &Column, finding: &Finding) {
        let name = || wanted.name.clone();
        self.date_formats.extend(finding.date_pattern.clone().map(|pattern| (name(), pattern)));
        if wanted.is_new {
            return;
        }
        self.units.extend(finding.unit.clone().map(|unit| (name(), unit)));
        self.zoned.extend(finding.has_zone.map(|has_zone| (name(), has_zone)));
        let levels = column.kind().levels().unwrap_or_default();
        let is_real = |level: &String| level != "NA" || finding.unclear.is_none();
        // A level that the user listed was taken to the letter.
        if wanted.listed_levels().is_none()
            && levels.iter().any(|level| marks::looks_marked(level) && is_real(level))
        {
            self.real_texts.insert(name());
        }
    }
}

/// What a batch of a file shows about a column, beyond the texts of its cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The first row could be something other than data, such as units.
    pub may_have_heading: bool,
    /// So could the last.
    pub may_have_footer: bool,
    /// Quotes mark a cell such as `"007"` as text.
    pub has_quoted_code: bool,
}

pub(super) type Interpreted = (Column<'static>, Finding);

pub(super) fn interpret(
    wanted: &Wanted,
    cells: Cells,
    conventions: &Conventions,
    context: Context,
) -> Result<Interpreted> {
    let Texts { mut distinct, codes } = match cells {
        Cells::Numbers(values) => match times::as_compact_dates(wanted, &values, conventions) {
            Some(texts) => texts,
            None => return interpret_typed(wanted, values, conventions),
        },
        Cells::Texts(texts) => texts,
    };
    tidy(&mut distinct, wanted.listed_levels(), conventions);
    let column = TextColumn { wanted, distinct: &distinct, codes: &codes, conventions, context };
    if let Some(long) = distinct.iter().position(|text| text.len() > MOST_CELL_BYTES) {
        let remedy = "shorten it, or leave the column out with `ignore`";
        return Err(column.error_at(long, Error::new("this cell is longer than 10 MB", remedy)));
    }
    let mut finding = Finding::default();
    match &wanted.declared {
        Some(Declared::Numeric) => {
            return column.read_clock_times().map_or_else(|| column.require_numbers(), Ok);
        }
        Some(Declared::Time) => return column.require_times(),
        Some(_) => {}
        None if matches!(wanted.stored, Stored::Categories | Stored::OrderedCategories) => {}
        None => match column.infer(&mut finding)? {
            Some(interpreted) => return Ok(interpreted),
            // A typed source has a missing value of its own.
            None if wanted.stored != Stored::Untyped => {}
            None => {
                let unclear = distinct.iter().position(|text| marks::could_be_missing(text));
                finding.unclear = unclear.map(|at| (column.first_row(at), distinct[at].clone()));
            }
        },
    }
    let order = match (&wanted.declared, wanted.stored) {
        (None, Stored::OrderedCategories) => LevelOrder::Ordered,
        _ => LevelOrder::Arbitrary,
    };
    let column = Column::from_codes(&wanted.name, distinct, codes, order);
    let Some(Declared::Ordered(order)) = &wanted.declared else { return Ok((column, finding)) };
    let at_row =
        |error: shulin::Error| Error { line: error.row.map(|row| row as u64), ..error.into() };
    Ok((column.ordered(order).map_err(at_row)?, finding))
}

/// Cells that the source itself gave as numbers or times.
fn interpret_typed(
    Wanted { name, stored, .. }: &Wanted,
    values: Vec<f64>,
    conventions: &Conventions,
) -> Result<Interpreted> {
    let refuse_first = |checked: Result<()>, is_telling: fn(&f64) -> bool| {
        checked.or_else(|error| match values.iter().position(is_telling) {
            Some(row) => Err(error.at_line(row as u64)),
            None => Ok(()),
        })
    };
    if let &Stored::Time { has_zone } = stored {
        refuse_first(conventions.check_zone(name, has_zone), |value| !value.is_nan())?;
        let finding = Finding { has_zone: Some(has_zone), ..Finding::default() };
        return Ok((Column::time(name, values), finding));
    }
    refuse_first(conventions.check_unit(name, ""), |&value| numbers::needs_unit(value))?;
    Ok((Column::numeric(name, values), Finding::default()))
}

/// Trims the texts, makes the missing ones blank, and spells the `listed` levels as they are listed.
fn tidy(texts: &mut [String], listed: Option<&[String]>, conventions: &Conventions) {
    let levels =
        LazyCell::new(|| FxHashSet::from_iter(listed.into_iter().flatten().map(String::as_str)));
    for text in texts {
        let trimmed = text.trim();
        // Where a model has no level "NA", one in new data is missing and not a new level.
        if conventions.na.iter().any(|na| na == trimmed)
            || (listed.is_some() && is_missing_marker(trimmed) && !levels.contains(trimmed))
        {
            text.clear();
        } else if let Some(other) = listed.and_then(|_| other_spelling(trimmed))
            && levels.contains(other.as_str())
            && !levels.contains(trimmed)
        {
            *text = other;
        } else if trimmed.len() < text.len() {
            *text = trimmed.to_owned();
        }
    }
}

/// How else a model may have a level: with or without the apostrophe that guards a formula, a
/// workbook's huge number without its exponent, or a Parquet file's time without its zone.
fn other_spelling(text: &str) -> Option<String> {
    match (marks::unguarded(text), text.parse::<f64>()) {
        (bare, _) if bare.len() < text.len() => Some(bare.into()),
        (_, Ok(number)) if number.abs() >= 1e16 && text.contains('e') => Some(number.to_string()),
        _ if text.ends_with('Z') && text.contains(':') => Some(text[..text.len() - 1].into()),
        _ => Some(marks::guarded(text)).filter(|guarded| guarded != text).map(Into::into),
    }
}

struct TextColumn<'t> {
    wanted: &'t Wanted<'t>,
    distinct: &'t [String],
    codes: &'t [u32],
    conventions: &'t Conventions,
    context: Context,
}

impl TextColumn<'_> {
    /// `None` for categories, of which `finding` may get a note.
    fn infer(&self, finding: &mut Finding) -> Result<Option<Interpreted>> {
        if self.holds_compact_dates() {
            return self.require_times().map(Some);
        }
        if self.holds_codes() {
            return Ok(None);
        }
        match self.infer_numbers(finding)? {
            None => self.read_clock_times().map_or_else(|| self.infer_times(), |own| Ok(Some(own))),
            numbers => Ok(numbers),
        }
    }

    /// Codes are quoted, padded to one length, or too long to be numbers. A lone `00` is neither.
    fn holds_codes(&self) -> bool {
        let texts = || self.present().map(|(_, text)| text);
        let is_typical = |code: &str| {
            self.context.has_quoted_code
                || code.len() > 16
                || texts().all(|text| text.len() == code.len())
        };
        texts().find(|text| is_code(text)).is_some_and(is_typical)
            && texts().all(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    /// The distinct texts that do not mean a missing number or date, with their positions.
    fn present(&self) -> impl Iterator<Item = (usize, &str)> {
        self.distinct.iter().map(String::as_str).enumerate().filter(|(_, text)| !is_missing(text))
    }

    /// How many cells have each distinct text.
    fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.distinct.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// A reading from the value of each text that is present.
    fn read<S>(
        &self,
        spelling: S,
        mut value: impl FnMut(usize, &str) -> Option<f64>,
    ) -> Reading<S> {
        let mut values = vec![Some(f64::NAN); self.distinct.len()];
        self.present().for_each(|(at, text)| values[at] = value(at, text));
        Reading { spelling, values }
    }

    fn cells<S>(&self, reading: &Reading<S>) -> Vec<f64> {
        self.codes.iter().map(|&code| reading.values[code as usize].unwrap_or(f64::NAN)).collect()
    }

    fn first_row(&self, text: usize) -> usize {
        self.codes.iter().position(|&code| code as usize == text).unwrap_or(0)
    }

    fn error_at(&self, text: usize, error: Error) -> Error {
        error.in_column(&self.wanted.name).at_line(self.first_row(text) as u64)
    }

    /// An error that opens with the text, or with the start of a long one.
    fn refuse(&self, text: usize, problem: &str, remedy: &str) -> Error {
        let whole = &self.distinct[text];
        let shown = match whole.char_indices().nth(100) {
            Some((end, _)) => &format!("{}…", &whole[..end]),
            None => whole,
        };
        self.error_at(text, Error::new(format!("{shown:?} {problem}"), remedy))
    }
}

fn is_missing(text: &str) -> bool {
    text.is_empty() || is_missing_marker(text)
}

/// A column's texts, read in one spelling.
struct Reading<S> {
    spelling: S,
    /// The value of each distinct text: NaN if it is missing, `None` if it is unreadable.
    values: Vec<Option<f64>>,
}

impl<S> Reading<S> {
    fn unread(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&at| self.values[at].is_none())
    }

    /// The readings that leave the fewest texts unread.
    fn best(mut readings: Vec<Self>) -> Vec<Self> {
        let fewest = readings.iter().map(|reading| reading.unread().count()).min();
        readings.retain(|reading| Some(reading.unread().count()) == fewest);
        readings
    }

    /// The first text to which the readings give different values.
    fn first_dispute(readings: &[Self]) -> Option<usize> {
        let (first, others) = readings.split_first()?;
        let bits = |reading: &Self, at: usize| reading.values[at].map(f64::to_bits);
        (0..first.values.len())
            .find(|&at| others.iter().any(|other| bits(other, at) != bits(first, at)))
    }
}

/// A count of distinct texts, and of the cells that have them.
#[derive(Clone, Copy, Default)]
struct Tally {
    texts: usize,
    cells: usize,
}

impl Tally {
    fn add(&mut self, cells: usize) {
        (self.texts, self.cells) = (self.texts + 1, self.cells + cells);
    }

    /// Whether the strays look like slips or markers among these values, and not like categories
    /// some of which happen to be digits.
    fn outweighs(self, strays: Self) -> bool {
        let are_rare = self.cells >= 9 * strays.cells;
        let are_few =
            strays.texts <= 3 || self.texts >= 4 * strays.texts || self.cells >= 4 * strays.cells;
        are_rare || (self.texts > strays.texts && are_few)
    }
}
