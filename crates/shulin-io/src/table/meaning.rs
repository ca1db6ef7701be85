//! Decides what a column of texts holds. Where that is unclear it asks, and never guesses.

use shulin::{Column, LevelOrder, count_of};

use super::cells::{Cells, Texts};
use super::spelling::{Spelling, is_code, is_decorated_number, is_missing_marker};
use super::{Conventions, Decimal, Declared, Wanted};
use crate::error::{Error, Result, shell_word};

/// The column, and whether its numbers have decimal commas.
pub(super) fn interpret(
    wanted: Wanted,
    cells: Cells,
    conventions: &Conventions,
    lines: &[u64],
) -> Result<(Column<'static>, bool)> {
    let Texts { mut distinct, codes } = match cells {
        Cells::Numbers(numbers) => return Ok((Column::numeric(wanted.name, numbers), false)),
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
        *text = if is_missing { String::new() } else { trimmed.to_owned() };
    }
    let column =
        TextColumn { name: &wanted.name, distinct: &distinct, codes: &codes, conventions, lines };
    let values = match &wanted.declared {
        Some(Declared::Numeric) => Some((Quantity::Number, column.require(Quantity::Number)?)),
        Some(Declared::Time) => Some((Quantity::Time, column.require(Quantity::Time)?)),
        Some(_) => None,
        None => column.infer()?,
    };
    if let Some((quantity, values)) = values {
        let cells: Vec<f64> = codes.iter().map(|&code| values[code as usize]).collect();
        if quantity == Quantity::Time {
            return Ok((Column::time(wanted.name, cells), false));
        }
        let has_comma = |(text, value): (&String, &f64)| {
            !value.is_nan() && Spelling::Number(Decimal::Point).read(text) != Some(*value)
        };
        return Ok((
            Column::numeric(wanted.name, cells),
            distinct.iter().zip(&values).any(has_comma),
        ));
    }
    let column = Column::from_codes(wanted.name, distinct, codes, LevelOrder::Arbitrary);
    match wanted.declared {
        Some(Declared::Ordered(order)) => {
            Ok((column.ordered(&order).map_err(|error| Error::at_lines(error, lines))?, false))
        }
        _ => Ok((column, false)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Number,
    Time,
}

struct TextColumn<'c> {
    name: &'c str,
    distinct: &'c [String],
    codes: &'c [u32],
    conventions: &'c Conventions,
    lines: &'c [u64],
}

/// The value of each distinct text under one spelling: NaN if missing, `None` if unreadable.
type Reading = Vec<Option<f64>>;

impl TextColumn<'_> {
    /// `None` for categories.
    fn infer(&self) -> Result<Option<(Quantity, Vec<f64>)>> {
        let present = || self.distinct.iter().filter(|text| !is_gap(text));
        if present().any(|text| is_code(text) && text.len() > 1)
            && present().all(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Ok(None);
        }
        let mut counts = vec![0_usize; self.distinct.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        for quantity in [Quantity::Number, Quantity::Time] {
            let readings = self.readings(quantity);
            let (mut fitting, mut strays) = (Tally::default(), Tally::default());
            for ((text, value), &count) in
                self.distinct.iter().zip(readings.first().into_iter().flatten()).zip(&counts)
            {
                match value {
                    _ if is_gap(text) => {}
                    None if quantity == Quantity::Time || !is_decorated_number(text) => {
                        strays.add(count)
                    }
                    _ => fitting.add(count),
                }
            }
            if !readings.is_empty() && fitting.outweighs(strays) {
                return Ok(Some((quantity, self.settle(quantity, readings)?)));
            }
        }
        Ok(None)
    }

    fn require(&self, quantity: Quantity) -> Result<Vec<f64>> {
        let mut readings = self.readings(quantity);
        if readings.is_empty() {
            readings
                .push(self.distinct.iter().map(|text| is_gap(text).then_some(f64::NAN)).collect());
        }
        self.settle(quantity, readings)
    }

    /// The readings that leave the fewest texts unread. Spellings that fit none of the first texts
    /// are not tried on the rest.
    fn readings(&self, quantity: Quantity) -> Vec<Reading> {
        const SAMPLE: usize = 50;
        let mut spellings = match quantity {
            Quantity::Number => Spelling::of_numbers(self.conventions),
            Quantity::Time => Spelling::of_times(self.conventions),
        };
        let sample = || self.distinct.iter().filter(|text| !is_gap(text)).take(SAMPLE);
        let is_promising = |spelling: &Spelling, text: &str| {
            spelling.read(text).is_some()
                || (quantity == Quantity::Number && is_decorated_number(text))
        };
        spellings.retain(|spelling| {
            sample().next().is_none() || sample().any(|text| is_promising(spelling, text))
        });
        let read = |spelling: Spelling, text: &str| match spelling.read(text) {
            _ if is_gap(text) => Some(f64::NAN),
            Some(value) if self.conventions.is_missing_number(value) => Some(f64::NAN),
            value => value,
        };
        let mut readings: Vec<Reading> = spellings
            .into_iter()
            .map(|spelling| self.distinct.iter().map(|text| read(spelling, text)).collect())
            .collect();
        let unread = |reading: &Reading| reading.iter().filter(|value| value.is_none()).count();
        let fewest = readings.iter().map(unread).min();
        readings.retain(|reading| Some(unread(reading)) == fewest);
        readings
    }

    fn settle(&self, quantity: Quantity, readings: Vec<Reading>) -> Result<Vec<f64>> {
        let (noun, flag) = match quantity {
            Quantity::Number => ("number", "`decimal` point or `decimal` comma"),
            Quantity::Time => ("date", "a `date_format` such as %d/%m/%Y or %m/%d/%Y"),
        };
        let first = &readings[0];
        if let Some(stray) = first.iter().position(Option::is_none) {
            let text = &self.distinct[stray];
            let problem = match self
                .codes
                .iter()
                .filter(|&&code| first[code as usize].is_some_and(|value| !value.is_nan()))
                .count()
            {
                0 => format!("{text:?} is not a {noun}"),
                1 => format!("{text:?} is not a {noun}, but another value is"),
                others => {
                    format!("{text:?} is not a {noun}, but {} are", count_of(others, "other value"))
                }
            };
            let (text, name) = (shell_word(text), shell_word(self.name));
            let is_at_an_end =
                [self.codes.first(), self.codes.last()].contains(&Some(&(stray as u32)));
            let hint = if is_at_an_end {
                "remove the row if it holds titles, units or totals; else "
            } else {
                ""
            };
            let remedy = format!(
                "{hint}fix the cell, treat it as missing with `na` {text}, or train with the column as categories: `nominal` {name}"
            );
            return Err(self.error_at(stray, Error::new(problem, remedy)));
        }
        let bits = |reading: &Reading, at: usize| reading[at].map(f64::to_bits);
        if let Some(unclear) = (0..first.len())
            .find(|&at| readings.iter().any(|other| bits(other, at) != bits(first, at)))
        {
            let problem =
                format!("{:?} can be read as two different {noun}s", self.distinct[unclear]);
            return Err(
                self.error_at(unclear, Error::new(problem, format!("say which with {flag}")))
            );
        }
        Ok(first.iter().flatten().copied().collect())
    }

    fn error_at(&self, text: usize, error: Error) -> Error {
        let row = self.codes.iter().position(|&code| code as usize == text).unwrap_or(0);
        error.at_line(self.lines[row]).in_column(self.name)
    }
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
        are_rare
            || (self.texts > strays.texts && (strays.texts <= 3 || self.cells >= 4 * strays.cells))
    }
}
