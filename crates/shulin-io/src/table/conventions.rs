//! What a source's cells mean, which a model keeps so that new data is read in the same way.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{dates, spelling, units};
use crate::error::{Error, Result};

/// The mark before a number's fraction. The other one may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
    /// Whichever a column's cells show; if they could be either, the column is refused. The reader
    /// turns to this once it has seen a decimal comma, since `1.234` is then in doubt.
    Either,
}

/// What a source's cells mean. A [`Model`](crate::Model) keeps these, so that new files are read as
/// its training file was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conventions {
    /// Texts that mark a missing value in any column, as a blank always does.
    pub na: Vec<String>,
    /// Needed only where numbers could be read either way.
    pub decimal: Option<Decimal>,
    /// A `strftime` pattern, needed only where dates are unusual or could be read either way.
    pub date_format: Option<String>,
    /// The pattern that each column of dates was found to have, unless it was ISO 8601.
    pub date_formats: BTreeMap<String, String>,
    /// The unit of each column of numbers that had one, such as `$`, `%` or `kg`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub units: BTreeMap<String, String>,
    /// The columns whose unit came beside numbers that were already plain, as in a data frame that
    /// was read from a file. More plain numbers in memory are taken to be in that unit.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub implied_units: BTreeSet<String>,
    /// Whether each column of times had a zone. A column that is not listed takes both kinds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub zoned: BTreeMap<String, bool>,
    /// The columns in which a level such as `NA` or `'+ve` is known to be real text. In any other,
    /// such a level may be a mark that training took to the letter, and so new data is taken alike.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub real_texts: BTreeSet<String>,
}

impl Conventions {
    /// Refuses new times that have a zone if the column's training times had none, and the reverse.
    pub fn check_zone(&self, column: &str, has_zone: bool) -> Result<()> {
        let (problem, remedy) = match (self.zoned.get(column), has_zone) {
            (Some(true), false) => (
                "these times have no time zone, but those in training had one",
                "give each its zone or offset, as in 2024-01-31 09:00+08:00",
            ),
            (Some(false), true) => (
                "these times have a time zone, but those in training had none",
                "convert them to the local time that training had, and drop the zone",
            ),
            _ => return Ok(()),
        };
        Err(Error::new(problem, remedy).in_column(column))
    }

    /// Refuses new numbers in another unit than the column had in training. Plain numbers, whose
    /// `unit` is empty, pass unless it had one that sets a scale: 0.05 could stand for 5% or 0.05%.
    pub fn check_unit(&self, column: &str, unit: &str) -> Result<()> {
        let expected = self.unit(column);
        let (problem, remedy) = match (expected, unit) {
            _ if units::accepts(expected, unit) => return Ok(()),
            ("", _) => (
                format!("this is in {unit}, but training had plain numbers"),
                "convert the cells to the unit that training had, and leave its name out".into(),
            ),
            (_, "") => (
                format!("a plain number has no clear scale, since training had {expected}"),
                format!("write each cell with its unit, as in {}", units::write("5", expected)),
            ),
            _ => (
                format!("this is in {unit}, but training had {expected}"),
                format!("convert the cells to {expected}"),
            ),
        };
        Err(Error::new(problem, remedy).in_column(column))
    }

    /// A number of a column as text, in the column's unit, that reads back the same. NaN is blank.
    pub fn write_number(&self, column: &str, value: f64) -> String {
        let digits = spelling::write_number(value, self.decimal);
        match value {
            _ if value.is_nan() => String::new(),
            _ if value.is_infinite() => digits,
            _ => units::write(&digits, self.unit(column)),
        }
    }

    /// A time of a column in ISO 8601, ending in `Z` if the column has a zone. NaN is blank.
    pub fn write_time(&self, column: &str, seconds: f64) -> String {
        let has_zone = self.zoned.get(column) == Some(&true);
        dates::write(dates::Moment { seconds, has_zone }).unwrap_or_default()
    }

    /// Adds what a model's training showed. Options that are set already stay as they are.
    pub(super) fn for_new_data(&self, trained: &Self) -> Self {
        Self {
            na: [&self.na[..], &trained.na].concat(),
            decimal: self.decimal.or(trained.decimal),
            date_format: self.date_format.clone().or(trained.date_format.clone()),
            ..trained.clone()
        }
    }

    /// Empty for plain numbers.
    pub(super) fn unit(&self, column: &str) -> &str {
        self.units.get(column).map_or("", String::as_str)
    }

    pub(super) fn date_pattern(&self, column: &str) -> Option<&str> {
        self.date_format.as_ref().or(self.date_formats.get(column)).map(String::as_str)
    }

    /// `-999` as a marker also covers `-999.0`.
    #[inline]
    pub(super) fn unless_missing(&self, number: f64) -> f64 {
        if self.na.iter().any(|na| na.parse() == Ok(number)) { f64::NAN } else { number }
    }
}
