//! Whether a column of texts holds dates, in which pattern, and whether they have a zone.

use shulin::Column;

use super::{Finding, Interpreted, Reading, SAMPLE, Tally, TextColumn};
use crate::error::{Error, Result, shell_word};
use crate::table::Conventions;
use crate::table::cells::{Numbering, Texts};
use crate::table::dates::{self, Spelling};
use crate::table::source::Stored;
use crate::table::wanted::Wanted;

/// A spelling, and the first texts that it read without and with a zone.
type Dates<'p> = Reading<(Spelling<'p>, [Option<usize>; 2])>;

/// The texts of numbers such as 20240131, if a date pattern was given and they all fit it.
pub(super) fn as_compact_dates(
    wanted: &Wanted,
    values: &[f64],
    conventions: &Conventions,
) -> Option<Texts> {
    let is_open = wanted.declared.is_none() && wanted.stored == Stored::Untyped;
    let pattern = conventions.date_pattern(&wanted.name).filter(|_| is_open)?;
    let mut numbering = Numbering::default();
    let code = |value: &f64| {
        let text = if value.is_nan() { String::new() } else { value.to_string() };
        (text.is_empty() || dates::is_compact(&text, pattern)).then(|| numbering.code(&text))
    };
    let codes = values.iter().map(code).collect::<Option<_>>()?;
    Some(Texts { distinct: numbering.into_texts(), codes })
}

