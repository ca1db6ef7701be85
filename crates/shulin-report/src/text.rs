//! Aligned tables and readable numbers.

use comfy_table::{CellAlignment, Table, presets};
use shulin::Kind;
use unicode_width::UnicodeWidthChar;

/// Sections with a blank line between them.
pub fn page(sections: &[String]) -> String {
    sections.join("\n\n") + "\n"
}

/// Whether a character would act on what is shown, instead of being shown. Joiners, variation
/// selectors and the marks of direction (U+200E, U+200F, U+061C) do not: emoji and many scripts need
/// them, and such a mark affects its neighbours no more than a letter does.
fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            // Separators of lines and paragraphs, then embeddings and overrides of direction.
            '\u{2028}'..='\u{202e}'
            // Isolates of direction, then deprecated controls of mirroring and shaping.
            | '\u{2066}'..='\u{206f}'
            // Annotations, which may be hidden, and two characters that XML forbids.
            | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn escape_unprintable(text: &str, escape: impl Fn(char) -> String) -> String {
    // Most text is plain ASCII, and millions of rows of JSON may come through here.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_unprintable(letter) { shown += &escape(letter) } else { shown.push(letter) }
    }
    shown
}

/// User text that cannot move the cursor, break a line, reverse what follows it, or spoil an XML
/// file. Such characters are spelled out, as in `\n` and `\u{202e}`.
pub fn printable(text: &str) -> String {
    escape_unprintable(text, |letter| letter.escape_default().to_string())
}

/// Text that has been laid out in lines, with each line [`printable`].
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// Serialized JSON that is [`printable`], and parses to the same value.
pub fn printable_json(json: &str) -> String {
    // Inside its strings, JSON has escaped line breaks already.
    escape_unprintable(json, |letter| match letter {
        '\n' => letter.into(),
        _ => format!("\\u{:04x}", u32::from(letter)),
    })
}

/// [`printable`] text in quotes. Unlike `{:?}`, it leaves joiners and combining marks as they are.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// Columns are as wide as their text is on screen; those that `is_number` picks align right.
pub fn table(
    rows: impl IntoIterator<Item = Vec<String>>,
    is_number: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        column.set_cell_alignment(if is_number(position) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt()
}

/// Cells for [`table`].
pub fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).into()
}

/// About four significant digits, or a dash for a score that is not defined.
pub fn number(value: impl Into<Option<f64>>) -> String {
    match value.into().filter(|value| !value.is_nan()) {
        None => "-".into(),
        Some(value) if value != 0.0 && !(1e-3..1e9).contains(&value.abs()) => {
            format!("{value:.3e}")
        }
        Some(value) => {
            format!("{value:.*}", (3.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize)
        }
    }
}

/// A share, to four places.
pub fn share(value: Option<f64>) -> String {
    value.filter(|value| !value.is_nan()).map_or_else(|| "-".into(), |value| format!("{value:.4}"))
}

/// A share in hundredths.
pub fn percent(share: f64) -> String {
    if share.is_nan() { "-".into() } else { format!("{:.1}%", 100.0 * share) }
}

/// A sum of weights, which is most often a count.
pub fn weight(value: f64) -> String {
    if (1.0..1e15).contains(&value) || value == 0.0 {
        ((value * 100.0).round() / 100.0).to_string()
    } else {
        number(value)
    }
}

/// The fewest digits that read back as the same number.
pub fn exact(value: f64) -> String {
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// At most this many columns of the text, and then an ellipsis.
pub fn shorten(text: &str, columns: usize) -> String {
    let mut width = 0;
    let is_past = |&(_, letter): &(usize, char)| {
        width += letter.width().unwrap_or(0);
        width > columns
    };
    text.char_indices().find(is_past).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A [`printable`] name in about this many columns. It loses its middle, since long names often
/// differ only at their ends.
pub fn abridge(name: &str, columns: usize) -> String {
    let name = printable(name);
    if shorten(&name, columns) == name {
        return name;
    }
    let tail = name.char_indices().rev().nth(columns / 4).map_or(0, |(at, _)| at);
    shorten(&name[..tail], columns - columns / 4 - 2) + &name[tail..]
}

/// A median survival time.
pub fn median(curve: &shulin::Curve) -> String {
    curve.median().map_or("not reached".into(), weight)
}

/// A p-value, however small.
pub fn p_value(test: shulin::Test) -> String {
    let digits = test.log_p / std::f64::consts::LN_10;
    if digits >= -3.0 {
        return format!("{:.4}", test.p_value());
    }
    let exponent = (digits - 9.95_f64.log10()).ceil();
    format!("{:.1}e{exponent}", 10_f64.powf(digits - exponent))
}

/// A cell that is not missing: its level, its date, or its number in full.
pub fn value(kind: &Kind, value: f64) -> String {
    if let Some(level) = kind.levels().and_then(|levels| levels.get(value as usize)) {
        return level.clone();
    }
    let instant = jiff::SignedDuration::try_from_secs_f64(value)
        .and_then(jiff::Timestamp::from_duration)
        .ok()
        .filter(|_| *kind == Kind::Time);
    match instant.map(|instant| instant.to_string()) {
        Some(text) => text.trim_end_matches("T00:00:00Z").trim_end_matches('Z').replace('T', " "),
        None => exact(value),
    }
}
