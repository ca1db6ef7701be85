//! `shulin predict`, `evaluate` and `neighbours`: a saved model applied to a file.

use serde_json::json;
use shulin::{Reading, Scope, Task};
use shulin_io::{Cell, OutputTable};
use shulin_report::text::page;

use crate::args::{Evaluate, Neighbours, Predict};
use crate::failure::Outcome;
use crate::render;
use crate::session::Session;

pub fn predict(Predict { input, keep, readings, output }: Predict, session: &Session) -> Outcome {
    input.check(output.as_deref(), None)?;
    let input = input.read(keep, false, session)?.warn_of_training_rows()?;
    let (scope, reading) = (input.scope, readings.reading());
    let wants_curves = !readings.times.is_empty() || reading == Reading::Hazard;
    let (predictions, survival);
    let mut table = OutputTable::new(input.file.table.rows(), &input.file.kept);
    if input.model.forest.schema().task() == Task::Survival || wants_curves {
        survival = input.run("predicting rows", |forest, table| {
            forest.predict_survival(table, scope, &readings.times, reading)
        })?;
        session.warn_of(&survival.warnings);
        table.add_survival(&survival, reading);
    } else {
        predictions = input.run("predicting rows", |forest, table| match scope {
            Scope::AllTrees => forest.predict(table),
            Scope::OutOfBag => Ok(forest.predict_out_of_bag(table)?.0),
        })?;
        session.warn_of(predictions.warnings());
        table.add_predictions(&predictions);
    }
    session.write_table(output.as_deref(), "predictions", &table)
}

pub fn evaluate(Evaluate { input, times }: Evaluate, session: &Session) -> Outcome {
    let input = input.read(Vec::new(), true, session)?.warn_of_training_rows()?;
    let evaluation = input.run("scoring rows", |forest, table| {
        forest.evaluate_at(table, input.scope, times.as_deref())
    })?;
    session.warn_of(&evaluation.warnings);
    let (forest, oob) = (&input.model.forest, input.scope == Scope::OutOfBag);
    session.print(
        || {
            json!({
                "task": forest.schema().task(),
                "rows": evaluation.rows,
                "out_of_bag": oob,
                "scores": render::scores_json(forest, &evaluation.forest),
                "baseline": render::scores_json(forest, &evaluation.baseline),
            })
        },
        || {
            page(&[render::evaluation(
                if oob { "Out-of-bag scores" } else { "Scores" },
                forest,
                &evaluation,
            )])
        },
    )
}

pub fn neighbours(Neighbours { input, output }: Neighbours, session: &Session) -> Outcome {
    input.check(output.as_deref(), None)?;
    let input = input.read(Vec::new(), false, session)?;
    let weights =
        input.run("weighing rows", |forest, table| forest.neighbour_weights(table, input.scope))?;
    let mut table = OutputTable::new(weights.values.len(), &[]);
    table.add("row", |cell| Cell::Whole(weights.starts.partition_point(|&start| start <= cell)));
    table.add("training_row", |cell| Cell::Whole(weights.columns[cell] as usize + 1));
    table.add("weight", |cell| Cell::Number(weights.values[cell]));
    session.write_table(output.as_deref(), "neighbours", &table)
}
