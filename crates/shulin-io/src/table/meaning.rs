//! Decides what a column of texts holds. Where that is unclear it asks, and never guesses.

use shulin::{Column, LevelOrder, count_of};

use super::cells::{Cells, Texts};
use super::source::Stored;
use super::spelling::{SIGNS, Spelling, is_any_number, is_code, is_missing_marker};
use super::wanted::Wanted;
use super::{Conventions, Decimal, Declared};
use crate::error::{Error, Result, shell_word};

const MOST_CELL_BYTES: usize = 10_000_000;

/// What a column showed about how its source writes things.
pub(super) enum Finding {
    Nothing,
    /// Its numbers can have only this decimal mark.
    Mark(Decimal),
    DatePattern(String),
}

pub(super) fn interpret(
    wanted: &Wanted,
    cells: Cells,
    conventions: &Conventions,
    lines: &[u64],
) -> Result<(Column<'static>, Finding)> {
    let name = &wanted.name;
    let Texts { mut distinct, codes } = match cells {
        Cells::Numbers(seconds) if wanted.stored == Stored::Time => {
            return Ok((Column::time(name, seconds), Finding::Nothing));
        }
        Cells::Numbers(numbers) => return Ok((Column::numeric(name, numbers), Finding::Nothing)),
        Cells::Texts(texts) => texts,
    };
    for text in &mut distinct {
        let trimmed = text.trim();
        // Where a model has no level "NA", one in new data is a gap and not a new level.
        let is_gap = |known: &[String]| {
            is_missing_marker(trimmed) && !known.iter().any(|level| level == trimmed)
        };
        let listed = if let Some(Declared::Ordered(order)) = &wanted.declared {
            Some(order.as_slice())
        } else {
            wanted.known
        };
        let is_missing =
            conventions.na.iter().any(|na| na == trimmed) || listed.is_some_and(is_gap);
        if is_missing || trimmed.len() < text.len() {
            *text = if is_missing { String::new() } else { trimmed.to_owned() };
        }
    }
    let decimal = wanted.decimal.or(conventions.decimal);
    let column =
        TextColumn { name, distinct: &distinct, codes: &codes, conventions, decimal, lines };
    if let Some(long) = distinct.iter().position(|text| text.len() > MOST_CELL_BYTES) {
        let remedy = "shorten it, or leave the column out with `ignore`";
        return Err(column.error_at(long, Error::new("this cell is longer than 10 MB", remedy)));
    }
    let reading = match &wanted.declared {
        Some(Declared::Numeric) => Some(column.require(Quantity::Number)?),
        Some(Declared::Time) => Some(column.require(Quantity::Time)?),
        Some(_) => None,
        None if matches!(wanted.stored, Stored::Categories | Stored::OrderedCategories) => None,
        None => column.infer()?,
    };
    let Some(Reading { spelling, values, is_sole }) = reading else {
        let order = match (&wanted.declared, wanted.stored) {
            (None, Stored::OrderedCategories) => LevelOrder::Ordered,
            _ => LevelOrder::Arbitrary,
        };
        let column = Column::from_codes(name, distinct, codes, order);
        let Some(Declared::Ordered(order)) = &wanted.declared else {
            return Ok((column, Finding::Nothing));
        };
        return Ok((
            column.ordered(order).map_err(|error| Error::at_lines(error, lines))?,
            Finding::Nothing,
        ));
    };
    let cells: Vec<f64> =
        codes.iter().map(|&code| values[code as usize].unwrap_or(f64::NAN)).collect();
    Ok(match spelling {
        Spelling::Number(mark) if is_sole => (Column::numeric(name, cells), Finding::Mark(mark)),
        Spelling::Number(_) => (Column::numeric(name, cells), Finding::Nothing),
        Spelling::IsoTime => (Column::time(name, cells), Finding::Nothing),
        Spelling::Time(pattern) => {
            (Column::time(name, cells), Finding::DatePattern(pattern.into()))
        }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Number,
    Time,
}

struct TextColumn<'t, 'c> {
    name: &'t str,
    distinct: &'t [String],
    codes: &'t [u32],
    conventions: &'c Conventions,
    decimal: Option<Decimal>,
    lines: &'t [u64],
}

struct Reading<'c> {
    spelling: Spelling<'c>,
    /// The value of each distinct text: NaN if it is missing, `None` if it is unreadable.
    values: Vec<Option<f64>>,
    /// Whether no other spelling fits.
    is_sole: bool,
}

impl<'c> TextColumn<'_, 'c> {
    /// `None` for categories.
    fn infer(&self) -> Result<Option<Reading<'c>>> {
        if self.holds_codes() {
            return Ok(None);
        }
        let mut counts = vec![0_usize; self.distinct.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        for quantity in [Quantity::Number, Quantity::Time] {
            let readings = self.readings(quantity);
            let Some(first) = readings.first() else { continue };
            let (mut fitting, mut strays) = (Tally::default(), Tally::default());
            for ((text, value), &count) in self.distinct.iter().zip(&first.values).zip(&counts) {
                match value {
                    _ if is_gap(text) => {}
                    None if quantity == Quantity::Time || !is_any_number(text) => strays.add(count),
                    _ => fitting.add(count),
                }
            }
            if fitting.outweighs(strays) {
                return self.settle(quantity, readings).map(Some);
            }
        }
        Ok(None)
    }

    /// Codes are padded to one length, or too long to be numbers. A lone `00` is neither.
    fn holds_codes(&self) -> bool {
        let present = || self.distinct.iter().filter(|text| !is_gap(text));
        let is_typical =
            |code: &String| code.len() > 16 || present().all(|text| text.len() == code.len());
        present().find(|text| is_code(text)).is_some_and(is_typical)
            && present().all(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    fn require(&self, quantity: Quantity) -> Result<Reading<'c>> {
        let mut readings = self.readings(quantity);
        if readings.is_empty() {
            readings.push(self.read(self.spellings(quantity)[0]));
        }
        self.settle(quantity, readings)
    }

    fn spellings(&self, quantity: Quantity) -> Vec<Spelling<'c>> {
        match quantity {
            Quantity::Number => Spelling::of_numbers(self.decimal),
            Quantity::Time => Spelling::of_times(self.conventions.date_pattern(self.name)),
        }
    }

    fn read(&self, spelling: Spelling<'c>) -> Reading<'c> {
        let value = |text: &String| match spelling.read(text) {
            _ if is_gap(text) => Some(f64::NAN),
            value => value.map(|value| self.conventions.unless_missing(value)),
        };
        Reading { spelling, values: self.distinct.iter().map(value).collect(), is_sole: false }
    }

    /// The readings that leave the fewest texts unread. Spellings that fit none of the first texts
    /// are not tried on the rest.
    fn readings(&self, quantity: Quantity) -> Vec<Reading<'c>> {
        const SAMPLE: usize = 50;
        let sample = || self.distinct.iter().filter(|text| !is_gap(text)).take(SAMPLE);
        let is_promising = |spelling: &Spelling| {
            let fits = |text: &String| {
                spelling.read(text).is_some()
                    || (quantity == Quantity::Number && is_any_number(text))
            };
            sample().next().is_none() || sample().any(fits)
        };
        let mut readings: Vec<Reading> = self
            .spellings(quantity)
            .into_iter()
            .filter(is_promising)
            .map(|spelling| self.read(spelling))
            .collect();
        let unread =
            |reading: &Reading| reading.values.iter().filter(|value| value.is_none()).count();
        let fewest = readings.iter().map(unread).min();
        readings.retain(|reading| Some(unread(reading)) == fewest);
        readings
    }

    fn settle(&self, quantity: Quantity, mut readings: Vec<Reading<'c>>) -> Result<Reading<'c>> {
        let Reading { spelling, values, .. } = &readings[0];
        if let Some(stray) = values.iter().position(Option::is_none) {
            return Err(self.refuse_stray(quantity, stray, values));
        }
        let differs = |at: usize, other: &Reading| {
            other.values[at].map(f64::to_bits) != values[at].map(f64::to_bits)
        };
        let (unclear, problem, remedy) = match (0..values.len())
            .find(|&at| readings.iter().any(|other| differs(at, other)))
        {
            Some(at) if quantity == Quantity::Number => (
                at,
                "can be read as two different numbers",
                "say which with `decimal` point or `decimal` comma",
            ),
            Some(at) => (
                at,
                "can be read as two different dates",
                "say which with a `date_format` such as %d/%m/%Y or %m/%d/%Y",
            ),
            None if spelling.has_short_year()
                && self.conventions.date_pattern(self.name).is_none() =>
            {
                (
                    self.distinct.iter().position(|text| !is_gap(text)).unwrap_or(0),
                    "looks like a date that does not show its century",
                    "write the year in full, give a `date_format` such as %d/%m/%y for 1969 to 2068, or declare the column `nominal`",
                )
            }
            None => return Ok(Reading { is_sole: readings.len() == 1, ..readings.swap_remove(0) }),
        };
        Err(self.error_at(
            unclear,
            Error::new(format!("{:?} {problem}", self.distinct[unclear]), remedy),
        ))
    }

    fn refuse_stray(&self, quantity: Quantity, stray: usize, values: &[Option<f64>]) -> Error {
        let text = &quotable(&self.distinct[stray]);
        let (expected, other_way) = match (quantity, self.conventions.date_pattern(self.name)) {
            (Quantity::Number, _) => ("a number".into(), ""),
            (Quantity::Time, None) => ("a date".into(), "give a `date_format`, "),
            (Quantity::Time, Some(pattern)) => {
                (format!("a date written as {pattern}"), "give a `date_format`, ")
            }
        };
        let is_read = |&&code: &&u32| values[code as usize].is_some_and(|value| !value.is_nan());
        let problem = match self.codes.iter().filter(is_read).count() {
            0 => format!("{text:?} is not {expected}"),
            1 => format!("{text:?} is not {expected}, but another value is"),
            others => {
                format!("{text:?} is not {expected}, but {} are", count_of(others, "other value"))
            }
        };
        // Reading past the sign would hide a change of currency, or 5% that comes later as 0.05.
        if let Some(sign) = text.matches(SIGNS).next().filter(|_| is_any_number(text)) {
            let remedy = format!(
                "remove the {sign} from the column's cells; in a spreadsheet, format them as plain numbers"
            );
            return self.error_at(stray, Error::new(problem, remedy));
        }
        let hint = match self.codes.iter().position(|&code| code as usize == stray) {
            Some(0) => {
                "if the row holds units, pass over it with `skip_first` 1, and if it holds the column names, over the lines above with `skip` N; else "
            }
            Some(row) if row + 1 == self.codes.len() => {
                "if the row holds totals or a note, pass over it with `skip_last` 1; else "
            }
            _ => "",
        };
        let (text, name) = (shell_word(text), shell_word(self.name));
        let remedy = format!(
            "{hint}fix the cell, {other_way}treat it as missing with `na` {text}, or train with the column as categories: `nominal` {name}"
        );
        self.error_at(stray, Error::new(problem, remedy))
    }

    fn error_at(&self, text: usize, error: Error) -> Error {
        let row = self.codes.iter().position(|&code| code as usize == text).unwrap_or(0);
        Error { line: self.lines.get(row).copied(), ..error.in_column(self.name) }
    }
}

/// The start of a cell, for a message.
fn quotable(text: &str) -> String {
    text.char_indices()
        .nth(100)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn is_gap(text: &str) -> bool {
    text.is_empty() || is_missing_marker(text)
}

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
