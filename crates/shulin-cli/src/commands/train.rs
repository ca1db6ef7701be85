//! `shulin train`.

use std::time::Instant;

use serde_json::json;
use shulin::{
    ErrorKind, Forest, ForestBuilder, NameIndex, Options, Target, Task, WarningKind,
    find_identifiers,
};
use shulin_io::{CsvFile, Declared, Model};

use crate::args::Train;
use crate::failure::{Failure, Outcome};
use crate::render::{self, ColumnReport};
use crate::session::{Session, check_output};

pub fn train(
    Train { data, target, output, growing, columns, reading }: Train,
    session: &Session,
) -> Outcome {
    let started = Instant::now();
    let mut options = growing.into_options();
    options.ignore.clone_from(&columns.ignore);
    options.check()?;
    session.runtime.instruction_set()?;
    if let Some(output) = &output {
        check_output(output, &[&data])?;
    }
    let mut reader = reading.into_reader(&session.runtime);
    reader.declared = columns.declared();
    reader.defaults = kinds_by_role(&options, &target);
    let file = reader.read(&data)?;
    file.notes.iter().for_each(|note| session.warn(note, ""));
    let declared = reader.declared.iter().map(|(name, _)| name);
    leave_out_identifiers(&file, declared.chain(&target), &mut options, session);

    let builder = ForestBuilder::from(options).runtime(session.runtime.clone());
    let forest =
        session.watch("growing trees", || builder.fit(&file.table, Target::columns(&target)));
    let forest =
        forest.map_err(|error| Failure::about(&file, error))?.with_runtime(session.runtime.clone());
    // A column that is still in use was declared on purpose.
    let is_news = |kind| !matches!(kind, WarningKind::Identifier | WarningKind::NearlyNumeric);
    session.warn_of(forest.warnings().iter().filter(|warning| is_news(warning.kind)));
    let model = Model { conventions: file.conventions.clone(), ..forest.into() };
    if let Some(output) = &output {
        session.write(Some(output), &model.to_bytes()?)?;
    }

    let forest = &model.forest;
    let out_of_bag = match session.watch("scoring rows", || forest.out_of_bag(&file.table)) {
        Err(error) if error.kind == ErrorKind::Options => {
            session.warn(&error.problem, error.remedy);
            None
        }
        other => Some(other.map_err(|error| Failure::about(&file, error))?),
    };
    session.warn_of(out_of_bag.iter().flat_map(|results| &results.evaluation.warnings));
    let (columns, seconds) = (column_reports(&file, forest), started.elapsed().as_secs_f64());
    let evaluation = out_of_bag.as_ref().map(|results| &results.evaluation);
    session.print(
        || {
            let mut result = render::forest_json(forest, &columns);
            result["oob"] =
                json!(evaluation.map(|evaluation| render::scores_json(forest, &evaluation.forest)));
            result["baseline"] = json!(
                evaluation.map(|evaluation| render::scores_json(forest, &evaluation.baseline))
            );
            result["oob_rows"] = json!(evaluation.map(|evaluation| evaluation.rows));
            result["oob_error_by_trees"] =
                json!(out_of_bag.as_ref().map(|results| &results.error_by_trees));
            result["model"] = json!(output.as_ref().map(|path| path.to_string_lossy()));
            result["seconds"] = seconds.into();
            result
        },
        || {
            let mut sections = vec![format!(
                "Read {} from {}",
                render::shape(&file.table),
                render::printable(&data.to_string_lossy())
            )];
            sections.extend([render::columns(&columns), render::forest(forest)]);
            sections.extend(out_of_bag.iter().map(|results| render::out_of_bag(forest, results)));
            sections.push(match &output {
                Some(path) => format!(
                    "Took {seconds:.2} s. Saved the model to {}",
                    render::printable(&path.to_string_lossy())
                ),
                None => format!("Took {seconds:.2} s. To keep the model, add -o FILE."),
            });
            render::page(&sections)
        },
    )
}

/// How a column's role settles its kind, unless it is declared.
fn kinds_by_role(options: &Options, targets: &[String]) -> Vec<(String, Declared)> {
    let numeric_targets =
        targets.iter().filter(|_| options.implied_task() == Some(Task::Regression));
    let numeric =
        numeric_targets.chain(&options.weight).map(|name| (name.clone(), Declared::Numeric));
    let unread = options.ignore.iter().chain(&options.group).filter(|name| !targets.contains(name));
    numeric.chain(unread.map(|name| (name.clone(), Declared::Nominal))).collect()
}

fn leave_out_identifiers<'n>(
    file: &CsvFile,
    wanted: impl Iterator<Item = &'n String>,
    options: &mut Options,
    session: &Session,
) {
    let names = NameIndex::new(file.table.names());
    let roles = options.ignore.iter().chain(&options.weight).chain(&options.group);
    let spoken_for: Vec<_> =
        wanted.map(|name| names.find(name)).chain(roles.map(|name| names.find(name))).collect();
    for identifier in find_identifiers(&file.table) {
        if !spoken_for.contains(&names.find(&identifier.name)) {
            let message = format!(
                "left out column {:?}, which looks like a row identifier: {}",
                identifier.name, identifier.reason
            );
            session.warn(&message, "to use it, declare it with `numeric` or `nominal`");
            options.ignore.push(identifier.name);
        }
    }
}

fn column_reports<'f>(file: &'f CsvFile, forest: &Forest) -> Vec<ColumnReport<'f>> {
    let (table, options) = (&file.table, forest.options());
    let names = NameIndex::new(table.names());
    let mut roles = vec!["feature"; table.width()];
    let targets = forest.schema().targets().iter().map(|field| (&field.name, "target"));
    let ignored = options.ignore.iter().map(|name| (name, "ignored"));
    let (weight, group) = (
        options.weight.iter().map(|name| (name, "weight")),
        options.group.iter().map(|name| (name, "group")),
    );
    for (name, role) in ignored.chain(weight).chain(group).chain(targets) {
        names.find(name).into_iter().for_each(|column| roles[column] = role);
    }
    let report = |(column, role)| ColumnReport {
        name: table.name(column),
        role,
        kind: table.kind(column),
        missing: Some(table.missing(column)),
    };
    roles.into_iter().enumerate().map(report).collect()
}
