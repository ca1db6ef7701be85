//! A table: named columns of equal length, and how a name finds its column.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::column::{Cells, Column, Kind, clean_text};
use super::matrix::{Matrix, Storage};
use crate::error::{Error, Result, count_of, quote_some};
use crate::memory::Memory;

/// The data to learn from or predict for: an optional matrix of numbers, then named columns.
///
/// ```
/// use shulin::{Column, Table};
///
/// let table = Table::new(vec![
///     Column::numeric("height", vec![1.6, f64::NAN, 1.9]),
///     Column::nominal("team", ["red", "blue", "red"]),
/// ])?;
/// assert_eq!(table.rows(), 3);
/// assert_eq!(table.missing(0), 1);
/// # Ok::<(), shulin::Error>(())
/// ```
pub struct Table<'a> {
    rows: usize,
    matrix: Option<Matrix<'a>>,
    matrix_names: Option<Vec<String>>,
    columns: Vec<Column<'a>>,
}

/// The cells of one column, wherever the table keeps them.
#[derive(Clone, Copy)]
pub(crate) enum ColumnRef<'t> {
    Numbers(&'t Matrix<'t>, usize),
    Levels(&'t [u32], &'t [String]),
}

impl<'a> Table<'a> {
    /// A table of columns with distinct names and equal lengths.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self> {
        let rows = columns.first().map_or(0, |column| column.shape().0);
        Self { rows, matrix: None, matrix_names: None, columns: Vec::new() }.with_columns(columns)
    }

    /// A table over a matrix, without a copy. Its columns are called `x0`, `x1` and so on, and
    /// match a model's features by position.
    pub fn from_matrix(matrix: impl Into<Matrix<'a>>) -> Self {
        let matrix = matrix.into();
        Self {
            rows: matrix.shape().0,
            matrix: Some(matrix),
            matrix_names: None,
            columns: Vec::new(),
        }
    }

    /// A table over a matrix whose columns have names, and so match a model's features by name.
    pub fn from_named_matrix(matrix: impl Into<Matrix<'a>>, names: Vec<String>) -> Result<Self> {
        let table = Self::from_matrix(matrix);
        if names.len() != table.width() {
            let problem = format!(
                "{} for {}",
                count_of(names.len(), "name"),
                count_of(table.width(), "column")
            );
            return Err(Error::data(problem, "give each column one name"));
        }
        Self { matrix_names: Some(names), ..table }.with_columns(Vec::new())
    }

    /// Adds columns on the right, such as the target beside a matrix of features.
    pub fn with_columns(mut self, columns: Vec<Column<'a>>) -> Result<Self> {
        if let Some(column) = columns.iter().find(|column| column.shape() != (self.rows, 1)) {
            let (rows, width) = column.shape();
            let problem = format!(
                "it has {rows} × {width} values, but the table has {}",
                count_of(self.rows, "row")
            );
            return Err(
                Error::data(problem, "give every column one value per row").in_column(&column.name)
            );
        }
        self.columns.extend(columns);
        self.claim_views()?;
        NameIndex::check_distinct(&self.names())?;
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.matrix_width() + self.columns.len()
    }

    /// The name of a column.
    pub fn name(&self, column: usize) -> Cow<'_, str> {
        match (self.own_column(column), &self.matrix_names) {
            (Some(own), _) => own.name.as_str().into(),
            (None, Some(names)) => names[column].as_str().into(),
            (None, None) => format!("x{column}").into(),
        }
    }

    /// The names of all columns.
    pub fn names(&self) -> Vec<Cow<'_, str>> {
        (0..self.width()).map(|column| self.name(column)).collect()
    }

    /// What a column's values mean.
    pub fn kind(&self, column: usize) -> &Kind {
        self.own_column(column).map_or(&Kind::Numeric, Column::kind)
    }

    /// A cell: its number, or its position among the levels; NaN if it is missing.
    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self.cells(column) {
            ColumnRef::Numbers(matrix, column) => matrix.cells().cell(row, column),
            ColumnRef::Levels(codes, levels) if (codes[row] as usize) < levels.len() => {
                codes[row].into()
            }
            ColumnRef::Levels(..) => f64::NAN,
        }
    }

    /// How many cells of a column are missing.
    pub fn missing(&self, column: usize) -> usize {
        match self.cells(column) {
            ColumnRef::Numbers(matrix, column) => matrix.cells().gaps(column),
            ColumnRef::Levels(codes, levels) => {
                codes.iter().filter(|&&code| code as usize >= levels.len()).count()
            }
        }
    }

    pub(crate) fn check_rows(&self, rows: &[usize]) -> Result<()> {
        if rows.iter().all(|&row| row < self.rows) {
            return Ok(());
        }
        let problem = format!("the table has only {}", count_of(self.rows, "row"));
        Err(Error::option("rows", problem, "choose among those"))
    }

    /// Claims what reading it takes: names and readers for its columns, and for a sparse matrix the
    /// copy that is compressed the other way.
    pub(crate) fn claim_views(&self) -> Result<()> {
        const BYTES_PER_COLUMN: usize = 160;
        let transposed = match &self.matrix {
            Some(Matrix(Storage::Sparse(sparse))) => sparse.bytes_to_transpose(),
            _ => 0,
        };
        Memory::Table.claim([self.width() * BYTES_PER_COLUMN + transposed])
    }

    pub(crate) fn matrix_width(&self) -> usize {
        self.matrix.as_ref().map_or(0, |matrix| matrix.shape().1)
    }

    pub(crate) fn is_positional(&self) -> bool {
        self.matrix.is_some() && self.matrix_names.is_none()
    }

    pub(crate) fn cells(&self, column: usize) -> ColumnRef<'_> {
        match (self.own_column(column), &self.matrix) {
            (Some(Column { cells: Cells::Numbers(matrix), .. }), _) => {
                ColumnRef::Numbers(matrix, 0)
            }
            (Some(Column { cells: Cells::Levels(codes), kind, .. }), _) => {
                ColumnRef::Levels(codes, kind.levels().unwrap_or_default())
            }
            (None, matrix) => {
                ColumnRef::Numbers(matrix.as_ref().expect("the matrix holds it"), column)
            }
        }
    }

    fn own_column(&self, column: usize) -> Option<&Column<'a>> {
        column.checked_sub(self.matrix_width()).map(|own| &self.columns[own])
    }
}

