//! A column's raw cells: plain numbers if they all are, else numbered texts.

use rustc_hash::FxHashMap;
use shulin::{Memory, is_missing_marker};

use super::spelling::{any_number, is_code};
use super::{Conventions, Decimal, dates};

/// What a column is wanted as. Any of them may come as texts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Any,
    Numbers,
    Times,
    Texts,
}

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub position: usize,
    pub form: Form,
    /// Whether a bare `NA` and a guarding apostrophe are taken to the letter.
    pub is_literal: bool,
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
    /// Whether the first cell is a number, a date, or a text that comes again.
    pub fn starts_with_data(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.first().is_some_and(|number| !number.is_nan()),
            Self::Texts(Texts { distinct, codes }) => {
                codes.split_first().is_some_and(|(first, later)| {
                    let text = distinct[*first as usize].trim();
                    any_number(text).is_some()
                        || dates::pattern_of(text).is_some()
                        || (!text.is_empty() && !is_missing_marker(text) && later.contains(first))
                })
            }
        }
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.iter().all(|number| number.is_nan()),
            Self::Texts(texts) => texts.distinct.iter().all(|text| text.trim().is_empty()),
        }
    }
}

#[derive(Default)]
pub(super) struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    #[inline]
    pub fn code(&mut self, text: &str) -> u32 {
        self.0.get(text).copied().unwrap_or_else(|| self.adopt(text.to_owned()))
    }

    fn adopt(&mut self, text: String) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(text).or_insert(next)
    }

    pub fn into_texts(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(text, code)| texts[code as usize] = text);
        texts
    }
}

/// One column in one part of the file.
pub(super) enum Part {
    Numbers(Vec<f64>),
    Texts(Numbering, Vec<u32>),
    /// It has both numbers and text, and the numbers' own text is gone.
    Mixed,
}

impl Part {
    pub fn new(request: &Request) -> Self {
        match request.form {
            Form::Any | Form::Numbers => Self::Numbers(Vec::new()),
            Form::Times | Form::Texts => Self::Texts(Numbering::default(), Vec::new()),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, field: &str, conventions: &Conventions) {
        match self {
            Self::Numbers(numbers) => match plain_number(field, conventions) {
                Some(number) => numbers.push(number),
                None if numbers.is_empty() => {
                    let mut numbering = Numbering::default();
                    let codes = vec![numbering.code(field)];
                    *self = Self::Texts(numbering, codes);
                }
                None => *self = Self::Mixed,
            },
            Self::Texts(numbering, codes) => codes.push(numbering.code(field)),
            Self::Mixed => {}
        }
    }

    /// Claims the memory to [`append`](Self::append) a part.
    pub fn make_room(&mut self, later: &Self) -> shulin::Result<()> {
        match (self, later) {
            (Self::Numbers(own), Self::Numbers(more)) if !own.is_empty() => {
                Memory::Table.reserve(own, more.len())
            }
            (Self::Texts(Numbering(known), own), Self::Texts(Numbering(new), more))
                if !own.is_empty() =>
            {
                // A full map doubles.
                let rehashed =
                    if known.len() + new.len() > known.capacity() { known.capacity() } else { 0 };
                Memory::Table.claim([rehashed + new.len(), 80])?;
                Memory::Table.reserve(own, more.len())
            }
            _ => Ok(()),
        }
    }

    /// What the cells are about to take, as they are sorted out and interpreted.
    pub fn bytes_to_interpret(&self) -> usize {
        match self {
            Self::Texts(Numbering(known), codes) => 8 * codes.len() + 160 * known.len(),
            _ => 0,
        }
    }

    pub fn append(&mut self, later: Self) {
        match (&mut *self, later) {
            (_, later) if later.is_empty() => {}
            (own, later) if own.is_empty() => *self = later,
            (Self::Numbers(numbers), Self::Numbers(more)) => numbers.extend(more),
            (Self::Texts(numbering, codes), Self::Texts(own, more)) => {
                let new_codes: Vec<u32> =
                    own.into_texts().into_iter().map(|text| numbering.adopt(text)).collect();
                codes.extend(more.iter().map(|&code| new_codes[code as usize]));
            }
            _ => *self = Self::Mixed,
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.is_empty(),
            Self::Texts(_, codes) => codes.is_empty(),
            Self::Mixed => false,
        }
    }

    pub fn into_cells(self) -> Option<Cells> {
        match self {
            Self::Numbers(mut numbers) => {
                numbers.shrink_to_fit();
                Some(Cells::Numbers(numbers))
            }
            Self::Texts(numbering, codes) => {
                Some(Cells::Texts(Texts { distinct: numbering.into_texts(), codes }))
            }
            Self::Mixed => None,
        }
    }
}

/// A number that needs no thought, or NaN for a missing one.
#[inline(always)]
fn plain_number(field: &str, conventions: &Conventions) -> Option<f64> {
    let text = field.trim_ascii();
    if text.is_empty() || conventions.na.iter().any(|na| na == text) {
        return Some(f64::NAN);
    }
    // Counts and flags are common, and need none of the checks below.
    if let (..=4, [b'1'..=b'9', ..] | b"0") = (text.len(), text.as_bytes())
        && let Ok(whole) = text.parse::<u32>()
    {
        return Some(conventions.unless_missing(whole.into()));
    }
    let point_is_in_doubt = conventions.decimal.is_some_and(|mark| mark != Decimal::Point);
    match fast_float2::parse::<f64, _>(text) {
        Ok(_) if is_code(text) || (point_is_in_doubt && text.contains('.')) => None,
        Ok(number) => Some(conventions.unless_missing(number)),
        Err(_) => is_missing_marker(text).then_some(f64::NAN),
    }
}
