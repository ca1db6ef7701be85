//! Reads a table as a schema expects it: columns matched by name, levels by text.
//!
//! Every bound cell is an `f64`: the number, or the position among the schema's levels, or NaN.
//! A missing level is always `f64::NAN` itself, whose low bits prediction relies on.

use std::ops::Range;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

use super::column::{Kind, clean_text};
use super::matrix::{Destination, Matrix, Storage};
use super::schema::{Field, Schema};
use super::sparse::Sparse;
use super::table::{ColumnRef, NameIndex, Table};
use crate::error::{Error, Result, Warning, WarningKind, count_of, quote_some};
use crate::memory::Memory;

pub(crate) enum BoundColumn<'t> {
    Numbers(&'t Matrix<'t>, usize),
    /// The table's level codes, and the bound value of each.
    Recoded(&'t [u32], Vec<f64>),
    Converted(Vec<f64>),
}

/// The cells of a column that are none of the schema's levels. They are bound as missing.
#[derive(Default)]
pub(crate) struct Unseen {
    pub cells: usize,
    pub texts: Vec<String>,
}

impl Unseen {
    pub fn warning(&self, column: &str) -> Option<Warning> {
        (self.cells > 0).then(|| {
            let (cells, texts) = (count_of(self.cells, "cell"), quote_some(self.texts.iter().map(String::as_str)));
            let message = format!("column {column:?}: {cells} with a level not seen in training, treated as missing: {texts}");
            Warning::new(WarningKind::UnseenLevels, message, "")
        })
    }
}

impl<'t> BoundColumn<'t> {
    /// A column in its own terms.
    pub fn of(table: &'t Table, column: usize) -> Self {
        match table.cells(column) {
            ColumnRef::Numbers(matrix, column) => Self::Numbers(matrix, column),
            ColumnRef::Levels(codes, levels) => {
                Self::Recoded(codes, (0..levels.len()).map(|i| i as f64).collect())
            }
        }
    }

    /// A column in the terms of `field`.
    pub fn bind(table: &'t Table, column: usize, field: &Field) -> Result<(Self, Unseen)> {
        let own = || Self::of(table, column);
        match (table.cells(column), table.kind(column), field.kind.levels()) {
            (_, kind, _) if *kind == field.kind => Ok((own(), Unseen::default())),
            (ColumnRef::Levels(codes, levels), _, Some(known)) => {
                Memory::Table.claim([levels.len() + known.len(), 128])?;
                Ok(bind_levels(codes, levels, known))
            }
            (_, Kind::Numeric, Some(known)) => {
                Memory::Table.claim([table.rows(), 24])?;
                Ok(bind_numbers_to_levels(own().to_vec(table.rows()), known))
            }
            _ if table.missing(column) == table.rows() => Ok((own(), Unseen::default())),
            (_, kind, _) => {
                let problem =
                    format!("it is {}, but was {} in training", kind.name(), field.kind.name());
                Err(Error::data(problem, "convert it to the type it had in training")
                    .in_column(&field.name))
            }
        }
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(matrix, column) => matrix.cells().cell(row, *column),
            Self::Recoded(codes, values) => {
                values.get(codes[row] as usize).copied().unwrap_or(f64::NAN)
            }
            Self::Converted(values) => values[row],
        }
    }

    /// Whether it has no value at all. A level that the schema lacks is a value.
    pub fn is_blank(&self, rows: usize) -> bool {
        match self {
            Self::Recoded(codes, values) => codes.iter().all(|&code| code as usize >= values.len()),
            _ => (0..rows).all(|row| self.value(row).is_nan()),
        }
    }

    pub fn to_vec(&self, rows: usize) -> Vec<f64> {
        let mut cells = vec![0.0; rows];
        self.copy(0..rows, Destination { cells: &mut cells, row_step: 1, column_step: rows });
        cells
    }

    fn copy(&self, rows: Range<usize>, to: Destination) {
        match self {
            Self::Numbers(matrix, column) => matrix.cells().copy(rows, *column..column + 1, to),
            Self::Recoded(codes, values) => {
                for (at, &code) in codes[rows].iter().enumerate() {
                    to.cells[at * to.row_step] =
                        values.get(code as usize).copied().unwrap_or(f64::NAN);
                }
            }
            Self::Converted(values) => values[rows]
                .iter()
                .enumerate()
                .for_each(|(at, &value)| to.cells[at * to.row_step] = value),
        }
    }
}