impl<'t> TextColumn<'t> {
    fn given_pattern(&self) -> Option<&'t str> {
        self.conventions.date_pattern(&self.wanted.name)
    }

    pub(super) fn holds_compact_dates(&self) -> bool {
        self.given_pattern().is_some_and(|pattern| {
            self.present().next().is_some()
                && self.present().all(|(_, text)| dates::is_compact(text, pattern))
        })
    }

    /// Dates in any usual pattern count, so that a column of several is refused.
    pub(super) fn infer_times(&self) -> Result<Option<Interpreted>> {
        let spellings = self.promising_spellings();
        let is_date = |text| dates::pattern_of(text).is_some();
        if spellings.is_empty() && !self.present().take(SAMPLE).any(|(_, text)| is_date(text)) {
            return Ok(None);
        }
        let (readings, counts) = (self.read_dates(spellings), self.counts());
        let (mut fitting, mut strays) = (Tally::default(), Tally::default());
        for (at, text) in self.present() {
            let fits = readings[0].values[at].is_some() || is_date(text);
            if fits { &mut fitting } else { &mut strays }.add(counts[at]);
        }
        fitting.outweighs(strays).then(|| self.settle_times(&readings)).transpose()
    }

    pub(super) fn require_times(&self) -> Result<Interpreted> {
        self.settle_times(&self.read_dates(self.promising_spellings()))
    }

    fn promising_spellings(&self) -> Vec<Spelling<'t>> {
        let sample = || self.present().take(SAMPLE).map(|(_, text)| text);
        let mut spellings = Spelling::all(self.given_pattern());
        // No other is needed for a short column, such as a row to predict, that fits the first.
        let fits_first = |text| spellings[0].read(text).is_some();
        if self.distinct.len() <= SAMPLE && sample().all(fits_first) {
            spellings.truncate(1);
        } else {
            spellings.retain(|spelling| sample().any(|text| spelling.read(text).is_some()));
        }
        spellings
    }

    /// There is at least one reading.
    fn read_dates(&self, mut spellings: Vec<Spelling<'t>>) -> Vec<Dates<'t>> {
        if spellings.is_empty() {
            spellings.push(Spelling::Iso);
        }
        let read = |spelling: Spelling<'t>| {
            let mut firsts = [None; 2];
            let Reading { values, .. } = self.read((), |at, text| {
                let moment = spelling.read(text)?;
                firsts[usize::from(moment.has_zone)].get_or_insert(at);
                Some(moment.seconds)
            });
            Reading { spelling: (spelling, firsts), values }
        };
        let first = read(spellings[0]);
        let is_given = self.given_pattern() == Some(spellings[0].pattern());
        if is_given && first.unread().next().is_none() {
            return vec![first];
        }
        Reading::best([first].into_iter().chain(spellings[1..].iter().copied().map(read)).collect())
    }

    fn settle_times(&self, readings: &[Dates]) -> Result<Interpreted> {
        let (name, reading) = (&self.wanted.name, &readings[0]);
        let (spelling, [without_zone, with_zone]) = reading.spelling;
        if let Some(stray) = reading.unread().next() {
            return Err(self.refuse_date(stray, reading));
        }
        if let Some(at) = Reading::first_dispute(readings) {
            let remedy = "say which with a `date_format` such as %d/%m/%Y or %m/%d/%Y";
            return Err(self.refuse(at, "can be read as two different dates", remedy));
        }
        let first = without_zone.or(with_zone);
        if let (Some(at), None, true) =
            (first, self.given_pattern(), spelling.pattern().contains("%y"))
        {
            let remedy = format!(
                "write the year in full, or give `date_format` {} for 1969 to 2068{}",
                spelling.pattern(),
                self.or_as_categories()
            );
            return Err(self.refuse(
                at,
                "looks like a date that does not show its century",
                &remedy,
            ));
        }
        for (first, has_zone) in [(without_zone, false), (with_zone, true)] {
            if let Some(at) = first {
                self.conventions
                    .check_zone(name, has_zone)
                    .map_err(|error| self.error_at(at, error))?;
            }
        }
        if let (Some(without), Some(with), false) = (without_zone, with_zone, self.wanted.is_new) {
            let (has, at, other) =
                if without > with { ("no", without, with) } else { ("a", with, without) };
            let problem = format!("has {has} time zone, unlike {:?}", self.distinct[other]);
            return Err(self.refuse(at, &problem, "give every time its zone or offset, or none"));
        }
        let is_patterned = spelling != Spelling::Iso && first.is_some();
        let finding = Finding {
            date_pattern: is_patterned.then(|| spelling.pattern().into()),
            has_zone: first.map(|_| with_zone.is_some()),
            ..Finding::default()
        };
        Ok((Column::time(name, self.cells(reading)), finding))
    }

    fn refuse_date(&self, stray: usize, reading: &Dates) -> Error {
        let (text, (spelling, firsts)) = (&self.distinct[stray], reading.spelling);
        let has_dates = firsts != [None; 2];
        let expected = self
            .given_pattern()
            .map_or("a date".into(), |given| format!("a date written as {given}"));
        // From 1927 to 2119.
        if let Ok(days @ 10_000.0..80_000.0) = text.parse::<f64>() {
            let date = dates::write(dates::from_serial(days.floor())).unwrap_or_default();
            let problem =
                format!("is not {expected}, but looks like a spreadsheet's number for {date}");
            let remedy = "format the column's cells as dates in the spreadsheet, and save it again";
            return self.refuse(stray, &problem, remedy);
        }
        if text == "0" {
            let problem = "is not a date; a spreadsheet stores it for an empty date, and for the days around 1900-01-01";
            return self.refuse(
                stray,
                problem,
                "write the date as text, or treat it as missing with `na` 0",
            );
        }
        let Some(pattern) = dates::pattern_of(text) else {
            return self.refuse_stray(&reading.values, &expected, "give a `date_format`, ");
        };
        let is_readable = |pattern| Spelling::Pattern(pattern).read(text).is_some();
        if !is_readable(pattern) {
            if !text.contains(':') {
                return self.refuse_stray(&reading.values, &expected, "");
            }
            let remedy =
                "write its zone as an offset, as in 2024-01-31 09:00:00 +0800, or fix the cell";
            return self.refuse(stray, "has a day, a time or a zone that cannot be read", remedy);
        }
        if !has_dates {
            let fits_all =
                |spelling: &Spelling| self.present().all(|(_, text)| spelling.read(text).is_some());
            let fitting = Spelling::all(None).into_iter().filter(fits_all).map(Spelling::pattern);
            let mut flags: Vec<_> = fitting.filter_map(shell_word).collect();
            flags.extend(shell_word(pattern).filter(|_| flags.is_empty()));
            let remedy = format!("give `date_format` {}", flags.join(" or `date_format` "));
            return self.refuse(stray, &format!("is not {expected}"), &remedy);
        }
        let order = |pattern: &str| match pattern.get(..5) {
            Some(start) if start.starts_with("%d") && start.ends_with("%m") => "day-first",
            Some(start) if start.starts_with("%m") => "month-first",
            _ => "",
        };
        let others = spelling.pattern();
        let problem = match (order(pattern), order(others)) {
            (this, that) if this != that && !this.is_empty() && !that.is_empty() => {
                format!("is {this}, but other dates are {that}, written as {others}")
            }
            _ => format!("is written as {pattern}, but other dates are written as {others}"),
        };
        let remedy = match self.given_pattern() {
            Some(_) => {
                "give the `date_format` that they all have, or write them in one way, best as 2024-01-31"
            }
            None => "write all of the column's dates in one way, best as 2024-01-31",
        };
        self.refuse(stray, &problem, remedy)
    }
}
