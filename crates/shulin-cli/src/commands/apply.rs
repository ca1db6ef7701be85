//! `shulin predict` and `shulin evaluate`: a saved model applied to a file.

use serde_json::{Map, Value, json};
use shulin::{NameIndex, Predictions};
use shulin_io::{CsvFile, Error, Model, PredictionTable};
use shulin_report::text::page;

use crate::args::{Evaluate, ModelInput, Predict};
use crate::failure::{Failure, Outcome};
use crate::render;
use crate::session::{Session, check_output};

fn read(
    input: ModelInput,
    keep: Vec<String>,
    with_targets: bool,
    session: &Session,
) -> Outcome<(Model, CsvFile)> {
    let model = session.load(&input.model)?;
    let mut reader = input.reading.into_reader(&session.runtime);
    reader.keep = keep;
    let file = reader.read_for(&input.data, &model, with_targets)?;
    file.notes.iter().for_each(|note| session.warn(note, ""));
    if !input.oob {
        session.warn_of(
            &model
                .forest
                .warn_of_training_rows(&file.table)
                .map_err(|error| Failure::about(&file, error))?,
        );
    }
    Ok((model, file))
}

pub fn predict(Predict { input, keep, output }: Predict, session: &Session) -> Outcome {
    if let Some(output) = &output {
        check_output(output, &[&input.model, &input.data])?;
    }
    let oob = input.oob;
    let (Model { forest, .. }, file) = read(input, keep, oob, session)?;
    let predict = || -> shulin::Result<Predictions> {
        if oob {
            Ok(forest.out_of_bag(&file.table)?.predictions)
        } else {
            forest.predict(&file.table)
        }
    };
    let predictions =
        session.watch("predicting rows", predict).map_err(|error| Failure::about(&file, error))?;
    session.warn_of(predictions.warnings());
    let table = PredictionTable { predictions: &predictions, kept: &file.kept };
    let names = table.names();
    NameIndex::check_distinct(&names).map_err(|clash| {
        Failure::Usage(Error::new(
            format!("in the output, {}", clash.problem),
            "rename the column, or do not `keep` it",
        ))
    })?;
    if !session.json {
        return session.write(output.as_deref(), &table.to_csv());
    }
    let object = |row| {
        names
            .iter()
            .cloned()
            .zip(table.row(row).into_iter().map(|cell| json!(cell)))
            .collect::<Map<_, _>>()
            .into()
    };
    let rows: Vec<Value> = (0..predictions.rows()).map(object).collect();
    session
        .write(output.as_deref(), session.with_warnings(json!({ "predictions": rows })).as_bytes())
}

pub fn evaluate(Evaluate { input }: Evaluate, session: &Session) -> Outcome {
    let oob = input.oob;
    let (Model { forest, .. }, file) = read(input, Vec::new(), true, session)?;
    let evaluate = || {
        if oob {
            Ok(forest.out_of_bag(&file.table)?.evaluation)
        } else {
            forest.evaluate(&file.table)
        }
    };
    let evaluation =
        session.watch("scoring rows", evaluate).map_err(|error| Failure::about(&file, error))?;
    session.warn_of(&evaluation.warnings);
    session.print(
        || {
            json!({
                "task": forest.schema().task(),
                "rows": evaluation.rows,
                "out_of_bag": oob,
                "scores": render::scores_json(&forest, &evaluation.forest),
                "baseline": render::scores_json(&forest, &evaluation.baseline),
            })
        },
        || {
            page(&[render::evaluation(
                if oob { "Out-of-bag scores" } else { "Scores" },
                &forest,
                &evaluation,
            )])
        },
    )
}