/// Spellings that differ between programs but not in meaning: `TRUE` and `True`, `1` and `1.0`.
#[derive(PartialEq, Eq, Hash)]
enum Meaning {
    Truth(bool),
    Number(u64),
    Text(String),
}

impl Meaning {
    fn of(text: &str) -> Self {
        let text = clean_text(text);
        // A leading zero marks a code, and long digit strings are not exact as numbers.
        let is_code = text.len() > 15 || matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        match (text.to_ascii_lowercase().parse(), text.parse::<f64>()) {
            (Ok(truth), _) => Self::Truth(truth),
            (_, Ok(number)) if !is_code && !text.contains(char::is_alphabetic) => {
                Self::number(number)
            }
            _ => Self::Text(text.into_owned()),
        }
    }

    fn number(number: f64) -> Self {
        Self::Number((number + 0.0).to_bits())
    }
}

/// Maps each key to its level's position, or to NaN where several levels share it.
fn positions_by<K: Eq + std::hash::Hash>(
    keys: impl Iterator<Item = Option<K>>,
) -> FxHashMap<K, f64> {
    let mut positions = FxHashMap::default();
    for (position, key) in keys.enumerate() {
        if let Some(key) = key {
            positions.entry(key).and_modify(|shared| *shared = f64::NAN).or_insert(position as f64);
        }
    }
    positions
}

fn bind_levels<'t>(
    codes: &'t [u32],
    levels: &[String],
    known: &[String],
) -> (BoundColumn<'t>, Unseen) {
    let exact = positions_by(known.iter().map(|level| Some(level.as_str())));
    let loose = std::cell::LazyCell::new(|| {
        positions_by(known.iter().map(|level| Some(Meaning::of(level))))
    });
    let find = |level: &String| {
        exact.get(level.as_str()).or_else(|| loose.get(&Meaning::of(level))).copied()
    };
    let values: Vec<f64> = levels.iter().map(|level| find(level).unwrap_or(f64::NAN)).collect();
    let mut unseen = Unseen::default();
    if values.iter().any(|value| value.is_nan()) {
        let mut counts = vec![0; levels.len() + 1];
        codes.iter().for_each(|&code| counts[levels.len().min(code as usize)] += 1);
        for level in (0..levels.len()).filter(|&level| values[level].is_nan() && counts[level] > 0)
        {
            unseen.cells += counts[level];
            unseen.texts.push(levels[level].clone());
        }
    }
    (BoundColumn::Recoded(codes, values), unseen)
}

fn bind_numbers_to_levels<'t>(mut values: Vec<f64>, known: &[String]) -> (BoundColumn<'t>, Unseen) {
    let as_number = |level: &String| match Meaning::of(level) {
        Meaning::Truth(truth) => Some(f64::from(truth)),
        _ => level.parse().ok(),
    };
    let positions = positions_by(known.iter().map(|level| as_number(level).map(Meaning::number)));
    let mut strangers = Vec::new();
    for value in &mut values {
        let position = positions.get(&Meaning::number(*value)).copied().unwrap_or(f64::NAN);
        strangers.extend((position.is_nan() && !value.is_nan()).then_some(*value));
        *value = position;
    }
    let cells = strangers.len();
    strangers.sort_unstable_by(f64::total_cmp);
    strangers.dedup();
    (
        BoundColumn::Converted(values),
        Unseen { cells, texts: strangers.iter().map(f64::to_string).collect() },
    )
}

/// A table's feature columns, in the schema's order.
pub(crate) struct Features<'t> {
    pub rows: usize,
    pub columns: Vec<BoundColumn<'t>>,
    /// Set if the features are exactly the columns of one matrix.
    pub matrix: Option<&'t Matrix<'t>>,
    pub warnings: Vec<Warning>,
}

