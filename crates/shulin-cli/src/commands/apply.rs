//! `shulin evaluate` and `neighbours`.

use serde_json::json;
use shulin::Scope;
use shulin_io::{OutputTable, Targets};
use shulin_report::summary;
use shulin_report::text::page;

use super::report::Wishes;
use crate::args::{Contents, Evaluate, Neighbours};
use crate::failure::Outcome;
use crate::session::Session;

pub fn evaluate(Evaluate { input, times, charting }: Evaluate, session: &Session) -> Outcome {
    input.files().drawing(&charting.plot).check()?;
    let input = input.read(Vec::new(), Targets::Required, session)?.warn_of_training_rows()?;
    let evaluation = input.run("scoring rows", |forest, table| {
        forest.evaluate_at(table, input.scope, times.as_deref())
    })?;
    session.warn_of(&evaluation.warnings);
    let (forest, oob) = (&input.model.forest, input.scope == Scope::OutOfBag);
    let contents = &Contents { times, worst: None };
    Wishes { page: &None, contents, charting: &charting }.fulfil(forest, &input.file, session)?;
    session.print(
        || {
            json!({
                "task": forest.schema().task(),
                "rows": evaluation.rows,
                "out_of_bag": oob,
                "scores": summary::scores_json(forest, &evaluation.forest),
                "baseline": summary::scores_json(forest, &evaluation.baseline),
            })
        },
        || {
            page(&[summary::evaluation(
                if oob { "Out-of-bag scores" } else { "Scores" },
                forest,
                &evaluation,
            )])
        },
    )
}

pub fn neighbours(Neighbours { input, output }: Neighbours, session: &Session) -> Outcome {
    input.files().writing(&output).check()?;
    let input = input.read(Vec::new(), Targets::Unread, session)?;
    let weights =
        input.run("weighing rows", |forest, table| forest.neighbour_weights(table, input.scope))?;
    let table = OutputTable::of_pairs(&weights, "training_row", "weight");
    session.write_table(output.as_deref(), "neighbours", &table)
}
