//! The ways in which dates and times are written.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Times are counted from here as civil times, since jiff's timestamps end before 9999-12-31.
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const ISO_DATE: &str = "%Y-%m-%d";
const DATE_PATTERNS: [&str; 21] = [
    "%Y/%m/%d",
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
    "%d/%b/%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%a, %d %b %Y",
    "%b %d %Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
/// Each comes before any other that would fit its start.
const TIME_PATTERNS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Seconds since 1970, in UTC if it has a zone and else by its own clock.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Moment {
    pub seconds: f64,
    pub has_zone: bool,
}

impl Moment {
    fn new(clock: DateTime, offset: Option<Offset>) -> Self {
        let ahead = SignedDuration::from_secs(offset.map_or(0, Offset::seconds).into());
        let seconds = (clock.duration_since(EPOCH) - ahead).as_micros() as f64 / 1e6;
        Self { seconds, has_zone: offset.is_some() }
    }
}

/// One way of reading a text as a date, with or without a time of day and a zone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling<'p> {
    Iso,
    /// The date is in this `strftime` pattern.
    Pattern(&'p str),
}

impl<'p> Spelling<'p> {
    /// The likeliest comes first.
    pub fn all(given: Option<&'p str>) -> Vec<Self> {
        match given {
            Some(given) => vec![Self::Pattern(given), Self::Iso],
            None => [Self::Iso].into_iter().chain(DATE_PATTERNS.map(Self::Pattern)).collect(),
        }
    }

    pub fn pattern(self) -> &'p str {
        if let Self::Pattern(pattern) = self { pattern } else { ISO_DATE }
    }

    pub fn read(self, text: &str) -> Option<Moment> {
        if self == Self::Iso {
            text.as_bytes().get(4).filter(|&&byte| byte == b'-')?;
            if let Ok(pieces) = Pieces::parse(text) {
                let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
                return Some(Moment::new(clock, pieces.to_numeric_offset()));
            }
        }
        let (parts, rest) = start_date(self.pattern(), text)?;
        let (time, zone) = match parts.hour().is_some() || rest.is_empty() {
            true => (parts.to_time().ok()?, rest),
            false => start_time(rest.strip_prefix([' ', 'T', ',', ':'])?.trim_start())?,
        };
        let offset = if zone.is_empty() { parts.offset() } else { Some(read_offset(zone)?) };
        Some(Moment::new(parts.to_date().ok()?.to_datetime(time), offset))
    }
}

/// The date with which a text starts, and the rest of the text.
fn start_date<'t>(pattern: &str, text: &'t str) -> Option<(BrokenDownTime, &'t str)> {
    let (mut parts, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
    parts.year().filter(|&year| year >= 1000)?;
    parts.set_day(parts.day().or(parts.month().map(|_| 1))).ok()?;
    Some((parts, text.get(length..)?))
}

fn start_time(text: &str) -> Option<(Time, &str)> {
    TIME_PATTERNS.iter().find_map(|pattern| {
        let (parts, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
        Some((parts.to_time().ok()?, text.get(length..)?))
    })
}

/// Abbreviations other than UTC's are not read, since one such as CST names several zones.
fn read_offset(text: &str) -> Option<Offset> {
    let is_utc = |name: &str| text.contains(name).then(|| text.replacen(name, "", 1));
    let digits = ["UTC", "GMT", "Z"].into_iter().find_map(is_utc).unwrap_or_else(|| text.into());
    let read = |pattern| BrokenDownTime::parse(pattern, digits.trim()).ok()?.offset();
    if digits.trim().is_empty() { Some(Offset::UTC) } else { read("%z").or_else(|| read("%:::z")) }
}

/// The usual pattern that a text has, even if its time of day or its zone cannot be read.
pub(super) fn pattern_of(text: &str) -> Option<&'static str> {
    let fits = |pattern: &&str| {
        start_date(pattern, text).is_some_and(|(_, rest)| {
            let time = rest.strip_prefix([' ', 'T']).map(str::trim_start);
            rest.is_empty() || time.is_some_and(|time| start_time(time).is_some())
        })
    };
    // Version numbers and seasons, such as 1.2.10 and 2008-09, fit these two by chance.
    let is_telling = |pattern: &&str| !matches!(*pattern, "%d.%m.%y" | "%Y-%m");
    [ISO_DATE].into_iter().chain(DATE_PATTERNS).chain(["%m.%d.%Y"]).filter(is_telling).find(fits)
}

/// Whether a text is a date of nothing but digits, as `%Y%m%d` writes them.
pub(super) fn is_compact(text: &str, pattern: &str) -> bool {
    let is_written_so =
        |(parts, _): (BrokenDownTime, _)| parts.to_string(pattern).is_ok_and(|same| same == text);
    text.bytes().all(|byte| byte.is_ascii_digit())
        && start_date(pattern, text).is_some_and(is_written_so)
}

/// ISO 8601, to the microsecond. `None` for NaN.
pub(super) fn write(Moment { seconds, has_zone }: Moment) -> Option<String> {
    let whole = SignedDuration::try_from_secs_f64(seconds.floor()).ok()?;
    let micros = SignedDuration::from_micros(((seconds - seconds.floor()) * 1e6).round() as i64);
    let clock = EPOCH.saturating_add(whole.saturating_add(micros));
    Some(match has_zone {
        true => format!("{} {}Z", clock.date(), clock.time()),
        false if clock.time() == Time::midnight() => clock.date().to_string(),
        false => format!("{} {}", clock.date(), clock.time()),
    })
}

/// The seconds since 1970 of a spreadsheet's date, which counts days from 1899-12-30.
pub(super) fn from_serial(days: f64) -> Moment {
    Moment { seconds: ((days - 25_569.0) * 864e5).round() / 1e3, has_zone: false }
}
