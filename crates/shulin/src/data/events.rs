//! Which rows of survival data had the event.
//!
//! A value is censored only if the user lists it, or if it is the only one besides the event.
//! Taking every other value for censored would hide deaths spelt `Dead`, and competing events.

use serde::{Deserialize, Serialize};

use super::bind::BoundColumn;
use super::column::{Column, Kind, is_missing_marker};
use super::schema::Field;
use super::table::Table;
use crate::error::{Error, Result, quote_some};
use crate::memory::Memory;

/// The values of an event column that is not written as 1 and 0, or as true and false.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventCodes {
    /// The value that means the event.
    pub event: String,
    /// The values that mean censored. It is `None` in a stored model that was trained with every
    /// other value as censored, and does not say what those were.
    pub censored: Option<Vec<String>>,
}

/// Whether each row of a column had the event, read as a fit with these
/// [`event_value`](crate::Options::event_value) and [`censored`](crate::Options::censored) would.
pub fn read_events(
    column: Column,
    event_value: Option<&str>,
    censored: &[String],
) -> Result<Vec<bool>> {
    let table = Table::new(vec![column])?;
    let column = EventColumn::new(&table, 0)?;
    column.read(column.codes(event_value, censored)?.as_ref())
}

pub(crate) struct EventColumn<'t> {
    table: &'t Table<'t>,
    column: usize,
    values: Vec<f64>,
}

impl<'t> EventColumn<'t> {
    pub fn new(table: &'t Table, column: usize) -> Result<Self> {
        Memory::Table.claim([table.rows(), 32])?;
        let values = BoundColumn::of(table, column).to_vec(table.rows());
        let events = Self { table, column, values };
        match events.values.iter().position(|value| value.is_nan()) {
            None => Ok(events),
            Some(row) => Err(events
                .error("it is not said whether there was an event", "fill it in, or remove the row")
                .at_row(row)),
        }
    }

    /// Completes what the user said of a training column: either of the two may imply the other.
    pub fn codes(&self, event: Option<&str>, censored: &[String]) -> Result<Option<EventCodes>> {
        let event = match event {
            Some(event) => event.to_owned(),
            None if censored.is_empty() => return Ok(None),
            None => self.sole_event(censored)?,
        };
        let is_event = self.rows_with(&[&event])?;
        if !is_event.contains(&true) {
            let values = self.quote_values_without(&is_event);
            let problem = format!("no row has the event {event:?}; the values are {values}");
            return Err(self.error(problem, "name one of those with `event_value`"));
        }
        let is_censored = self.rows_with(censored)?;
        if is_event.iter().zip(is_censored).any(|(&event, censored)| event && censored) {
            let problem = format!("{event:?} is also the event");
            return Err(Error::option("censored", problem, "list only the other values"));
        }
        let censored = match censored {
            [] => self.sole_censored(&event, &is_event)?,
            listed => listed.to_vec(),
        };
        Ok(Some(EventCodes { event, censored: Some(censored) }))
    }

    /// Whether each row had the event. Without `codes`, events are 1 or true.
    pub fn read(&self, codes: Option<&EventCodes>) -> Result<Vec<bool>> {
        let (is_event, is_censored) = match codes {
            None if *self.table.kind(self.column) == Kind::Numeric => {
                self.values.iter().map(|&value| (value == 1.0, value == 0.0)).unzip()
            }
            None => (self.rows_with(&["1", "true"])?, self.rows_with(&["0", "false"])?),
            Some(EventCodes { event, censored }) => {
                let is_event = self.rows_with(&[event])?;
                let is_censored = match censored.as_deref() {
                    None => return Ok(is_event),
                    // No training row was censored, so this column may show the value for that.
                    Some([]) => self.rows_with(&self.sole_censored(event, &is_event)?)?,
                    Some(listed) => self.rows_with(listed)?,
                };
                (is_event, is_censored)
            }
        };
        let is_known: Vec<bool> = is_event.iter().zip(is_censored).map(|(a, b)| a | b).collect();
        let Some(row) = is_known.iter().position(|is_known| !is_known) else { return Ok(is_event) };
        let error = match codes {
            None => self.error(
                format!(
                    "events must be 1 and 0, or true and false, but the values are {}",
                    self.quote_values_without(&vec![false; is_known.len()])
                ),
                "say which value is the event with `event_value`, and if there are more than two, list the `censored` ones",
            ),
            Some(EventCodes { event, censored }) => self.error(
                format!(
                    "the event is {event:?} and censored is {}, but there is also {}",
                    quote_some(censored.iter().flatten().map(String::as_str)),
                    self.quote_values_without(&is_known)
                ),
                "write each of those as the event or as censored, or train with it among the `censored`; censoring a competing event overstates the risk",
            ),
        };
        Err(error.at_row(row))
    }

