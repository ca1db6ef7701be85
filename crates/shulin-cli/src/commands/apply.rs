//! `shulin predict`, `evaluate` and `neighbours`: a saved model applied to a file.

use serde_json::json;
use shulin::{Reading, Scope, Task};
use shulin_io::{Cell, OutputTable, Targets};
use shulin_report::text::page;

use crate::args::{Evaluate, Neighbours, Predict};
use crate::failure::Outcome;
use crate::render;
use crate::session::Session;

pub fn predict(args: Predict, session: &Session) -> Outcome {
    let Predict { input, keep, readings, quantiles, interval, output } = args;
    input.check(output.as_deref(), None)?;
    let input = input.read(keep, Targets::Unread, session)?.warn_of_training_rows()?;
    let (scope, reading, schema) = (input.scope, readings.reading(), input.model.forest.schema());
    let wants_curves = !readings.times.is_empty() || reading == Reading::Hazard;
    let (predictions, survival, at_levels, intervals, sets);
    let mut table = OutputTable::new(input.file.table.rows(), &input.file.kept);
    if schema.task() == Task::Survival || wants_curves {
        survival = input.run("predicting rows", |forest, table| {
            forest.predict_survival(table, scope, &readings.times, reading)
        })?;
        session.warn_of(&survival.warnings);
        table.add_survival(&survival, reading);
    } else {
        predictions =
            input.run("predicting rows", |forest, table| forest.predict_in(table, scope))?;
        session.warn_of(predictions.warnings());
        table.add_predictions(&predictions);
    }
    if !quantiles.is_empty() {
        at_levels = input
            .run("weighing rows", |forest, table| {
                forest.predict_quantiles(table, scope, &quantiles)
            })?
            .0;
        table.add_numbers(quantiles.iter().map(|level| format!("quantile_{level}")), &at_levels);
    }
    match (interval, schema.targets()[0].kind.levels()) {
        (None, _) => {}
        (Some(level), None) => {
            intervals = input
                .run("predicting rows", |forest, table| forest.predict_intervals(table, level))?;
            table.add_numbers(
                ["lower", "upper"].map(String::from).into_iter(),
                intervals.ends.as_flattened(),
            );
        }
        (Some(level), Some(classes)) => {
            sets =
                input.run("predicting rows", |forest, table| forest.predict_sets(table, level))?;
            for (at, class) in classes.iter().enumerate() {
                let is_member = &sets.is_member;
                table.add(format!("in_set_{class}"), move |row| {
                    Cell::Whole(is_member[row * classes.len() + at].into())
                });
            }
        }
    }
    session.write_table(output.as_deref(), "predictions", &table)
}

pub fn evaluate(Evaluate { input, times }: Evaluate, session: &Session) -> Outcome {
    let input = input.read(Vec::new(), Targets::Required, session)?.warn_of_training_rows()?;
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
    let input = input.read(Vec::new(), Targets::Unread, session)?;
    let weights =
        input.run("weighing rows", |forest, table| forest.neighbour_weights(table, input.scope))?;
    let table = OutputTable::of_pairs(&weights, "training_row", "weight");
    session.write_table(output.as_deref(), "neighbours", &table)
}
