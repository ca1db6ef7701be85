//! Levels that are probably slips of the pen.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::column::Kind;
use super::schema::{Field, Schema};
use crate::error::{Warning, WarningKind, quote_some};

pub(crate) fn doubts_about_levels(schema: &Schema) -> impl Iterator<Item = Warning> + '_ {
    let all_fields = schema.features().iter().chain(schema.targets());
    schema
        .features()
        .iter()
        .filter_map(warn_if_nearly_numeric)
        .chain(all_fields.filter_map(warn_of_similar_levels))
}

/// One stray text makes most table readers take a whole column of numbers for text.
fn warn_if_nearly_numeric(Field { name, kind }: &Field) -> Option<Warning> {
    let Kind::Nominal(levels) = kind else { return None };
    let strays: Vec<&str> =
        levels.iter().map(String::as_str).filter(|level| level.parse::<f64>().is_err()).collect();
    (!strays.is_empty() && levels.len() >= 10 * strays.len()).then(|| {
        let message = format!(
            "column {name:?} is used as categories, but holds numbers apart from {}",
            quote_some(strays)
        );
        Warning::new(
            WarningKind::NearlyNumeric,
            message,
            "if they are amounts, fix those cells and make the column numeric",
        )
    })
}

/// Short codes such as `a` and `A` are often meant to differ; words rarely are.
fn warn_of_similar_levels(Field { name, kind }: &Field) -> Option<Warning> {
    const SHORTEST_WORD: usize = 3;
    let mut seen = FxHashMap::default();
    let mut words = kind.levels()?.iter().filter(|level| level.len() >= SHORTEST_WORD);
    let (first, second) = words.find_map(|level| {
        let plain = if level.is_ascii() {
            level.to_ascii_lowercase()
        } else {
            level.nfkc().collect::<String>().to_lowercase()
        };
        Some((seen.insert(plain.trim_end_matches('.').to_owned(), level)?, level))
    })?;
    let message =
        format!("column {name:?} has both {first:?} and {second:?}, which are taken as different");
    Some(Warning::new(
        WarningKind::SimilarLevels,
        message,
        "if they mean the same, spell them alike",
    ))
}