impl<'t> Features<'t> {
    pub fn bind(table: &'t Table, schema: &Schema) -> Result<Self> {
        let fields = schema.features();
        table.claim_views()?;
        let positions = if !table.is_positional() {
            NameIndex::new(table.names())
                .require_all(fields.iter().map(|field| field.name.as_str()))?
        } else if table.matrix_width() == fields.len() {
            if let (true, ColumnRef::Numbers(matrix, _)) = (schema.is_all_numeric, table.cells(0)) {
                return Ok(Self::of_bound_cells(matrix));
            }
            (0..fields.len()).collect()
        } else {
            let (given, needed) =
                (count_of(table.matrix_width(), "column"), count_of(fields.len(), "feature"));
            let problem = format!("the matrix has {given}, but the model has {needed}");
            return Err(Error::data(
                problem,
                "pass the columns that the model was trained on, in the same order",
            ));
        };
        Self::at_positions(table, &positions, fields)
    }

    /// A matrix whose cells are in the schema's terms already.
    pub fn of_bound_cells(matrix: &'t Matrix<'t>) -> Self {
        let (rows, width) = matrix.shape();
        let columns = (0..width).map(|column| BoundColumn::Numbers(matrix, column)).collect();
        Self { rows, columns, matrix: Some(matrix), warnings: Vec::new() }
    }

    pub fn at_positions(table: &'t Table, positions: &[usize], fields: &[Field]) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut columns = Vec::with_capacity(fields.len());
        for (&position, field) in positions.iter().zip(fields) {
            let (column, unseen) = BoundColumn::bind(table, position, field)?;
            warnings.extend(unseen.warning(&field.name));
            columns.push(column);
        }
        let matrix =
            run_of_one_matrix(&columns).filter(|(matrix, run)| run.len() == matrix.shape().1);
        Ok(Self { rows: table.rows(), matrix: matrix.map(|(matrix, _)| matrix), columns, warnings })
    }

    #[inline]
    pub fn value(&self, row: usize, feature: usize) -> f64 {
        self.columns[feature].value(row)
    }

    pub fn sparse(&self) -> Option<&'t Sparse> {
        match &self.matrix?.0 {
            Storage::Sparse(sparse) => Some(sparse),
            _ => None,
        }
    }

    /// Copies whole columns, one after another, in the form that [`hash_values`] takes.
    pub fn copy_columns(&self, features: Range<usize>, cells: &mut [f64]) {
        self.copy(
            0..self.rows,
            features,
            Destination { cells, row_step: 1, column_step: self.rows },
        );
    }

    /// Copies whole rows, one after another.
    pub fn copy_rows(&self, rows: Range<usize>, cells: &mut [f64]) {
        // Few enough rows at a time for their lines to stay cached from column to column.
        const TILE: usize = 256;
        let width = self.columns.len();
        for (start, cells) in rows.clone().step_by(TILE).zip(cells.chunks_mut(TILE * width)) {
            let to = Destination { cells, row_step: width, column_step: 1 };
            self.copy(start..rows.end.min(start + TILE), 0..width, to);
        }
    }

    fn copy(&self, rows: Range<usize>, features: Range<usize>, to: Destination) {
        let columns = &self.columns[features];
        if let Some((matrix, run)) = run_of_one_matrix(columns) {
            return matrix.cells().copy(rows, run, to);
        }
        for (offset, column) in columns.iter().enumerate() {
            column.copy(
                rows.clone(),
                Destination { cells: &mut to.cells[offset * to.column_step..], ..to },
            );
        }
    }
}

/// The matrix and its columns, if `columns` are neighbours in one.
fn run_of_one_matrix<'t>(columns: &[BoundColumn<'t>]) -> Option<(&'t Matrix<'t>, Range<usize>)> {
    let &BoundColumn::Numbers(matrix, first) = columns.first()? else { return None };
    let is_next = |(column, expected): (&BoundColumn, usize)| matches!(column, &BoundColumn::Numbers(other, at) if std::ptr::eq(other, matrix) && at == expected);
    columns.iter().zip(first..).all(is_next).then_some((matrix, first..first + columns.len()))
}

#[inline(always)]
pub(crate) fn hash_values(values: &mut [f64]) -> u64 {
    XxHash3_64::oneshot(canonical_bytes(values))
}

/// Gives every zero and every NaN one bit pattern.
#[inline(always)]
pub(crate) fn canonical_bytes(values: &mut [f64]) -> &[u8] {
    for value in values.iter_mut() {
        *value = if value.is_nan() { f64::NAN } else { *value + 0.0 };
    }
    bytemuck::cast_slice(values)
}

pub(crate) fn combine_hashes(hashes: impl IntoIterator<Item = u64>) -> u64 {
    XxHash3_64::oneshot(&hashes.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>())
}
