//! The marks by which delimited text says that a cell is text: an apostrophe before what would be a
//! formula, and quotes around what would be a missing value. The reader undoes what the writer does.

use std::borrow::Cow;

/// The key under which a Parquet field that shulin wrote lists its ordered levels.
pub(crate) const ORDER_KEY: &str = "shulin.ordered_levels";

/// Puts an apostrophe before text that a spreadsheet would run. Text that looks guarded already
/// gets one more, so that [`unguarded`] restores any text.
pub(crate) fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

#[inline]
pub(crate) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    let is_harmless = || {
        let is_digit = |digit| matches!(digit, '0'..='9' | '.' | ',' | '%');
        text.chars().all(|sign| matches!(sign, '+' | '-'))
            || text.strip_prefix(['+', '-']).is_some_and(|digits| digits.chars().all(is_digit))
            || text.parse::<f64>().is_ok_and(f64::is_finite)
    };
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_harmless()
}

/// Whether programs write a text for a missing value, so that among categories it could be either.
/// "None" is left out, as it is far more often a real grade.
#[inline]
pub(crate) fn could_be_missing(text: &str) -> bool {
    matches!(text, "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null" | "?")
}

/// Whether the reader would take a level, written as it stands, for a mark.
pub(crate) fn looks_marked(level: &str) -> bool {
    level == "NA" || unguarded(level).len() < level.len()
}
