//! Spots numbers such as -999 that stand for "missing", and would be fitted as measurements.

use shulin::{Kind, Table, quote_some};

use super::Note;

const SAMPLED_ROWS: usize = 600;
/// A wide table gives fewer rows, so that looking takes far less time than a fit.
const SAMPLED_CELLS: usize = 100_000;
const FEWEST_CELLS: usize = 3;

macro_rules! with_remedies {
    ($($text:literal)*) => {
        [$(($text, concat!("if it means a missing value, read the file with `na` ", $text))),*]
    };
}

const SENTINELS: [(&str, &str); 28] = with_remedies!(
    "-9" "-99" "-999" "-9999" "-99999" "-999999" "-9999999" "-99.9" "-99.99" "-999.9" "-999.99"
    "-9999.9" "-999.25" "-888" "-998" "-32768" "99" "999" "9999" "99999" "999999" "9999999"
    "99999999" "999.9" "9999.9" "888" "998" "9998"
);

/// A note for each usual stand-in for a missing value, such as -999, that some columns have in at
/// least three rows and one in 200, and far from all their other values. Only a sample of the rows is
/// read, unless it has such a value.
pub fn find_sentinels(table: &Table) -> Vec<Note> {
    // Single precision also finds -999.9 in a column that was stored so.
    let values = SENTINELS.map(|(text, _)| text.parse::<f32>().unwrap_or(f32::NAN));
    let position = |value: f64| values.iter().position(|&sentinel| sentinel == value as f32);
    let rows = table.rows();
    let sampled = (SAMPLED_CELLS / table.width().max(1)).clamp(20, SAMPLED_ROWS);
    let sample: Vec<usize> = match rows <= sampled {
        true => (0..rows).collect(),
        // Multiples of the golden ratio spread evenly, and fall in step with no period of the rows.
        false => (0..sampled)
            .map(|at| ((at as f64 * 0.618_033_988_749_895).fract() * rows as f64) as usize)
            .collect(),
    };
    let mut found = vec![Vec::new(); SENTINELS.len()];
    for column in (0..table.width()).filter(|&column| *table.kind(column) == Kind::Numeric) {
        let value = |row| table.value(row, column);
        let (low, high) = range(sample.iter().copied().map(value));
        if position(low).or(position(high)).is_none() {
            continue;
        }
        let mut counts = [0; SENTINELS.len()];
        let is_ordinary = |&value: &f64| position(value).inspect(|&at| counts[at] += 1).is_none();
        let others = range((0..rows).map(value).filter(is_ordinary));
        for (at, &count) in counts.iter().enumerate() {
            if count >= FEWEST_CELLS.max(rows / 200) && is_far(values[at].into(), others) {
                found[at].push(table.name(column));
            }
        }
    }
    let note = |((text, remedy), names): (_, Vec<_>)| {
        let names = quote_some(names.iter().map(AsRef::<str>::as_ref));
        let message = format!(
            "{text} is used as a number, but is common and far from all other values in {names}"
        );
        Note { message, remedy }
    };
    SENTINELS.into_iter().zip(found).filter(|(_, names)| !names.is_empty()).map(note).collect()
}

/// The least and the greatest, apart from NaN.
fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// A cap or a top code continues the other values. A stand-in is much farther from them than they
/// are from each other, or is the only negative one.
fn is_far(sentinel: f64, (low, high): (f64, f64)) -> bool {
    let distance = (low - sentinel).max(sentinel - high);
    low < high && (distance > 1.5 * (high - low) || (sentinel < 0.0 && low >= 0.0))
}
