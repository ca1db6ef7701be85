//! Spots a row of totals at the end of a table, which would pass for one huge case.

use super::Declared;
use super::cells::{Cells, Texts};
use super::spelling::{any_number, is_code};
use super::units::Amount;
use super::wanted::Wanted;
use crate::error::{Error, Result};

const LABELS: [&str; 17] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sub-total",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "somme",
    "合计",
    "总计",
    "小计",
    "合計",
    "總計",
    "итого",
];

/// Sums are looked for only if the cells are those of the whole table.
pub(super) fn check(
    wanted: &[Wanted],
    cells: &[Cells],
    lines: &[u64],
    is_whole: bool,
) -> Result<()> {
    let &[_, _, .., line] = lines else { return Ok(()) };
    let (mut numbers, mut sums, mut has_blank) = (0, Vec::new(), false);
    let wanted_count = wanted.len();
    let refuse = |reason: String, name: &str| {
        let remedy = "leave it out with `skip_last` 1, or keep it with `skip_last` 0";
        let problem = format!("this looks like a row of totals: {reason}");
        Err(Error::new(problem, remedy).at_line(line).in_column(name))
    };
    for (wanted, cells) in wanted.iter().zip(cells) {
        let values = match cells {
            Cells::Numbers(values) => values,
            Cells::Texts(Texts { distinct, codes }) => {
                let (last, above) = codes.split_last().expect("there are rows");
                let text = distinct[*last as usize].trim();
                let is_known =
                    wanted.known.is_some_and(|levels| levels.iter().any(|level| level == text));
                let label = text.trim_end_matches([':', '：']).to_lowercase();
                if LABELS.contains(&label.as_str()) && !is_known && !above.contains(last) {
                    return refuse(format!("only it has {text:?}"), &wanted.name);
                }
                has_blank |= text.is_empty();
                let could_be_numbers = matches!(wanted.declared, None | Some(Declared::Numeric));
                if !could_be_numbers || is_code(text) || rough_value(text).is_nan() {
                    continue;
                }
                let values: Vec<f64> =
                    distinct.iter().map(|text| rough_value(text.trim())).collect();
                &codes.iter().map(|&code| values[code as usize]).collect()
            }
        };
        if values[values.len() - 1].is_nan() {
            has_blank = true;
            continue;
        }
        numbers += 1;
        let could_be_most = 2 * (numbers - 1 - sums.len()) <= wanted_count;
        sums.extend((is_whole && could_be_most && ends_in_its_sum(values)).then_some(&wanted.name));
    }
    // In a short column of small numbers, one sum may be chance.
    if 2 * sums.len() >= numbers && sums.len() + usize::from(has_blank) >= 2 {
        return refuse("it holds the sum of the rows above".into(), sums[0]);
    }
    Ok(())
}

/// A text's number, whatever its unit and decimal mark; NaN if it has none.
fn rough_value(text: &str) -> f64 {
    any_number(text).or_else(|| any_number(&Amount::split(text)?.number)).unwrap_or(f64::NAN)
}

/// To within the rounding of a printed total.
fn ends_in_its_sum(values: &[f64]) -> bool {
    const FEWEST_TERMS: usize = 4;
    let Some((last, above)) = values.split_last() else { return false };
    let terms = above.iter().filter(|value| value.abs() > 0.0);
    let sum: f64 = above.iter().map(|&value| if value.is_nan() { 0.0 } else { value }).sum();
    (sum - last).abs() < 1e-4 * last.abs() && terms.take(FEWEST_TERMS).count() == FEWEST_TERMS
}