/// Finds columns by name. An exact match wins; failing that, a single name that differs only in
/// letter case, surrounding space or the storage of accents.
pub struct NameIndex<'n> {
    names: Vec<Cow<'n, str>>,
    exact: FxHashMap<Cow<'n, str>, usize>,
    /// `None` marks a form that several names share.
    loose: OnceCell<FxHashMap<String, Option<usize>>>,
}

impl<'n> NameIndex<'n> {
    /// Indexes a list of names.
    pub fn new(names: Vec<Cow<'n, str>>) -> Self {
        Self { exact: names.iter().cloned().zip(0..).collect(), names, loose: OnceCell::new() }
    }

    /// Refuses a list in which a name occurs twice.
    pub fn check_distinct(names: &[impl AsRef<str>]) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut repeated: Vec<&str> =
            names.iter().map(AsRef::as_ref).filter(|name| !seen.insert(*name)).collect();
        repeated.sort_unstable();
        repeated.dedup();
        if repeated.is_empty() {
            return Ok(());
        }
        let problem = format!("several columns share a name: {}", quote_some(repeated));
        Err(Error::data(problem, "give each column its own name"))
    }

    /// The position of a name, if it is there.
    pub fn find(&self, name: &str) -> Option<usize> {
        let loose_form = |name: &str| clean_text(name).to_lowercase();
        self.exact.get(name).copied().or_else(|| {
            let loose = self.loose.get_or_init(|| {
                let mut loose = FxHashMap::default();
                for (position, name) in self.names.iter().enumerate() {
                    loose
                        .entry(loose_form(name))
                        .and_modify(|shared| *shared = None)
                        .or_insert(Some(position));
                }
                loose
            });
            *loose.get(&loose_form(name))?
        })
    }

    /// The position of a name, or an error that lists the names there are.
    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            let names = quote_some(self.names.iter().map(AsRef::as_ref));
            Error::data(
                format!("there is no column {name:?}; the columns are {names}"),
                "use one of those names",
            )
        })
    }

    /// The position of each of a model's columns. No column serves for two of them.
    pub fn require_all<'w>(
        &self,
        wanted: impl Iterator<Item = &'w str> + Clone,
    ) -> Result<Vec<usize>> {
        let mut taken = vec![false; self.names.len()];
        wanted
            .clone()
            .filter_map(|name| self.exact.get(name))
            .for_each(|&position| taken[position] = true);
        let mut absent = Vec::new();
        let positions = wanted.filter_map(|name| {
            let mut unclaimed = |&position: &usize| !std::mem::replace(&mut taken[position], true);
            let position =
                self.exact.get(name).copied().or_else(|| self.find(name).filter(&mut unclaimed));
            absent.extend(position.is_none().then_some(name));
            position
        });
        let positions = positions.collect();
        if absent.is_empty() {
            return Ok(positions);
        }
        let lacked = count_of(absent.len(), "column");
        let problem =
            format!("the data lacks {lacked} that the model needs: {}", quote_some(absent));
        Err(Error::data(
            problem,
            "add or rename the columns; blank cells are fine where a value is unknown",
        ))
    }
}
