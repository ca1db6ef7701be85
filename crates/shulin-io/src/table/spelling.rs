//! The ways in which plain numbers and missing values are written.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::Decimal;

/// Whether digits name something: a leading zero would be lost in a number, and so would the last
/// of twenty digits.
#[inline]
pub(super) fn is_code(text: &str) -> bool {
    (text.len() > 16 || matches!(text.as_bytes(), [b'0', _, ..]))
        && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Makes full-width letters, unusual spaces and the typeset minus plain. Nothing else changes
/// shape, as NFKC would also turn "10²" into "102".
pub(super) fn narrowed(text: &str) -> Cow<'_, str> {
    let narrow = |letter: char| match letter {
        '−' => '-',
        _ if ('！'..='～').contains(&letter) || letter == '￥' || letter.is_whitespace() => {
            letter.nfkc().next().unwrap_or(letter)
        }
        _ => letter,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

/// Takes full-width digits, a typeset minus, and thousands in groups.
pub(super) fn read_number(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if !text.contains(grouping)
        && let Ok(number) = text.parse()
    {
        return Some(number);
    }
    let text = narrowed(text);
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'', '’']).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let is_grouped = |middle: &[&str], last: &str| {
        let all_have = |digits| middle.iter().all(|group| group.len() == digits);
        let is_indian = || grouping == ',' && !whole.contains(' ') && all_have(2);
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && last.len() == 3
            && (all_have(3) || (first.len() < 3 && is_indian()))
    };
    let point = if fraction.is_empty() { "" } else { "." };
    (groups[1..].split_last().is_none_or(|(last, middle)| is_grouped(middle, last)))
        .then(|| format!("{}{point}{fraction}", groups.concat()).parse().ok())?
}

/// A text's number with a decimal point, or else with a decimal comma.
pub(super) fn any_number(text: &str) -> Option<f64> {
    read_number(text, Decimal::Point).or_else(|| read_number(text, Decimal::Comma))
}

/// A number as text that a reader with this decimal mark reads back exactly.
pub(super) fn write_number(value: f64, decimal: Option<Decimal>) -> String {
    // Seventeen digits would pass for a code.
    let mut digits = if value.abs() >= 1e16 { format!("{value:e}") } else { value.to_string() };
    // Three places could pass for a group of thousands.
    if matches!(decimal, Some(Decimal::Comma | Decimal::Either))
        && digits.split_once('.').is_some_and(|(_, places)| places.len() == 3)
    {
        digits.push('0');
    }
    if decimal == Some(Decimal::Comma) { digits.replace('.', ",") } else { digits }
}