    fn sole_event(&self, censored: &[String]) -> Result<String> {
        let is_censored = self.rows_with(censored)?;
        match &self.values_without(&is_censored)[..] {
            [] => Err(self.error("every row is censored", "take the event out of `censored`")),
            // A misspelling would otherwise turn a column of censored rows into events.
            [value] if !is_censored.contains(&true) => Err(self.error(
                format!("no row has a censored value, and every row has {value:?}"),
                "correct `censored`; or if every row had the event, name it with `event_value`",
            )),
            [event] if !is_missing_marker(event) => Ok(event.clone()),
            _ => Err(self.error(
                format!(
                    "one value must be left to mean the event, but these are not censored: {}",
                    self.quote_values_without(&is_censored)
                ),
                "spell the event one way, and list every other value as `censored`; censoring a competing event overstates the risk",
            )),
        }
    }

    /// The one value besides the event, if there is any.
    fn sole_censored(&self, event: &str, is_event: &[bool]) -> Result<Vec<String>> {
        let others = self.values_without(is_event);
        let is_doubtful = |other: &String| {
            is_missing_marker(other) || other.to_lowercase() == event.to_lowercase()
        };
        if others.len() <= 1 && !others.iter().any(is_doubtful) {
            return Ok(others);
        }
        Err(self.error(
            format!(
                "besides the event {event:?} it has {}, which cannot be assumed to mean censored",
                self.quote_values_without(is_event)
            ),
            "mend any that is a misspelt event or unknown, and list the rest with `censored`; censoring a competing event overstates the risk",
        ))
    }

    /// Whether each row has one of these values, which match as levels do: `2.0` is `2`.
    fn rows_with(&self, texts: &[impl AsRef<str>]) -> Result<Vec<bool>> {
        let mut found = vec![false; self.values.len()];
        for text in texts {
            let name = self.table.name(self.column).into_owned();
            let field = Field { name, kind: Kind::Nominal(vec![text.as_ref().into()]) };
            let (bound, _) = BoundColumn::bind(self.table, self.column, &field)?;
            found.iter_mut().enumerate().for_each(|(row, found)| *found |= bound.value(row) == 0.0);
        }
        Ok(found)
    }

    /// The different values of the rows that are not marked.
    fn values_without(&self, marks: &[bool]) -> Vec<String> {
        let unmarked = self.values.iter().zip(marks).filter(|(_, is_marked)| !**is_marked);
        let mut values: Vec<f64> = unmarked.map(|(value, _)| value + 0.0).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let levels = self.table.kind(self.column).levels();
        let text = |value: f64| levels.map_or(value.to_string(), |all| all[value as usize].clone());
        values.into_iter().map(text).collect()
    }

    fn quote_values_without(&self, marks: &[bool]) -> String {
        quote_some(self.values_without(marks).iter().map(String::as_str))
    }

    fn error(&self, problem: impl Into<String>, remedy: &'static str) -> Error {
        Error::data(problem, remedy).in_column(&self.table.name(self.column))
    }
}
