//! Collects each column's cells: as plain numbers if they all are, else as numbered texts.

use rustc_hash::FxHashMap;
use shulin::Workers;

use super::records::{Records, Rows, unquote};
use super::spelling::{is_code, is_missing_marker};
use super::{Conventions, Decimal};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub position: usize,
    pub as_text: bool,
}

pub(super) enum Cells {
    Numbers(Vec<f64>),
    Texts(Texts),
}

/// Each row's position among the distinct texts, which are in order of first appearance.
#[derive(Default)]
pub(super) struct Texts {
    pub distinct: Vec<String>,
    pub codes: Vec<u32>,
}

impl Cells {
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.iter().all(|number| number.is_nan()),
            Self::Texts(texts) => texts.distinct.iter().all(|text| text.trim().is_empty()),
        }
    }
}

#[derive(Default)]
struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    fn code(&mut self, text: &str) -> u32 {
        self.0.get(text).copied().unwrap_or_else(|| {
            let code = self.0.len() as u32;
            self.0.insert(text.to_owned(), code);
            code
        })
    }

    fn into_texts(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(text, code)| texts[code as usize] = text);
        texts
    }
}

/// One column in one part of the file.
enum Part {
    Numbers(Vec<f64>),
    Texts(Numbering, Vec<u32>),
    /// Numbers were followed by text, and their own text is gone.
    Mixed,
}

impl Part {
    #[inline]
    fn push(&mut self, field: &str, conventions: &Conventions) {
        match self {
            Self::Numbers(numbers) => match plain_number(field, conventions) {
                Some(number) => numbers.push(number),
                None if numbers.is_empty() => {
                    *self = Self::Texts(Numbering::default(), Vec::new());
                    self.push(field, conventions);
                }
                None => *self = Self::Mixed,
            },
            Self::Texts(numbering, codes) => codes.push(numbering.code(field)),
            Self::Mixed => {}
        }
    }
}

/// A number that needs no thought, or NaN for a missing one.
#[inline]
fn plain_number(field: &str, conventions: &Conventions) -> Option<f64> {
    let text = field.trim_ascii();
    if text.is_empty() || conventions.na.iter().any(|na| na == text) {
        return Some(f64::NAN);
    }
    match text.parse::<f64>() {
        Ok(_)
            if is_code(text)
                || (conventions.decimal.is_some_and(|mark| mark != Decimal::Point)
                    && text.contains('.')) =>
        {
            None
        }
        // `-999` as a marker also covers `-999.0`.
        Ok(number) => Some(if conventions.is_missing_number(number) { f64::NAN } else { number }),
        Err(_) => is_missing_marker(text).then_some(f64::NAN),
    }
}

/// One pass, and a second for the columns that turn out to mix numbers and text.
pub(super) fn read(
    records: &Records,
    requests: Vec<Request>,
    conventions: &Conventions,
    workers: &Workers,
) -> Result<(Vec<Cells>, Rows)> {
    let (mut columns, rows) = read_once(records, &requests, conventions, workers)?;
    let mixed = requests.iter().zip(&columns).filter(|(_, cells)| cells.is_none());
    let again: Vec<Request> =
        mixed.map(|(&request, _)| Request { as_text: true, ..request }).collect();
    if !again.is_empty() {
        let (texts, _) = read_once(records, &again, conventions, workers)?;
        columns
            .iter_mut()
            .filter(|cells| cells.is_none())
            .zip(texts)
            .for_each(|(cells, texts)| *cells = texts);
    }
    Ok((columns.into_iter().flatten().collect(), rows))
}

fn read_once(
    records: &Records,
    requests: &[Request],
    conventions: &Conventions,
    workers: &Workers,
) -> Result<(Vec<Option<Cells>>, Rows)> {
    let new_part = |request: &Request| {
        if request.as_text {
            Part::Texts(Numbering::default(), Vec::new())
        } else {
            Part::Numbers(Vec::new())
        }
    };
    let (parts, rows) = records.read(
        workers,
        || requests.iter().map(new_part).collect::<Vec<Part>>(),
        |parts, record| {
            parts.iter_mut().zip(requests).for_each(|(part, request)| {
                part.push(record.get(request.position).map_or("", unquote), conventions)
            })
        },
    )?;
    let mut by_part: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
    let by_column =
        requests.iter().map(|_| by_part.iter_mut().filter_map(Iterator::next).collect());
    Ok((workers.map(by_column, join)?, rows))
}

fn join(parts: Vec<Part>) -> Option<Cells> {
    let joined = parts.into_iter().reduce(|joined, part| match (joined, part) {
        (Part::Numbers(mut numbers), Part::Numbers(more)) => {
            numbers.reserve_exact(more.len());
            numbers.extend(more);
            Part::Numbers(numbers)
        }
        (Part::Texts(mut numbering, mut codes), Part::Texts(own, more)) => {
            let new_codes: Vec<u32> =
                own.into_texts().iter().map(|text| numbering.code(text)).collect();
            codes.extend(more.iter().map(|&code| new_codes[code as usize]));
            Part::Texts(numbering, codes)
        }
        _ => Part::Mixed,
    });
    match joined? {
        Part::Numbers(numbers) => Some(Cells::Numbers(numbers)),
        Part::Texts(numbering, codes) => {
            Some(Cells::Texts(Texts { distinct: numbering.into_texts(), codes }))
        }
        Part::Mixed => None,
    }
}
