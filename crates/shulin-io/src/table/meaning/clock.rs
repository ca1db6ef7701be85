//! Times of day and durations such as `10:30`, which are seconds, as they are in a workbook.

use shulin::Column;

use super::{Finding, Interpreted, TextColumn};

impl TextColumn<'_> {
    /// `None` unless every text is such a time. A column that is yet to be understood must also write
    /// them alike, since `59:30` beside `1:02:10` has minutes where hours would be.
    pub(super) fn read_clock_times(&self) -> Option<Interpreted> {
        let colons = |text: &str| text.matches(':').count();
        let (_, first) = self.present().next().filter(|(_, text)| seconds(text).is_some())?;
        let is_alike = |text: &str| self.wanted.declared.is_some() || colons(text) == colons(first);
        let reading = self.read((), |_, text| seconds(text).filter(|_| is_alike(text)));
        let is_whole = reading.unread().next().is_none();
        is_whole
            .then(|| (Column::numeric(&self.wanted.name, self.cells(&reading)), Finding::default()))
    }
}

/// Of `H:MM`, `H:MM:SS` or `H:MM:SS.f`, with or without AM or PM.
fn seconds(text: &str) -> Option<f64> {
    let clock = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let digits = |part: &str| {
        part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse::<u32>().ok())?
    };
    let sixtieths = |part: &str| digits(part).filter(|&count| part.len() == 2 && count < 60);
    let (hours, rest) = clock.trim_end().split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let hours = match (digits(hours)?, text[clock.len()..].to_ascii_lowercase().as_str()) {
        (hours @ ..10_000, "") => hours,
        (hours @ 1..=12, "am") => hours % 12,
        (hours @ 1..=12, "pm") => hours % 12 + 12,
        _ => return None,
    };
    sixtieths(seconds.split('.').next()?)?;
    Some(f64::from(3600 * hours + 60 * sixtieths(minutes)?) + seconds.parse::<f64>().ok()?)
}
