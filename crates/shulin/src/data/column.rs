//! One named column: what its values mean, apart from how they are stored.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::matrix::Matrix;
use crate::error::{Error, Result, quote_some};

/// What a column's values mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Numbers, split by a threshold.
    Numeric,
    /// Dates or instants, held as seconds since 1970 (UTC) and split by a threshold.
    Time,
    /// Levels from lowest to highest, split by a threshold.
    Ordered(Vec<String>),
    /// Levels without an order, split into two subsets.
    Nominal(Vec<String>),
}

impl Kind {
    /// The levels, if the column has any.
    pub fn levels(&self) -> Option<&[String]> {
        match self {
            Self::Numeric | Self::Time => None,
            Self::Ordered(levels) | Self::Nominal(levels) => Some(levels),
        }
    }

    /// `numeric`, `time`, `ordered` or `nominal`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Numeric => "numeric",
            Self::Time => "time",
            Self::Ordered(_) => "ordered",
            Self::Nominal(_) => "nominal",
        }
    }
}

/// What the order of a list of levels means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelOrder {
    /// Nothing: the levels are sorted, by value if all are numbers. False and true are ordered.
    Arbitrary,
    /// It is the order for display, and for ties between classes.
    Declared,
    /// It runs from lowest to highest.
    Ordered,
    /// As `Declared`, and the levels are taken to the letter, without [`clean_text`].
    Verbatim,
}

/// A named column of a [`Table`](crate::Table).
pub struct Column<'a> {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) cells: Cells<'a>,
}

pub(super) enum Cells<'a> {
    Numbers(Matrix<'a>),
    /// Positions in the list of levels; anything past its end is missing.
    Levels(Vec<u32>),
}

const MISSING: u32 = u32::MAX;

impl<'a> Column<'a> {
    /// A column of numbers from a `Vec`, a slice or a one-column matrix. NaN is missing.
    pub fn numeric(name: impl Into<String>, values: impl Into<Matrix<'a>>) -> Self {
        Self { name: name.into(), kind: Kind::Numeric, cells: Cells::Numbers(values.into()) }
    }

    /// A column of instants, as seconds since 1970 (UTC). NaN is missing.
    pub fn time(name: impl Into<String>, seconds: impl Into<Matrix<'a>>) -> Self {
        Self { kind: Kind::Time, ..Self::numeric(name, seconds) }
    }

    /// A column of categories. Blank text is missing.
    pub fn nominal<T: AsRef<str>>(
        name: impl Into<String>,
        texts: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut positions = FxHashMap::<String, u32>::default();
        let mut levels = Vec::new();
        let codes = texts.into_iter().map(|text| {
            positions.get(text.as_ref()).copied().unwrap_or_else(|| {
                let code = levels.len() as u32;
                levels.push(text.as_ref().to_owned());
                positions.insert(text.as_ref().to_owned(), code);
                code
            })
        });
        let codes = codes.collect();
        Self::from_codes(name, levels, codes, LevelOrder::Arbitrary)
    }

    /// A column of categories given as positions in `levels`; a position past the end is missing.
    /// Levels that [`clean_text`] makes equal are merged, and a blank one is missing.
    pub fn from_codes(
        name: impl Into<String>,
        levels: Vec<String>,
        mut codes: Vec<u32>,
        order: LevelOrder,
    ) -> Self {
        let (mut levels, mut order) = (levels, order);
        if order != LevelOrder::Verbatim {
            let cleaned: Vec<Cow<str>> = levels.iter().map(|level| clean_text(level)).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            let mut kept: Vec<&str> = cleaned.iter().map(AsRef::as_ref).collect();
            kept.retain(|level| !level.is_empty() && seen.insert(*level));
            if order == LevelOrder::Arbitrary {
                sort_levels(&mut kept);
                let is_truth = |level: &str, truth| level.eq_ignore_ascii_case(truth);
                if matches!(kept[..], [no, yes] if is_truth(no, "false") && is_truth(yes, "true")) {
                    order = LevelOrder::Ordered;
                }
            }
            let positions: FxHashMap<&str, u32> = kept.iter().copied().zip(0..).collect();
            let position_of =
                |level: &Cow<str>| positions.get(level.as_ref()).copied().unwrap_or(MISSING);
            recode(&mut codes, &cleaned.iter().map(position_of).collect::<Vec<_>>());
            levels = kept.into_iter().map(str::to_owned).collect();
        }
        let kind = if order == LevelOrder::Ordered {
            Kind::Ordered(levels)
        } else {
            Kind::Nominal(levels)
        };
        Self { name: name.into(), kind, cells: Cells::Levels(codes) }
    }

