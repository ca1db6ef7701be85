//! `shulin impute`.

use shulin::{ForestBuilder, Kind, NameIndex, Options};
use shulin_io::{Cell, Declared, KeptColumn, OutputTable};
use shulin_report::text::value;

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
            own => own.map_or(String::new(), |own| value(kind, own)),
        };
        let is_same = filled.missing(column) == file.table.missing(column)
            && (*kind != Kind::Numeric || rows.clone().all(is_plain));
        (!is_same).then(|| rows.map(text).collect())
    };
    let texts: Vec<Option<Vec<String>>> = file.kept.iter().map(rewritten).collect();
    let mut table = OutputTable::new(filled.rows(), &[]);
    // A trailing separator is no column.
    for (kept, texts) in
        file.kept.iter().zip(&texts).filter(|own| columns.find(&own.0.name).is_some())
    {
        table.add(kept.name.clone(), move |row| {
            Cell::Text(texts.as_ref().map_or_else(|| kept.text(row), |own| &own[row]))
        });
    }
    session.write_table(output.as_deref(), "rows", &table)
}
