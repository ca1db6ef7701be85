//! Reads a column of text that is already in memory, as a file's cells are read.

use shulin::{Column, Field, Kind, Memory, quote_some};

use super::cells::{Cells, Texts};
use super::meaning::{Context, Interpreted, interpret};
use super::source::Stored;
use super::wanted::Wanted;
use super::{Conventions, Decimal, Declared, Note};
use crate::error::{Error, Result};

/// A column of text, such as a data frame's. Errors have its row, counted from 0, as their line.
///
/// ```
/// use shulin::{Field, Kind};
/// use shulin_io::{Conventions, TextCells};
///
/// let cells = |texts: [&str; 2]| TextCells { texts: texts.map(Into::into).into(), codes: vec![0, 1, 0] };
/// let mut conventions = Conventions::default();
/// let (column, _notes) = cells(["$5,000", "$12.50"]).learn("price", None, &mut conventions)?;
/// assert_eq!(column.kind(), &Kind::Numeric);
///
/// let field = Field { name: "price".into(), kind: Kind::Numeric };
/// assert_eq!(cells(["$7", "7 €"]).read_as(&field, &conventions).err().unwrap().line, Some(1));
/// # Ok::<(), shulin_io::Error>(())
/// ```
#[derive(Clone)]
pub struct TextCells {
    /// The distinct texts, in any order.
    pub texts: Vec<String>,
    /// Each row's position among the texts; one past their end is missing.
    pub codes: Vec<u32>,
}

impl TextCells {
    /// Reads training data, as its kind is `declared` or else as its texts suggest, and adds its
    /// unit, zone and spelling to the conventions.
    pub fn learn(
        self,
        name: &str,
        declared: Option<Declared>,
        conventions: &mut Conventions,
    ) -> Result<(Column<'static>, Option<Note>)> {
        let wanted = Wanted { stored: Stored::Text, ..Wanted::new(0, name, declared) };
        let (column, finding) = self.interpret(&wanted, conventions)?;
        conventions.record(&wanted, &column, &finding);
        if finding.mark == Some(Decimal::Comma) {
            conventions.decimal.get_or_insert(Decimal::Either);
        }
        let remedy = "if that is wrong, give the column the type that it should have";
        Ok((column, finding.note.map(|note| Note { remedy, ..note })))
    }

    /// Reads a table's columns of text as [`learn`](Self::learn) does. As in a file, a decimal comma
    /// in one column puts `1.234` in doubt in the others.
    pub fn learn_together(
        columns: &[(&str, Option<Declared>, Self)],
        conventions: &mut Conventions,
    ) -> Result<(Vec<Column<'static>>, Vec<Note>)> {
        let (given, mut read, mut notes, mut plain) =
            (conventions.clone(), Vec::new(), Vec::new(), Vec::new());
        for (name, declared, cells) in columns {
            let (column, note) = cells.clone().learn(name, declared.clone(), conventions)?;
            if conventions.decimal != given.decimal {
                *conventions = Conventions { decimal: conventions.decimal, ..given };
                return Self::learn_together(columns, conventions);
            }
            let could_be_codes = declared.is_none()
                && *column.kind() == Kind::Numeric
                && conventions.unit(name).is_empty()
                && cells
                    .texts
                    .iter()
                    .any(|text| text.contains(|letter: char| letter.is_ascii_digit()))
                && !cells.texts.iter().any(|text| text.contains(['.', ',', ':']));
            plain.extend(could_be_codes.then_some(*name));
            notes.extend(note);
            read.push(column);
        }
        if !plain.is_empty() {
            let message =
                format!("read as numbers what the table holds as text: {}", quote_some(plain));
            notes
                .push(Note { message, remedy: "if those are codes, make the columns categorical" });
        }
        Ok((read, notes))
    }

    /// Reads new data for a model's field, by the model's conventions.
    pub fn read_as(self, field: &Field, conventions: &Conventions) -> Result<Column<'static>> {
        let wanted = Wanted { stored: Stored::Text, ..Wanted::of_field(0, field) };
        Ok(self.interpret(&wanted, conventions)?.0)
    }

    fn interpret(self, wanted: &Wanted, conventions: &Conventions) -> Result<Interpreted> {
        Memory::Table.claim([16 * self.codes.len() + 256 * self.texts.len()])?;
        interpret(wanted, Cells::Texts(self.into_texts()), conventions, Context::default()).map_err(|error| {
            // The reader's options do not apply to a table in memory.
            let remedy = match &*error.remedy {
                remedy if remedy.contains("`decimal`") => "its comma or point could group thousands or start a fraction; convert the column to numbers, as in pd.to_numeric(column.str.replace(\",\", \"\"))".into(),
                remedy if remedy.contains("`date_format`") => "convert the column to dates by their pattern, as in pd.to_datetime(column, format=\"%d/%m/%Y\")".into(),
                remedy if remedy.contains('`') => "fix the cells, or give the column the type that it should have: numbers, dates or categories".into(),
                _ => error.remedy,
            };
            Error { counts_rows: true, remedy, ..error }
        })
    }

    /// The texts that some row has, in the order in which a file would show them.
    fn into_texts(self) -> Texts {
        let Self { mut texts, mut codes } = self;
        let missing = texts.len();
        texts.push(String::new());
        let (mut new_codes, mut distinct) = (vec![None; texts.len()], Vec::new());
        for code in &mut codes {
            let at = missing.min(*code as usize);
            *code = *new_codes[at].get_or_insert_with(|| {
                distinct.push(std::mem::take(&mut texts[at]));
                distinct.len() as u32 - 1
            });
        }
        Texts { distinct, codes }
    }
}