    /// Gives a column of categories an order, lowest first. Every value must be listed.
    ///
    /// ```
    /// let size = shulin::Column::nominal("size", ["large", "small", ""]);
    /// let size = size.ordered(&["small", "medium", "large"])?;
    /// assert_eq!(size.kind().levels().unwrap(), ["small", "medium", "large"]);
    /// # Ok::<(), shulin::Error>(())
    /// ```
    pub fn ordered(self, order: &[impl AsRef<str>]) -> Result<Self> {
        let refuse = |problem: String, remedy| Error::data(problem, remedy).in_column(&self.name);
        let (Some(levels), Cells::Levels(codes)) = (self.kind.levels(), &self.cells) else {
            return Err(refuse(
                "only categories can be given an order".into(),
                "leave it as numbers",
            ));
        };
        let order: Vec<String> =
            order.iter().map(|level| clean_text(level.as_ref()).into_owned()).collect();
        let positions: FxHashMap<&str, u32> = order.iter().map(String::as_str).zip(0..).collect();
        if positions.len() < order.len() || positions.contains_key("") {
            return Err(refuse(
                "its order has a blank or repeated level".into(),
                "list each level once",
            ));
        }
        let new_codes: Vec<u32> = levels
            .iter()
            .map(|level| positions.get(level.as_str()).copied().unwrap_or(MISSING))
            .collect();
        if let Some(row) =
            codes.iter().position(|&code| new_codes.get(code as usize) == Some(&MISSING))
        {
            let (level, listed) =
                (&levels[codes[row] as usize], quote_some(order.iter().map(String::as_str)));
            let problem = format!("{level:?} is not in the declared order, which is {listed}");
            return Err(refuse(problem, "add it to the order, or fix the cell").at_row(row));
        }
        let mut codes = codes.clone();
        recode(&mut codes, &new_codes);
        Ok(Self { name: self.name, kind: Kind::Ordered(order), cells: Cells::Levels(codes) })
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its values mean.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        match &self.cells {
            Cells::Numbers(matrix) => matrix.shape(),
            Cells::Levels(codes) => (codes.len(), 1),
        }
    }
}

fn recode(codes: &mut [u32], new_codes: &[u32]) {
    for code in codes {
        *code = new_codes.get(*code as usize).copied().unwrap_or(MISSING);
    }
}

fn sort_levels(levels: &mut [&str]) {
    levels.sort_unstable();
    if levels.iter().all(|level| level.parse::<f64>().is_ok()) {
        let value = |level: &str| level.parse::<f64>().unwrap_or_default();
        levels.sort_by(|a, b| value(a).total_cmp(&value(b)));
    }
}

/// The form in which names and levels are compared: trimmed, with accents composed (NFC), with a
/// plain space for a non-breaking one, and with a line feed for any line end.
pub fn clean_text(text: &str) -> Cow<'_, str> {
    const NO_BREAK: [char; 2] = ['\u{a0}', '\u{202f}'];
    let text = text.trim();
    if !text.contains('\r') && (text.is_ascii() || (is_nfc(text) && !text.contains(NO_BREAK))) {
        return text.into();
    }
    text.replace(NO_BREAK, " ")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .nfc()
        .collect::<String>()
        .into()
}

/// Whether a text is one of the usual spellings of a missing value, such as `NA`.
pub fn is_missing_marker(text: &str) -> bool {
    ["na", "n/a", "nan", "nat", "?", "#n/a", "<na>", "null", "none"]
        .iter()
        .any(|marker| marker.eq_ignore_ascii_case(text))
}
