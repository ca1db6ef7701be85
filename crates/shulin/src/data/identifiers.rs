//! Spots columns that name rows instead of describing them. In a file sorted by the target, such
//! a column predicts it perfectly and means nothing for new rows.

use rustc_hash::FxHashSet;

use super::column::Kind;
use super::table::Table;
use crate::error::{Warning, WarningKind};

/// Below this, all-distinct values are no evidence of anything.
const FEWEST_ROWS: usize = 10;

/// A column that looks like a row identifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Identifier {
    /// The column's name.
    pub name: String,
    /// Why it looks like one.
    pub reason: &'static str,
}

impl Identifier {
    /// The warning for a model that uses it.
    pub(crate) fn used(&self) -> Warning {
        let message =
            format!("column {:?} looks like a row identifier: {}", self.name, self.reason);
        Warning::new(
            WarningKind::Identifier,
            message,
            "leave it out with `ignore`, unless it describes the rows",
        )
    }
}

/// The columns that look like row identifiers: text that never repeats, or whole numbers that
/// never do under a name such as `id`, `customer_id` or none.
pub fn find_identifiers(table: &Table) -> Vec<Identifier> {
    let rows = table.rows();
    if rows < FEWEST_ROWS {
        return Vec::new();
    }
    let reason = |column: usize| {
        let mut values = (0..rows).map(|row| table.value(row, column));
        match table.kind(column) {
            Kind::Nominal(levels) if levels.len() >= rows => {
                let mut seen = vec![false; levels.len()];
                let is_new = |value: f64| {
                    !value.is_nan() && !std::mem::replace(&mut seen[value as usize], true)
                };
                values.all(is_new).then_some("no two rows share its text")
            }
            Kind::Numeric if is_named_like_an_identifier(&table.name(column)) => {
                // Shuffling a sorted table's rows leaves their numbers as telling as before.
                let mut seen = FxHashSet::default();
                let is_new = |value: f64| {
                    value.fract() == 0.0 && seen.insert((value + 0.0).to_bits().swap_bytes())
                };
                values.all(is_new).then_some("it counts the rows")
            }
            _ => None,
        }
    };
    let first_named = if table.is_positional() { table.matrix_width() } else { 0 };
    let identifier = |column| {
        Some(Identifier { reason: reason(column)?, name: table.name(column).into_owned() })
    };
    (first_named..table.width()).filter_map(identifier).collect()
}

fn is_named_like_an_identifier(name: &str) -> bool {
    // pandas and readr write "Unnamed: 0" and "...1" for a column that had no name.
    const WHOLE_NAMES: [&str; 14] = [
        "",
        "unnamed",
        "idx",
        "index",
        "key",
        "no",
        "nr",
        "obs",
        "row",
        "rowid",
        "rownames",
        "rownumber",
        "序号",
        "编号",
    ];
    let lower = name.to_lowercase();
    let letters: String = lower.chars().filter(|letter| letter.is_alphabetic()).collect();
    let words =
        || lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    // A year, or a position in an array, names an ordinary column.
    (WHOLE_NAMES.contains(&letters.as_str()) && name.parse::<f64>().is_err())
        || ["Id", "ID"].iter().any(|ending| name.ends_with(ending))
        || ["#", "nummer", "编号"].iter().any(|ending| lower.ends_with(ending))
        || matches!(words().next_back(), Some("no" | "nr" | "number"))
        || words().any(|word| word == "id")
}
