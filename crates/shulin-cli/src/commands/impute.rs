//! `shulin impute`.

use shulin::{ForestBuilder, Kind, NameIndex, Options};
use shulin_io::{Cell, Declared, KeptColumn, OutputTable};

use crate::args::Impute;
use crate::failure::{Failure, Outcome};
use crate::output::Files;
use crate::session::Session;

pub fn impute(
    Impute { data, output, target, fill, trees, seed, columns, reading }: Impute,
    session: &Session,
) -> Outcome {
    Files::default().reading([&data]).reading(columns.schema()).writing(&output).check()?;
    let (mut reader, mut options) = (reading.into_reader(&session.runtime), Options::default());
    (options.trees, options.seed, options.ignore) = (trees, seed, columns.declare(&mut reader)?);
    options.ignore.extend(target);
    reader.defaults.extend(options.ignore.iter().map(|name| (name.clone(), Declared::Nominal)));
    reader.keep_all = true;
    options.check()?;
    let file = reader.read(&data)?;
    session.tell_of(&file);
    let set_aside = NameIndex::new(options.ignore.iter().map(|name| name.clone().into()).collect());
    let builder = ForestBuilder::from(options).runtime(session.runtime.clone());
    let result = session.watch("growing trees", || builder.impute_with(&file.table, fill));
    let (filled, warnings) = &result.map_err(|error| Failure::about(&file, error))?;
    session.warn_of(warnings);

    // A column keeps its very text unless that would mix two ways of writing numbers or dates.
    let columns = NameIndex::new(filled.names());
    let rewritten = |kept: &KeptColumn| {
        let (column, rows) = (columns.find(&kept.name)?, 0..filled.rows());
        let (kind, cell) = (filled.kind(column), |row| {
            Some(filled.value(row, column)).filter(|own| !own.is_nan())
        });
        let is_exact = |row| {
            *kind == Kind::Numeric && kept.text(row).trim().parse() == Ok(filled.value(row, column))
        };
        let is_plain = |row| cell(row).is_none() || is_exact(row);
        // Its own text may have more digits than a float holds.
        let text = |row| match cell(row) {
            Some(_) if is_exact(row) => kept.text(row).into(),
            None => String::new(),
            Some(own) => match kind.levels() {
                Some(levels) => levels[own as usize].clone(),
                None if *kind == Kind::Time => file.conventions.write_time(&kept.name, own),
                None => file.conventions.write_number(&kept.name, own),
            },
        };
        let is_same = filled.missing(column) == file.table.missing(column)
            && (*kind != Kind::Numeric || rows.clone().all(is_plain));
        (!is_same).then(|| rows.map(text).collect())
    };
    let texts: Vec<Option<Vec<String>>> = file.kept.iter().map(rewritten).collect();
    let mut table = OutputTable::new(filled.rows(), &[]);
    // A trailing separator is no column.
    let is_column =
        |kept: &KeptColumn| columns.find(&kept.name).is_some() || file.ignored.contains(&kept.name);
    for (kept, texts) in file.kept.iter().zip(&texts).filter(|own| is_column(own.0)) {
        let text = move |row: usize| {
            texts.as_ref().map_or_else(|| kept.text(row), |own| own[row].as_str())
        };
        // A column that was set aside is read as categories, whatever it holds.
        let has_levels =
            columns.find(&kept.name).is_some_and(|column| filled.kind(column).levels().is_some());
        if has_levels && set_aside.find(&kept.name).is_none() {
            table.add_levels(kept.name.clone(), text);
        } else {
            table.add(kept.name.clone(), move |row| Cell::Text(text(row)));
        }
    }
    session.write_table(output.as_deref(), "rows", &table)
}
