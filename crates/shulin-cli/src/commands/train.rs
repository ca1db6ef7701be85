//! `shulin train`.

use serde_json::json;
use shulin::{ErrorKind, Options};
use shulin_report::text::page;

use super::learning::Lesson;
use crate::args::Train;
use crate::failure::Outcome;
use crate::render;
use crate::session::Session;

pub fn train(Train { algorithm, learning, sampling }: Train, session: &Session) -> Outcome {
    let mut options = Options::default();
    options.algorithm = algorithm;
    sampling.apply(&mut options);
    let lesson = Lesson::read(learning, options, session)?;
    let model = lesson.fit(lesson.options.clone())?;
    lesson.save(&model)?;

    let forest = &model.forest;
    let out_of_bag =
        lesson.run("scoring rows", || match forest.out_of_bag(&lesson.file.table) {
            Err(error) if error.kind == ErrorKind::Options => {
                session.warn(&error.problem, error.remedy);
                Ok(None)
            }
            other => other.map(Some),
        })?;
    let evaluation = out_of_bag.as_ref().map(|results| &results.evaluation);
    session.warn_of(evaluation.iter().flat_map(|evaluation| &evaluation.warnings));
    session.print(
        || {
            let mut result = lesson.json(forest);
            result["oob"] = json!(evaluation.map(|own| render::scores_json(forest, &own.forest)));
            result["baseline"] =
                json!(evaluation.map(|own| render::scores_json(forest, &own.baseline)));
            result["oob_rows"] = json!(evaluation.map(|own| own.rows));
            result["oob_error_by_trees"] =
                json!(out_of_bag.as_ref().map(|own| &own.error_by_trees));
            result
        },
        || {
            let mut sections = lesson.opening(forest);
            sections.push(render::forest(forest));
            sections.extend(out_of_bag.iter().map(|results| render::out_of_bag(forest, results)));
            sections.push(lesson.closing(true));
            page(&sections)
        },
    )
}
