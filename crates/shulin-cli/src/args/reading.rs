//! The flags for reading a table.

use clap::Args;
use shulin_io::{Conventions, CsvReader, Decimal, Declared};

#[derive(Args)]
pub struct Columns {
    /// Read a column as categories; these four may be repeated
    #[arg(long, value_name = "COL")]
    nominal: Vec<String>,
    /// Read a column as numbers
    #[arg(long, value_name = "COL")]
    numeric: Vec<String>,
    /// Read a column as ordered levels, as in 'size=small<medium<large'
    #[arg(long, value_name = "COL=A<B", value_parser = parse_order)]
    ordered: Vec<(String, Declared)>,
    /// Leave a column out
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
}

#[derive(Args)]
pub struct Reading {
    /// Text that marks a missing value, as a blank always does; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// The file's encoding, such as gbk or windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between fields, or tab [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, where numbers could be read either way
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// How dates are written, such as %d/%m/%Y, where they could be read either way
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
}

impl Columns {
    pub fn declared(&self) -> Vec<(String, Declared)> {
        let nominal = self.nominal.iter().map(|name| (name.clone(), Declared::Nominal));
        let numeric = self.numeric.iter().map(|name| (name.clone(), Declared::Numeric));
        nominal.chain(numeric).chain(self.ordered.iter().cloned()).collect()
    }
}

impl Reading {
    pub fn into_reader(self, runtime: &shulin::Runtime) -> CsvReader {
        let decimal =
            self.decimal.map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point });
        let conventions = Conventions {
            na: self.na,
            decimal,
            date_format: self.date_format,
            ..Conventions::default()
        };
        CsvReader {
            conventions,
            encoding: self.encoding,
            delimiter: self.delimiter,
            runtime: runtime.clone(),
            ..CsvReader::default()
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

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character, or tab"),
    }
}
