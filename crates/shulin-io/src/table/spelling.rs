//! The ways in which numbers, dates and missing values are written.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use unicode_normalization::UnicodeNormalization;

use super::{Conventions, Decimal};

/// Whether a text means "missing" among numbers or dates. Among categories it is a category.
pub(super) fn is_missing_marker(text: &str) -> bool {
    ["na", "n/a", "nan", "nat", "?", "#n/a", "<na>", "null", "none"]
        .iter()
        .any(|marker| marker.eq_ignore_ascii_case(text))
}

/// Whether digits name something: a leading zero would be lost in a number, and so would the last
/// of twenty digits.
#[inline]
pub(super) fn is_code(text: &str) -> bool {
    (text.len() > 16 || matches!(text.as_bytes(), [b'0', _, ..]))
        && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Conventions {
    pub(super) fn date_pattern(&self, column: &str) -> Option<&str> {
        self.date_format.as_ref().or(self.date_formats.get(column)).map(String::as_str)
    }

    /// `-999` as a marker also covers `-999.0`.
    #[inline]
    pub(super) fn unless_missing(&self, number: f64) -> f64 {
        if self.na.iter().any(|na| na.parse() == Ok(number)) { f64::NAN } else { number }
    }
}

/// One way of reading a text as a value.
#[derive(Clone, Copy)]
pub(super) enum Spelling<'c> {
    Number(Decimal),
    IsoTime,
    /// A date in this `strftime` pattern, with or without a time of day.
    Time(&'c str),
}

const DATE_PATTERNS: [&str; 19] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%y",
    "%Y-%m",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
pub(super) const SIGNS: [char; 6] = ['$', '€', '£', '¥', '￥', '%'];
const TIME_PATTERNS: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];

impl<'c> Spelling<'c> {
    pub fn of_numbers(decimal: Option<Decimal>) -> Vec<Self> {
        match decimal {
            None | Some(Decimal::Either) => {
                vec![Self::Number(Decimal::Point), Self::Number(Decimal::Comma)]
            }
            Some(given) => vec![Self::Number(given)],
        }
    }

    pub fn of_times(given: Option<&'c str>) -> Vec<Self> {
        let patterns = given.map_or(DATE_PATTERNS.to_vec(), |given| vec![given]);
        [Self::IsoTime].into_iter().chain(patterns.into_iter().map(Self::Time)).collect()
    }

    pub fn has_short_year(self) -> bool {
        matches!(self, Self::Time(pattern) if pattern.contains("%y"))
    }

    /// The number, or the seconds since 1970. A time without a zone is taken as UTC.
    pub fn read(self, text: &str) -> Option<f64> {
        let in_utc = |time: civil::DateTime| TimeZone::UTC.to_timestamp(time).ok();
        let instant = match self {
            Self::Number(decimal) => return read_number(text, decimal),
            Self::IsoTime if text.as_bytes().get(4) != Some(&b'-') => None,
            Self::IsoTime => text
                .parse::<Timestamp>()
                .ok()
                .or_else(|| in_utc(text.trim_end_matches(" UTC").parse().ok()?)),
            Self::Time(pattern) => TIME_PATTERNS.iter().find_map(|time| {
                let mut parts = BrokenDownTime::parse(format!("{pattern}{time}"), text)
                    .ok()
                    .filter(|parts| parts.year() >= Some(1000))?;
                parts.set_day(parts.day().or(Some(1))).ok()?;
                parts.to_timestamp().ok().or_else(|| in_utc(parts.to_datetime().ok()?))
            }),
        }?;
        Some(instant.as_microsecond() as f64 / 1e6)
    }
}

/// Takes full-width digits, a typeset minus, and thousands in groups of three.
fn read_number(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if !text.contains(grouping)
        && let Ok(number) = text.parse()
    {
        return Some(number);
    }
    // Only these change shape: NFKC would also turn "10²" into "102".
    let is_wide = |letter: &char| ('！'..='～').contains(letter) || letter.is_whitespace();
    let narrow = |letter: char| {
        if is_wide(&letter) { letter.nfkc().next().unwrap_or(letter) } else { letter }
    };
    let text: String =
        text.chars().map(|letter| if letter == '−' { '-' } else { narrow(letter) }).collect();
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'']).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let point = if fraction.is_empty() { "" } else { "." };
    (groups.len() == 1 || is_grouped)
        .then(|| format!("{}{point}{fraction}", groups.concat()).parse().ok())?
}

/// Whether a text is a number with either decimal mark, and perhaps a currency or percent sign.
pub(super) fn is_any_number(text: &str) -> bool {
    let bare = text.replace(SIGNS, "");
    [Decimal::Point, Decimal::Comma]
        .into_iter()
        .any(|decimal| read_number(bare.trim(), decimal).is_some())
}
