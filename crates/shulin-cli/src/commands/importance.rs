//! `shulin importance`.

use shulin::{Forest, Scope, Task};
use shulin_io::{Error, OutputTable, Targets};
use shulin_report::ImportanceView;
use shulin_report::text::page;

use crate::args::Importance;
use crate::failure::{Failure, Outcome};
use crate::session::Session;

pub fn importance(args: Importance, session: &Session) -> Outcome {
    let mut options = args.options();
    args.input.files().writing(&args.by_row).drawing(&args.plot).check()?;
    let targets = if args.impurity { Targets::Unread } else { Targets::Required };
    let input = args.input.read(Vec::new(), targets, session)?;
    let forest = &input.model.forest;
    let schema = forest.schema();
    if args.by_class && (schema.task() != Task::Classification || schema.targets().len() > 1) {
        let problem = "`by_class` is for a model with one target of classes";
        return Err(Failure::Usage(Error::new(problem, "remove it")));
    }
    let view = if args.impurity {
        ImportanceView::impurity(forest, forest.impurity_importance()?)
    } else {
        if input.scope == Scope::AllTrees
            && input.run("reading rows", Forest::warn_of_training_rows)?.is_none()
        {
            options.scope = Scope::AllTrees;
        }
        let found = input.run("permuting", |forest, table| forest.importance(table, &options))?;
        session.warn_of(&found.warnings);
        if let Some(path) = &args.by_row {
            let mut table = OutputTable::numbered(input.file.table.rows());
            table.add_numbers(
                found.names.iter().map(|name| format!("importance_{name}")),
                &found.by_row,
            );
            session.write_table(Some(path), "rows", &table)?;
        }
        ImportanceView::permutation(forest, found, &options)
    };
    if let Some(path) = &args.plot {
        session.write_picture(path, &view.chart())?;
    }
    session.print(|| view.json(), || page(&[view.text(args.by_class)]))
}
