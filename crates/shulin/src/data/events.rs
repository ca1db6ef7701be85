//! Which rows of survival data had the event.

use super::bind::BoundColumn;
use super::column::Kind;
use super::schema::Field;
use super::table::Table;
use crate::error::{Error, Result, quote_some};

/// Events are 1 or true and the censored 0 or false, unless `event_value` names the event. Then
/// every other value is censored.
pub(super) fn read_events(
    table: &Table,
    column: usize,
    event_value: Option<&str>,
) -> Result<Vec<bool>> {
    let (name, rows) = (table.name(column), table.rows());
    let refuse =
        |row, problem, remedy| Err(Error::data(problem, remedy).at_row(row).in_column(&name));
    let values = BoundColumn::of(table, column).to_vec(rows);
    if let Some(row) = values.iter().position(|value| value.is_nan()) {
        return refuse(
            row,
            "it is not said whether there was an event".into(),
            "fill it in, or remove the row",
        );
    }
    let matches = |spellings: &[&str]| -> Result<Vec<bool>> {
        let mut found = vec![false; rows];
        for &spelling in spellings {
            let field = Field { name: String::new(), kind: Kind::Nominal(vec![spelling.into()]) };
            let (bound, _) =
                BoundColumn::bind(table, column, &field).map_err(|error| error.in_column(&name))?;
            found.iter_mut().enumerate().for_each(|(row, found)| *found |= bound.value(row) == 0.0);
        }
        Ok(found)
    };
    if let Some(event_value) = event_value {
        let events = matches(&[event_value])?;
        // Rows that are all censored have one code. Two are another way of writing events.
        if !events.contains(&true) && values.iter().any(|&value| value != values[0]) {
            let remedy = "write events as in training, or name the right value with `event_value`";
            return Err(Error::data(format!("no row has the event {event_value:?}"), remedy)
                .in_column(&name));
        }
        return Ok(events);
    }
    let (events, censored) = match table.kind(column) {
        Kind::Numeric => values.iter().map(|&value| (value == 1.0, value == 0.0)).unzip(),
        _ => (matches(&["1", "true"])?, matches(&["0", "false"])?),
    };
    let Some(row) = (0..rows).find(|&row| !events[row] && !censored[row]) else {
        return Ok(events);
    };
    let mut codes = values;
    codes.sort_unstable_by(f64::total_cmp);
    codes.dedup();
    let text = |&code: &f64| {
        table.kind(column).levels().map_or(code.to_string(), |own| own[code as usize].clone())
    };
    let codes: Vec<String> = codes.iter().map(text).collect();
    let problem = format!(
        "events must be 1 and 0, or true and false, but the values are {}",
        quote_some(codes.iter().map(String::as_str))
    );
    refuse(
        row,
        problem,
        "say which value is the event with `event_value`; all others are then censored",
    )
}
