//! The flags for reading a table.

use std::path::{Path, PathBuf};

use clap::Args;
use shulin::{NameIndex, Runtime};
use shulin_io::{Conventions, Decimal, Declared, Layout, TableReader};

#[derive(Args)]
pub struct Columns {
    /// Read a column as categories; these four may be repeated
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    nominal: Vec<String>,
    /// Read a column as numbers
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    numeric: Vec<String>,
    /// Read a column as ordered levels, as in 'size=small<medium<large'
    #[arg(long, value_name = "COL=A<B", value_parser = parse_order, allow_hyphen_values = true)]
    ordered: Vec<(String, Declared)>,
    /// Leave a column out
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    ignore: Vec<String>,
    /// Take these, and the flags for reading, from a file that `shulin schema` wrote; flags win
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

#[derive(Args)]
pub struct Reading {
    /// Text that marks a missing value, as a blank always does; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// A workbook's sheet, by name or number [default: the only one with data]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The file's encoding, such as gbk or windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between fields, or tab [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// The decimal mark, where numbers could be read either way
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// How dates are written, such as %d/%m/%Y, where they could be read either way
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// Pass over this many lines above the column names [default: detected]
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// Pass over this many rows below the column names, such as units
    #[arg(long, value_name = "N")]
    skip_first: Option<usize>,
    /// Pass over this many lines at the end, such as totals; 0 says that the last row is data
    #[arg(long, value_name = "N")]
    skip_last: Option<usize>,
}

impl Columns {
    pub fn schema(&self) -> Option<&Path> {
        self.schema.as_deref()
    }

    /// Declares the columns in the reader, and returns those that are to be left out.
    pub fn declare(self, reader: &mut TableReader) -> shulin_io::Result<Vec<String>> {
        let nominal = self.nominal.into_iter().map(|name| (name, Declared::Nominal));
        let numeric = self.numeric.into_iter().map(|name| (name, Declared::Numeric));
        reader.declared = nominal.chain(numeric).chain(self.ordered).collect();
        self.schema.map_or(Ok(()), |path| reader.load_schema(path))?;
        let flagged =
            NameIndex::new(reader.declared.iter().map(|own| own.0.as_str().into()).collect());
        let ignored =
            reader.defaults.extract_if(.., |own| own.1 == Declared::Ignored).map(|own| own.0);
        Ok(self
            .ignore
            .into_iter()
            .chain(ignored.filter(|name| flagged.find(name).is_none()))
            .collect())
    }
}

impl Reading {
    pub fn into_reader(self, runtime: &Runtime) -> TableReader {
        let Self {
            na,
            sheet,
            encoding,
            delimiter,
            decimal,
            date_format,
            skip,
            skip_first,
            skip_last,
        } = self;
        let decimal =
            decimal.map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point });
        TableReader {
            conventions: Conventions { na, decimal, date_format, ..Conventions::default() },
            layout: Layout { encoding, delimiter, sheet, skip, skip_first, skip_last },
            runtime: runtime.clone(),
            ..TableReader::default()
        }
    }
}

fn parse_order(text: &str) -> Result<(String, Declared), &'static str> {
    let (name, levels) = text
        .split_once('=')
        .ok_or("expected a column and its levels, as in 'size=small<medium<large'")?;
    Ok((
        name.into(),
        Declared::Ordered(levels.split('<').map(|level| level.trim().into()).collect()),
    ))
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        _ => text.parse().map_err(|_| "expected one character, or tab"),
    }
}
