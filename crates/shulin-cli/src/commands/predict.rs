//! `shulin predict`.

use serde_json::json;
use shulin::{Reading, Scope, Task, WarningKind};
use shulin_io::{Error, Model, OutputTable, TableFile, Targets};

use crate::args::{Predict, Wishes};
use crate::failure::{Failure, Outcome};
use crate::output::TableOutput;
use crate::session::Session;

pub fn predict(Predict { input, keep, wishes, output }: Predict, session: &Session) -> Outcome {
    input.files().writing(&output).check()?;
    let open = || session.open_table(output.as_deref(), "predictions");
    let rows = if input.oob {
        let (input, mut rows) = (input.read(keep, Targets::Required, session)?, open()?);
        write_batch(&input.model, &input.file, Scope::OutOfBag, &wishes, &mut rows, session)?;
        rows
    } else {
        let model = session.load(&input.model)?;
        let mut reader = input.reading.into_reader(&session.runtime);
        reader.keep = keep;
        let (mut watch, mut rows) = (model.forest.watch(), None);
        for batch in reader.batches_for(&input.data, &model)? {
            let batch = batch?;
            session.tell_of(&batch);
            watch.see(&batch.table).map_err(|error| Failure::about(&batch, error))?;
            let opened = rows.take().map_or_else(open, Ok)?;
            let rows = rows.insert(opened);
            write_batch(&model, &batch, Scope::AllTrees, &wishes, rows, session)?;
        }
        session.warn_of(&watch.warnings());
        rows.expect("there is always a batch")
    };
    rows.close(&session.with_warnings(json!({})))
}

fn write_batch(
    Model { forest, .. }: &Model,
    file: &TableFile,
    scope: Scope,
    Wishes { readings, quantiles, interval }: &Wishes,
    output: &mut TableOutput,
    session: &Session,
) -> Outcome {
    let (schema, rows, reading) = (forest.schema(), &file.table, readings.reading());
    if reading == Reading::Hazard && readings.times.is_empty() {
        return Err(Failure::Usage(Error::new(
            "`hazard` is read at some times",
            "give them with `times`",
        )));
    }
    let about = |error| Failure::about(file, error);
    let (predictions, survival, at_levels, intervals, sets);
    let mut table = OutputTable::new(rows.rows(), &file.kept);
    let warnings = if schema.task() == Task::Survival || !readings.times.is_empty() {
        let predict = || forest.predict_survival(rows, scope, &readings.times, reading);
        survival = session.watch("predicting rows", predict).map_err(about)?;
        table.add_survival(&survival, reading);
        &survival.warnings
    } else {
        predictions =
            session.watch("predicting rows", || forest.predict_in(rows, scope)).map_err(about)?;
        table.add_predictions(&predictions);
        predictions.warnings()
    };
    // These are counted over all batches.
    let is_of_whole_file =
        |kind| matches!(kind, WarningKind::UnseenLevels | WarningKind::BlankFeatures);
    session.warn_of(warnings.iter().filter(|warning| !is_of_whole_file(warning.kind)));
    if !quantiles.is_empty() {
        let predict = || forest.predict_quantiles(rows, scope, quantiles);
        at_levels = session.watch("weighing rows", predict).map_err(about)?.0;
        table.add_numbers(quantiles.iter().map(|level| format!("quantile_{level}")), &at_levels);
    }
    match (*interval, schema.targets()[0].kind.levels()) {
        (None, _) => {}
        (Some(level), None) => {
            intervals = forest.predict_intervals(rows, level).map_err(about)?;
            let names = ["lower", "upper"].map(String::from);
            table.add_numbers(names.into_iter(), intervals.ends.as_flattened());
        }
        (Some(level), Some(classes)) => {
            sets = forest.predict_sets(rows, level).map_err(about)?;
            for (at, class) in classes.iter().enumerate() {
                let is_member = &sets.is_member;
                table.add_whole(format!("in_set_{class}"), move |row| {
                    is_member[row * classes.len() + at].into()
                });
            }
        }
    }
    output.write(&table)
}
