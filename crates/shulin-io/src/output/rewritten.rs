//! A file's table written back with some cells changed, so that it reads the same without options.

use arrow_schema::{DataType, TimeUnit};
use rustc_hash::FxHashMap;
use shulin::{NameIndex, Table};

use super::{Cell, Kind, OutputTable};
use crate::table::{Conventions, Decimal, KeptColumn, TableFile};

/// The texts and types with which a changed table is written.
pub struct Rewritten<'f> {
    rows: usize,
    columns: Vec<(&'f KeptColumn, Kind, Vec<String>)>,
}

impl<'f> Rewritten<'f> {
    /// `file` must [keep all](crate::TableReader::keep_all) of its text, and `changed` have its
    /// table's columns. Those named in `unread` keep their text, since their meaning is not known.
    pub fn new(file: &'f TableFile, changed: &Table, unread: &[String]) -> Self {
        let names = NameIndex::new(changed.names());
        let unread: Vec<_> = unread.iter().filter_map(|name| names.find(name)).collect();
        let rows = changed.rows();
        let rewrite = |kept: &'f KeptColumn| {
            let as_given = Kind::Texts(kept.stored_as.clone());
            let Some(at) = names.find(&kept.name) else {
                // A trailing separator is no column.
                let texts = (0..rows).map(|row| kept.text(row).into()).collect();
                return file.ignored.contains(&kept.name).then_some((kept, as_given, texts));
            };
            let column = Column { file, changed, kept, at };
            let (kind, texts) = match changed.kind(at) {
                _ if unread.contains(&at) => {
                    (as_given, column.texts(|row, _| kept.text(row).into()))
                }
                shulin::Kind::Numeric => column.numbers(),
                shulin::Kind::Time => column.times(),
                shulin::Kind::Nominal(levels) => (Kind::Levels(None), column.levels(levels)),
                shulin::Kind::Ordered(levels) => (kind_of_ordered(levels), column.levels(levels)),
            };
            Some((kept, kind, texts))
        };
        Self { rows, columns: file.kept.iter().filter_map(rewrite).collect() }
    }

    /// The table to write.
    pub fn table(&self) -> OutputTable<'_> {
        let mut table = OutputTable::new(self.rows, &[]);
        for (kept, kind, texts) in &self.columns {
            table.push(&kept.name, kind.clone(), |row| Cell::Text(&texts[row]));
        }
        table
    }
}

fn kind_of_ordered(levels: &[String]) -> Kind {
    match levels {
        [no, yes] if no.eq_ignore_ascii_case("false") && yes.eq_ignore_ascii_case("true") => {
            Kind::Texts(Some(DataType::Boolean))
        }
        _ => Kind::Levels(Some(levels.into())),
    }
}

struct Column<'c> {
    file: &'c TableFile,
    changed: &'c Table<'c>,
    kept: &'c KeptColumn,
    at: usize,
}

impl Column<'_> {
    /// Blank where a value is missing, and otherwise what `write` makes of the row and its value.
    fn texts(&self, write: impl Fn(usize, f64) -> String) -> Vec<String> {
        let text = |row| match self.changed.value(row, self.at) {
            value if value.is_nan() => String::new(),
            value => write(row, value),
        };
        (0..self.changed.rows()).map(text).collect()
    }

    fn levels(&self, levels: &[String]) -> Vec<String> {
        self.texts(|_, level| levels[level as usize].clone())
    }

    fn times(&self) -> (Kind, Vec<String>) {
        let texts =
            self.texts(|_, seconds| self.file.conventions.write_time(&self.kept.name, seconds));
        let zone = self.file.has_zone(&self.kept.name).then(|| "+00:00".into());
        let kind = match texts.iter().any(|text| text.contains(':')) || zone.is_some() {
            true => DataType::Timestamp(TimeUnit::Microsecond, zone),
            false => DataType::Date32,
        };
        (Kind::Texts(Some(kind)), texts)
    }

    fn numbers(&self) -> (Kind, Vec<String>) {
        let Self { file, kept, at, .. } = *self;
        let unit = file.conventions.units.get_key_value(&kept.name);
        // `Either` writes a point, and avoids the three places that euros could group thousands by.
        let plain = Conventions {
            decimal: unit.map(|_| Decimal::Either),
            units: unit.map(|(name, unit)| (name.clone(), unit.clone())).into_iter().collect(),
            ..Conventions::default()
        };
        // A cell's own text is kept where it needs no option: it may be a time of day, or have more
        // digits than a float holds. A new cell borrows the text of one with its value.
        let own_text = |row: usize| {
            let (text, value) = (kept.text(row).trim(), file.table.value(row, at));
            let is_exact =
                text.parse() == Ok(value) && unit.is_none() && file.conventions.decimal.is_none();
            (!value.is_nan() && (is_exact || text.contains(':'))).then_some((value.to_bits(), text))
        };
        let by_value: FxHashMap<u64, &str> = match file.table.missing(at) {
            0 => FxHashMap::default(),
            _ => (0..file.table.rows()).filter_map(own_text).collect(),
        };
        let write = |value| plain.write_number(&kept.name, value);
        let mut texts = self.texts(|row, value| {
            let text =
                own_text(row).map(|own| own.1).or_else(|| by_value.get(&value.to_bits()).copied());
            text.map_or_else(|| write(value), Into::into)
        });
        let all = |texts: &[String], fits: fn(&str) -> bool| {
            texts.iter().all(|text| text.is_empty() || fits(text))
        };
        if unit.is_some() || (all(&texts, |text| text.contains(':')) && !all(&texts, |_| false)) {
            return (Kind::Texts(None), texts);
        }
        if !all(&texts, |text| !text.contains(':')) {
            texts = self.texts(|_, value| write(value));
        }
        let stored_as = kept.stored_as.clone().filter(DataType::is_numeric);
        let kind = match all(&texts, |text| text.parse::<i64>().is_ok()) {
            true => stored_as.unwrap_or(DataType::Int64),
            false => stored_as
                .filter(|own| own.is_floating() || *own == DataType::UInt64)
                .unwrap_or(DataType::Float64),
        };
        (Kind::Texts(Some(kind)), texts)
    }
}
