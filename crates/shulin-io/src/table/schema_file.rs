//! The schema file: a reader's options, and each column's kind, as TOML to edit.

use std::fmt::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use shulin::{Column, Kind, Table, count_of, find_identifiers, quote_some};
use toml::Value;

use super::meaning::Finding;
use super::{Batches, Conventions, Decimal, Declared, Layout, TableReader};
use crate::error::{Error, Result};

const KINDS: &str = r#""numeric", "nominal", "time", "ignore", levels from lowest to highest such as ["low", "high"], { unit = "kg" }, or { time = "%d/%m/%Y" }"#;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaFile {
    #[serde(default)]
    na: Vec<String>,
    decimal: Option<Decimal>,
    date_format: Option<String>,
    encoding: Option<String>,
    delimiter: Option<char>,
    sheet: Option<String>,
    skip: Option<usize>,
    skip_first: Option<usize>,
    skip_last: Option<usize>,
    #[serde(default, skip_serializing)]
    columns: toml::Table,
}

impl TableReader {
    /// Adds what a schema file says. Options that are set already stay as they are, and the file's
    /// columns go after the [`defaults`](Self::defaults).
    pub fn load_schema(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(Error::reading);
        text.and_then(|text| self.add_schema(&text)).map_err(|error| error.in_file(path))
    }

    /// As [`load_schema`](Self::load_schema), from the file's text.
    pub fn add_schema(&mut self, text: &str) -> Result<()> {
        let file: SchemaFile = toml::from_str(text).map_err(|cause| {
            let line = cause.span().map(|span| 1 + text[..span.start].matches('\n').count() as u64);
            Error {
                line,
                ..Error::new(
                    cause.message(),
                    "mend it, or start from what \"shulin schema\" writes",
                )
            }
        })?;
        for (name, kind) in file.columns {
            let level =
                |level: &Value| level.as_str().map_or_else(|| level.to_string(), Into::into);
            let pattern = kind.get("time").and_then(Value::as_str);
            let unit = kind.get("unit").and_then(Value::as_str);
            let declared = match (&kind, kind.as_str(), pattern, unit) {
                (_, Some("numeric"), ..) => Declared::Numeric,
                (_, Some("nominal"), ..) => Declared::Nominal,
                (_, Some("time"), ..) => Declared::Time,
                (_, Some("ignore"), ..) => Declared::Ignored,
                (Value::Array(levels), ..) => Declared::Ordered(levels.iter().map(level).collect()),
                (.., Some(unit)) => {
                    self.conventions.units.insert(name.clone(), unit.trim().into());
                    Declared::Numeric
                }
                (_, _, Some(pattern), _) => {
                    self.conventions.date_formats.insert(name.clone(), pattern.into());
                    Declared::Time
                }
                _ => {
                    return Err(Error::new(
                        format!("{kind} is no kind of column"),
                        format!("use {KINDS}"),
                    )
                    .in_column(&name));
                }
            };
            self.defaults.push((name, declared));
        }
        let (conventions, layout) = (&mut self.conventions, &mut self.layout);
        conventions.na.extend(file.na);
        conventions.decimal = conventions.decimal.or(file.decimal);
        conventions.date_format = conventions.date_format.take().or(file.date_format);
        *layout = Layout {
            encoding: layout.encoding.take().or(file.encoding),
            delimiter: layout.delimiter.or(file.delimiter),
            sheet: layout.sheet.take().or(file.sheet),
            skip: layout.skip.or(file.skip),
            skip_first: layout.skip_first.or(file.skip_first),
            skip_last: layout.skip_last.or(file.skip_last),
        };
        Ok(())
    }

    /// The text of a schema file that reads a table as this reader does, and leaves out its row
    /// identifiers. A column that cannot be read is a comment that says why.
    pub fn infer_schema(&self, path: impl AsRef<Path>) -> Result<String> {
        let Conventions { na, decimal, date_format, .. } = self.conventions.clone();
        let Layout { encoding, delimiter, sheet, skip, skip_first, skip_last } =
            self.layout.clone();
        let columns = toml::Table::new();
        let options = SchemaFile {
            na,
            decimal,
            date_format,
            encoding,
            delimiter,
            sheet,
            skip,
            skip_first,
            skip_last,
            columns,
        };
        let options =
            toml::to_string(&options).map_err(|cause| Error::new(cause.to_string(), ""))?;
        let mut text = format!(
            "# Texts that mean a missing value.\n{options}\n# A column is {KINDS}.\n[columns]\n"
        );

        let mut batches = Batches::open(self, path.as_ref(), None, true)?;
        for (at, result) in batches.read_columns()?.columns {
            let name = batches.name(at);
            let _ = match result {
                Ok((column, mut finding)) => {
                    let given = Some(batches.unit(name)).filter(|unit| !unit.is_empty());
                    finding.unit = finding.unit.or(given.map(Into::into));
                    let is_declared =
                        self.declared.iter().chain(&self.defaults).any(|own| own.0 == name);
                    let (kind, comment) = describe(column, finding, is_declared)?;
                    writeln!(text, "{}{comment}", entry(name, kind))
                }
                Err(error) => {
                    writeln!(
                        text,
                        "# {}  # {}",
                        entry(name, "nominal".into()),
                        batches.headline(error)
                    )
                }
            };
        }
        batches
            .ignored()
            .iter()
            .for_each(|name| _ = writeln!(text, "{}", entry(name, "ignore".into())));
        Ok(text)
    }
}

fn entry(name: &str, kind: Value) -> String {
    let line = Value::Table(toml::Table::from_iter([(name.to_owned(), kind)])).to_string();
    line[1..line.len() - 1].trim().into()
}

/// The kind, and a comment.
fn describe(column: Column, finding: Finding, is_declared: bool) -> Result<(Value, String)> {
    const LONGEST_LISTED: usize = 40;
    let table = Table::new(vec![column])?;
    if let Some(identifier) = find_identifiers(&table).first().filter(|_| !is_declared) {
        return Ok(("ignore".into(), format!("  # a row identifier: {}", identifier.reason)));
    }
    let zone = match finding.has_zone {
        Some(true) => "  # with a time zone",
        Some(false) => "  # without a time zone",
        None => "",
    };
    let with =
        |key: &str, value: String| toml::Table::from_iter([(key.into(), value.into())]).into();
    Ok(match (table.kind(0), finding) {
        (_, Finding { date_pattern: Some(pattern), .. }) => (with("time", pattern), zone.into()),
        (Kind::Numeric, Finding { unit: Some(unit), .. }) => (with("unit", unit), String::new()),
        (Kind::Ordered(levels), _) => (levels.clone().into(), String::new()),
        (Kind::Nominal(levels), _) if levels.iter().all(|own| own.len() <= LONGEST_LISTED) => {
            let listed = quote_some(levels.iter().map(String::as_str));
            ("nominal".into(), format!("  # {}: {listed}", count_of(levels.len(), "level")))
        }
        (kind, _) => (kind.name().into(), zone.into()),
    })
}
